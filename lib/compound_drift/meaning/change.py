"""Whether a compound's share of figurative uses changed, and when."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan, sqrt

import numpy as np
import pandas as pd
from scipy.special import entr

from compound_drift.meaning.evidence import Z, variance_of_mean
from compound_drift.meaning.judge.protocol import ErrorRates

TURNED_FIGURATIVE, TURNED_LITERAL = TURNED = ("turned figurative", "turned literal")
NO_CHANGE, TOO_LITTLE, NOT_TESTED = "no change found", "too little evidence", "not tested"
# Why there is no change.
FEW_WORKS, CHANCE, SMALL = "too few independent works", "no shift beyond chance", "the shift is too small"
JUDGES_ERRORS, MANY_TESTS = "the judge's errors could make the shift", "the correction for many tests"

LEVEL = 0.025  # half of the 5% that is promised, so that the promise holds for a short list too
LEAST_CHANGE = 0.2
# Works: on each side of a date, to look for a change at all, and to say that there was none.
LEAST_SIDE, LEAST_TO_TEST, LEAST_FOR_NO_CHANGE = 3, 10, 15
SHUFFLES = 2_000
ENOUGH_EXCEEDING = 30
# How long a change may take, as a part of the compound's years, and each length's prior weight.
DURATIONS = {0.0: 0.4, 0.1: 0.2, 0.25: 0.2, 0.5: 0.2}
LEAST_DISPERSION = 0.6
# A change that is later undone gets this part of LEVEL. It is sought if it fits so much better than a single one.
RETURN_PART, RETURN_GAIN, RETURN_CUTS = 0.2, 3.0, 30


@dataclass(frozen=True)
class Change:
    """The likeliest change, whether or not the verdict accepts it. Shares here are means over works."""

    verdict: str
    p: float = nan
    year: int | None = None  # the first of the later period
    year_low: int | None = None
    year_high: int | None = None
    before: float = nan
    after: float = nan
    least_size: float = nan  # the size's lower 95% bound
    objection: str = ""  # what speaks against it, whatever its p-value
    enough_for_no_change: bool = False  # works, to say that there was none
    reason: str = ""  # why the verdict is no change
    back: "Change | None" = None  # a later change that undoes it, where `after` ends

    def decided(self, significant: bool) -> "Change":
        """The same, with the verdict that follows if its p-value is, or is not, small enough."""
        if significant and not self.objection:
            return replace(self, verdict=TURNED_FIGURATIVE if self.after > self.before else TURNED_LITERAL, reason="")
        if self.p <= LEVEL or self.objection == FEW_WORKS:
            reason = self.objection or MANY_TESTS
        else:
            reason = CHANCE if self.enough_for_no_change else FEW_WORKS
        is_enough = self.enough_for_no_change and reason != FEW_WORKS
        return replace(self, verdict=NO_CHANGE if is_enough else TOO_LITTLE, reason=reason)


UNTESTABLE = Change(TOO_LITTLE, objection=FEW_WORKS, reason=FEW_WORKS)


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


def _loglik(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    share = np.clip(total / count, 0, 1)
    return -count * (entr(share) + entr(1 - share))


def best_split_loglik(scores: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each row of scores, the binomial log-likelihood of two shares that are parted at the best of `places`."""
    sums = np.cumsum(scores, axis=-1)
    first = sums[..., places - 1]
    return np.max(_loglik(first, places) + _loglik(sums[..., -1:] - first, scores.shape[-1] - places), axis=-1)


def _episode_logliks(scores: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for one share between two places and another outside them; and those pairs of places."""
    places = places[:: 1 + len(places) // RETURN_CUTS]
    starts, ends = (places[each] for each in np.nonzero(places[:, None] + LEAST_SIDE <= places))
    sums = np.cumsum(scores, axis=-1)
    inside, count = sums[..., ends - 1] - sums[..., starts - 1], ends - starts
    return _loglik(inside, count) + _loglik(sums[..., -1:] - inside, scores.shape[-1] - count), starts, ends


def best_episode_loglik(scores: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each row of scores, the log-likelihood of the best change that is later undone."""
    return np.max(_episode_logliks(scores, places)[0], axis=-1, initial=-np.inf)


def permutation_p_value(
    years: np.ndarray, scores: np.ndarray, shuffles: int = SHUFFLES, fit: Callable = best_split_loglik
) -> float:
    """How often documents in a random order fit a change as well.

    Shuffling stops once that has happened often enough (Besag and Clifford's sequential p-value), so only a clear
    change costs all the shuffles.
    """
    places, random = cuts(years), np.random.default_rng(0)
    observed = fit(scores, places) - 1e-9
    done = exceeding = 0
    while done < shuffles:
        batch = min(max(done, 100), 2_000, shuffles - done)
        shuffled = random.permuted(np.tile(scores, (batch, 1)), axis=1)
        running = exceeding + np.cumsum(fit(shuffled, places) >= observed)
        if running[-1] >= ENOUGH_EXCEEDING:
            return ENOUGH_EXCEEDING / (done + int(np.argmax(running == ENOUGH_EXCEEDING)) + 1)
        done, exceeding = done + batch, int(running[-1])
    return (exceeding + 1) / (shuffles + 1)


def change_year_posterior(documents: pd.DataFrame) -> pd.Series:
    """For each year, the probability that the change was half done when it began.

    The share goes from one level to another, at once or along a straight line. Every year is as likely beforehand,
    those without a use too, so a gap in the record widens the interval. A work that says the same in many years
    weighs as one.
    """
    scores = documents["score"].to_numpy(float)
    parts = 1 / documents.groupby(["work", scores > 0.5])["score"].transform("size").to_numpy()
    seen, inverse = np.unique(documents["year"].to_numpy(int), return_inverse=True)
    count, total = np.bincount(inverse, parts), np.bincount(inverse, parts * scores)
    dates = np.arange(seen[0] + 1, seen[-1] + 1)
    fits, spreads = [], []
    for duration in DURATIONS:
        done = np.clip(0.5 + (seen - dates[:, None] + 0.5) / max(duration * (seen[-1] - seen[0]), 1), 0, 1)
        centred = done - (done @ count / count.sum())[:, None]
        slope = centred @ total / (centred**2 @ count)
        first = (total.sum() - slope * (done @ count)) / count.sum()
        first, last = (np.clip(level, 0.02, 0.98)[:, None] for level in (first, first + slope))
        share = first + (last - first) * done
        fits.append(np.log(share) @ total + np.log1p(-share) @ (count - total))
        spreads.append((share * (1 - share)) @ count)
    # Scores between 0 and 1 vary less than coin tosses would, so each says more than a toss (a quasi-likelihood).
    dispersion = max(1 - (parts * scores) @ (1 - scores) / np.ravel(spreads)[np.argmax(fits)], LEAST_DISPERSION)
    weights = np.array(list(DURATIONS.values())) @ np.exp((np.array(fits) - np.max(fits)) / dispersion)
    return pd.Series(weights / weights.sum(), dates)


def date_of(posterior: pd.Series, years: np.ndarray) -> dict[str, int]:
    """The median and the central 95%. The date leaves enough of the sorted `years` on each side."""
    reached, places = posterior.cumsum(), cuts(years)
    low, year, high = reached.index[reached.searchsorted([0.025, 0.5, 0.975])]
    year = np.clip(year, years[places[0] - 1] + 1, years[places[-1]])
    return {"year": int(year), "year_low": int(min(low, year)), "year_high": int(max(high, year))}


def by_works(documents: pd.DataFrame, year: int | None, *also: str) -> pd.DataFrame:
    """A row for each work on each side of a year, in order of time. The columns in `also` part them further."""
    keys = [*also, "work", (documents["year"] >= year).rename("later")]
    return documents.groupby(keys)[["year", "score"]].mean().reset_index().sort_values("year", kind="stable")


def p_by_works(documents: pd.DataFrame, year: int | None, shuffles: int = SHUFFLES) -> float:
    """The p-value with each work counted once on each side of a year, or 0 if several works changed by themselves."""
    sides = by_works(documents, year)
    paired = sides.pivot(index="work", columns="later", values="score").reindex(columns=[False, True]).dropna()
    shifts = np.diff(paired.to_numpy()).ravel()
    if len(shifts) >= LEAST_SIDE and abs(shifts.mean()) > Z * sqrt(variance_of_mean(shifts)):
        return 0.0
    years, scores = sides["year"].to_numpy(), sides["score"].to_numpy()
    return permutation_p_value(years, scores, shuffles) if can_be_tested(years) else 1.0


def single_change(documents: pd.DataFrame, errors: ErrorRates, shuffles: int = SHUFFLES) -> Change:
    """The one change that fits some `evidence.documents` best, with its verdict."""
    years, scores = documents["year"].to_numpy(int), documents["score"].to_numpy(float)
    if not can_be_tested(years):
        return UNTESTABLE
    date = date_of(change_year_posterior(documents), years)
    sides = by_works(documents, date["year"])
    before, after = (sides["score"][sides["later"] == later].to_numpy() for later in (False, True))
    size = abs(after.mean() - before.mean())
    least_size = size - 1.645 * sqrt(variance_of_mean(before) + variance_of_mean(after))
    # The judge may err more in one period than in another, which no number of documents would reveal.
    slack = np.mean(errors) * (1 - documents["labelled"].mean())
    p, objection = permutation_p_value(years, scores, shuffles), ""
    if least_size <= slack:
        objection = JUDGES_ERRORS if least_size > 0 else FEW_WORKS if p <= LEVEL else CHANCE
    if size < LEAST_CHANGE:
        objection = SMALL
    if p <= LEVEL and documents["work"].duplicated().any():
        p = max(p, p_by_works(documents, date["year"], shuffles))
        if p > LEVEL or min(len(before), len(after)) < LEAST_SIDE:
            objection = FEW_WORKS
    has_sides = len(cuts(sides["year"].to_numpy(), LEAST_FOR_NO_CHANGE // 3)) > 0
    change = Change(
        verdict=TOO_LITTLE,
        p=p,
        year=date["year"],
        year_low=date["year_low"],
        year_high=date["year_high"],
        before=float(before.mean()),
        after=float(after.mean()),
        least_size=float(least_size),
        objection=objection,
        enough_for_no_change=documents["work"].nunique() >= LEAST_FOR_NO_CHANGE and has_sides,
    )
    return change.decided(p <= LEVEL)


def is_undone(first: Change, second: Change) -> bool:
    """Whether two changes are a rise and a later fall, or the other way round."""
    return {first.verdict, second.verdict} == set(TURNED) and (first.year or 0) < (second.year or 0)


def find_change(documents: pd.DataFrame, errors: ErrorRates, shuffles: int = SHUFFLES) -> Change:
    """The verdict on one compound, from `evidence.documents`: a single change, or one that is later undone."""
    single = single_change(documents, errors, shuffles)
    years, scores = documents["year"].to_numpy(int), documents["score"].to_numpy(float)
    if not can_be_tested(years):
        return single
    fits, starts, ends = _episode_logliks(scores, cuts(years))
    if fits.max(initial=-np.inf) < best_split_loglik(scores, cuts(years)) + RETURN_GAIN:
        return single
    first = single_change(documents.iloc[: ends[fits.argmax()]], errors, shuffles)
    second = single_change(documents.iloc[starts[fits.argmax()] :], errors, shuffles)
    if not is_undone(first, second):
        return single
    p = permutation_p_value(years, scores, shuffles, best_episode_loglik) / RETURN_PART
    p = min(p, single.p) if single.verdict in TURNED else p
    return replace(first, p=p, back=second) if p <= LEVEL else single
