"""Whether a compound's share of figurative uses changed, and when."""

from dataclasses import dataclass, replace
from math import nan, sqrt

import numpy as np
import pandas as pd
from scipy.special import entr

from compound_drift.meaning.evidence import variance_of_mean
from compound_drift.meaning.judge.protocol import ErrorRates

TURNED_FIGURATIVE, TURNED_LITERAL = TURNED = ("turned figurative", "turned literal")
NO_CHANGE, TOO_LITTLE = "no change found", "too little evidence"

LEVEL = 0.025  # half of the 5% that is promised, so that the promise holds for a short list too
LEAST_CHANGE = 0.2
# Documents: on each side of a date, to look for a change at all, and to say that there was none.
LEAST_SIDE, LEAST_TO_TEST, LEAST_FOR_NO_CHANGE = 3, 10, 15
SHUFFLES = 2_000
ENOUGH_EXCEEDING = 30
# How long a change may take, as a part of the compound's years, and each length's prior weight.
DURATIONS = {0.0: 0.4, 0.1: 0.2, 0.25: 0.2, 0.5: 0.2}
LEAST_DISPERSION = 0.6


@dataclass(frozen=True)
class Change:
    """The likeliest change, whether or not the verdict accepts it. Shares here are means over documents."""

    verdict: str
    p: float = nan
    year: int | None = None  # the first of the later period
    year_low: int | None = None
    year_high: int | None = None
    before: float = nan
    after: float = nan
    least_size: float = nan  # the size's lower 95% bound
    matters: bool = False  # large enough for a linguist, and too large for the judge's errors
    enough_for_no_change: bool = False  # documents, to say that there was none

    def decided(self, significant: bool) -> "Change":
        """The same, with the verdict that follows if its p-value is, or is not, small enough."""
        if significant and self.matters:
            return replace(self, verdict=TURNED_FIGURATIVE if self.after > self.before else TURNED_LITERAL)
        return replace(self, verdict=NO_CHANGE if self.enough_for_no_change else TOO_LITTLE)


def cuts(years: np.ndarray, side: int = LEAST_SIDE) -> np.ndarray:
    """The places at which sorted years can be parted, with `side` documents or more on each side.

    >>> cuts(np.array([1900, 1900, 1910, 1910, 1920]), side=2).tolist()
    [2]
    """
    places = np.flatnonzero(np.diff(years)) + 1
    return places[(places >= side) & (places <= len(years) - side)]


def can_be_tested(years: np.ndarray) -> bool:
    """Whether documents of these years, in order, could show a change at all."""
    return len(years) >= LEAST_TO_TEST and len(cuts(years)) > 0


def best_split_loglik(scores: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each row of scores, the binomial log-likelihood of two shares that are parted at the best of `places`."""
    sums = np.cumsum(scores, axis=-1)
    first = sums[..., places - 1]
    fit = 0
    for total, count in ((first, places), (sums[..., -1:] - first, scores.shape[-1] - places)):
        share = np.clip(total / count, 0, 1)
        fit = fit - count * (entr(share) + entr(1 - share))
    return np.max(fit, axis=-1)


def permutation_p_value(years: np.ndarray, scores: np.ndarray, shuffles: int = SHUFFLES) -> float:
    """How often documents in a random order fit a change as well.

    Shuffling stops once that has happened often enough (Besag and Clifford's sequential p-value), so only a clear
    change costs all the shuffles.
    """
    places, random = cuts(years), np.random.default_rng(0)
    observed = best_split_loglik(scores, places) - 1e-9
    done = exceeding = 0
    while done < shuffles:
        batch = min(max(done, 100), 2_000, shuffles - done)
        shuffled = random.permuted(np.tile(scores, (batch, 1)), axis=1)
        running = exceeding + np.cumsum(best_split_loglik(shuffled, places) >= observed)
        if running[-1] >= ENOUGH_EXCEEDING:
            return ENOUGH_EXCEEDING / (done + int(np.argmax(running == ENOUGH_EXCEEDING)) + 1)
        done, exceeding = done + batch, int(running[-1])
    return (exceeding + 1) / (shuffles + 1)


def change_year_posterior(years: np.ndarray, scores: np.ndarray) -> pd.Series:
    """For each year, the probability that the change was half done when it began.

    The share goes from one level to another, at once or along a straight line. Every year is as likely beforehand,
    those without a use too, so a gap in the record widens the interval.
    """
    seen, inverse, count = np.unique(years, return_inverse=True, return_counts=True)
    total = np.bincount(inverse, scores)
    dates = np.arange(seen[0] + 1, seen[-1] + 1)
    fits, spreads = [], []
    for duration in DURATIONS:
        done = np.clip(0.5 + (seen - dates[:, None] + 0.5) / max(duration * (seen[-1] - seen[0]), 1), 0, 1)
        centred = done - (done @ count / count.sum())[:, None]
        slope = centred @ total / (centred**2 @ count)
        first = scores.mean() - slope * (done @ count) / count.sum()
        first, last = (np.clip(level, 0.02, 0.98)[:, None] for level in (first, first + slope))
        share = first + (last - first) * done
        fits.append(np.log(share) @ total + np.log1p(-share) @ (count - total))
        spreads.append((share * (1 - share)) @ count)
    # Scores between 0 and 1 vary less than coin tosses would, so each says more than a toss (a quasi-likelihood).
    dispersion = max(1 - scores @ (1 - scores) / np.ravel(spreads)[np.argmax(fits)], LEAST_DISPERSION)
    weights = np.array(list(DURATIONS.values())) @ np.exp((np.array(fits) - np.max(fits)) / dispersion)
    return pd.Series(weights / weights.sum(), dates)


def find_change(documents: pd.DataFrame, errors: ErrorRates, shuffles: int = SHUFFLES) -> Change:
    """The verdict on one compound, from `evidence.documents`."""
    years, scores = documents["year"].to_numpy(int), documents["score"].to_numpy(float)
    if not can_be_tested(years):
        return Change(TOO_LITTLE)
    places = cuts(years)
    reached = change_year_posterior(years, scores).cumsum()
    low, year, high = reached.index[reached.searchsorted([0.025, 0.5, 0.975])]
    # The date leaves documents enough on each side.
    year = np.clip(year, years[places[0] - 1] + 1, years[places[-1]])
    before, after = scores[years < year], scores[years >= year]
    size = abs(after.mean() - before.mean())
    least_size = size - 1.645 * sqrt(variance_of_mean(before) + variance_of_mean(after))
    # The judge may err more in one period than in another, which no number of documents would reveal.
    slack = np.mean(errors) * (1 - documents["labelled"].mean())
    change = Change(
        verdict=TOO_LITTLE,
        p=permutation_p_value(years, scores, shuffles),
        year=int(year),
        year_low=int(min(low, year)),
        year_high=int(max(high, year)),
        before=float(before.mean()),
        after=float(after.mean()),
        least_size=float(least_size),
        matters=bool(size >= LEAST_CHANGE and least_size > slack),
        enough_for_no_change=len(years) >= LEAST_FOR_NO_CHANGE and len(cuts(years, LEAST_FOR_NO_CHANGE // 3)) > 0,
    )
    return change.decided(change.p <= LEVEL)
