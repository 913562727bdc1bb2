"""The answer as tables: shares, courses, and the same again under each doubt that the evidence leaves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.counting import is_other, score
from compound_drift.approaches.figurative.errors import held_out
from compound_drift.history.evidence import Errors, interval
from compound_drift.history.origins import courses
from compound_drift.history.origins.courses import BORN, COURSES, END, LATE_ARRIVAL, TURNED, documents_of, with_ends
from compound_drift.history.origins.record import OPAQUE, THIRDS, Record

OVERALL, WITHIN_GENRE, SAME_OVERALL = "overall", "within genre", "those compounds overall"
FEWEST_FOR_A_GENRE = 10  # opaque compounds
ERA = 1935  # the judge's errors are measured on each side of it


def _figures(documents: pd.DataFrame, within: str | None = None, size: int = END) -> dict[str, Any]:
    found = courses.shares(with_ends(documents, within, size), within)
    row: dict[str, Any] = {"compounds": found["change"].compounds}
    for name, (estimate, low, high, _) in found.items():
        row |= {name: estimate, f"{name}_low": low, f"{name}_high": high}
    return row


def _born(course: pd.Series) -> dict[str, Any]:
    """Of the compounds that end figurative, the part that was so from the first, with Wilson's interval."""
    born, count = (course == BORN).sum(), course.isin([BORN, TURNED]).sum()
    part = born / count if count else np.nan
    low, high = interval(np.array(part), np.array(count or np.nan), np.array(1), Errors())
    return {"end_figurative": count, "born": part, "born_low": float(low), "born_high": float(high)}


def _groups(record: Record) -> Iterator[tuple[dict[str, str], pd.Series, pd.DataFrame]]:
    for corpus, uses in record.uses.groupby("corpus", sort=False):
        documents = documents_of(uses)
        for third in THIRDS:
            names = record.classes["compound"][record.classes["third"] == third]
            yield {"corpus": corpus, "third": third}, names, documents[documents["compound"].isin(names)]


def share_table(record: Record) -> pd.DataFrame:
    """The mean compound's earliest and latest share and its trend: overall, within genre, and in the larger genres."""
    rows, genres, several = [], [], record.uses.groupby("corpus")["genre"].nunique() > 1
    for group, _, documents in _groups(record):
        if group["third"] == OPAQUE:
            counts = with_ends(documents, "genre").groupby("genre")["compound"].nunique()
            genres = list(counts.index[counts >= FEWEST_FOR_A_GENRE])
        rows.append(group | {"compared": OVERALL} | _figures(documents))
        if not several[group["corpus"]]:
            continue
        same = documents[documents["compound"].isin(with_ends(documents, "genre")["compound"])]
        rows.append(group | {"compared": WITHIN_GENRE} | _figures(documents, "genre"))
        rows.append(group | {"compared": SAME_OVERALL} | _figures(same))
        rows += [
            group | {"compared": f"in {each}"} | _figures(documents[documents["genre"] == each]) for each in genres
        ]
    return pd.DataFrame(rows)


def compound_table(record: Record) -> pd.DataFrame:
    """Each compound's course in each corpus."""
    parts = [courses.courses(documents, names).assign(**group) for group, names, documents in _groups(record)]
    table = pd.concat(parts, ignore_index=True).round(dict.fromkeys(["earliest_year", "latest_year"], 0))
    table = table.astype(dict.fromkeys(["first_year", "earliest_year", "latest_year"], "Int64"))
    return table[["corpus", "third", *table.columns[:-2]]]


def course_table(record: Record) -> pd.DataFrame:
    """How many compounds take each course, and how many would seem to turn figurative in a random order."""
    rows = []
    for group, names, documents in _groups(record):
        course = courses.courses(documents, names)["course"]
        counts = course.value_counts().reindex(COURSES, fill_value=0).to_dict()
        rows.append(group | counts | {"turned by chance": courses.by_chance(documents)[TURNED]} | _born(course))
    return pd.DataFrame(rows)


def corrected(documents: pd.DataFrame, labelled: pd.DataFrame) -> pd.DataFrame:
    """Scores less the judge's errors of their era, which some `labelled` uses give (Rogan and Gladen's correction)."""
    scores = pd.Series(score(labelled["figurative"].to_numpy(float)), labelled.index)
    means = scores.groupby([labelled["label"], labelled["year"] >= ERA]).mean()
    literal, figurative = ((documents["year"] >= ERA).map(means[kind]) for kind in ("literal", "figurative"))
    return documents.assign(score=(documents["score"] - literal) / (figurative - literal))


def _checks(record: Record, corpus: str, arrivals: pd.Series) -> Iterator[tuple[str, pd.DataFrame, int]]:
    classes, every = record.classes.set_index("compound"), record.uses[record.uses["corpus"] == corpus]
    uses = every[every["compound"].map(classes["third"]) == OPAQUE]
    documents = documents_of(uses)
    late = documents["compound"].map(arrivals) >= LATE_ARRIVAL
    kinds = (documents["score"] > 0.5).groupby(documents["compound"])
    both = (kinds.transform("sum") >= 2) & (kinds.transform("size") - kinds.transform("sum") >= 2)
    yield "as defined", documents, END
    yield (
        "thirds of the noun-noun ones",
        documents_of(every[every["compound"].map(classes["noun_third"]) == OPAQUE]),
        END,
    )
    yield f"first attested before {LATE_ARRIVAL}", documents[~late], END
    yield f"first attested from {LATE_ARRIVAL}", documents[late], END
    yield "two documents at each end", documents, 2
    yield f"the same, first attested from {LATE_ARRIVAL}", documents[late], 2
    yield "the judge finds both kinds", documents[both], END
    yield "less the judge's errors of each era", corrected(documents, held_out()), END
    yield "names counted as uses", documents_of(uses.assign(other=0.0)), END
    yield "without documents of another corpus", documents_of(uses[~uses["shared"]]), END


def first_attested(record: Record) -> pd.Series:
    """Each compound's first year in any of the corpora, names aside."""
    return record.uses[~is_other(record.uses)].groupby("compound")["year"].min()


def check_table(record: Record) -> pd.DataFrame:
    """The opaque third's figures, under each doubt in turn."""
    arrivals = first_attested(record)
    return pd.DataFrame(
        {"corpus": corpus, "check": check} | _summary(documents, size)
        for corpus in record.uses["corpus"].unique()
        for check, documents, size in _checks(record, corpus, arrivals)
    )


def _summary(documents: pd.DataFrame, size: int = END) -> dict[str, Any]:
    course = courses.courses(documents, documents["compound"].drop_duplicates(), size)["course"]
    return _figures(documents, size=size) | _born(course)


def against_labels(labelled: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For uses like `errors.held_out`'s: the figures by their labels and by the judge, and how the courses agree."""
    uses = labelled[labelled["label"].isin(["literal", "figurative"])].assign(other=0.0, genre="")
    by_labels = uses.assign(figurative=(uses["label"] == "figurative").astype(float))
    documents = {"labels": documents_of(by_labels), "judge": documents_of(uses)}
    names = with_ends(documents["judge"])["compound"].drop_duplicates()
    found = [courses.courses(rows, names)["course"].rename(f"by the {by}") for by, rows in documents.items()]
    agreement = pd.crosstab(*found).reindex(index=COURSES[:-1], columns=COURSES[:-1], fill_value=0)
    figures = pd.DataFrame({"by": by} | _summary(rows) for by, rows in documents.items())
    return figures, agreement.rename_axis(columns=None).reset_index()


def points(row: pd.Series, name: str) -> str:
    """A figure of a table's row in percentage points, with its interval if it has one."""
    estimate, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
    return f"{estimate:+z.0f}" + ("" if np.isnan(low) else f" ({low:+z.0f} to {high:+z.0f})")


def in_words(shares: pd.DataFrame, counts: pd.DataFrame) -> list[str]:
    """A paragraph for each corpus, from `share_table` and `course_table`."""

    said, found = [], shares[(shares["third"] == OPAQUE) & (shares["compounds"] > 0)].set_index(["corpus", "compared"])
    for row in counts[counts["third"] == OPAQUE].to_dict("records"):
        if (corpus := row["corpus"], OVERALL) not in found.index:
            said.append(f"{corpus}: no opaque compound has {2 * END} documents that span enough years to tell.")
            continue
        overall = found.loc[corpus, OVERALL]
        text = (
            f"{corpus}: of the opaque compounds, {', '.join(f'{row[course]} {course}' for course in COURSES)}. "
            f"Their figurative share goes from {overall['earliest']:.0%} in the first {END} documents to "
            f"{overall['latest']:.0%} in the last. The trend is {points(overall, 'trend')} points a century"
        )
        within = (corpus, WITHIN_GENRE) in found.index
        said.append(
            f"{text}, and {points(found.loc[corpus, WITHIN_GENRE], 'trend')} within genre." if within else f"{text}."
        )
    return said
