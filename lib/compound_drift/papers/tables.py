"""The papers' tables for the study at hand. A column whose name starts with `paper` holds published figures."""

from collections.abc import Sequence

import pandas as pd

from compound_drift.approaches import registry
from compound_drift.approaches.transformers.features import Transformer
from compound_drift.approaches.transformers.names import short_name
from compound_drift.base.feature_table import SETTING, matching
from compound_drift.base.study import HOME, RATINGS
from compound_drift.papers.grids import PAIRINGS_2024

HISTORICAL = ("histLM", "hmBERT", "MacBERTh", "MacBERTh-WSD")
SAMPLED = 10


def published(name: str) -> pd.DataFrame:
    """A paper's own figures, on CCOHA with human ratings."""
    table = pd.read_csv(HOME / "data" / "papers" / f"{name}.csv")
    return table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), ""))


def beside_paper(table: pd.DataFrame, paper: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """With the paper's other columns as `paper_…`, where it has the row."""
    paper = paper.set_index(keys).add_prefix("paper_")
    ours = table[keys]
    if "approach" in keys:
        ours = ours.assign(approach=[short_name(name) or name for name in ours["approach"]])
    return table.join(ours.join(paper, on=keys).drop(columns=keys)).reset_index(drop=True)


def family(approach: str) -> str:
    """An approach's family, with the transformers parted as the 2025 paper parts them."""
    name = registry.named(approach).family
    return (
        name
        if name != Transformer.family
        else f"{'historical' if short_name(approach) in HISTORICAL else 'general'} {name}"
    )


def slice_sizes(slices: pd.DataFrame) -> pd.DataFrame:
    selected = slices[slices["granularity"] != "outside"]
    sizes = selected[["granularity", "slice", "last_year"]].assign(million_tokens=selected["tokens"] / 1e6)
    return beside_paper(sizes, published("2025_table5"), ["granularity", "slice"])


def vector_sizes(slices: pd.DataFrame, granularity: str) -> pd.DataFrame:
    selected = matching(slices, granularity=granularity)[["granularity", "slice", "contexts"]]
    return beside_paper(selected, published("2024_vector_sizes"), ["granularity", "slice"]).astype(
        {"paper_contexts": "Int64"}
    )


def rated_items(ratings: pd.DataFrame, classes: pd.DataFrame, compounds: Sequence[str]) -> pd.DataFrame:
    table = classes.set_index("compound").join(ratings).loc[list(compounds)]
    columns = [name for rating in RATINGS for name in (f"{rating}_mean", f"{rating}_sd", f"class_{rating}")]
    return table[columns].dropna(axis=1, how="all").reset_index()


def class_members(ratings: pd.DataFrame, classes: pd.DataFrame) -> pd.DataFrame:
    """Every compound in a class, by rating and mean."""
    table = classes.set_index("compound").join(ratings).reset_index()
    parts = []
    for rating in RATINGS:
        names = {"compound": "compound", f"class_{rating}": "class", f"{rating}_mean": "mean", f"{rating}_sd": "sd"}
        selected = table[list(names)].rename(columns=names).assign(rating=rating)
        parts.append(selected[selected["class"] != ""].sort_values(["mean", "compound"]))
    return pd.concat(parts, ignore_index=True)[["rating", "class", "compound", "mean", "sd"]]


def class_ends(members: pd.DataFrame) -> pd.DataFrame:
    """The first and last compounds of each class, with the ratings side by side."""
    parts = []
    for rating, selected in members.groupby("rating", sort=False):
        groups = selected.groupby("class")
        ends = selected[(groups.cumcount() < SAMPLED) | (groups.cumcount(ascending=False) < SAMPLED)]
        ends = ends.set_index(["class", ends.groupby("class").cumcount()])[["compound", "mean", "sd"]]
        parts.append(ends.set_axis([f"by_{rating}", f"{rating}_mean", f"{rating}_sd"], axis=1))
    return pd.concat(parts, axis=1).dropna(axis=1, how="all").droplevel(1).reset_index()


def class_ranges(members: pd.DataFrame) -> pd.DataFrame:
    ranges = members.groupby(["rating", "class"], sort=False)["mean"].agg(compounds="size", lowest="min", highest="max")
    return beside_paper(ranges.reset_index(), published("2024_table2"), ["rating", "class"])


def best_scores(best: pd.DataFrame) -> pd.DataFrame:
    columns = ["approach", "rating", "settings", "accuracy", "corrected", "low", "high", "permuted", "permuted_of"]
    table = best[columns].rename(columns={"low": "corrected_low", "high": "corrected_high"})
    table.insert(0, "family", [family(name) if name != "all" else "whole grid" for name in table["approach"]])
    return beside_paper(table, published("2025_table2"), ["approach", "rating"])


def best_settings(best: pd.DataFrame) -> pd.DataFrame:
    paper = published("2025_table8")
    paper["setting"] = paper[SETTING[1:]].agg(" ".join, axis=1).str.replace("  ", " ? ").str.strip()
    table = best.query("approach != 'all'")[["approach", "rating", *SETTING[1:], "accuracy"]]
    return beside_paper(table, paper[["approach", "rating", "setting"]], ["approach", "rating"])


def plotted_settings(scores: pd.DataFrame, rating: str) -> pd.DataFrame:
    """For each family, the best fine-grained setting within time and across: the panels of Figure 4."""
    selected = matching(scores, rating=rating, granularity="fine")
    best = selected.groupby([selected["estimate"] == "across", selected["approach"].map(family)], sort=False)[
        "accuracy"
    ].idxmax()
    return selected.loc[best].sort_values("estimate", ascending=False, kind="stable")[[*SETTING, "accuracy"]]


def topic_levels(scores: pd.DataFrame) -> pd.DataFrame:
    levels = matching(scores, approach="topics").groupby(["rating", "param"], sort=False)["accuracy"]
    return beside_paper(levels.agg(["mean", "min", "max"]).reset_index(), published("2025_table9"), ["rating", "param"])


def _wide(table: pd.DataFrame, rows: list[str], columns: list[str]) -> pd.DataFrame:
    """Our accuracy and the paper's, in a pair of columns for each combination of `columns`."""
    if table.empty:
        return table
    table = table.assign(column=table[columns].agg("_".join, axis=1))
    wide = table.set_index([*rows, "column"])[["accuracy", "paper_accuracy"]].unstack("column", sort=False)
    names: dict[str, pd.Series] = {}
    for column in table["column"].unique():
        names |= {column: wide["accuracy", column], f"paper_{column}": wide["paper_accuracy", column]}
    return pd.DataFrame(names).dropna(axis=1, how="all").reset_index()


def accuracies_2024(scores: pd.DataFrame) -> dict[int, pd.DataFrame]:
    """Tables 3 to 7 of the 2024 paper, by number."""
    keys = ["approach", "granularity", "param", "span", "vectors", "rating"]
    table = beside_paper(scores[[*keys, "accuracy"]], published("2024_accuracy").drop(columns="table"), keys)
    order = table.assign(pairing=table["vectors"].map(PAIRINGS_2024.index), place=table["rating"].map(RATINGS.index))
    table = table.loc[order.sort_values(["param", "pairing", "place", "approach", "granularity"]).index]
    tables = {}
    for span, first in (("diachronic", 4), ("last", 6)):
        tables[first] = _wide(
            matching(table, approach="cooccurrence", span=span), ["vectors"], ["rating", "granularity"]
        )
        topical = matching(table, approach="topics", span=span, granularity="fine")
        tables[first + 1] = _wide(topical, ["param", "vectors"], ["rating"])
    main = table[(table["granularity"] == "fine") & table["param"].isin(["", "h0"])]
    last = matching(main, span="last").groupby(["rating", "approach"], sort=False)[["accuracy", "paper_accuracy"]].max()
    summary = pd.concat(
        [last.reset_index().assign(vectors="best of the last slice"), matching(main, span="diachronic")]
    )
    return {3: _wide(summary, ["vectors"], ["rating", "approach"])} | dict(sorted(tables.items()))


def models(described: pd.DataFrame) -> pd.DataFrame:
    selected = described[["approach", "hub_name", "layers", "dimensions"]]
    selected = selected.assign(million_parameters=described["million_parameters"].round().astype(int))
    paper = published("2025_table7").drop(columns="hub_name").astype({"million_parameters": "Int64"})
    return beside_paper(selected, paper, ["approach"])
