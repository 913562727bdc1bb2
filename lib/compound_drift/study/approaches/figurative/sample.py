"""A study's sampled uses, judged once. Every approach that rests on the judge reads them, under every control."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from compound_drift.base.cache import Cache, Piece
from compound_drift.base.settings import Slice, Table
from compound_drift.meaning.judge.protocol import Judge
from compound_drift.meaning.sampling import per_slice
from compound_drift.study.approaches.plan import Plan
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.compounds.uses import COLUMNS

VERSION = 1
TABLE = "figurative"
USES, VECTORS = "uses.parquet", "vectors.npy"


class Figurative(Table):
    max_occurrences: PositiveInt = 10


def _write(folder: Path, corpus: JoinedCorpus, most: int, judge: Judge, cache: Cache, jobs: int) -> None:
    parts = []
    for span in corpus.slices.of("fine"):
        uses, text = corpus.uses(span), corpus.store.text(span)
        # Ids may repeat, and a use's own id depends on its year. The row of the store outlasts a shuffle.
        uses["document_row"] = text.documents.index[text.document_at(uses["position"].to_numpy())]
        parts.append(per_slice(uses[[*COLUMNS, "document_row"]], uses["slice"], most, corpus.seed))
    uses = pd.concat(parts).sort_values(["compound", "year", "use"], ignore_index=True)
    judged = judge(uses, cache, jobs)
    uses.assign(figurative=judged.figurative, other=judged.other).to_parquet(folder / USES)
    np.save(folder / VECTORS, judged.vectors)


def judged_sample(plan: Plan) -> Piece:
    """The piece that `read_sample` reads. No control alters it."""
    study, corpus = plan.study, plan.corpus
    most = max(study.table(TABLE, Figurative).max_occurrences, corpus.equal or 0)
    unaltered = replace(corpus, store=replace(corpus.store, shuffle=None), equal=None, apart=False)
    key = VERSION, study.slices.of("fine"), most, corpus.seed, dict(plan.models.judge.key)
    arguments = most, plan.models.judge, plan.cache, plan.workers.cores
    return replace(plan, corpus=unaltered).piece("judged uses", key, _write, *arguments)


def read_sample(folder: Path, corpus: JoinedCorpus) -> tuple[pd.DataFrame, np.ndarray]:
    """Rows of the table of uses, with `turn`, `figurative` and `other`, and the judge's vectors, row for row.

    Where time is shuffled, the same uses have their documents' new years.
    """
    uses = pd.read_parquet(folder / USES)
    uses["year"] = corpus.store.documents["year"].loc[uses["document_row"]].to_numpy()
    return uses, np.load(folder / VECTORS, mmap_mode="r")


def in_slice(uses: pd.DataFrame, span: Slice, equal: int | None = None) -> np.ndarray:
    """Which sampled uses a slice has. With `equal`, it has exactly so many of a compound, or none."""
    inside = uses[uses["year"].between(span.first, span.last)]
    if equal:
        groups = (inside := inside.sort_values(["turn", "use"])).groupby("compound")["turn"]
        inside = inside[(groups.cumcount() < equal) & (groups.transform("size") >= equal)]
    return uses.index.isin(inside.index)
