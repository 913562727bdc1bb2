"""The corpus as the models see it: words without punctuation, each occurrence of a target one noun."""

import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.base.settings import Slice, Slices
from compound_drift.text.compounds.matching import PLACE, AuthorsMatcher, Matcher, as_typed
from compound_drift.text.compounds.names import Target
from compound_drift.text.compounds.uses import table_of_uses
from compound_drift.text.corpus.store import Store
from compound_drift.text.language.tags import CONTENT, WordClass

# Raise this when matching or joining changes, so that everything built on them is computed again.
VERSION = 4
BREAK = -1
ROLES = ("comp", "modif", "head")
MODIFIERS = (WordClass.NOUN, WordClass.ADJECTIVE, WordClass.VERB)
# Taggers often call a noun before a noun an adjective, so a modifier is one only with this many times as many uses.
MOSTLY = 3


class Vocabulary:
    """Numbers for the store's words, then for the targets, then for a filler that only holds a position."""

    def __init__(self, store: Store, targets: tuple[Target, ...], by_authors: bool = False) -> None:
        self.store, self.targets, self.by_authors = store, targets, by_authors
        matcher = AuthorsMatcher if by_authors else Matcher
        self.matcher = matcher(store.types, targets, store.language, store.has_source)
        self.first_target = len(store.words)
        self.filler = self.first_target + len(targets)
        self.classes = np.r_[store.words["word_class"], [WordClass.NOUN] * len(targets), WordClass.OTHER].astype("i1")
        self.is_content = np.isin(self.classes, CONTENT)

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def lemmas(self) -> pd.Series:
        """Each word's spelling."""
        added = pd.Series([target.name.replace(" ", "_") for target in self.targets] + ["_"])
        return pd.concat([self.store.words["lemma"], added], ignore_index=True)

    @cached_property
    def alphabetical(self) -> np.ndarray:
        return self.lemmas.argsort(kind="stable").to_numpy()

    def in_order(self, among: np.ndarray) -> np.ndarray:
        """The words of a mask, alphabetically, which is how ties between neighbours are settled."""
        return self.alphabetical[among[self.alphabetical]]

    @cached_property
    def constituents(self) -> list[tuple[str, str]]:
        """Each target as two words."""
        return [self.store.language.constituents(target.name) for target in self.targets]

    @cached_property
    def roles(self) -> dict[str, np.ndarray]:
        """For comp, modif and head, each target's word. A constituent that the corpus lacks gets -1.

        A constituent is a common noun, but for a modifier that is mostly an adjective, or that is only ever a verb.
        By the authors' rules it is the common noun whose lemma is spelt as in the compound.
        """
        compounds = [target.compounds(self.store.language) for target in self.targets]
        spelt = [[{c.modifier for c in each}, {c.head for c in each}] for each in compounds]
        stems = [[{c.lemmas[place] for c in each} for place in (0, 1)] for each in compounds]
        words = self._words_for(set().union(*(parts for pair in spelt + stems for parts in pair)))

        def commonest(number: int, place: int, word_class: WordClass) -> tuple[int, int]:
            for parts in (spelt[number][place], () if self.by_authors else stems[number][place]):
                if found := [each for part in parts for each in words[part, word_class]]:
                    return max(found)
            return 0, -1

        def modifier(number: int) -> int:
            noun, adjective, verb = (commonest(number, 0, word_class) for word_class in MODIFIERS)
            if self.targets[number].noun_noun or self.by_authors:
                return noun[1]
            return adjective[1] if adjective[0] > MOSTLY * noun[0] else (noun if noun[0] else verb)[1]

        numbers = range(len(self.targets))
        return {
            "comp": np.arange(self.first_target, self.filler),
            "modif": np.array([modifier(number) for number in numbers]),
            "head": np.array([commonest(number, 1, WordClass.NOUN)[1] for number in numbers]),
        }

    def _words_for(self, parts: set[str]) -> dict[tuple[str, int], list[tuple[int, int]]]:
        """By spelling and class, the uses and the number of each word that a constituent may be."""
        types = self.store.types
        types = types.assign(form=as_typed(types["form"].str.lower()), lemma=as_typed(types["lemma"]))
        wanted = (types["form"].isin(parts) | types["lemma"].isin(parts)).to_numpy()
        counts = np.zeros(len(types), np.int64)
        for span in self.store.decades():
            tokens = self.store.text(span).tokens
            counts += np.bincount(tokens[wanted[tokens]], minlength=len(counts))
        types = types.assign(uses=counts)[wanted]
        uses = types.groupby("word")["uses"].sum()
        # A listed form may be inflected ("contact lenses"): its word is the lemma that the corpus mostly gives it.
        by_form = types.groupby(["form", "word_class", "word"])["uses"].sum().sort_values(kind="stable")
        inflected = {(form, word_class): word for form, word_class, word in by_form.index}
        by_lemma = {(lemma, kind): word for lemma, kind, word in types[["lemma", "word_class", "word"]].to_numpy()}
        words = defaultdict(list)
        for key, word in (*by_lemma.items(), *(() if self.by_authors else inflected.items())):
            words[key].append((uses[word], word))
        return words


@lru_cache(2)
def _vocabulary(store: Store, targets: tuple[Target, ...], by_authors: bool) -> Vocabulary:
    return Vocabulary(store, targets, by_authors)


class Joined(NamedTuple):
    words: np.ndarray  # BREAK where a sentence ends or, by our rules, where text was redacted
    paraphrases: pd.DataFrame  # target, start, stop in `words`


@dataclass(frozen=True)
class JoinedCorpus:
    """A store with its targets. `equal` and `apart` alter it for the controls."""

    store: Store
    targets: tuple[Target, ...]
    slices: Slices
    seed: int = 0
    equal: int | None = None  # keep exactly so many occurrences of a compound in a slice, or none
    apart: bool = False  # count a constituent only in documents that lack its compounds
    by_authors: bool = False  # match, and run across redactions, as the 2025 paper's code does

    @property
    def key(self) -> tuple:
        """All that decides the joined words."""
        matching = VERSION, self.store.language.version, self.store.has_source, self.by_authors
        return matching, self.store.key, self.targets, self.equal and (self.equal, self.seed), self.apart

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @property
    def vocabulary(self) -> Vocabulary:
        return _vocabulary(replace(self.store, shuffle=None), self.targets, self.by_authors)

    def places(self, fine: Slice) -> pd.DataFrame:
        """The table of uses without the quoting: `target`, and `position` and `length` in the slice's tokens."""
        return self.vocabulary.matcher.occurrences(self.store.text(fine).tokens)

    def uses(self, span: Slice | None = None) -> pd.DataFrame:
        """The table of uses of a span or of the study's years, with `places` and the `slice` that those are in."""
        tables = [
            table_of_uses(self.store.text(fine), self.places(fine), self.names).assign(slice=fine.first)
            for fine in (self.slices.inside(span) if span else self.slices.of("fine"))
        ]
        return pd.concat(tables, ignore_index=True)

    def lemmatised(self, uses: pd.DataFrame) -> list[tuple[tuple[str, ...], int]]:
        """Each use's sentence as lemmas without punctuation, every target as two words, and its modifier's index."""
        lemmas, classes = self.store.types["lemma"].array, self.store.types["word_class"].to_numpy()
        places, sentences = uses[PLACE].to_numpy(), {}
        for first, rows in uses.groupby("slice").indices.items():
            (fine,) = self.slices.inside(Slice(first, first))
            text = self.store.text(fine)
            starting = {position: (target, length) for target, position, length in self.places(fine).values.tolist()}
            for row, cursor, stop in zip(rows, *text.sentences_at(places[rows, 1], self.by_authors), strict=True):
                own_target, position, own_length = places[row].tolist()
                words: list[str] = []
                while cursor < stop:
                    target, length = starting.get(cursor, (None, 1))
                    if cursor == position:
                        at, target, length = len(words), own_target, own_length
                    elif cursor < position < cursor + length:  # another compound gives way to the use
                        target, length = None, 1
                    if target is not None:
                        words += self.vocabulary.constituents[target]
                    elif classes[text.tokens[cursor]] > WordClass.PUNCTUATION:
                        words.append(lemmas[text.tokens[cursor]])
                    cursor += length
                sentences[row] = tuple(words), at
        return [sentences[row] for row in range(len(uses))]

    def sample(self, target: int, span: Slice, available: int, most: int | None) -> np.ndarray:
        """Which of a target's occurrences to use. The draw does not depend on the other targets."""
        if self.equal and available < self.equal:
            return np.arange(0)
        rng = np.random.default_rng([self.seed, zlib.crc32(self.targets[target].name.encode()), span.first])
        return np.sort(rng.permutation(available)[: self.equal or most])

    def joined(self, span: Slice) -> Joined:
        """The words of a fine or coarse slice, numbered as in `vocabulary`."""
        parts = [self._joined(fine) for fine in self.slices.inside(span)]
        offsets = np.cumsum([0] + [len(part.words) for part in parts])
        words = np.concatenate([part.words for part in parts])
        moved = [part.paraphrases + [0, offset, offset] for part, offset in zip(parts, offsets, strict=False)]
        if self.equal:
            self._equalise(words, span)
        return Joined(words, pd.concat(moved, ignore_index=True))

    def _joined(self, fine: Slice) -> Joined:
        vocabulary, types, text = self.vocabulary, self.store.types, self.store.text(fine)
        classes = types["word_class"].to_numpy()
        words = np.where(classes > WordClass.REDACTION, types["word"], BREAK).astype(np.int32)[text.tokens]
        dropped = [WordClass.PUNCTUATION, WordClass.REDACTION] if self.by_authors else [WordClass.PUNCTUATION]
        kept = ~np.isin(classes, dropped)[text.tokens]
        occurrences = self.places(fine)
        targets, positions, lengths = occurrences.to_numpy().T
        for step in range(1, lengths.max(initial=0)):
            kept[positions[lengths > step] + step] = False
        kept[positions] = True
        # Compounds that overlap become a word each. Of two that start together, the second has to be put in.
        is_second = np.diff(positions, prepend=-1) == 0
        words[positions[~is_second]] = vocabulary.first_target + targets[~is_second]
        if self.apart:
            size, roles = len(vocabulary), [vocabulary.roles[role] for role in ("modif", "head")]
            barred = [(text.document_at(positions) * size + role[targets])[role[targets] >= 0] for role in roles]
            uses = np.flatnonzero(np.isin(words, np.concatenate(roles)) & (words != BREAK))
            words[uses[np.isin(text.document_at(uses) * size + words[uses], np.r_[*barred])]] = vocabulary.filler
        paraphrased, starts, lengths = vocabulary.matcher.paraphrases(text.tokens, occurrences).to_numpy().T
        gaps, words, inserted = np.flatnonzero(~kept), words[kept], positions[is_second]
        if len(inserted):
            seconds = vocabulary.first_target + targets[is_second]
            words = np.insert(words, inserted - np.searchsorted(gaps, inserted) + 1, seconds)
        starts = starts - np.searchsorted(gaps, starts) + np.searchsorted(inserted, starts)
        return Joined(words, pd.DataFrame({"target": paraphrased, "start": starts, "stop": starts + lengths}))

    def _equalise(self, words: np.ndarray, span: Slice) -> None:
        vocabulary = self.vocabulary
        positions = np.flatnonzero((words >= vocabulary.first_target) & (words < vocabulary.filler))
        targets = words[positions] - vocabulary.first_target
        for target in np.unique(targets):
            places = positions[targets == target]
            words[np.delete(places, self.sample(target, span, len(places), None))] = vocabulary.filler

    def frequencies(self, words: np.ndarray) -> np.ndarray:
        """How often each word of the vocabulary occurs in joined text."""
        counts = np.zeros(len(self.vocabulary) + 1, np.int64)
        # In blocks, since bincount first copies its input to 64 bits.
        for start in range(0, len(words), 1 << 23):
            counts += np.bincount(words[start : start + (1 << 23)] + 1, minlength=len(counts))
        return counts[1:]
