"""Rank correlations of features with the mean ratings, over compounds of every degree and not only the extremes."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from compound_drift.base.settings import RATINGS
from compound_drift.study.evaluation.trajectories import Trajectories, latest_slices
from compound_drift.study.feature_table import SETTING

MIN_COMPOUNDS = 3


def graded_scores(
    features: pd.DataFrame,
    ratings: pd.DataFrame,
    compounds: Iterable[str],
    last_slices: Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """Spearman's correlation of each setting with each rating: SETTING, rating, span, spearman, compounds.

    `diachronic` correlates a compound's mean over the slices in which it has a value, and `last` its value in the
    last slice. Nothing is imputed: the column `compounds` counts those with both a value and a rating. With fewer
    than three, or with no variation, the correlation is missing.
    """
    trajectories = Trajectories.of(features, sorted(compounds))
    spans = {"diachronic": trajectories.mean(), "last": trajectories.last(latest_slices(features, last_slices))}
    parts = [
        trajectories.settings.assign(rating=rating, span=span, **_spearman(values, means))
        for rating, means in _mean_ratings(ratings, trajectories.compounds).items()
        for span, values in spans.items()
    ]
    return _stacked(parts, "span")


def spearman_by_slice(features: pd.DataFrame, ratings: pd.DataFrame, compounds: Iterable[str]) -> pd.DataFrame:
    """As `graded_scores`, for each slice in which a setting has values: SETTING, rating, slice, spearman, compounds."""
    trajectories = Trajectories.of(features, sorted(compounds))
    settings, slices = np.nonzero(~np.isnan(trajectories.values).all(2))
    rows, values = trajectories.settings.iloc[settings], trajectories.values[settings, slices]
    parts = [
        rows.assign(rating=rating, slice=trajectories.slices[slices], **_spearman(values, means))
        for rating, means in _mean_ratings(ratings, trajectories.compounds).items()
    ]
    return _stacked(parts, "slice")


def _mean_ratings(ratings: pd.DataFrame, compounds: tuple[str, ...]) -> dict[str, np.ndarray]:
    """The ratings that any of the compounds has."""
    means = ratings.reindex(index=list(compounds), columns=[f"{rating}_mean" for rating in RATINGS]).astype(float)
    return {
        rating: values for rating, values in zip(RATINGS, means.to_numpy().T, strict=True) if not np.isnan(values).all()
    }


def _spearman(values: np.ndarray, means: np.ndarray) -> dict[str, np.ndarray]:
    """Each row of `values` against `means`, both ranked among the compounds that have both."""
    both = ~np.isnan(values) & ~np.isnan(means)
    count = both.sum(1)
    x, y = (
        np.nan_to_num(pd.DataFrame(np.where(both, side, np.nan)).rank(axis=1).to_numpy() - (count[:, None] + 1) / 2)
        for side in (values, means)
    )
    with np.errstate(invalid="ignore"):
        spearman = (x * y).sum(1) / np.sqrt((x * x).sum(1) * (y * y).sum(1))
    return {"spearman": np.where(count >= MIN_COMPOUNDS, spearman, np.nan), "compounds": count}


def _stacked(parts: list[pd.DataFrame], time: str) -> pd.DataFrame:
    columns = [*SETTING, "rating", time, "spearman", "compounds"]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
