"""Counts of the content words around a word, and their PPMI weights."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from compound_drift.text.compounds.joining import BREAK, Joined, Vocabulary


@njit(cache=True)
def _grouped(words: np.ndarray, row_of: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each row's word, by counting sort."""
    bounds = np.zeros(rows + 1, np.int64)
    for word in words:
        if word != BREAK and row_of[word] >= 0:
            bounds[row_of[word] + 1] += 1
    bounds = np.cumsum(bounds)
    cursor, positions = bounds[:-1].copy(), np.empty(bounds[-1], np.int64)
    for position, word in enumerate(words):
        if word != BREAK and row_of[word] >= 0:
            positions[cursor[row_of[word]]] = position
            cursor[row_of[word]] += 1
    return positions, bounds


@njit(cache=True, inline="always")
def _side(
    columns: np.ndarray, start: int, stop: int, step: int, tally: np.ndarray, seen: np.ndarray, distinct: int
) -> int:
    for position in range(start, stop, step):
        if columns[np.uint64(position)] == BREAK:
            break
        # Unsigned, so that numba does not test for negative indices.
        column = np.uint32(columns[np.uint64(position)])
        seen[np.uint32(distinct)] = column
        distinct += tally[column] == 0
        tally[column] += 1
    return distinct


@njit(cache=True)
def _tally(
    columns: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, window: int, tally: np.ndarray, seen: np.ndarray
) -> int:
    """Count around some spans, listing in `seen` each column that is met for the first time."""
    distinct = 0
    for span in range(len(firsts)):
        first, last = firsts[span], lasts[span]
        distinct = _side(columns, first - 1, max(first - window, 0) - 1, -1, tally, seen, distinct)
        distinct = _side(columns, last + 1, min(last + 1 + window, len(columns)), 1, tally, seen, distinct)
    return distinct


@njit(cache=True)
def _count(
    columns: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, bounds: np.ndarray, width: int, window: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sparse row at a time, in one dense tally. Whatever is no context goes to its spare cell, sparing a branch."""
    tally, seen = np.zeros(width + 1, np.int32), np.empty(width + 2, np.int32)
    # Room for the most cells that there can be. What stays untouched takes no memory.
    most = np.minimum(np.diff(bounds) * 2 * window, width).sum()
    counts, indices, ends = np.empty(most, np.int32), np.empty(most, np.int32), np.zeros(len(bounds), np.int64)
    for row in range(len(bounds) - 1):
        tally[width], spans = 1, slice(bounds[row], bounds[row + 1])
        distinct = _tally(columns, firsts[spans], lasts[spans], window, tally, seen)
        for place in range(distinct):
            indices[ends[row] + place], counts[ends[row] + place] = seen[place], tally[seen[place]]
            tally[seen[place]] = 0
        ends[row + 1] = ends[row] + distinct
    return counts[: ends[-1]], indices[: ends[-1]], ends


class Counter:
    """Counts in one slice's joined text. Columns are `contexts`; other words only hold their positions."""

    def __init__(self, joined: Joined, contexts: np.ndarray, vocabulary_size: int, window: int) -> None:
        self.joined, self.width, self.size, self.window = joined, len(contexts), vocabulary_size, window
        column_of = np.full(vocabulary_size + 1, self.width, np.int32)
        column_of[contexts], column_of[BREAK] = np.arange(self.width), BREAK
        self.columns = column_of[joined.words]

    def around_words(self, words: np.ndarray) -> csr_array:
        """A row for each of some distinct words."""
        row_of = np.full(self.size, -1, np.int32)
        row_of[words] = np.arange(len(words))
        positions, bounds = _grouped(self.joined.words, row_of, len(words))
        return self._matrix(positions, positions, bounds)

    def around_targets(self, vocabulary: Vocabulary) -> dict[str, csr_array]:
        """For comp, modif, head and preposition, a row for each target."""
        words = np.unique(np.concatenate(list(vocabulary.roles.values())))
        # A constituent that the corpus lacks is -1, which numbers the filler when counted from the end.
        counts = csr_array(self.around_words(words).multiply((words >= 0)[:, None]))
        profiles = {role: counts[np.searchsorted(words, of_role)] for role, of_role in vocabulary.roles.items()}
        targets, starts, stops = self.joined.paraphrases.sort_values("target").to_numpy(np.int64).T.copy()
        bounds = np.searchsorted(targets, np.arange(len(vocabulary.targets) + 1))
        return profiles | {"preposition": self._matrix(starts, stops - 1, bounds)}

    def _matrix(self, firsts: np.ndarray, lasts: np.ndarray, bounds: np.ndarray) -> csr_array:
        counts, indices, ends = _count(self.columns, firsts, lasts, bounds, self.width, self.window)
        ends = ends.astype(np.int32) if ends[-1] < 2**31 else ends
        return csr_array((counts, indices, ends), shape=(len(bounds) - 1, self.width))


def neighbour_contexts(vocabulary: Vocabulary, frequencies: np.ndarray, stop: int, least: int) -> np.ndarray:
    """A mask of the content words with at least `least` occurrences, less the `stop` most frequent."""
    content = vocabulary.in_order(vocabulary.is_content)
    ranked = content[np.argsort(-frequencies[content], kind="stable")]
    chosen = vocabulary.is_content & (frequencies >= max(least, 1))
    chosen[ranked[:stop]] = False
    return chosen


def ppmi(counts: csr_array, context_frequencies: np.ndarray, smoothing: float) -> csr_array:
    """max(0, log P(context | word) / P(context)), with the contexts' frequencies raised to `smoothing`."""
    weights = csr_array(counts, dtype=float, copy=True)
    weights.eliminate_zeros()
    expected = context_frequencies**smoothing / max(np.sum(context_frequencies**smoothing), 1)
    totals = np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    weights.data = np.maximum(0, np.log(weights.data / totals / expected[weights.indices]))
    return weights
