"""How well a judge agrees with labels."""

import numpy as np
import pandas as pd

FEWEST_OF_EACH = 3


def _auc(truth: pd.Series, scores: pd.Series) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, scores)) if truth.nunique() == 2 else np.nan


def scores(table: pd.DataFrame) -> dict[str, float]:
    """The scores of a table like `TrainedJudge.held_out`; NaN where it has too few uses of a kind.

    `AUC`, `F1` (macro, at one half) and `accuracy` are over the literal and figurative uses. `within` is the mean AUC
    inside the compounds that have three of each. `other AUC` tells names and false matches from both.
    """
    from sklearn.metrics import f1_score

    labelled = table[table["label"] != ""]
    kinds = labelled[labelled["label"] != "other"].assign(truth=lambda uses: uses["label"] == "figurative")
    within = [
        _auc(uses["truth"], uses["figurative"])
        for _, uses in kinds.groupby("compound", observed=True)
        if FEWEST_OF_EACH <= uses["truth"].sum() <= len(uses) - FEWEST_OF_EACH
    ]
    called = kinds["figurative"] > 0.5
    return {
        "AUC": _auc(kinds["truth"], kinds["figurative"]),
        "within": float(np.mean(within)) if within else np.nan,
        "F1": float(f1_score(kinds["truth"], called, average="macro")) if len(kinds) else np.nan,
        "accuracy": float((kinds["truth"] == called).mean()),
        "other AUC": _auc(labelled["label"] == "other", labelled["other"]),
    }
