"""Frequency and productivity, over the slice's size."""

from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.base.cache import Piece
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.approach import Approach, Setting
from compound_drift.study.approaches.census import Census
from compound_drift.study.approaches.plan import ROWS, Comparison, Plan
from compound_drift.study.feature_table import Signal
from compound_drift.text.compounds.joining import JoinedCorpus

VERSION = 1


def _of(words: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.where(words >= 0, counts[words], 0)


def frequency_counts(corpus: JoinedCorpus, census: Census) -> dict[str, np.ndarray]:
    """How often each target, its modifier and its head occur."""
    frequencies = census.frequencies(len(corpus.vocabulary))
    return {role: _of(words, frequencies) for role, words in corpus.vocabulary.roles.items()}


def family_sizes(corpus: JoinedCorpus, census: Census) -> dict[str, np.ndarray]:
    """How many distinct compounds have each target's modifier, and how many its head."""
    pairs, members, vocabulary = census.noun_pairs(), census.family_members(), corpus.vocabulary
    sizes = {}
    for role in ("modif", "head"):
        words = members.loc[members["role"] == role, "word"].to_numpy()
        words = np.r_[words, pairs[role]] if corpus.store.language.written_open else words
        sizes[role] = _of(vocabulary.roles[role], np.bincount(words, minlength=len(vocabulary)))
    return sizes


def _write(folder: Path, corpus: JoinedCorpus, approach: "Frequency", censuses: dict[Comparison, Census]) -> None:
    rows = []
    for comparison, census in censuses.items():
        if size := census.total("size"):
            values = {("direct", role, ""): count / size for role, count in approach.count(corpus, census).items()}
            rows.append(comparison.rows(values, approach.name, corpus.names))
    table.write_parquet(table.concat(rows), folder / ROWS)


class Frequency(Approach):
    label, table, family, papers = "frequency", "frequency", "dispersion", frozenset([2025])
    about = "A word's uses over the size of the slice."
    count = staticmethod(frequency_counts)

    def pieces(self, plan: Plan) -> list[Piece]:
        censuses = {comparison: plan.census(*comparison.spans)[0] for comparison in plan.comparisons(across=False)}
        return [plan.piece(self.name, (VERSION, list(censuses)), _write, self, censuses, needs=plan.census()[1])]

    def signal(self, setting: Setting, settings: pd.DataFrame) -> Signal | None:
        return Signal(self.name, setting["vectors"], True, True) if setting["granularity"] == "coarse" else None


class Productivity(Frequency):
    label, table = "productivity", "productivity"
    about = "The number of different compounds that have a constituent, over the size of the slice."
    count = staticmethod(family_sizes)
