"""The judge's reading of a compound that it was trained on is not held out, so the predictor does without it."""

from collections.abc import Sequence
from itertools import compress

import pandas as pd

from compound_drift.base.messages import notice
from compound_drift.meaning.judge.protocol import Judge
from compound_drift.meaning.judge.trained import TrainedJudge
from compound_drift.meaning.rating.seen import are_among
from compound_drift.study.approaches.figurative.sample import TABLE

# The predictor's sources that rest on the judge.
SOURCES = (TABLE, "uses probe")


def seen_by_judge(compounds: Sequence[str], judge: Judge) -> list[str]:
    """Those of a study's compounds whose labelled uses the judge learnt from."""
    trained_on = judge.held_out()["compound"].unique() if isinstance(judge, TrainedJudge) else []
    seen = list(compress(compounds, are_among(compounds, trained_on)))
    if seen:
        notice(
            f"The judge was trained on {len(seen)} of the rated compounds, such as {seen[0]!r}. The combined predictor "
            "does without its reading of those, so that they are really held out."
        )
    return seen


def without_judge(summaries: pd.DataFrame, compounds: Sequence[str]) -> pd.DataFrame:
    """The predictor's inputs, with gaps where the judge has read these compounds."""
    summaries = summaries.copy()
    summaries.loc[summaries.index.isin(compounds), summaries.columns.isin(SOURCES, "source")] = float("nan")
    return summaries
