"""HanTa's two Viterbi searches, over a word's morphemes and over a sentence's tags, compiled.

Both keep HanTa's beams, its order of additions and its order among ties, so they find the same paths.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# Strings are looked up by their 64-bit FNV-1a hash.
SEED, PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
LONGEST_ENDING, LONGEST_MORPHEME = 4, 24
WHOLE_WORD_PENALTY = 4.6


class Morphology(NamedTuple):
    """A hidden Markov model whose states are pairs of morpheme tags, from state 0. Scores are log probabilities."""

    step_bounds: np.ndarray  # each state's rows in the next three
    step_tags: np.ndarray
    step_scores: np.ndarray
    step_states: np.ndarray
    morphemes: np.ndarray  # sorted hashes, with a row for each tag that a morpheme has
    morpheme_tags: np.ndarray
    morpheme_scores: np.ndarray
    open_tags: np.ndarray  # those that an unknown morpheme can have
    by_length: np.ndarray  # length, open tag
    endings: np.ndarray  # sorted hashes
    by_ending: np.ndarray  # ending, open tag


@njit(cache=True)
def hashed(letters: np.ndarray) -> np.uint64:
    """The hash of code points, which may be padded with zeros."""
    value = SEED
    for letter in letters:
        if letter:
            value = (value ^ np.uint64(letter)) * PRIME
    return value


@njit(cache=True)
def _place(keys: np.ndarray, key: np.uint64) -> int:
    """The first row that holds the key, or the number of rows."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low if low < len(keys) and keys[low] == key else len(keys)


@njit(cache=True)
def _beam(scores: np.ndarray, width: int) -> float:
    """The lowest score that is followed up: one less than that of the first state outside the best `width`."""
    if len(scores) <= width:
        return -np.inf
    bound, passed = np.inf, 0
    while passed <= width:
        below, ties = -np.inf, 0
        for score in scores:
            if below < score < bound:
                below, ties = score, 1
            elif score == below:
                ties += 1
        bound, passed = below, passed + ties
    return bound - 1


@njit(cache=True)
def _emit(model: Morphology, word: np.ndarray, start: int, stop: int, guess: bool, scores: np.ndarray) -> None:
    """Fill `scores` with each tag's score for one morpheme."""
    scores[:] = -np.inf
    length = stop - start
    if guess and (len(word) < 4 or length > 2):
        for letters in range(min(LONGEST_ENDING, length - 1), -1, -1):
            ending = _place(model.endings, hashed(word[stop - letters : stop]))
            if ending < len(model.endings):
                break
        for column, tag in enumerate(model.open_tags):
            scores[tag] = model.by_length[min(length, LONGEST_MORPHEME), column] + model.by_ending[ending, column]
            if length == len(word):
                scores[tag] -= WHOLE_WORD_PENALTY
    key = hashed(word[start:stop])
    row = _place(model.morphemes, key)
    while row < len(model.morphemes) and model.morphemes[row] == key:
        scores[model.morpheme_tags[row]] = model.morpheme_scores[row]
        row += 1


@njit(cache=True)
def segmentations(arrays: tuple, word: np.ndarray, allowed: np.ndarray, guess: bool) -> tuple:
    """The best paths through a word, by the `allowed` tags, and with `guess` through unknown morphemes too.

    Gives the states at the word's end and their scores, and by position and state the position and state before.
    `arrays` is a Morphology as a plain tuple, which numba takes in much less time.
    """
    model = Morphology(*arrays)
    size, states = len(word), len(model.step_bounds) - 1
    slots = np.zeros((size + 1, states), np.int32)  # from 1, in the order of discovery
    found, scores = np.empty((size + 1, states), np.int32), np.empty((size + 1, states))
    counts, back = np.zeros(size + 1, np.int32), np.empty((size + 1, states, 2), np.int32)
    emitted = np.empty(len(allowed))
    found[0, 0], scores[0, 0], counts[0] = 0, 0.0, 1
    for start in range(size):
        if not counts[start]:
            continue
        bound = _beam(scores[start, : counts[start]], 3)
        for stop in range(start + 1, size + 1):
            _emit(model, word, start, stop, guess, emitted)
            for slot in range(counts[start]):
                if scores[start, slot] < bound:
                    continue
                state = found[start, slot]
                for step in range(model.step_bounds[state], model.step_bounds[state + 1]):
                    tag, after = model.step_tags[step], model.step_states[step]
                    score = scores[start, slot] + model.step_scores[step] + emitted[tag]
                    if score == -np.inf or not allowed[tag]:
                        continue
                    if not slots[stop, after]:
                        found[stop, counts[stop]] = after
                        counts[stop] += 1
                        slots[stop, after] = counts[stop]
                    elif score <= scores[stop, slots[stop, after] - 1]:
                        continue
                    scores[stop, slots[stop, after] - 1] = score
                    back[stop, after, 0], back[stop, after, 1] = start, state
    return found[size, : counts[size]], scores[size, : counts[size]], back


@njit(cache=True)
def best_tags(
    words: np.ndarray, bounds: np.ndarray, tags: np.ndarray, fits: np.ndarray, trigrams: np.ndarray, marks: tuple
) -> np.ndarray:
    """The likeliest tags of a sentence. Rows `bounds[word]` to `bounds[word + 1]` of `tags` and `fits` are a word's.

    `marks` are the tags of the two places before a sentence and of the place after it.
    """
    room, choices = 1, 1
    for word in words:
        room += choices * (bounds[word + 1] - bounds[word])
        choices = bounds[word + 1] - bounds[word]
    earlier, last, back = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    scores = np.empty(room)
    earlier[0], last[0], scores[0] = marks[0], marks[1], 0.0
    first, stop = 0, 1
    for word in words:
        bound, end, choices = _beam(scores[first:stop], 5), stop, bounds[word + 1] - bounds[word]
        for state in range(first, stop):
            if scores[state] < bound:
                continue
            # States with the same last tag lead to the same block of new ones.
            block = stop
            while block < end and earlier[block] != last[state]:
                block += choices
            is_new = block == end
            for choice in range(choices):
                row, new = bounds[word] + choice, block + choice
                score = scores[state] + trigrams[earlier[state], last[state], tags[row]] + fits[row]
                if is_new or score > scores[new]:
                    earlier[new], last[new], scores[new], back[new] = last[state], tags[row], score, state
            end += choices * is_new
        first, stop = stop, end
    best, highest = first, -np.inf
    for state in range(first, stop):
        score = scores[state] + trigrams[earlier[state], last[state], marks[2]]
        if score > highest:
            best, highest = state, score
    path = np.empty(len(words), np.int32)
    for place in range(len(words) - 1, -1, -1):
        path[place], best = last[best], back[best]
    return path
