"""Frequency and productivity, over the slice's size."""

from pathlib import Path

import numpy as np

from compound_drift.approaches.census import Census
from compound_drift.approaches.plan import ROWS, Approach, Comparison, Plan
from compound_drift.base import feature_table as table
from compound_drift.compounds.joining import JoinedCorpus

VERSION = 1


def _of(words: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.where(words >= 0, counts[words], 0)


def frequency_counts(corpus: JoinedCorpus, census: Census) -> dict[str, np.ndarray]:
    frequencies = census.frequencies(len(corpus.vocabulary))
    return {role: _of(words, frequencies) for role, words in corpus.vocabulary.roles.items()}


def family_sizes(corpus: JoinedCorpus, census: Census) -> dict[str, np.ndarray]:
    pairs, vocabulary = census.noun_pairs(), corpus.vocabulary
    return {
        role: _of(vocabulary.roles[role], np.bincount(pairs[role], minlength=len(vocabulary)))
        for role in ("modif", "head")
    }


def _write(folder: Path, corpus: JoinedCorpus, name: str, censuses: dict[Comparison, Census]) -> None:
    rows = []
    for comparison, census in censuses.items():
        if size := census.total("size"):
            counts = (frequency_counts if name == "frequency" else family_sizes)(corpus, census)
            values = {("direct", role, ""): count / size for role, count in counts.items()}
            rows.append(comparison.rows(values, name, corpus.names))
    table.write_parquet(table.concat(rows), folder / ROWS)


def _approach(plan: Plan, name: str) -> list[Approach]:
    censuses = {comparison: plan.census(*comparison.spans)[0] for comparison in plan.comparisons(across=False)}
    piece = plan.piece(name, (VERSION, list(censuses)), _write, name, censuses, needs=plan.census()[1])
    return [Approach(name, [piece])]


def frequency(plan: Plan) -> list[Approach]:
    return _approach(plan, "frequency")


def productivity(plan: Plan) -> list[Approach]:
    return _approach(plan, "productivity")
