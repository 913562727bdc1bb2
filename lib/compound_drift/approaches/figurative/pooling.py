"""From what the encoder says of each use to probabilities, with the compound's other uses as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from compound_drift.approaches.figurative.windows import Passage


def compound_rows(uses: pd.DataFrame) -> list[np.ndarray]:
    """The positions of each compound's uses."""
    return list(uses.groupby("compound", sort=False, observed=True, dropna=False).indices.values())


def directions(vectors: np.ndarray) -> np.ndarray:
    """One compound's vectors, less what they all share, at unit length."""
    centred = vectors.astype(np.float32)
    centred -= centred.mean(0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-6)


def evidence(logits: np.ndarray, vectors: np.ndarray, texts: Sequence[Passage]) -> tuple[np.ndarray, np.ndarray]:
    return np.c_[np.ones(len(logits)), logits[:, 0]], np.c_[np.ones(len(logits)), logits[:, 1]]


@dataclass(frozen=True)
class Pooling:
    """The weights of two logistic regressions on `evidence`, fitted to compounds that the encoder had not seen."""

    figurative: list[float]
    other: list[float]

    def probabilities(
        self, logits: np.ndarray, vectors: np.ndarray, texts: Sequence[Passage]
    ) -> tuple[np.ndarray, np.ndarray]:
        """P(figurative) and P(other) for the uses of one compound."""
        for_figurative, for_other = evidence(logits, vectors, texts)
        return expit(for_figurative @ self.figurative), expit(for_other @ self.other)
