"""Invented histories with the judge's real errors, to check what the verdicts promise."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from compound_drift.history.change import TURNED, find_change
from compound_drift.history.evidence import FIGURATIVE, LITERAL, Errors, score

FIRST, LAST = 1830, 2009
LEAST_OF_A_KIND = 3  # held-out uses, for a compound to lend its errors
MOST_IN_A_DOCUMENT = 50


def error_pools(held_out: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each held-out compound that has both kinds, what the judge gave its literal and its figurative uses."""
    pools = []
    for _, uses in held_out.groupby("compound", observed=True):
        literal, figurative = (uses["figurative"][uses["label"] == kind].to_numpy() for kind in (LITERAL, FIGURATIVE))
        if min(len(literal), len(figurative)) >= LEAST_OF_A_KIND:
            pools.append((literal, figurative))
    return pools


def invent(
    random: np.random.Generator,
    pool: tuple[np.ndarray, np.ndarray],
    size: int,
    year: int,
    shares: tuple[float, float],
    duration: int = 0,
) -> pd.DataFrame:
    """`size` documents, as `evidence.documents` gives them, of a compound whose share changes around `year`.

    Documents grow commoner with time, and a few have dozens of uses. Four in five of a document's uses repeat its
    first, in kind and in what the judge makes of it. The judge's answers are all drawn from one real compound's.
    """
    years = np.sort(np.round(random.triangular(FIRST - 0.49, LAST, LAST + 0.49, size)).astype(int))
    share = shares[0] + (shares[1] - shares[0]) * np.clip(0.5 + (years - year + 0.5) / max(duration, 1), 0, 1)
    lengths = np.minimum(random.zipf(2, size), MOST_IN_A_DOCUMENT)
    document = np.repeat(np.arange(size), lengths)
    literal, figurative = (random.choice(answers, len(document)) for answers in pool)
    answers = np.where(random.random(len(document)) < share[document], figurative, literal)
    answers = np.where(random.random(len(document)) < 0.8, answers[np.cumsum(lengths) - lengths][document], answers)
    scores = np.bincount(document, score(answers)) / lengths
    return pd.DataFrame({"year": years, "score": scores, "labelled": 0.0, "uses": lengths})


def _histories(held_out: pd.DataFrame, size: int, count: int, gradual: bool, seed: int) -> Iterator[tuple]:
    random, pools = np.random.default_rng([seed, size, gradual]), error_pools(held_out)
    for _ in range(count):
        year, shares = int(random.integers(1890, 1981)), (random.uniform(0, 0.3), random.uniform(0.6, 1))
        duration = int(random.integers(20, 61)) if gradual else 0
        yield random, year, invent(random, pools[random.integers(len(pools))], size, year, shares, duration)


def shuffled(held_out: pd.DataFrame, errors: Errors, size: int, count: int, seed: int = 0) -> dict[str, float]:
    """The part of `count` compounds that get a change when their documents' years are shuffled.

    `by_use` is the same test if it took every use for a document.
    """
    found = []
    for random, _, documents in _histories(held_out, size, count, False, seed):
        documents = documents.sample(frac=1, random_state=random).assign(year=documents["year"].to_numpy())
        by_use = documents.loc[documents.index.repeat(documents["uses"])]
        found.append([find_change(rows, errors, shuffles=200).verdict in TURNED for rows in (documents, by_use)])
    return dict(zip(("changed", "by_use"), np.mean(found, axis=0).tolist(), strict=True))


def planted(
    held_out: pd.DataFrame, errors: Errors, size: int, count: int, gradual: bool = False, seed: int = 0
) -> dict[str, float]:
    """The part of `count` planted changes that are `found`; and of those, how many intervals have `covered` the date.

    `off` and `width` are the medians, in years, of the date's error and the interval's width.
    """
    found = []
    for _, year, documents in _histories(held_out, size, count, gradual, seed):
        change = find_change(documents, errors, shuffles=200)
        if change.verdict in TURNED:
            found.append((year, change.year, change.year_low, change.year_high))
    true, dated, low, high = np.array(found, float).reshape(-1, 4).T
    return {
        "found": len(found) / count,
        "covered": float(np.mean((low <= true) & (true <= high))),
        "off": float(np.median(abs(dated - true))),
        "width": float(np.median(high - low)),
    }
