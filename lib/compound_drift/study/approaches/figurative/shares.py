"""The share of a compound's uses that the judge calls figurative, in each slice, and its change across slices."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.base.cache import Piece
from compound_drift.base.settings import Slice, Study, Table
from compound_drift.meaning.evidence import is_other, score
from compound_drift.meaning.judge.trained import TrainedJudge
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.approach import Approach, Setting, SideTables
from compound_drift.study.approaches.figurative import sample
from compound_drift.study.approaches.plan import ROWS, Comparison, Plan
from compound_drift.study.feature_table import Signal
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.language import get_language

VERSION = 1
MEASURE = ("share", "comp", "")


def share_rows(
    uses: pd.DataFrame, comparisons: Iterable[Comparison], compounds: Sequence[str], equal: int | None = None
) -> pd.DataFrame:
    """Rows of the feature table for judged uses. Across two slices, a value is the later share less the earlier."""
    uses = uses[~is_other(uses)]
    scores = pd.Series(score(uses["figurative"].to_numpy()), uses.index)

    def shares(span: Slice) -> np.ndarray:
        inside = sample.in_slice(uses, span, equal)
        return scores[inside].groupby(uses["compound"][inside]).mean().reindex(compounds).to_numpy()

    rows = []
    for comparison in comparisons:
        *earlier, later = map(shares, comparison.spans)
        rows.append(comparison.rows({MEASURE: later - sum(earlier)}, sample.TABLE, compounds))
    return table.concat(rows)


def _write(folder: Path, corpus: JoinedCorpus, judged: Path, comparisons: list[Comparison]) -> None:
    uses, _ = sample.read_sample(judged, corpus)
    table.write_parquet(share_rows(uses, comparisons, corpus.names, corpus.equal), folder / ROWS)


def _judged_uses(plan: Plan) -> pd.DataFrame:
    """Without their text, so that they can be published."""
    plan.workers.finish([piece := sample.judged_sample(plan)])
    uses, _ = sample.read_sample(piece.folder, plan.corpus)
    return uses[["compound", "year", "document_row", "figurative", "other"]]


class FigurativeShares(Approach):
    label, table, model = "the judge's shares", sample.TABLE, "figurative"
    settings: type[Table] = sample.Figurative
    about = "The share of a compound's uses that a model, the judge, calls figurative. It never sees a use's year."
    family = "judged uses"
    separable = False  # it reads no constituent apart from the compound

    def unsuited(self, study: Study) -> str:
        language = get_language(study.corpus.language)
        return "" if language.code in TrainedJudge.languages else f"the judge has not been measured on {language.name}"

    def prepare(self, plan: Plan) -> None:
        # By itself, so that it runs here, where the judge's threads share one copy of the weights.
        plan.workers.finish([sample.judged_sample(plan)])

    def pieces(self, plan: Plan) -> list[Piece]:
        judged, comparisons = sample.judged_sample(plan), list(plan.comparisons())
        key = VERSION, comparisons
        return [plan.piece("figurative shares", key, _write, judged.folder, comparisons, needs=[judged])]

    def side_tables(self) -> SideTables:
        return {"judged_uses": _judged_uses}

    def signal(self, setting: Setting, settings: pd.DataFrame) -> Signal | None:
        # A signal has its own trend, so the change across slices would add nothing.
        steadiest = setting["granularity"] == "coarse" and setting["estimate"] == "within"
        return Signal(self.name, setting["vectors"], self.portable) if steadiest else None
