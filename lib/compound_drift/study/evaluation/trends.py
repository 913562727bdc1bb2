"""Features over time, summed up for groups of compounds."""

import numpy as np
import pandas as pd
from scipy.stats import t as student

from compound_drift.study.feature_table import SETTING


def mean_intervals(rows: pd.DataFrame, by: list[str], column: str = "value") -> pd.DataFrame:
    """Each group's mean with Student's 95% interval, which is missing for a group of one."""
    groups = rows.groupby(by, observed=True)[column].agg(["mean", "sem", "count"]).reset_index()
    half = groups["sem"] * student.ppf(0.975, np.maximum(groups["count"] - 1, 1))
    return groups.drop(columns="sem").assign(low=groups["mean"] - half, high=groups["mean"] + half)


def with_classes(rows: pd.DataFrame, classes: pd.DataFrame, rating: str) -> pd.DataFrame:
    """The rows of compounds in a class, with the class as `group`."""
    group = rows["compound"].astype(str).map(classes.set_index("compound")[f"class_{rating}"])
    return rows.assign(group=group)[group.isin(["low", "high"])]


def class_medians(rows: pd.DataFrame, classes: pd.DataFrame, rating: str) -> pd.DataFrame:
    """For each setting, the median compound's mean in each class.

    `order` is the chance that a compound of the high class has a larger mean than one of the low, ties counting half.
    """
    found = []
    for setting, classed in with_classes(rows, classes, rating).groupby(SETTING, observed=True, sort=False):
        means = classed.groupby(["group", "compound"], observed=True)["value"].mean()
        if set(classed["group"]) == {"low", "high"}:
            order = (1 + np.sign(np.subtract.outer(means["high"].to_numpy(), means["low"].to_numpy())).mean()) / 2
            found.append((*setting, means["low"].median(), means["high"].median(), order))
    table = pd.DataFrame(found, columns=[*SETTING, "low", "high", "order"])
    table = table.drop(columns=["granularity", "estimate", "similarity"])
    return table if any(table["param"]) else table.drop(columns="param")
