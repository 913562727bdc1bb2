"""The corpus as the models see it: words without punctuation, each occurrence of a target one noun."""

import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.base.study import Slice, Slices
from compound_drift.compounds.matching import Matcher
from compound_drift.compounds.names import Target
from compound_drift.compounds.uses import table_of_uses
from compound_drift.corpus.store import Store
from compound_drift.language.tags import CONTENT, WordClass

# Raise this when matching or joining changes, so that everything built on them is computed again.
VERSION = 1
BREAK = -1
ROLES = ("comp", "modif", "head")


class Vocabulary:
    """Numbers for the store's words, then for the targets, then for a filler that only holds a position."""

    def __init__(self, store: Store, targets: tuple[Target, ...]) -> None:
        self.store, self.targets = store, targets
        self.matcher = Matcher(store.types, targets)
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

    def _part_counts(self) -> np.ndarray:
        counts = np.zeros(len(self.store.types), np.int64)
        for decade in self.store.documents["decade"].unique():
            tokens = self.store.text(Slice(decade, decade + 9)).tokens
            counts += np.bincount(tokens[self.matcher.is_part[tokens]], minlength=len(counts))
        return counts

    @cached_property
    def roles(self) -> dict[str, np.ndarray]:
        """For comp, modif and head, each target's word. A constituent that the corpus lacks gets -1."""
        types = self.store.types
        nouns = types[(types["word_class"] == WordClass.NOUN).to_numpy() & self.matcher.is_part]
        nouns = nouns.assign(form=nouns["form"].str.lower(), uses=self._part_counts()[nouns.index])
        uses = nouns.groupby("word")["uses"].sum()
        word_of = dict(zip(nouns["lemma"], nouns["word"], strict=True))
        # A listed form may be inflected ("contact lenses"): its word is the lemma that the corpus mostly gives it.
        by_form = nouns.groupby(["form", "word"])["uses"].sum().sort_values(kind="stable")
        inflected = dict(by_form.index.tolist())

        def constituent(target: Target, place: int) -> int:
            parts = [spelling[place] for spelling in target.spellings]
            words = [lookup[part] for part in parts for lookup in (word_of, inflected) if part in lookup]
            return max(words, key=uses.get, default=-1)

        modifiers, heads = (np.array([constituent(target, place) for target in self.targets]) for place in (0, 1))
        return {"comp": np.arange(self.first_target, self.filler), "modif": modifiers, "head": heads}


@lru_cache(2)
def _vocabulary(folder: Path, targets: tuple[Target, ...]) -> Vocabulary:
    return Vocabulary(Store(folder), targets)


class Joined(NamedTuple):
    words: np.ndarray  # BREAK where a sentence ends or text was redacted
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

    @property
    def key(self) -> tuple:
        return VERSION, self.store.key, self.targets, self.equal and (self.equal, self.seed), self.apart

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @property
    def vocabulary(self) -> Vocabulary:
        return _vocabulary(self.store.folder, self.targets)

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
        sentences = {}
        for first, rows in uses.groupby("slice").indices.items():
            (fine,) = self.slices.inside(Slice(first, first))
            text, positions = self.store.text(fine), uses["position"].to_numpy()[rows]
            starting = {position: (target, length) for target, position, length in self.places(fine).values.tolist()}
            for row, position, cursor, stop in zip(rows, positions, *text.sentences_at(positions, False), strict=True):
                words: list[str] = []
                while cursor < stop:
                    if cursor == position:
                        at = len(words)
                    target, length = starting.get(cursor, (None, 1))
                    if target is not None:
                        words += self.targets[target].spellings[0]
                    elif classes[text.tokens[cursor]] != WordClass.PUNCTUATION:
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
        kept = (classes != WordClass.PUNCTUATION)[text.tokens]
        occurrences = self.places(fine)
        targets, positions, lengths = occurrences.to_numpy().T
        kept[positions + lengths - 1] = False
        kept[positions] = True
        words[positions] = vocabulary.first_target + targets
        if self.apart:
            size, roles = len(vocabulary), [vocabulary.roles[role] for role in ("modif", "head")]
            barred = [(text.document_at(positions) * size + role[targets])[role[targets] >= 0] for role in roles]
            uses = np.flatnonzero(np.isin(words, np.concatenate(roles)) & (words != BREAK))
            words[uses[np.isin(text.document_at(uses) * size + words[uses], np.r_[*barred])]] = vocabulary.filler
        paraphrased, starts, lengths = vocabulary.matcher.paraphrases(text.tokens, occurrences).to_numpy().T
        starts = starts - np.searchsorted(np.flatnonzero(~kept), starts)
        return Joined(words[kept], pd.DataFrame({"target": paraphrased, "start": starts, "stop": starts + lengths}))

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
