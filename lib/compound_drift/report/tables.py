"""Tables that go beyond the papers', from data frames."""

from collections.abc import Mapping, Sequence

import pandas as pd

from compound_drift.base.feature_table import SETTING, matching
from compound_drift.evaluation.predictor import Predictor
from compound_drift.language import get_language
from compound_drift.report.names import listed


def neighbours(table: pd.DataFrame, compound: str, language: str = "en", count: int = 5) -> pd.DataFrame:
    """Of a compound and its constituents, in the first and the last slice that has it, without numbers."""
    selected = table[(table["compound"] == compound) & ~table["neighbour"].astype(str).str.contains(r"\d")]
    selected = selected.groupby(["slice", "vectors"]).head(count)
    attested = matching(selected, vectors="comp")["slice"]
    selected = selected[selected["slice"].isin([attested.min(), attested.max()])]
    words = dict(
        zip(("comp", "modif", "head"), (compound, *get_language(language).compound(compound).lemmas), strict=True)
    )
    listed = (
        selected.groupby(["slice", "vectors"], sort=False)["neighbour"].agg(", ".join).reset_index(name="neighbours")
    )
    return listed.assign(word=listed["vectors"].map(words))[["slice", "word", "neighbours"]]


def compounds_by_slice(occurrences: pd.DataFrame, slices: pd.DataFrame, compounds: Sequence[str]) -> pd.DataFrame:
    """Each compound's uses in all and in each fine slice that has text."""
    years = slices.query("granularity == 'fine' and tokens > 0")["slice"]
    fine = matching(occurrences, granularity="fine")
    fine = fine[fine["slice"].isin(years)].astype({"compound": str})
    wide = fine.pivot(index="compound", columns="slice", values="occurrences").reindex(compounds, fill_value=0)
    wide.insert(0, "uses", wide.sum(axis=1))
    return wide.rename(columns=str).rename_axis(index="compound", columns=None).reset_index()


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
        whose = listed(list(means.index))
        return f"Over all slices, {measure} is {means.iloc[0]:.2f} for {whose}."
    highest, lowest = (f"{means.index[end]} ({means.iloc[end]:.2f})" for end in (-1, 0))
    return f"Over all slices, {measure} is highest for {highest} and lowest for {lowest}."


def by_rating(table: pd.DataFrame, rows: list[str], value: str) -> pd.DataFrame:
    return table.set_index([*rows, "rating"])[value].unstack(sort=False).rename_axis(columns=None).reset_index()


def sample_topics(topics: pd.DataFrame, count: int = 10) -> pd.DataFrame:
    """Evenly spaced by size, since the largest alone would be the vaguest."""
    selected = matching(topics, granularity="fine", param="h0").sort_values("edges", ascending=False, kind="stable")
    selected = selected.iloc[:: max(1, -(-len(selected) // count))]
    return selected[["topic", "contexts", "edges", "top_words"]]


def predictor_figures(predictors: Mapping[tuple[str, str], Predictor]) -> pd.DataFrame:
    rows = [
        {"version": version, "rating": rating, "summaries": fitted.weights["summary"].nunique()} | fitted.figures
        for (version, rating), fitted in predictors.items()
    ]
    return pd.DataFrame(rows).astype({"compounds": int, "candidates": int})


def predictor_weights(predictors: Mapping[tuple[str, str], Predictor]) -> pd.DataFrame:
    parts = [fitted.weights.assign(version=key[0], rating=key[1]) for key, fitted in predictors.items()]
    return pd.concat(parts, ignore_index=True)[["version", "rating", "summary", "source", "weight"]]


def held_out_predictions(predictors: Mapping[tuple[str, str], Predictor]) -> pd.DataFrame:
    parts = [fitted.held_out.assign(rating=key[1]) for key, fitted in predictors.items() if key[0] == "full"]
    return pd.concat(parts, ignore_index=True)[["compound", "rating", "repeat", "predicted", "predicted_class"]]


def control_scores(controls: pd.DataFrame) -> pd.DataFrame:
    wide = controls.set_index([*SETTING, "rating", "control"])["accuracy"].unstack("control", sort=False)
    return wide.rename_axis(columns=None).reset_index()


def strongest_correlations(graded: pd.DataFrame, least: int) -> pd.DataFrame:
    """Each approach's strongest diachronic correlation, among settings that cover at least so many compounds."""
    selected = graded[(graded["span"] == "diachronic") & (graded["compounds"] >= least)].dropna(subset="spearman")
    strongest = selected["spearman"].abs().groupby([selected["approach"], selected["rating"]], sort=False).idxmax()
    return selected.loc[strongest, ["approach", "rating", *SETTING[1:], "spearman", "compounds"]]
