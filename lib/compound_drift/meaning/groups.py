"""Is it only genre? A change, set against a field of the documents."""

import json
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name
from compound_drift.meaning.change import Change
from compound_drift.meaning.evidence import Z, variance_of_mean

HOLDS, EXPLAINED, CONFOUNDED = "holds within groups", "explained by groups", "cannot be told apart"
NOT_GIVEN = "(not given)"
# Five documents of a group on each side of the date weigh 2.5.
LEAST_OVERLAP = 2.0


class Within(NamedTuple):
    """The change of share among documents of the same group, with its 95% interval."""

    verdict: str
    change: float = nan
    low: float = nan
    high: float = nan


def field_table(fields: pd.Series) -> pd.DataFrame:
    """A column for each field in a series of JSON objects, with "" where a document lacks it."""
    codes, distinct = pd.factorize(fields)
    table = pd.DataFrame([json.loads(text) for text in distinct], index=range(len(distinct)))
    return table.fillna("").astype(str).iloc[codes].set_axis(fields.index)


def field_named(typed: str, fields: pd.Series) -> str:
    """The field that the user means, whatever its letter case."""
    names = list(field_table(fields.drop_duplicates()))
    for name in sorted(names, key=lambda name: name != typed):
        if column_name(name) == column_name(typed):
            return name
    there = f"They have {', '.join(sorted(names))}" if names else "They have none beside their text and date"
    raise StudyError(f"The corpus's documents have no field called {typed!r}. {there}.")


def group_of(fields: pd.Series, name: str) -> pd.Series:
    """Each row's value of a field. It is never empty, which in the tables means all groups."""
    return fields.map({text: json.loads(text).get(name, "").strip() or NOT_GIVEN for text in fields.unique()})


def within_groups(documents: pd.DataFrame, change: Change) -> Within:
    """Compare before and after in each group that has both, and pool them with Mantel and Haenszel's weights.

    The change holds if that leaves a clear part of it, and is explained if it rules out as much as half.
    """
    rows = []
    for _, group in documents.groupby("group"):
        later = group["year"] >= change.year
        before, after = group["score"][~later].to_numpy(), group["score"][later].to_numpy()
        if len(before) and len(after):
            weight = len(before) * len(after) / len(group)
            rows.append((weight, after.mean() - before.mean(), variance_of_mean(before) + variance_of_mean(after)))
    weights, differences, variances = np.reshape(rows, (-1, 3)).T
    if weights.sum() < LEAST_OVERLAP:
        return Within(CONFOUNDED)
    pooled = weights @ differences / weights.sum()
    margin = Z * np.sqrt(weights**2 @ variances) / weights.sum()
    whole = change.after - change.before
    part_left, doubt = pooled / whole, margin / abs(whole)
    if part_left + doubt < 0.5:
        verdict = EXPLAINED
    elif part_left > doubt:
        verdict = HOLDS
    else:
        verdict = CONFOUNDED
    return Within(verdict, pooled, max(pooled - margin, -1), min(pooled + margin, 1))
