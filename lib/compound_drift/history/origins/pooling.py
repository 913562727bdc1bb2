"""Means and trends over many compounds, with intervals for which both compounds and documents are the units.

Each function takes a row for each compound and document, with `compound`, `document`, `year` and `score`.
"""

from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """With its 95% interval, which needs two compounds."""

    estimate: float = nan
    low: float = nan
    high: float = nan
    compounds: int = 0


def _with_interval(estimate: float, pulls: pd.Series, rows: pd.DataFrame) -> Estimate:
    """`pulls` are the rows' parts in the estimate's error. The variance is clustered by compound and by document."""
    estimate = round(estimate, 12)  # so that no change is zero, and not 1e-17
    if (count := rows["compound"].nunique()) < 2:
        return Estimate(estimate, compounds=count)
    by_compound, by_document, by_both = (
        (pulls.groupby([rows[key] for key in keys]).sum() ** 2).sum()
        for keys in (["compound"], ["document"], ["compound", "document"])
    )
    # By chance, shared documents may seem to add less than nothing.
    variance = (by_compound + max(by_document - by_both, 0)) * count / (count - 1)
    half = round(float(stdtrit(count - 1, 0.975) * np.sqrt(variance)), 12)
    return Estimate(estimate, estimate - half, estimate + half, count)


def mean_contrast(rows: pd.DataFrame, weights: pd.Series) -> Estimate:
    """The mean over compounds of a share, or of a difference of two.

    A compound's positive `weights` add up to 1 and, for a difference, its negative ones to -1.
    """
    rows, weights = rows[weights != 0], weights[weights != 0] / rows["compound"].nunique()
    if rows.empty:
        return Estimate()
    parts = rows["score"] * weights
    # A row pulls by its distance from the share of its own side.
    pulls = parts - weights.abs() * parts.groupby(weights > 0).transform("sum")
    return _with_interval(float(parts.sum()), pulls, rows)


def trend(rows: pd.DataFrame, within: str | None = None) -> Estimate:
    """The change of share in a century, inside each compound and, with `within`, inside each value of that column.

    It is the slope of a linear model with a level for each such cell, in which each compound has the same weight.
    """
    cells = rows.groupby(["compound", *filter(None, [within])])
    time, score = ((rows[name] - cells[name].transform("mean")) for name in ("year", "score"))
    informs = cells["year"].transform("nunique") > 1
    rows, time, score = rows[informs], time[informs] / 100, score[informs]
    if rows.empty:
        return Estimate()
    weights = 1 / rows.groupby("compound")["year"].transform("size")
    spread = (weights * time**2).sum()
    slope = float((weights * time * score).sum() / spread)
    return _with_interval(slope, weights * time * (score - slope * time) / spread, rows)
