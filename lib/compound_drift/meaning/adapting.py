"""The user's labels: they stand, and they correct the judge on the same compound's other uses.

The correction to the judge's log-odds is a Gaussian process. Its covariance lets a few labels shift all of a compound's
uses, make the judge bolder or more cautious, and move the uses whose vectors are like theirs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from compound_drift.base.messages import StudyError
from compound_drift.meaning.judge.pooling import compound_rows, directions
from compound_drift.meaning.judge.protocol import LABELS, Judgements

SUREST = 0.002
CHOSEN, CANDIDATES = 30, 500  # so many first ranks are chosen one by one, from so many uses


@dataclass(frozen=True)
class Freedom:
    """The prior variance of each kind of correction, chosen on held-out compounds of data/uses/."""

    shift: float
    slope: float
    likeness: float

    def covariance(self, odds: np.ndarray, unit: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.shift + self.slope * np.outer(odds, odds[columns]) + self.likeness * unit @ unit[columns].T


WITH_JUDGE = Freedom(shift=3.0, slope=0.1, likeness=4.0)
WITHOUT_JUDGE = Freedom(shift=8.0, slope=0.0, likeness=20.0)


def _prior(probabilities: np.ndarray) -> tuple[np.ndarray, Freedom]:
    if np.isnan(probabilities).all():
        return np.zeros(len(probabilities)), WITHOUT_JUDGE
    return logit(np.nan_to_num(probabilities, nan=0.5).clip(SUREST, 1 - SUREST)), WITH_JUDGE


def _corrected(probabilities: np.ndarray, unit: np.ndarray, known: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """One compound's probabilities at the posterior's mode, given `truth` at the positions `known`."""
    odds, freedom = _prior(probabilities)
    covariance = freedom.covariance(odds, unit, known)
    among, weights = covariance[known], np.zeros(len(known))
    for _ in range(100):  # Newton's steps, capped because they overshoot where a label contradicts the judge
        fitted = expit(odds[known] + among @ weights)
        step = np.linalg.solve(np.eye(len(known)) + (fitted * (1 - fitted))[:, None] * among, truth - fitted - weights)
        change = np.abs(among @ step).max()
        weights += step / max(1.0, change)
        if change < 1e-6:
            break
    corrected = expit(odds + covariance @ weights)
    corrected[known] = truth
    return corrected


def adapt(judgements: Judgements, uses: pd.DataFrame, labels: pd.Series | Sequence[str]) -> Judgements:
    """`labels` has one of `LABELS`, or nothing, for each row by position. Unlabelled compounds are unchanged."""
    given = pd.Series(np.asarray(labels, object)).fillna("").to_numpy()
    if len(given) != len(uses):
        raise StudyError(f"There are {len(given)} labels for {len(uses)} uses.")
    if unknown := [label for label in given if label not in (*LABELS, "")]:
        raise StudyError(f"The label {unknown[0]!r} is none of {', '.join(LABELS)}.")
    figurative, other = judgements.figurative.astype(float), judgements.other.astype(float)
    for rows in compound_rows(uses):
        said = given[rows]
        if not len(labelled := np.flatnonzero(said != "")):
            continue
        unit = directions(judgements.vectors[rows])
        # With no judge, `other` is 0 for want of knowledge, and the labels' own rate is the better start.
        prior = other[rows] if other[rows].any() else np.full(len(rows), np.mean(said[labelled] == "other") / 2)
        other[rows] = _corrected(prior, unit, labelled, said[labelled] == "other")
        if len(kinds := labelled[said[labelled] != "other"]):
            figurative[rows] = _corrected(figurative[rows], unit, kinds, said[kinds] == "figurative")
    return Judgements(figurative, other, judgements.vectors)


def _order(figurative: np.ndarray, other: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """One compound's uses, first those that are in doubt and that say most about others in doubt."""
    odds, freedom = _prior(figurative)
    doubt = np.nan_to_num(figurative * (1 - figurative), nan=0.25) * (1 - other)
    by_doubt = np.argsort(-doubt, kind="stable")
    pool = by_doubt[doubt[by_doubt] > 0]
    if np.isnan(figurative).all():  # all are alike in doubt, so candidates come from the whole table
        pool = pool[:: 1 + len(pool) // CANDIDATES]
    pool = pool[:CANDIDATES]
    covariance = freedom.covariance(odds[pool], directions(vectors)[pool], np.arange(len(pool)))
    chosen: list[int] = []
    for _ in range(min(CHOSEN, len(pool))):
        spread = covariance.diagonal() + 1 / doubt[pool]
        gain = doubt[pool] * (doubt[pool] @ covariance**2) / spread
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        covariance = covariance - np.outer(covariance[best], covariance[best]) / spread[best]
    return np.concatenate([pool[chosen], by_doubt[~np.isin(by_doubt, pool[chosen])]])


def worth_labelling(judgements: Judgements, uses: pd.DataFrame) -> np.ndarray:
    """Each use's rank within its compound, 0 for the one to label first. After `adapt`, labelled uses come last."""
    ranks = np.zeros(len(uses), int)
    for rows in compound_rows(uses):
        order = _order(judgements.figurative[rows], judgements.other[rows], judgements.vectors[rows])
        ranks[rows[order]] = np.arange(len(rows))
    return ranks
