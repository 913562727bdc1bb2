"""Features from co-occurrence counts, raw and PPMI-weighted."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from compound_drift.base.cache import Piece
from compound_drift.base.settings import Count, Study, Table
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.approach import Approach, Setting, SideTables
from compound_drift.study.approaches.census import Census
from compound_drift.study.approaches.cooccurrence.counting import Counter, neighbour_contexts, ppmi
from compound_drift.study.approaches.neighbours import (
    K,
    Space,
    WithNeighbours,
    nearest_by_slice,
    nearest_words,
    neighbour_values,
)
from compound_drift.study.approaches.plan import ROWS, Comparison, Plan
from compound_drift.study.approaches.similarity import as_values, cosines, paired, paired_counts
from compound_drift.text.compounds.joining import ROLES, JoinedCorpus
from compound_drift.text.language.tags import WordClass

VERSION = 1


class Cooccurrence(WithNeighbours):
    window: PositiveInt = 10
    stop_contexts: Count = 50
    min_context_count: Count = 500


class Ppmi(Table):
    smoothing: Annotated[float, Field(gt=0, le=1)] = 0.75


def window(study: Study) -> int:
    """PPMI and topics are built on the same counts as the co-occurrence approach."""
    return study.table(Counts.table, Cooccurrence).window


def _contexts(corpus: JoinedCorpus, frequencies: list[np.ndarray]) -> np.ndarray:
    """A mask of the content words that every compared slice has."""
    return corpus.vocabulary.is_content & np.all([counts > 0 for counts in frequencies], axis=0)


def _write_cosines(
    folder: Path, corpus: JoinedCorpus, comparison: Comparison, censuses: list[Census], reach: int, smoothing: float
) -> None:
    """Of raw counts, or with `smoothing` of PPMI weights."""
    vocabulary = corpus.vocabulary
    frequencies = [census.frequencies(len(vocabulary)) for census in censuses]
    shared = _contexts(corpus, frequencies)
    profiles = []
    for span, counts in zip(comparison.spans, frequencies, strict=True):
        contexts = np.flatnonzero(_contexts(corpus, [counts]))
        profile = Counter(corpus.joined(span), contexts, len(vocabulary), reach).around_targets(vocabulary)
        if smoothing:
            profile = {role: ppmi(profile[role], counts[contexts], smoothing) for role in ROLES}
        profiles.append({role: rows[:, np.flatnonzero(shared[contexts])] for role, rows in profile.items()})
    if comparison.within:
        values = paired(profiles[0]) if smoothing else paired_counts(profiles[0])
    else:
        values = {role: cosines(profiles[0][role], profiles[1][role]) for role in ROLES}
    table.write_parquet(comparison.rows(as_values(values), "", corpus.names), folder / ROWS)


def _write_neighbours(
    folder: Path,
    corpus: JoinedCorpus,
    comparison: Comparison,
    censuses: list[Census],
    whole: Census,
    settings: Cooccurrence,
) -> None:
    vocabulary = corpus.vocabulary
    size = len(vocabulary)
    frequencies = [census.frequencies(size) for census in censuses]
    allowed = neighbour_contexts(
        vocabulary, whole.frequencies(size), settings.stop_contexts, settings.min_context_count
    )
    contexts = np.flatnonzero(allowed & _contexts(corpus, frequencies))
    is_noun, is_modifier = vocabulary.classes == WordClass.NOUN, np.isin(np.arange(size), vocabulary.roles["modif"])
    spaces = []
    for span, counts in zip(comparison.spans, frequencies, strict=True):
        words = vocabulary.in_order((is_noun | is_modifier) & (counts > 0))
        rows = Counter(corpus.joined(span), contexts, size, settings.window).around_words(words)
        spaces.append(Space(words, rows, size, barred=~is_noun[words]))
    values = neighbour_values(spaces, vocabulary.roles, settings.neighbours)
    table.write_parquet(comparison.rows(values, "", corpus.names), folder / ROWS)
    if comparison.within and comparison.granularity == "coarse":
        nearest_words(spaces[0], vocabulary).to_parquet(folder / "neighbours.parquet")


def _cosine_pieces(plan: Plan, stage: str, smoothing: float) -> list[Piece]:
    pieces = []
    for comparison in plan.comparisons():
        censuses, needs = zip(*map(plan.census, comparison.spans), strict=True)
        arguments = (window(plan.study), smoothing)
        key = (VERSION, comparison, arguments)
        pieces.append(plan.piece(stage, key, _write_cosines, comparison, censuses, *arguments, needs=sum(needs, [])))
    return pieces


def _neighbour_pieces(plan: Plan) -> dict[Comparison, Piece]:
    settings = plan.study.table(Counts.table, Cooccurrence)
    whole, needs = plan.census()
    return {
        comparison: plan.piece(
            "cooccurrence neighbours",
            (VERSION, comparison, settings.model_dump()),
            _write_neighbours,
            comparison,
            [plan.census(span)[0] for span in comparison.spans],
            whole,
            settings,
            needs=needs,
        )
        for comparison in plan.comparisons()
    }


class OfContextWords(Approach):
    """A vector has a dimension for each content word of its slice."""

    def dimensions(self, study: Study, setting: Setting, side_table: Callable[[str], pd.DataFrame]) -> list[int]:
        slices = table.matching(side_table("slices"), granularity=setting["granularity"])
        return slices.loc[slices["tokens"] > 0, "contexts"].tolist()


class Counts(OfContextWords):
    label, table, settings, model = "co-occurrence counts", "cooccurrence", Cooccurrence, "cooccurrence"
    about = "A vector of how often each content word stands near a word."
    papers, param = frozenset([2024, 2025]), K

    def pieces(self, plan: Plan) -> list[Piece]:
        wanted = plan.study.table(self.table, Cooccurrence).neighbours
        return _cosine_pieces(plan, self.name, 0) + list(_neighbour_pieces(plan).values() if wanted else ())

    def _nearest(self, plan: Plan) -> pd.DataFrame:
        pieces, spans = _neighbour_pieces(plan), plan.study.slices.of("coarse")
        return nearest_by_slice(plan, self.name, [pieces[Comparison("coarse", (span,))] for span in spans])

    def side_tables(self) -> SideTables:
        return {"neighbours": self._nearest}

    def lean(self, study: Study, setting: Setting, altered: bool) -> Study:
        return study.with_(self.table, neighbours=()) if setting["similarity"] == "cos" else study


class WeightedCounts(OfContextWords):
    label, table, settings, model = "PPMI-weighted counts", "ppmi", Ppmi, Counts.model
    about = "Counts of a word's contexts, each weighted by how far it exceeds chance."

    def pieces(self, plan: Plan) -> list[Piece]:
        return _cosine_pieces(plan, self.name, plan.study.table(self.table, Ppmi).smoothing)
