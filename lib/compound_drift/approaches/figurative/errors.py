"""How often the judge is wrong: on compounds that it was not trained on, and on any labelled uses."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.adapting import adapt, worth_labelling
from compound_drift.approaches.figurative.judge import HELD_OUT, SHIPPED, Judged
from compound_drift.approaches.figurative.pooling import compound_rows

FEWEST_OF_EACH = 3


class ErrorRates(NamedTuple):
    false_figurative: float  # the share of literal uses that are given more than one half
    false_literal: float  # the share of figurative uses that are not
    mean_if_literal: float  # the mean probability given to literal uses
    mean_if_figurative: float


def held_out() -> pd.DataFrame:
    """Each training use (`compound`, `year`, `document`, `label`), judged (`figurative`, `other`) by a judge that was
    trained in the same way without its compound."""
    return pd.read_parquet(SHIPPED / HELD_OUT)


@cache
def error_rates() -> ErrorRates:
    """The shipped judge's errors in `held_out`."""
    table = held_out()
    literal, figurative = (table.loc[table["label"] == kind, "figurative"] for kind in ("literal", "figurative"))
    rates = (literal > 0.5).mean(), (figurative <= 0.5).mean(), literal.mean(), figurative.mean()
    return ErrorRates(*map(float, rates))


def _auc(truth: pd.Series, scores: pd.Series) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, scores)) if truth.nunique() == 2 else np.nan


def scores(table: pd.DataFrame) -> dict[str, float]:
    """The scores of a table like `held_out`; NaN where it has too few uses of a kind.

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


def accuracy_with_labels(judged: Judged, uses: pd.DataFrame, count: int, draws: int = 20) -> dict[str, float]:
    """Accuracy on each compound's other literal and figurative uses, before and after `count` of its labels are given.

    The sheet's order takes the doubtful uses out of the test as well, so only the gain over "before" is due to `adapt`.
    """
    labels = uses["label"].to_numpy(object)

    def before_and_after(ranks: np.ndarray) -> np.ndarray:
        given = ranks < count
        tested = ~given & np.isin(labels, ["literal", "figurative"])
        if not tested.any():
            return np.full(2, np.nan)
        both = np.stack([judged.figurative, adapt(judged, uses, np.where(given, labels, "")).figurative])
        return ((both > 0.5) == (labels == "figurative"))[:, tested].mean(1)

    def random_ranks(seed: int) -> np.ndarray:
        random, ranks = np.random.default_rng(seed), np.empty(len(uses), int)
        for rows in compound_rows(uses):
            ranks[rows] = random.permutation(len(rows))
        return ranks

    found = {
        "sheet's order": before_and_after(worth_labelling(judged, uses)),
        "random picks": np.mean([before_and_after(random_ranks(seed)) for seed in range(draws)], axis=0),
    }
    return {
        f"{order}, {when}": float(value)
        for order, values in found.items()
        for when, value in zip(("before", "after"), values, strict=True)
    }
