"""Each compound's earliest documents against its latest. The constants were fixed before any share was looked at."""

import zlib

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.counting import is_other, score
from compound_drift.history.origins.pooling import Estimate, mean_contrast, trend

END = 5  # documents at each end of a compound's record
LEAST_YEARS = 30  # between the mean years of the two ends
LATE_ARRIVAL = 1880  # half a century after the corpora have much text
BORN, TURNED, LITERAL, FADED, UNTOLD = COURSES = (
    "figurative from the first",
    "turned figurative",
    "stayed literal",
    "turned literal",
    "cannot be told",
)


def documents_of(uses: pd.DataFrame) -> pd.DataFrame:
    """A row for each compound and document, in order of time, with its mean `score`. Names are left out."""
    uses = uses[~is_other(uses)]
    uses = uses.assign(score=score(uses["figurative"].to_numpy(float)))
    rows = uses.groupby(["compound", "document"], as_index=False).agg(
        year=("year", "first"), genre=("genre", "first"), score=("score", "mean")
    )
    # Within a year a lot decides, and not a source's place in the alphabet.
    rows["lot"] = [zlib.crc32(name.encode()) for name in rows["document"]]
    return rows.sort_values(["compound", "year", "lot"], ignore_index=True).drop(columns="lot")


def with_ends(documents: pd.DataFrame, within: str | None = None, size: int = END) -> pd.DataFrame:
    """The documents of the compounds with evidence enough, with whether each is among the `earliest` or the `latest`.

    With `within`, each value of that column has its own ends, and needs evidence enough.
    """
    keys = ["compound", *filter(None, [within])]
    cells = documents.groupby(keys)
    rows = documents.assign(earliest=cells.cumcount() < size, latest=cells.cumcount(ascending=False) < size)
    signed = rows["year"] * (rows["latest"].astype(int) - rows["earliest"].astype(int))
    apart = signed.groupby([rows[key] for key in keys]).transform("sum") >= LEAST_YEARS * size
    return rows[apart & (cells["year"].transform("size") >= 2 * size)]


def _weights(rows: pd.DataFrame, end: str) -> pd.Series:
    return rows[end] / rows.groupby("compound")[end].transform("sum")


def shares(ends: pd.DataFrame, within: str | None = None) -> dict[str, Estimate]:
    """For rows from `with_ends`: the `earliest` and the `latest` share, the `change`, and the `trend` a century."""
    earliest, latest = _weights(ends, "earliest"), _weights(ends, "latest")

    def share(weights: pd.Series) -> Estimate:
        found = mean_contrast(ends, weights)
        return found._replace(low=float(np.clip(found.low, 0, 1)), high=float(np.clip(found.high, 0, 1)))

    found = {"earliest": share(earliest), "latest": share(latest)}
    return found | {"change": mean_contrast(ends, latest - earliest), "trend": trend(ends, within)}


def course(earliest: np.ndarray, latest: np.ndarray) -> np.ndarray:
    """One of COURSES for each pair of shares. An end is figurative if more than half of it is."""
    first, last = earliest > 0.5, latest > 0.5
    return np.select([np.isnan(earliest), first & last, last, first], [UNTOLD, BORN, TURNED, FADED], LITERAL)


def courses(documents: pd.DataFrame, compounds: pd.Series, size: int = END) -> pd.DataFrame:
    """A row for each of some compounds: its evidence, the share and the mean year of each end, and its `course`."""
    ends = with_ends(documents, size=size)
    table = documents.groupby("compound").agg(
        documents=("year", "size"), first_year=("year", "first"), first=("score", "first"), share=("score", "mean")
    )
    for end in ("earliest", "latest"):
        table[[end, f"{end}_year"]] = ends[ends[end]].groupby("compound")[["score", "year"]].mean()
    table = table.reindex(pd.Index(compounds, name="compound")).fillna({"documents": 0}).astype({"documents": int})
    return table.assign(course=course(table["earliest"].to_numpy(), table["latest"].to_numpy())).reset_index()


def by_chance(documents: pd.DataFrame, size: int = END, shuffles: int = 200, seed: int = 0) -> pd.Series:
    """The mean number of compounds on each course, if each one's documents came in a random order."""
    random, found = np.random.default_rng(seed), []
    for _, scores in with_ends(documents, size=size).groupby("compound")["score"]:
        shuffled = random.permuted(np.tile(scores.to_numpy(), (shuffles, 1)), axis=1)
        found += course(shuffled[:, :size].mean(1), shuffled[:, -size:].mean(1)).tolist()
    return pd.Series(found, dtype=str).value_counts().reindex(COURSES[:-1], fill_value=0) / shuffles
