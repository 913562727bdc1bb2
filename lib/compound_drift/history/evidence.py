"""What judged uses say, and how far they can be believed: the document is the unit, and the judge errs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.counting import is_other, score, units

LITERAL, FIGURATIVE, OTHER = LABELS = ("literal", "figurative", "other")
Z = 1.96


class Errors(NamedTuple):
    """How often the judge calls a literal use figurative, and a figurative one literal."""

    false_figurative: float = 0.0
    false_literal: float = 0.0


def counted(uses: pd.DataFrame) -> pd.DataFrame:
    """The uses that are literal or figurative, with their `score`, their `unit`, and whether they are `labelled`."""
    kept = uses[uses["figurative"].notna() & ~is_other(uses)]
    return kept.assign(score=score(kept["figurative"].to_numpy(float)), unit=units(kept), labelled=kept["label"] != "")


def documents(uses: pd.DataFrame, *also: str) -> pd.DataFrame:
    """A row for each document of some counted uses, in order of time, with its mean `score` and `labelled`."""
    return uses.groupby(["year", "unit", *also], as_index=False)[["score", "labelled"]].mean()


def interval(
    share: np.ndarray, size: np.ndarray, labelled: np.ndarray, errors: Errors
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for `size` independent uses, widened by what the judge's errors could add or hide.

    The errors of one compound go together, so more uses do not average them away. Only labels do.
    """
    centre = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * np.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    added, hidden = (rate * (1 - labelled) for rate in errors)
    low, high = (centre - half - added) / (1 - added), (centre + half) / (1 - hidden)
    return np.clip(low, 0, share), np.clip(high, share, 1)


def mean_variance(scores: np.ndarray) -> float:
    """The variance of a mean of documents. Half a document's worth is added, as a few that agree prove little."""
    return float((((scores - scores.mean()) ** 2).sum() + 0.5) / len(scores) ** 2)
