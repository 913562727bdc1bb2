"""The two probes' guesses in each coarse slice, for a study's predictor."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from compound_drift.base.cache import Piece
from compound_drift.base.settings import Table
from compound_drift.meaning.models import Models
from compound_drift.meaning.rating import probes
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.approach import Setting, SideTables
from compound_drift.study.approaches.figurative import sample
from compound_drift.study.approaches.figurative.shares import FigurativeShares
from compound_drift.study.approaches.plan import ROWS, Comparison, Plan
from compound_drift.study.feature_table import Signal
from compound_drift.text.compounds.joining import JoinedCorpus

VERSION = 2
NAME = "probes"
ROLES = ("comp", "modif", "head")


def probe_rows(
    uses: pd.DataFrame, by_words: pd.DataFrame, comparisons: Iterable[Comparison], equal: int | None = None
) -> pd.DataFrame:
    """Rows of the feature table for both probes' guesses. The words' is the same in each slice that has a use."""
    uses, compounds, rows = uses.join(by_words, on="compound"), list(by_words.index), []
    for comparison in comparisons:
        inside = uses[sample.in_slice(uses, comparison.spans[0], equal)]
        means = inside.groupby("compound")[probes.WORDS + probes.USES].mean().reindex(compounds)
        values = {
            (probe, role, ""): means[column].to_numpy()
            for probe, columns in (("words", probes.WORDS), ("uses", probes.USES))
            for role, column in zip(ROLES, columns, strict=True)
        }
        rows.append(comparison.rows(values, NAME, compounds))
    return table.concat(rows)


def _write(folder: Path, corpus: JoinedCorpus, judged: Path, comparisons: list[Comparison], models: Models) -> None:
    uses, vectors = sample.read_sample(judged, corpus)
    rows = []
    if len(uses):
        # The study's compounds may be among those that the probes were taught, and its scores must be held out.
        unseen = replace(models.probes, held_out=True)
        uses = unseen.from_uses(uses, vectors, models.judge)
        rows.append(probe_rows(uses, unseen.from_words(corpus.names), comparisons, corpus.equal))
    table.write_parquet(table.concat(rows), folder / ROWS)


class RatingProbes(FigurativeShares):
    label, table, settings, model = "the rating's probes", NAME, Table, ""
    about = "Guesses at the ratings, from a compound's words and from its uses, learnt from other compounds."
    classified = False  # trained on ratings, it would win every search among measures of history

    def pieces(self, plan: Plan) -> list[Piece]:
        judged = sample.judged_sample(plan)
        comparisons = [each for each in plan.comparisons(across=False) if each.granularity == "coarse"]
        key = VERSION, comparisons, plan.models.probes.key
        return [plan.piece("rating probes", key, _write, judged.folder, comparisons, plan.models, needs=[judged])]

    def side_tables(self) -> SideTables:
        return {}

    def signal(self, setting: Setting, settings: pd.DataFrame) -> Signal | None:
        return Signal(f"{setting['similarity']} probe", f"{setting['vectors']} rating", self.portable)
