"""Readable summaries of a compound's trajectories, from which the combined predictor chooses.

A summary is a function of one compound's own rows, so it carries nothing from held-out compounds into training.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from compound_drift.base.feature_table import is_transformer, matching
from compound_drift.evaluation.trajectories import Trajectories

VERSION = 2
PAIRS = ("comp-modif", "comp-head", "modif-head", "comp-preposition", "modif-cont", "head-cont")
# The logarithm of a rate needs a floor for zero: one in a hundred million tokens.
RATE_FLOOR = 1e-8
NEEDS_THE_STUDY = ("word2vec", "topics", "cooccurrence neighbours")


def _signal(setting: pd.Series, deepest: int) -> str | None:
    """The name under which a setting is averaged with its like, or None if it is no candidate."""
    approach, granularity, estimate, similarity, vectors, param = setting
    if estimate == "across":
        vectors = f"{vectors} across time"
    elif similarity != "direct" and vectors not in PAIRS:
        return None
    if not is_transformer(approach):
        # Counts and word2vec are steadier on coarse slices.
        if granularity != "coarse" or similarity == "nn-cos":
            return None
        return f"{approach}{' neighbours' * (similarity == 'nn-share')}: {vectors}"
    layer = int(param[1:])
    if granularity != "fine" or similarity != "cos-token" or (layer == 0 and deepest > 0):
        return None
    depth = "early" if layer <= max(1, deepest / 6) else "middle" if layer <= deepest * 2 / 3 else "late"
    return f"{approach} {depth} layers: {vectors}"


def summarise(features: pd.DataFrame) -> pd.DataFrame:
    """A row a compound, with columns such as "ppmi: comp-head, level". A trend is a change a century."""
    columns = {}
    compounds = sorted(features["compound"].unique())
    frequencies = matching(features, approach="frequency", vectors="comp").astype({"compound": str})
    for approach, rows in features.groupby("approach", observed=True):
        trajectories = Trajectories.of(rows, compounds)
        settings = trajectories.settings
        deepest = settings["param"].str[1:].astype(int).max() if is_transformer(str(approach)) else 0
        signals = settings.apply(_signal, axis=1, deepest=deepest).dropna()
        for signal, members in signals.groupby(signals).groups.items():
            values = _mean(trajectories.values[members])
            if approach in ("frequency", "productivity"):
                values = np.log10(values + RATE_FLOOR)
            weights = _weights(frequencies, settings["granularity"][members[0]], trajectories)
            for name, summary in _shape(values, weights, trajectories.slices / 100).items():
                columns[f"{signal}, {name}"] = summary
    return pd.DataFrame(columns, pd.Index(compounds, name="compound"))


def described(columns: Iterable[str]) -> pd.DataFrame:
    """The parts of each name: the source "ppmi", and the summary "comp-head, level" with its vectors and shape."""
    pattern = r"(?s)^(?P<source>.*): (?P<summary>(?P<vectors>.*), (?P<shape>.*))$"
    return pd.Series(list(columns), dtype=str).str.extract(pattern)


def _mean(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)


def _weights(frequencies: pd.DataFrame, granularity: str, like: Trajectories) -> np.ndarray:
    """Slices x compounds. A slice with one use says less than a slice with fifty, and may be a chance sequence."""
    rates = matching(frequencies, granularity=granularity).pivot(index="slice", columns="compound", values="value")
    return np.sqrt(
        rates.reindex(index=like.slices, columns=list(like.compounds)).fillna(0).to_numpy(float) + RATE_FLOOR
    )


def _shape(values: np.ndarray, weights: np.ndarray, centuries: np.ndarray) -> dict[str, np.ndarray]:
    """Level, trend and latest value of slices x compounds."""
    known = np.isfinite(values)
    times = np.where(known, centuries[:, None], np.nan)
    level, offsets = _mean(values * weights) / _mean(np.where(known, weights, np.nan)), times - _mean(times)
    # A penalty of half a century squared keeps two close points from making a steep trend.
    trend = np.nansum(offsets * (values - _mean(values)), axis=0) / (np.nansum(offsets**2, axis=0) + 0.25)
    latest = values[len(values) - 1 - known[::-1].argmax(axis=0), np.arange(values.shape[1])]
    return {"level": level, "trend": np.where(known.sum(axis=0) > 1, trend, np.nan), "latest": latest}


def portable(summaries: pd.DataFrame) -> pd.DataFrame:
    """Those that can be had for a compound outside the study, with nothing retrained."""
    return summaries[[name for name in summaries if not name.startswith(NEEDS_THE_STUDY)]]
