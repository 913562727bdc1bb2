"""What one fine slice holds: its size, its words, its noun-noun compounds and its targets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Slice
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.corpus.store import Text
from compound_drift.text.language.tags import WordClass

VERSION = 2


def noun_pairs(text: Text) -> pd.DataFrame:
    """Two common nouns in a row with none just before or after: modif, head (as words) and count."""
    types = text.store.types
    noun = np.r_[False, (types["word_class"].to_numpy() == WordClass.NOUN)[text.tokens], False]
    starts = np.flatnonzero(~noun[:-3] & noun[1:-2] & noun[2:-1] & ~noun[3:])
    word = types["word"].to_numpy()
    pairs = pd.DataFrame({"modif": word[text.tokens[starts]], "head": word[text.tokens[starts + 1]]})
    return pairs.groupby(["modif", "head"]).size().reset_index(name="count")


def family_members(corpus: JoinedCorpus, text: Text) -> pd.DataFrame:
    """The compounds that `noun_pairs` cannot see: `role`, `word` (the constituent) and `member` (a word).

    They are the nouns after a modifier that is an adjective or, where compounds are written closed, whole words.
    """
    vocabulary, language = corpus.vocabulary, corpus.store.language
    types, tokens = corpus.store.types, text.tokens
    word, is_noun = types["word"].to_numpy(), types["word_class"].to_numpy() == WordClass.NOUN
    rows: list[tuple[str, int, int]] = []
    if language.written_open:
        starts = np.flatnonzero((np.isin(word, vocabulary.roles["modif"]) & ~is_noun)[tokens])
        starts = starts[is_noun[tokens[starts + 1]]]
        starts = starts[~is_noun[tokens[starts + 2]]]
        rows += [("modif", modifier, noun) for modifier, noun in word[tokens[np.c_[starts, starts + 1]]].tolist()]
    else:
        lemmas = vocabulary.lemmas
        parts = {role: {lemmas[w]: w for w in vocabulary.roles[role] if w >= 0} for role in ("modif", "head")}
        for member, lemma in lemmas[np.unique(word[tokens[is_noun[tokens]]])].items():
            with suppress(StudyError):
                stems = zip(parts, language.compound(lemma).lemmas, strict=True)
                rows += [(role, parts[role][stem], member) for role, stem in stems if stem in parts[role]]
    return pd.DataFrame(rows, columns=["role", "word", "member"]).astype({"word": int}).drop_duplicates()


def take(folder: Path, corpus: JoinedCorpus, span: Slice) -> None:
    text, joined = corpus.store.text(span), corpus.joined(span)
    frequencies = corpus.frequencies(joined.words)
    words = np.flatnonzero(frequencies)
    paraphrases = np.bincount(joined.paraphrases["target"], minlength=len(corpus.targets))
    np.savez(folder / "counts.npz", size=text.size, words=words, counts=frequencies[words], paraphrases=paraphrases)
    noun_pairs(text).to_parquet(folder / "noun_pairs.parquet")
    family_members(corpus, text).to_parquet(folder / "family_members.parquet")


@dataclass(frozen=True)
class Census:
    """Some fine slices, added up."""

    folders: Sequence[Path]

    def total(self, name: str) -> np.ndarray:
        return np.sum([np.load(folder / "counts.npz")[name] for folder in self.folders], axis=0)

    def frequencies(self, vocabulary_size: int) -> np.ndarray:
        frequencies = np.zeros(vocabulary_size, np.int64)
        for folder in self.folders:
            with np.load(folder / "counts.npz") as saved:
                frequencies[saved["words"]] += saved["counts"]
        return frequencies

    def family_members(self) -> pd.DataFrame:
        """Each once, however many slices have it."""
        return pd.concat(
            pd.read_parquet(folder / "family_members.parquet") for folder in self.folders
        ).drop_duplicates()

    def noun_pairs(self) -> pd.DataFrame:
        pairs = pd.concat([pd.read_parquet(folder / "noun_pairs.parquet") for folder in self.folders])
        return pairs.groupby(["modif", "head"], as_index=False).sum()
