"""Nearest neighbours by matrix product, and the two measures that compare them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from pydantic import PositiveInt, field_validator
from scipy.sparse import issparse

from compound_drift.base.cache import Piece
from compound_drift.base.settings import Table
from compound_drift.study.approaches.approach import Param
from compound_drift.study.approaches.plan import Plan
from compound_drift.study.approaches.similarity import STATIC_PAIRS, as_values
from compound_drift.study.feature_table import Values
from compound_drift.text.compounds.joining import ROLES, Vocabulary

# Targets whose similarities to every candidate are in memory at once.
BLOCK = 32
SHOWN = 10


K = Param("k", "k")


class WithNeighbours(Table):
    neighbours: tuple[PositiveInt, ...] = (10, 20, 50, 100, 200, 500, 1000)

    @field_validator("neighbours")
    @classmethod
    def _ascending(cls, value: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(value)))


class Neighbourhood(NamedTuple):
    nearest: np.ndarray  # words, the nearest first
    similarities: np.ndarray  # to each of the space's rows


@njit(cache=True)
def _sparse_product(data: np.ndarray, indices: np.ndarray, ends: np.ndarray, dense: np.ndarray) -> np.ndarray:
    """What scipy's product gives, with wider vector instructions than its builds may use."""
    product = np.zeros((len(ends) - 1, dense.shape[1]))
    for row in range(len(ends) - 1):
        total = product[row]
        for cell in range(ends[row], ends[row + 1]):
            count, line = float(data[cell]), dense[indices[cell]]
            for column in range(len(total)):
                total[column] += count * line[column]
    return product


class Space:
    """Words in alphabetical order, with dense vectors or sparse counts. A `barred` one is no word's neighbour."""

    def __init__(self, words: np.ndarray, vectors: Any, vocabulary_size: int, barred: np.ndarray | None = None) -> None:
        self.sparse = issparse(vectors)
        squares = vectors.astype(float).power(2).sum(axis=1) if self.sparse else np.einsum("ij,ij->i", vectors, vectors)
        self.words, self.vectors, self.lengths = words, vectors, np.sqrt(squares)
        # The spare last cell answers for word -1, a constituent that the corpus lacks.
        self.row_of = np.full(vocabulary_size + 1, -1)
        self.row_of[words] = np.where(squares > 0, np.arange(len(words)), -1)
        self.is_candidate = squares > 0 if barred is None else (squares > 0) & ~barred
        self.lengths[squares == 0] = 1

    def neighbourhoods(self, words: np.ndarray, k: int) -> dict[int, Neighbourhood]:
        """For those of the words that have a vector."""
        words = np.unique(words[self.row_of[words] >= 0])
        rows = self.row_of[words]
        if self.sparse:
            queries = np.ascontiguousarray(self.vectors[rows].toarray().T, float)
            products = _sparse_product(self.vectors.data, self.vectors.indices, self.vectors.indptr, queries)
            products /= self.lengths[:, None]
            products /= self.lengths[rows]
            # Single precision makes equal cosines equal to the bit, so that ties are seen as ties.
            similarities = np.ascontiguousarray(products.T, np.float32)
        else:
            similarities = self.vectors[rows] / self.lengths[rows, None] @ self.vectors.T
            similarities /= self.lengths
        return {
            word: Neighbourhood(self.words[self._nearest(similar, row, k)], similar)
            for word, row, similar in zip(words.tolist(), rows, similarities, strict=True)
        }

    def _nearest(self, similarities: np.ndarray, itself: int, k: int) -> np.ndarray:
        lowest = 1e-30 if self.sparse else -2.0
        # Every 16th candidate suggests a bar that somewhat more than k clear, which spares ranking all the others.
        sample, rank = similarities[::16], k // 12 + 16
        bar = max(lowest, float(np.partition(sample, -rank)[-rank])) if rank < len(sample) else lowest
        for least in (bar, lowest):
            close = np.flatnonzero(similarities >= least)
            close = close[(close != itself) & self.is_candidate[close]]
            if len(close) >= k:
                break
        distances = -similarities[close]
        order = np.argsort(distances)
        # Only ties need the stable sort, which is several times slower.
        if not np.diff(distances[order]).all():
            order = np.argsort(distances, kind="stable")
        return close[order[:k]]


def compare(
    first: Neighbourhood, second: Neighbourhood, spaces: tuple[Space, Space], ks: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """nn-share and nn-cos at each k."""
    if not len(first.nearest) or not len(second.nearest):
        return np.full(len(ks), np.nan), np.full(len(ks), np.nan)
    union, place = np.unique(np.r_[first.nearest, second.nearest], return_inverse=True)
    ranks = np.full((2, len(union)), np.inf)
    ranks[0, place[: len(first.nearest)]] = np.arange(len(first.nearest))
    ranks[1, place[len(first.nearest) :]] = np.arange(len(second.nearest))
    limits = np.array(ks)[:, None]
    listed = np.minimum(ks, max(len(first.nearest), len(second.nearest)))
    share = (ranks.max(axis=0) < limits).sum(axis=1) / listed

    rows = [space.row_of[union] for space in spaces]
    used = ((ranks.min(axis=0) < limits) & (rows[0] >= 0) & (rows[1] >= 0)).astype(float)
    left, right = first.similarities[rows[0]].astype(float), second.similarities[rows[1]].astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        return share, used @ (left * right) / np.sqrt((used @ left**2) * (used @ right**2))


def neighbour_values(spaces: Sequence[Space], roles: Mapping[str, np.ndarray], ks: Sequence[int]) -> Values:
    """Within one space, between a target's three words; across two, of each word with itself."""
    if not ks:
        return {}
    within = len(spaces) == 1
    pairs = {pair: pair.split("-") for pair in STATIC_PAIRS} if within else {role: [role, role] for role in ROLES}
    targets = len(roles["comp"])
    measured: dict[str, np.ndarray] = defaultdict(lambda: np.full((2, len(ks), targets), np.nan))
    for start in range(0, targets, BLOCK):
        words = np.concatenate([roles[role][start : start + BLOCK] for role in ROLES])
        found = [space.neighbourhoods(words, max(ks)) for space in spaces]
        for name, (left, right) in pairs.items():
            results = measured[name]
            for target in range(start, min(start + BLOCK, targets)):
                first, second = found[0].get(roles[left][target]), found[-1].get(roles[right][target])
                if first and second:
                    results[:, :, target] = compare(first, second, (spaces[0], spaces[-1]), ks)
    values: Values = {}
    for measure, similarity in enumerate(("nn-share", "nn-cos")):
        for place, k in enumerate(ks):
            values |= as_values({name: measured[name][measure, place] for name in pairs}, similarity, K.text(k))
    return values


def nearest_words(space: Space, vocabulary: Vocabulary) -> pd.DataFrame:
    """For reading: compound, vectors (comp, modif or head), rank, neighbour, similarity."""
    found = []
    for start in range(0, len(vocabulary.targets), BLOCK):
        block = {role: words[start : start + BLOCK] for role, words in vocabulary.roles.items()}
        around = space.neighbourhoods(np.concatenate(list(block.values())), SHOWN)
        found += [
            (target.name, role, rank, neighbour, around[word].similarities[space.row_of[neighbour]])
            for role, words in block.items()
            for target, word in zip(vocabulary.targets[start:], words, strict=False)
            if word in around
            for rank, neighbour in enumerate(around[word].nearest, 1)
        ]
    frame = pd.DataFrame(found, columns=["compound", "vectors", "rank", "neighbour", "similarity"])
    return frame.assign(neighbour=vocabulary.lemmas.iloc[frame["neighbour"].astype(int)].to_numpy())


def nearest_by_slice(plan: Plan, approach: str, pieces: Sequence[Piece]) -> pd.DataFrame:
    """The side table `neighbours`, from a piece for each coarse slice that has saved its `nearest_words`."""
    plan.workers.finish(pieces)
    found = [
        pd.read_parquet(piece.folder / "neighbours.parquet").assign(approach=approach, slice=span.first)
        for piece, span in zip(pieces, plan.study.slices.of("coarse"), strict=True)
    ]
    return pd.concat([table for table in found if len(table)] or found, ignore_index=True)
