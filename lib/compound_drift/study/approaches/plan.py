"""What an approach is given: a study's corpus, and the comparisons to make in it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from compound_drift.base.cache import Cache, Piece
from compound_drift.base.settings import GRANULARITIES, Slice, Study
from compound_drift.base.workers import Workers
from compound_drift.meaning.models import Models
from compound_drift.study import feature_table as table
from compound_drift.study.approaches import census
from compound_drift.text.compounds.joining import JoinedCorpus

ROWS = "rows.parquet"


class Comparison(NamedTuple):
    """Within one slice, or across two successive ones."""

    granularity: str
    spans: tuple[Slice, ...]

    @property
    def within(self) -> bool:
        return len(self.spans) == 1

    def rows(self, values: table.Values, approach: str, compounds: Sequence[str]) -> pd.DataFrame:
        """Values as rows of the feature table."""
        shared = {"granularity": self.granularity, "estimate": "within" if self.within else "across"}
        return table.rows(values, compounds, self.spans[-1].first, approach=approach, **shared)


@dataclass(frozen=True)
class Plan:
    """A control is the same plan with an altered study or corpus."""

    study: Study
    corpus: JoinedCorpus
    cache: Cache
    workers: Workers = Workers(1)
    device: str = "cpu"
    granularities: tuple[str, ...] = GRANULARITIES
    models: Models = field(default_factory=Models)

    def piece(
        self, stage: str, key: Any, build: Callable[..., None], *arguments: Any, needs: Sequence[Piece] = ()
    ) -> Piece:
        """A piece that calls `build(folder, corpus, *arguments)`."""
        return self.cache.piece(stage, (self.corpus.key, key), build, self.corpus, *arguments, needs=tuple(needs))

    def comparisons(self, across: bool = True) -> Iterator[Comparison]:
        """Each slice of each granularity and, with `across`, each pair of successive ones."""
        for granularity in self.granularities:
            spans = self.study.slices.of(granularity)
            yield from (Comparison(granularity, (span,)) for span in spans)
            yield from (Comparison(granularity, pair) for pair in pairwise(spans) if across)

    @cached_property
    def censuses(self) -> dict[Slice, Piece]:
        """Of each fine slice, before any equalising, which depends on a slice's width and so does not add up."""
        plan, spans = replace(self, corpus=replace(self.corpus, equal=None)), self.study.slices.of("fine")
        return {span: plan.piece("census", (census.VERSION, span), census.take, span) for span in spans}

    def census(self, span: Slice | None = None) -> tuple[census.Census, list[Piece]]:
        """Of one span or of the whole study, with the pieces that it needs."""
        pieces = [self.censuses[fine] for fine in (self.study.slices.inside(span) if span else self.censuses)]
        return census.Census([piece.folder for piece in pieces]), pieces

    def gathered(self, name: str, pieces: list[Piece]) -> Piece:
        """One piece with all the rows of an approach's pieces."""
        return self.cache.piece("features", name, _gather, [each.folder for each in pieces], name, needs=tuple(pieces))


def _gather(folder: Path, parts: list[Path], name: str) -> None:
    rows = table.concat(table.read_features(part / ROWS) for part in parts)
    rows["approach"] = pd.Series(name, rows.index, "category")
    table.write_parquet(rows.sort_values(table.COLUMNS[1:-1]), folder / ROWS)
