"""Whether each claim of the two papers holds in a study, by a paired bootstrap over compounds."""

from typing import Any

import numpy as np
import pandas as pd

from compound_drift.base.settings import RATINGS
from compound_drift.study.approaches.registry import with_param
from compound_drift.study.approaches.transformers.names import short_name
from compound_drift.study.evaluation.bootstrap import best_out_of_bag, class_weights, interval, resample
from compound_drift.study.evaluation.crossval import Scores
from compound_drift.study.evaluation.folds import class_labels
from compound_drift.study.evaluation.smo import HIGH, LOW
from compound_drift.study.evaluation.trajectories import Trajectories
from compound_drift.study.feature_table import SETTING, matching
from compound_drift.study.papers.comparisons import (
    CHANCE,
    CLAIMS,
    DISPERSION,
    DRIFT,
    TRENDS,
    Comparison,
    Kind,
    Side,
    Trend,
    comparisons,
)
from compound_drift.study.papers.grids import in_2024_grid, in_2025_grid

VERSION = 1
HOLDS, FAILS, UNTOLD = "holds", "fails", "cannot be told"
COLUMNS = ["claim", "paper", "comparison", "kind", "unit", "estimate", "low", "high", "reported", "verdict", "reason"]
COLUMNS += ["basis"]
MIN_TRAJECTORIES = 5
ENRICHED = "The corpus is a sample enriched in the targets, so its frequencies are not the language's."

Row = dict[str, Any]


def verdicts(
    scores: Scores,
    scores_2024: Scores,
    features: pd.DataFrame,
    classes: pd.DataFrame,
    bootstraps: int,
    seed: int,
    margin: float,
    enriched: bool,
) -> pd.DataFrame:
    """A row for each testable part of each claim, as `comparisons` fixes them.

    `estimate` is the first side less the second, in `unit`, and `low` and `high` bound its 95% interval. `reported`
    is the paper's own figure for that difference, on its own corpus. `reason` says why a part cannot be told or fails
    for being negligible, and `basis` what it was judged on.

    Each replicate draws the compounds once, with replacement, for both sides and all ratings, and each class keeps
    its weight. Where best settings are compared, each side chooses its best anew on the compounds drawn and is scored
    on the rest, so a side with more settings gains nothing from luck. The intervals are those of single comparisons:
    they are not widened for the number of parts, and they take the fitted classifiers as given.

    `decide` turns an interval into a verdict. Beyond that, a part cannot be told when the study lacks one of its
    sides; when neither side is shown to beat chance, since two guesses are neither equal nor unequal in any useful
    sense; or when the corpus is `enriched` and a side is frequency or productivity. Means over all approaches then
    leave those two out.
    """
    compounds, compound_labels = class_labels(classes, "compound")
    counts = resample(np.zeros(len(compounds)), bootstraps, seed)
    judges = {
        2025: _Judge(scores.select(in_2025_grid(scores.table)), counts, margin, enriched),
        2024: _Judge(scores_2024.select(in_2024_grid(scores_2024.table)), counts, margin, enriched),
    }
    if any(len(judge.scores) and judge.scores.compounds != compounds for judge in judges.values()):
        raise ValueError("the scores were computed for other compounds than those in `classes`")
    rows = [
        {"claim": part.claim, "paper": part.paper, "comparison": part.words, "kind": part.kind, "unit": "accuracy"}
        | {"reported": part.reported}
        | judges[part.paper].judge(part)
        for part in comparisons(judges[2025].table["approach"].unique())
    ]
    rows += [
        {"claim": DRIFT, "paper": trend.paper, "comparison": trend.words, "kind": trend.kind}
        | {"unit": "change a century" if trend.measure == "slope" else "similarity"}
        | _judge_trend(trend, features, compounds, compound_labels, counts, enriched)
        for trend in TRENDS
    ]
    rows.sort(key=lambda row: CLAIMS.index(row["claim"]))
    table = pd.DataFrame([{"reason": "", "basis": ""} | row for row in rows], columns=COLUMNS)
    return table.astype(dict.fromkeys(["estimate", "low", "high", "reported"], float))


def decide(kind: Kind, low: float, high: float, margin: float, reported: float | None = None) -> tuple[str, str]:
    """The verdict on a difference with this interval, and its reason.

    - `greater` holds if the interval lies above 0, and fails if it lies below. It also fails if the interval includes
      0 and ends below the smallest difference that matters: the margin, or the paper's own difference where that is
      smaller, so that no claim fails on an interval that includes what the paper found.
    - `less` is `greater` with the signs reversed.
    - `equal` holds if the interval lies within the margin either way, and fails if it lies wholly outside.
    - `no worse` holds if the interval lies above minus the margin, and fails if it lies below.
    """
    if kind == "less":
        return decide("greater", -high, -low, margin, reported and -reported)
    if kind == "greater":
        matters = margin if reported is None else min(margin, reported)
        if low > 0 or high < 0:
            return HOLDS if low > 0 else FAILS, ""
        if high < matters:
            return FAILS, f"Any advantage is below {matters:g}."
        return UNTOLD, "The interval includes zero."
    upper = margin if kind == "equal" else np.inf
    if -margin < low and high < upper:
        return HOLDS, ""
    if high < -margin or low > upper:
        return FAILS, ""
    return UNTOLD, f"The interval reaches both inside and outside the margin of {margin:g}."


def _untold(reason: str) -> Row:
    return {"verdict": UNTOLD, "reason": reason}


def _paper_name(approach: str) -> str:
    return short_name(approach) or approach


def described(table: pd.DataFrame) -> pd.DataFrame:
    """A score table as a `Side` sees it: with the paper's names for transformers, and the `depth` of their layers."""
    names = {approach: _paper_name(approach) for approach in table["approach"].unique()}
    approach = table["approach"].map(names)
    layer = with_param(table, "layer")["layer"].reindex(table.index)
    # A study may stop short of a model's last layer, and the layers that it has are not thereby late ones.
    known = approach.map({name: 6 if name == "DistilBERT" else 12 for name in names.values() if short_name(name)})
    layers = known.astype(float).fillna(layer.groupby(approach).transform("max"))
    depth = np.select([3 * layer <= layers, 3 * layer >= 2 * layers], ["early", "late"], "")
    return table.assign(approach=approach, depth=depth)


def rows_of(table: pd.DataFrame, *sides: Side) -> pd.DataFrame:
    chosen = np.ones(len(table), bool)
    for side in sides:
        for column, values in side.where.items():
            chosen &= table[column].isin(values).to_numpy()
    return table[chosen]


class _Judge:
    """Decides comparisons on one table of scores, with one set of resamples."""

    def __init__(self, scores: Scores, counts: np.ndarray, margin: float, enriched: bool) -> None:
        self.scores, self.counts, self.margin, self.enriched = scores, counts, margin, enriched
        self.table = described(scores.table).dropna(subset="accuracy")
        self._searches: dict[tuple[int, ...], np.ndarray] = {}

    def judge(self, part: Comparison) -> Row:
        sides = [side for side in (part.first, part.second) if side is not CHANCE]
        if self.enriched and any(set(side.where.get("approach", ())) & set(DISPERSION) for side in sides):
            return _untold(ENRICHED)
        table = self.table[~self.table["approach"].isin(DISPERSION)] if self.enriched else self.table
        if len(table) and part.among.name and rows_of(table, part.among).empty:
            return _untold(f"The study has no scores of this kind ({part.among.name}).")
        rows = [rows_of(table, part.among, side) for side in sides]
        if absent := [side.name for side, scored in zip(sides, rows, strict=True) if scored.empty]:
            among = f" ({part.among.name})" if part.among.name else ""
            return _untold(f"The study has no scores for {', nor for '.join(absent)}{among}.")
        keys = [pd.MultiIndex.from_frame(scored[list(part.shared)].astype(object)) for scored in rows]
        rows = [scored[key.isin(other)] for scored, key, other in zip(rows, keys, keys[::-1], strict=True)]
        if rows[0].empty:
            return _untold("The study has no setting that was scored on both sides.")

        accuracies = [self._accuracy(scored, part.best) for scored in rows]
        difference = accuracies[0] - (0.5 if part.second is CHANCE else accuracies[1])
        low, high = interval(difference[1:])
        verdict, reason = decide(part.kind, low, high, self.margin, part.reported)
        if part.second is not CHANCE and not any(interval(each[1:])[0] > 0.5 for each in accuracies):
            verdict, reason = UNTOLD, "Neither side is shown to be better than chance."
        used = pd.concat(rows)
        ratings = [rating for rating in RATINGS if (used["rating"] == rating).any()]
        basis = f"Approaches: {', '.join(used['approach'].unique())}. Ratings: {', '.join(ratings)}."
        figures = {"estimate": difference[0], "low": low, "high": high}
        return figures | {"verdict": verdict, "reason": reason, "basis": basis}

    def _accuracy(self, rows: pd.DataFrame, best: bool) -> np.ndarray:
        """The estimate and then each replicate, as means over the ratings."""
        measure = self._best if best else self._mean
        return np.mean([measure(str(rating), tuple(rated.index)) for rating, rated in rows.groupby("rating")], axis=0)

    def _mean(self, rating: str, rows: tuple[int, ...]) -> np.ndarray:
        hits = np.nan_to_num(self.scores.hits[list(rows)].mean(0))
        return class_weights(_with_sample(self.counts), self.scores.labels[rating]) @ hits

    def _best(self, rating: str, rows: tuple[int, ...]) -> np.ndarray:
        if rows not in self._searches:
            replicates = best_out_of_bag(self.scores.select(rows), rating, self.counts)
            self._searches[rows] = np.r_[np.nanmean(replicates), replicates]
        return self._searches[rows]


def _with_sample(counts: np.ndarray) -> np.ndarray:
    """The resamples, after a row for the sample itself."""
    return np.vstack([np.ones(counts.shape[1]), counts])


def _judge_trend(
    trend: Trend,
    features: pd.DataFrame,
    compounds: tuple[str, ...],
    labels: np.ndarray,
    counts: np.ndarray,
    enriched: bool,
) -> Row:
    """A class's level is the mean of its compounds' means, and its slope the one that they share, each about its own
    mean: a line through the class's means would also move whenever a compound first appears.

    The margin is one of accuracy, so a trend fails only if its interval lies on the other side of zero.
    """
    if enriched and trend.settings[0][0] in DISPERSION:
        return _untold(ENRICHED)
    if not (labels == LOW).any() or not (labels == HIGH).any():
        return _untold("The study has no classes for the compound rating.")
    names = {_paper_name(approach): approach for approach in features["approach"].unique()}
    for approach, *rest in trend.settings:
        if approach not in names:
            continue
        rows = matching(features, **dict(zip(SETTING, (names[approach], *rest), strict=True)))
        if rows.empty:
            continue
        sums, weights = _trend_terms(Trajectories.of(rows, compounds), trend.measure)
        factors = {label: factor for label, factor in ((LOW, trend.low), (HIGH, trend.high)) if factor}
        if any(np.count_nonzero(weights[labels == label]) < MIN_TRAJECTORIES for label in (LOW, HIGH)):
            continue
        mix = np.zeros(len(counts) + 1)
        for label, factor in factors.items():
            drawn = _with_sample(counts) * (labels == label)
            with np.errstate(invalid="ignore"):
                mix += factor * (drawn @ sums) / (drawn @ weights)
        # Frequencies are far too small for the rounding that keeps other intervals off a bound.
        size = np.nanmax(np.abs(rows["value"])) or 1.0
        low, high = (size * bound for bound in interval(mix[1:] / size))
        verdict, reason = decide(trend.kind, low, high, margin=0)
        basis = f"Setting: {' '.join([approach, *rest]).strip()}. Ratings: compound."
        return {"estimate": mix[0], "low": low, "high": high, "verdict": verdict, "reason": reason, "basis": basis}
    return _untold(f"The study has no such feature with a {trend.measure} for {MIN_TRAJECTORIES} compounds a class.")


def _trend_terms(trajectories: Trajectories, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """Each compound's share in the numerator and in the denominator of its class's level or slope."""
    values, means = trajectories.values[0], trajectories.mean()[0]
    known = ~np.isnan(values)
    if measure == "level":
        return np.nan_to_num(means), known.any(0).astype(float)
    years = trajectories.slices[:, None]
    centuries = known * (years - (known * years).sum(0) / np.maximum(known.sum(0), 1)) / 100
    return np.nansum(centuries * (values - means), axis=0), (centuries**2).sum(0)
