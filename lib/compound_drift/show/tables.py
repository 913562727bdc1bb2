"""Tables of single compounds, which several notebooks share."""

from collections.abc import Sequence

import pandas as pd

from compound_drift.base.wording import and_list
from compound_drift.study.feature_table import SETTING, matching
from compound_drift.text.compounds.excerpts import Excerpt, excerpt
from compound_drift.text.language import get_language


def neighbours(nearest: pd.DataFrame, compound: str, language: str = "en", count: int = 5) -> pd.DataFrame:
    """From the side table: those of a compound and its constituents in each slice that has it, without numbers."""
    nearest = nearest[(nearest["compound"] == compound) & ~nearest["neighbour"].astype(str).str.contains(r"\d")]
    nearest = nearest.groupby(["slice", "vectors"]).head(count)
    nearest = nearest[nearest["slice"].isin(matching(nearest, vectors="comp")["slice"])]
    modifier, head = get_language(language).compound(compound).lemmas
    table = nearest.groupby(["slice", "vectors"], sort=False)["neighbour"].agg(", ".join).reset_index(name="neighbours")
    table["word"] = table["vectors"].map({"comp": compound, "modif": modifier, "head": head})
    return table[["slice", "word", "neighbours"]]


def quoted(uses: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Some columns of a table of uses, and then each sentence as `before`, `match` and `after`, cut to be quoted."""
    cut = [excerpt(use.before, use.match, use.after) for use in uses.itertuples()]
    return uses[list(columns)].join(pd.DataFrame(cut, uses.index, Excerpt._fields))


def first_and_last(rows: pd.DataFrame, occurrences: pd.DataFrame, compounds: Sequence[str]) -> pd.DataFrame:
    """For each of some compounds and each setting, its earliest and its latest value, with the uses behind each."""
    rows = (
        rows.astype(dict.fromkeys([*SETTING, "compound"], str)).merge(occurrences).sort_values("slice", kind="stable")
    )
    ends = {
        f"{end}_{name}": (column, end)
        for end in ("first", "last")
        for name, column in {"slice": "slice", "uses": "occurrences", "value": "value"}.items()
    }
    table = rows.groupby(["compound", "approach", "vectors"], sort=False).agg(**ends).reset_index()
    return pd.DataFrame({"compound": list(compounds)}, dtype=str).merge(table)


def extremes(rows: pd.DataFrame, compounds: Sequence[str], measure: str) -> str:
    """A sentence on which of some compounds has the highest mean value over time, and which the lowest."""
    means = rows[rows["compound"].isin(compounds)].groupby("compound", observed=True)["value"].mean().sort_values()
    if means.empty:
        return f"No compound has a value for {measure}."
    if f"{means.iloc[0]:.2f}" == f"{means.iloc[-1]:.2f}":
        whose = and_list(list(means.index))
        return f"Over all slices, {measure} is {means.iloc[0]:.2f} for {whose}."
    highest, lowest = (f"{means.index[end]} ({means.iloc[end]:.2f})" for end in (-1, 0))
    return f"Over all slices, {measure} is highest for {highest} and lowest for {lowest}."
