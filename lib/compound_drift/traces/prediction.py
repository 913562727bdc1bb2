"""The rating that a study's predictor gives one compound, with its scale and its own range."""

from functools import cache

import numpy as np
import pandas as pd

from compound_drift.base.feature_table import matching
from compound_drift.study.features import Features
from compound_drift.study.scoring import Scoring, summarise

FEWEST_OCCURRENCES = 5
FIGURES = [name + end for name in ("accuracy", "spearman") for end in ("", "_low", "_high")]
COLUMNS = ["rating", "predicted", "predicted_class", "rated", *FIGURES, "low", "high", "scale_low", "scale_high"]
# Enough for percentiles, and few enough to differ along the scale.
MOST_ALIKE = 40


def likely_range(predicted: float, others: pd.Series, ratings: pd.Series) -> tuple[float, float]:
    """Where four in five of the ratings lie, among the compounds whose held-out predictions are most like this one."""
    alike = (others - predicted).abs().nsmallest(min(MOST_ALIKE, max(len(others) // 2, 2))).index
    low, high = ratings[alike].quantile([0.1, 0.9])
    return low, high


def predictions(scoring: Scoring, features: Features, compound: str) -> pd.DataFrame:
    """A row for each rating. A rated compound's is the mean of its held-out predictions."""
    wanted = "full" if compound in set(scoring.task.classes["compound"]) else "portable"
    summaries = cache(lambda: summarise(matching(features.table(), compound=compound), wanted))
    rated, rows = scoring.task.rated, []
    for (version, rating), fitted in scoring.predictors.items():
        if version != wanted or rated is None:
            continue
        if len(held_out := matching(fitted.held_out, compound=compound)):
            predicted, called = held_out["predicted"].mean(), held_out["predicted_class"].mode()[0]
        elif summaries().dropna(how="all").empty:
            continue
        else:
            predicted = fitted.model.predict(summaries())[0]
            called = fitted.model.classify(predicted).item()
        means = rated[f"{rating}_mean"]
        others = fitted.held_out.groupby("compound")["predicted"].mean().drop(compound, errors="ignore")
        row = (rating, predicted, called, means.get(compound, np.nan), *(fitted.figures[name] for name in FIGURES))
        rows.append((*row, *likely_range(predicted, others, means), means.min(), means.max()))
    return pd.DataFrame(rows, columns=COLUMNS)
