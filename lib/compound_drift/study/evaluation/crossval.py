"""Cross-validated accuracy of every setting of a feature table, with each compound's held-out predictions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.base.messages import TooFewTargets, notice
from compound_drift.study.evaluation.folds import (
    NOT_IN_A_CLASS,
    class_labels,
    families,
    grouped_folds,
    stratified_folds,
)
from compound_drift.study.evaluation.smo import HIGH, LOW, NO_PREDICTION
from compound_drift.study.evaluation.svm import held_out
from compound_drift.study.evaluation.trajectories import SPANS, Trajectories, latest_slices
from compound_drift.study.feature_table import SETTING


@dataclass(frozen=True)
class Protocol:
    folds: int
    repeats: int
    seed: int
    solver: str = "compiled"


@dataclass(frozen=True, eq=False)
class Scores:
    """Accuracies, and the held-out predictions behind them.

    `table` has the columns of scores.parquet. `predictions` is rows x repeats x `compounds`, and holds LOW, HIGH,
    NO_PREDICTION or NOT_IN_A_CLASS. For each rating, `labels` has the true class of each of the `compounds`, and
    `folds` (repeats x compounds) the fold in which it was held out.
    """

    table: pd.DataFrame
    compounds: tuple[str, ...]
    predictions: np.ndarray
    labels: Mapping[str, np.ndarray]
    folds: Mapping[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def hits(self) -> np.ndarray:
        """Rows x compounds: the share of repeats right, with half for no prediction, and NaN outside the classes."""
        hits = np.full((len(self), len(self.compounds)), np.nan)
        for rating, labels in self.labels.items():
            if (rows := (self.table["rating"] == rating).to_numpy()).any():
                credit = half_credits(self.predictions[rows], labels).mean(1) / 2
                hits[rows] = np.where(labels == NOT_IN_A_CLASS, np.nan, credit)
        return hits

    def select(self, mask: pd.Series | np.ndarray | Sequence[int]) -> "Scores":
        """Some rows, by a boolean mask or by their positions."""
        rows = np.arange(len(self))[np.asarray(mask) if len(mask) else slice(0)]
        return replace(self, table=self.table.iloc[rows].reset_index(drop=True), predictions=self.predictions[rows])

    @classmethod
    def concat(cls, parts: Iterable["Scores"]) -> "Scores":
        """The rows of all parts, which must share their compounds, their classes and their folds."""
        parts = [part for part in parts if len(part)]
        if not parts:
            table = pd.DataFrame(columns=[*SETTING, "rating", "span"], dtype=str).assign(accuracy=np.empty(0))
            return cls(table, (), np.empty((0, 0, 0), np.int8), {}, {})
        labels = {rating: values for part in parts for rating, values in part.labels.items()}
        folds = {rating: values for part in parts for rating, values in part.folds.items()}
        if not all(
            part.compounds == parts[0].compounds
            and np.array_equal(part.labels[rating], labels[rating])
            and np.array_equal(part.folds[rating], folds[rating])
            for part in parts
            for rating in part.labels
        ):
            raise ValueError("scores of different compounds, classes or folds cannot be joined; join their tables")
        table = pd.concat([part.table for part in parts], ignore_index=True)
        return cls(table, parts[0].compounds, np.concatenate([part.predictions for part in parts]), labels, folds)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.table.to_parquet(folder / "scores.parquet", index=False)
        np.savez_compressed(
            folder / "predictions.npz",
            compounds=np.array(self.compounds, str),
            predictions=self.predictions,
            ratings=np.array(list(self.labels), str),
            labels=np.array(list(self.labels.values()), np.int8),
            folds=np.array([self.folds[rating] for rating in self.labels], np.int32),
        )

    @classmethod
    def load(cls, folder: Path) -> "Scores":
        with np.load(folder / "predictions.npz") as saved:
            ratings = saved["ratings"].tolist()
            labels, folds = (dict(zip(ratings, saved[name], strict=True)) for name in ("labels", "folds"))
            table = pd.read_parquet(folder / "scores.parquet")
            return cls(table, tuple(saved["compounds"].tolist()), saved["predictions"], labels, folds)


def classify(
    features: pd.DataFrame,
    classes: pd.DataFrame,
    rating: str,
    protocol: Protocol,
    last_slices: Mapping[str, int] | None = None,
    spans: Sequence[str] = SPANS,
    grouped: bool = False,
    threads: int = 1,
    language: str = "en",
) -> Scores:
    """Tell the low class of one rating from the high, with each setting of `features` in each of `spans`.

    The score is the mean accuracy of the folds, and a fold with no slice left scores 0.5. `last_slices` gives the
    slice that counts as last for a granularity, by default the table's latest. A rating with no classes has no rows.

    With `grouped`, compounds that a chain of shared constituents links are held out together. Such folds differ in
    size, so the score is the share of all held-out predictions that are right. A fold whose training compounds lack
    a class scores 0.5, with a notice, and where that is so of every fold the accuracy is missing.
    """
    if unknown := set(spans) - set(SPANS):
        raise ValueError(f"unknown span {unknown.pop()!r}; the spans are {', '.join(SPANS)}")
    compounds, all_labels = class_labels(classes, rating)
    members = np.flatnonzero(all_labels != NOT_IN_A_CLASS)
    if not len(members) or features.empty:
        return Scores.concat([])
    labels, names = all_labels[members], [compounds[member] for member in members]
    _check_class_sizes(labels, rating, protocol)
    if grouped:
        folds = grouped_folds(labels, families(names, language), protocol.folds, protocol.repeats, protocol.seed)
        trainable = _check_grouped(labels, folds, rating, protocol)
    else:
        folds, trainable = stratified_folds(labels, protocol.folds, protocol.repeats, protocol.seed), True

    all_folds = np.full((protocol.repeats, len(compounds)), NOT_IN_A_CLASS, np.int32)
    all_folds[:, members] = folds
    trajectories = Trajectories.of(features, names)
    parts = []
    for span in spans:
        values = trajectories.values
        if span == "last":
            values = trajectories.last(latest_slices(features, last_slices))[:, None]
        predicted = held_out(values, labels, folds, protocol.solver, threads)
        accuracy = mean_accuracy(predicted, labels, np.zeros_like(folds) if grouped else folds)
        table = trajectories.settings.assign(rating=rating, span=span, accuracy=accuracy if trainable else np.nan)
        predictions = np.full((len(table), protocol.repeats, len(compounds)), NOT_IN_A_CLASS, np.int8)
        predictions[:, :, members] = predicted
        parts.append(Scores(table, compounds, predictions, {rating: all_labels}, {rating: all_folds}))
    return Scores.concat(parts)


def mean_accuracy(predictions: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each setting, the mean over all folds of their accuracies."""
    halves = half_credits(predictions, labels)
    accuracies = [
        halves[:, repeat, fold_of == fold].mean(1) / 2
        for repeat, fold_of in enumerate(folds)
        for fold in np.unique(fold_of)
    ]
    # Rounded, so that settings with equally many hits tie whichever folds those fell in.
    return np.mean(accuracies, axis=0).round(12)


def _check_class_sizes(labels: np.ndarray, rating: str, protocol: Protocol) -> None:
    lows, highs = np.count_nonzero(labels == LOW), np.count_nonzero(labels == HIGH)
    if min(lows, highs) < protocol.folds:
        raise TooFewTargets(
            f"the {rating} rating has {lows} low and {highs} high compounds, "
            f"and {protocol.folds} folds need at least {protocol.folds} of each."
        )


def half_credits(predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Twice the credit for each prediction, which fits in a byte."""
    return (predictions == labels) * np.int8(2) + (predictions == NO_PREDICTION)


def _check_grouped(labels: np.ndarray, folds: np.ndarray, rating: str, protocol: Protocol) -> bool:
    """Say what large families do to the folds, and return whether any fold can be trained."""
    tested = [fold_of == fold for fold_of in folds for fold in np.unique(fold_of)]
    untrained = sum(len(set(labels[~fold])) < 2 for fold in tested)
    largest = max(map(np.count_nonzero, tested))
    cause = f"Shared constituents tie {largest} of the {len(labels)} compounds of the {rating} classes into one fold"
    if untrained == len(tested):
        notice(f"{cause}, and no fold has both classes to learn from. There is no score for grouped folds.")
    elif untrained:
        notice(f"{cause}. {untrained} of the {len(tested)} grouped folds lack a class to learn from, and score 0.5.")
    elif largest > 2 * len(labels) / protocol.folds:
        notice(f"{cause}. Few are left to learn from, which by itself lowers the score for grouped folds.")
    return untrained < len(tested)
