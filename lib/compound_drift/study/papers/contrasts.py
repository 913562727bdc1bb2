"""Pairs of settings that differ in one thing, and the papers' test of them.

The test treats settings as independent, though all are scored on the same compounds. `claims` resamples those.
"""

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from compound_drift.study.feature_table import SETTING, matching

ROW = [*SETTING, "rating", "span"]


def signed_rank_p(differences: pd.Series) -> float:
    """Wilcoxon's test, or NaN if no pair differs."""
    differences = differences.round(9)
    return float(wilcoxon(differences, method="approx").pvalue) if differences.any() else np.nan


def differences(scores: pd.DataFrame, column: str, first: str, second: str) -> pd.DataFrame:
    """Accuracy with `first` less that with `second`, for each pair of rows that differ in nothing else."""
    keys = [key for key in ROW if key != column]
    pairs = matching(scores, **{column: first}).merge(matching(scores, **{column: second}), on=keys)
    return pairs[keys].assign(difference=pairs["accuracy_x"] - pairs["accuracy_y"])
