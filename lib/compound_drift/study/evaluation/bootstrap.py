"""Resampling compounds. A resample is a row of counts: how often it drew each compound."""

import numpy as np

from compound_drift.study.evaluation.crossval import Scores, half_credits
from compound_drift.study.evaluation.folds import NOT_IN_A_CLASS
from compound_drift.study.evaluation.smo import HIGH, LOW


def resample(strata: np.ndarray, bootstraps: int, seed: int) -> np.ndarray:
    """Resamples x compounds, drawn with replacement within each stratum."""
    random = np.random.default_rng(seed)
    counts = np.zeros((bootstraps, len(strata)), np.int64)
    for stratum in np.unique(strata):
        size = np.count_nonzero(strata == stratum)
        counts[:, strata == stratum] = random.multinomial(size, np.full(size, 1 / size), bootstraps)
    return counts


def class_weights(counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Counts as weights that sum to one, each class keeping its share. NaN for a resample that lacks a class."""
    weights = np.zeros(counts.shape)
    for label in (LOW, HIGH):
        members = labels == label
        share = np.count_nonzero(members) / np.isin(labels, (LOW, HIGH)).sum()
        with np.errstate(invalid="ignore"):
            weights[:, members] = share * counts[:, members] / counts[:, members].sum(1, keepdims=True)
    return weights


def best_out_of_bag(scores: Scores, rating: str, counts: np.ndarray) -> np.ndarray:
    """For each resample, choose the best row on the compounds drawn, and score it on those left out.

    This is the bootstrap bias correction of Tsamardinos et al. (2018), with one leak closed. A compound that is left
    out has still helped to train most of the classifiers that predicted the drawn ones, and on pure noise a choice by
    all their predictions beats chance. So the choice is made anew for each compound left out, from only those
    predictions that were held out together with it. With 5 folds and 10 repeats they cover nearly nine in ten of the
    other compounds.
    """
    labels, folds = scores.labels[rating], scores.folds[rating]
    credits = np.ascontiguousarray(half_credits(scores.predictions, labels).transpose(1, 2, 0))
    left_out = class_weights(counts == 0, labels)
    accuracies = np.zeros(len(counts))
    for compound in np.flatnonzero(labels != NOT_IN_A_CLASS):
        together = folds == folds[:, [compound]]
        repeats, others = np.nonzero(together)
        resamples = np.flatnonzero(counts[:, compound] == 0)
        # A compound counts the same however often it shared the fold. Whole numbers keep the sums, and so ties, exact.
        weights = (counts[resamples] * (840 // np.maximum(together.sum(0), 1))).astype(np.float32)
        best = (weights[:, others] @ credits[repeats, others].astype(np.float32)).argmax(1)
        accuracies[resamples] += left_out[resamples, compound] * scores.hits[best, compound]
    return np.where(np.isnan(left_out).any(1), np.nan, accuracies)


def interval(replicates: np.ndarray) -> tuple[float, float]:
    """The central 95% of the replicates that have a value."""
    known = replicates[~np.isnan(replicates)]
    low, high = np.quantile(known, [0.025, 0.975]).round(12) if len(known) else (np.nan, np.nan)
    return float(low), float(high)
