"""Cosines between rows, and the composites of a modifier's and a head's values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse

from compound_drift.study.feature_table import Values

STATIC_PAIRS = ("comp-modif", "comp-head", "modif-head")
# The 2024 paper's further pairings, whose vectors are sums of counts.
SUMMED_PAIRS = ("comp-constituents", "comp-preposition", "combined-modif", "combined-head", "combined-constituents")


def cosines(first: Any, second: Any) -> np.ndarray:
    """Row by row, dense or sparse. An all-zero row has no direction, so its cosine is missing."""
    first, second = first.astype(float), second.astype(float)

    def dot(left: Any, right: Any) -> np.ndarray:
        return left.multiply(right).sum(axis=1) if issparse(left) else np.einsum("...d,...d->...", left, right)

    with np.errstate(invalid="ignore", divide="ignore"):
        return dot(first, second) / np.sqrt(dot(first, first) * dot(second, second))


def paired(vectors: Mapping[str, Any], pairs: Sequence[str] = STATIC_PAIRS) -> dict[str, np.ndarray]:
    """The cosines of pairs of named vectors, such as "comp-head"."""
    return {pair: cosines(*(vectors[name] for name in pair.split("-"))) for pair in pairs}


def paired_counts(counts: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Both papers' pairings."""
    sums = {"constituents": counts["modif"] + counts["head"], "combined": counts["comp"] + counts["preposition"]}
    return paired({**counts, **sums}, (*STATIC_PAIRS, *SUMMED_PAIRS))


def with_composites(pairs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """With ADD, MULT and COMB of the modifier's and the head's values."""
    values = dict(pairs)
    for whole, parts in (("comp", ("comp-modif", "comp-head")), ("cont", ("modif-cont", "head-cont"))):
        if all(part in pairs for part in parts):
            modifier, head = (pairs[part] for part in parts)
            values[f"{whole}-ADD"], values[f"{whole}-MULT"] = modifier + head, modifier * head
            values[f"{whole}-COMB"] = modifier + head + modifier * head
    return values


def as_values(by_vectors: Mapping[str, np.ndarray], similarity: str = "cos", param: str = "") -> Values:
    """With their composites, rounded to single precision, which is all that the models have."""
    return {
        (similarity, vectors, param): values.astype(np.float32)
        for vectors, values in with_composites(by_vectors).items()
    }
