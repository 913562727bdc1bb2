"""A study's sampled uses, judged once. Every approach that rests on the judge reads them, under every control."""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from compound_drift.approaches.figurative import hub, judge, reading
from compound_drift.approaches.figurative.counting import units
from compound_drift.approaches.plan import Plan
from compound_drift.base.cache import Cache, Piece, file_digest
from compound_drift.base.study import Slice, Table
from compound_drift.compounds.joining import JoinedCorpus
from compound_drift.compounds.uses import COLUMNS

VERSION = 1
TABLE = "figurative"
USES, VECTORS = "uses.parquet", "vectors.npy"


class Figurative(Table):
    max_occurrences: PositiveInt = 10


def drawn(uses: pd.DataFrame, slices: pd.Series, most: int, seed: int = 0) -> pd.DataFrame:
    """At most so many uses of each compound in each slice, with the `turn` at which each was drawn, from 0.

    Documents take turns, so a long one counts for no more than a short one. Lots are drawn from the names and ids, and
    the rows are sorted, so the judge's cache finds a compound again whichever others are there.
    """

    def lots(names: pd.Series) -> list[int]:
        return [zlib.crc32(f"{name} {seed}".encode()) for name in names]

    unit = uses["compound"] + " " + units(uses)
    queue = pd.DataFrame({"compound": uses["compound"], "slice": slices, "unit": unit})
    queue = queue.assign(unit_lot=lots(unit), lot=lots(uses["use"])).sort_values("lot", kind="stable")
    queue = queue.assign(round=queue.groupby("unit").cumcount()).sort_values(["round", "unit_lot", "lot"])
    uses = uses.assign(turn=queue.groupby(["compound", "slice"]).cumcount())
    return uses[uses["turn"] < most].sort_values(["compound", "year", "use"], ignore_index=True)


def judge_key() -> tuple:
    """All that decides the shipped judge's answer, but the text."""
    files = [file_digest(judge.SHIPPED / name) for name in (judge.WEIGHTS, judge.DESCRIPTION)]
    return reading.VERSION, hub.ENGLISH.revision, *files


def _write(folder: Path, corpus: JoinedCorpus, most: int, cache: Cache, jobs: int) -> None:
    parts = []
    for span in corpus.slices.of("fine"):
        uses, text = corpus.uses(span), corpus.store.text(span)
        # Ids may repeat, and a use's own id depends on its year. The row of the store outlasts a shuffle.
        uses["document_row"] = text.documents.index[text.document_at(uses["position"].to_numpy())]
        parts.append(drawn(uses[[*COLUMNS, "document_row"]], uses["slice"], most, corpus.seed))
    uses = pd.concat(parts).sort_values(["compound", "year", "use"], ignore_index=True)
    judged = judge.judge_uses(uses, cache, jobs)
    uses.assign(figurative=judged.figurative, other=judged.other).to_parquet(folder / USES)
    np.save(folder / VECTORS, judged.vectors)


def judged_sample(plan: Plan) -> Piece:
    """The piece that `read_sample` reads. No control alters it."""
    study, corpus = plan.study, plan.corpus
    most = max(study.table(TABLE, Figurative).max_occurrences, corpus.equal or 0)
    unaltered = replace(corpus, store=replace(corpus.store, shuffle=None), equal=None, apart=False)
    key = VERSION, study.slices.of("fine"), most, corpus.seed, judge_key()
    return replace(plan, corpus=unaltered).piece("judged uses", key, _write, most, plan.cache, plan.workers.cores)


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
