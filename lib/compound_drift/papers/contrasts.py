"""The papers' own analyses of a score table, with their significance tests.

These tests treat settings as independent, though all are scored on the same compounds. `claims` resamples those.
"""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, wilcoxon

from compound_drift.approaches.registry import with_param
from compound_drift.base.feature_table import SETTING, matching
from compound_drift.base.study import RATINGS
from compound_drift.evaluation.crossval import Scores

ROW = [*SETTING, "rating", "span"]
# Vectors that differ only in which part they describe: the compound, the modifier or the head.
COUNTERPARTS = (("comp", "modif", "head"), ("comp-cont", "modif-cont", "head-cont"), (None, "comp-modif", "comp-head"))
ABLATED = {
    "param": "layer",
    "vectors": "what is compared",
    "similarity": "type/token level",
    "granularity": "granularity",
}


def signed_rank_p(differences: pd.Series) -> float:
    differences = differences.round(9)
    return float(wilcoxon(differences, method="approx").pvalue) if differences.any() else np.nan


def differences(scores: pd.DataFrame, column: str, first: str, second: str) -> pd.DataFrame:
    """Accuracy with `first` less that with `second`, for each pair of rows that differ in nothing else."""
    keys = [key for key in ROW if key != column]
    pairs = matching(scores, **{column: first}).merge(matching(scores, **{column: second}), on=keys)
    return pairs[keys].assign(difference=pairs["accuracy_x"] - pairs["accuracy_y"])


def paired_tests(paired: pd.DataFrame) -> pd.DataFrame:
    """Wilcoxon's signed-rank test of `differences`, for each approach and for all."""
    both = pd.concat([paired, paired.assign(approach="all")]).groupby("approach", sort=False)["difference"]
    return both.agg(pairs="size", mean="mean", sd="std", median="median", p=signed_rank_p).reset_index()


def swapped_features(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean accuracy for each rating, and its change when another part's feature replaces the rated part's."""
    rows = [
        ("mean accuracy", rating, selected.mean(), selected.std(), len(selected), np.nan)
        for rating, selected in scores.groupby("rating", sort=False)["accuracy"]
    ]
    for (other, swapped), (rated, rating) in permutations(enumerate(RATINGS), 2):
        selected = matching(scores, rating=rating)
        changes = [differences(selected, "vectors", names[other] or "", names[rated] or "") for names in COUNTERPARTS]
        if len(change := pd.concat(changes)["difference"]):
            rows.append((swapped, rating, change.mean(), change.std(), len(change), signed_rank_p(change)))
    return pd.DataFrame(rows, columns=["row", "rating", "mean", "sd", "settings", "p"])


def within_against_across(scores: pd.DataFrame) -> pd.DataFrame:
    """Mann-Whitney's U test for each approach and rating, and over everything."""
    rows = []
    pooled = pd.concat([scores, scores.assign(approach="all", rating="all")])
    for (approach, rating), selected in pooled.groupby(["approach", "rating"], sort=False):
        within, across = (matching(selected, estimate=estimate)["accuracy"] for estimate in ("within", "across"))
        p = mannwhitneyu(within, across).pvalue if len(within) and len(across) else np.nan
        rows.append((approach, rating, within.mean(), across.mean(), p))
    return pd.DataFrame(rows, columns=["approach", "rating", "within", "across", "p"])


def error_correlations(scores: Scores) -> pd.DataFrame:
    """Spearman's correlation between approaches, of the share of runs in which each compound was misclassified."""
    errors = pd.DataFrame(1 - scores.hits).groupby(scores.table["approach"], sort=False).mean()
    return errors.T.corr(method="spearman")


def model_correlations(scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each rating, Spearman's correlation between transformers over the settings that both have."""
    rows = with_param(scores, "layer")
    return {
        str(rating): selected.pivot(index=SETTING[1:], columns="approach", values="accuracy")[
            selected["approach"].unique()
        ].corr(method="spearman")
        for rating, selected in rows.groupby("rating", sort=False)
    }


def ablation(scores: pd.DataFrame) -> pd.DataFrame:
    """The drop from each transformer's best setting when one parameter takes another value."""
    drops = []
    for _, selected in with_param(scores, "layer").groupby(["approach", "rating"], sort=False):
        best = selected.loc[selected["accuracy"].idxmax()]
        for column, name in ABLATED.items():
            others = matching(selected, **{key: best[key] for key in SETTING if key != column})
            others = others[others[column] != best[column]]
            drops.append(others[ROW].assign(parameter=name, drop=best["accuracy"] - others["accuracy"]))
    return pd.concat(drops, ignore_index=True) if drops else pd.DataFrame()


def misclassified(scores: Scores, **row: str) -> pd.Series:
    """For each compound in a class of that row, whether most of its held-out predictions were wrong."""
    (position,) = matching(scores.table, **row).index
    return pd.Series(scores.hits[position], scores.compounds).dropna() < 0.5


def error_overlap(scores: Scores) -> pd.DataFrame:
    """Of the compounds that one space misclassifies, the share that the other does too, for each 2024 pairing."""
    rows = []
    shared = {"granularity": "fine", "span": "diachronic"}
    topical = matching(scores.table, approach="topics", param="h0", **shared)
    counted = matching(scores.table, approach="cooccurrence", **shared)
    for vectors, rating in topical.merge(counted, on=["vectors", "rating"])[["vectors", "rating"]].to_numpy():
        counts = misclassified(scores, approach="cooccurrence", vectors=vectors, rating=rating, **shared)
        topics = misclassified(scores, approach="topics", param="h0", vectors=vectors, rating=rating, **shared)
        rows.append((vectors, rating, counts.sum(), topics.sum(), topics[counts].mean(), counts[topics].mean()))
    columns = ["vectors", "rating", "cooccurrence_errors", "topic_errors", "shared_of_cooccurrence", "shared_of_topics"]
    return pd.DataFrame(rows, columns=columns)
