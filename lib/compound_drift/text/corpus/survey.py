"""A quick first pass over a corpus, which dates every text and cuts the corpus into parts of like size."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import constrained_batches

from compound_drift.base.settings import Corpus
from compound_drift.text.corpus.documents import Describer, Document
from compound_drift.text.corpus.duplicates import fingerprint
from compound_drift.text.corpus.extents import Extent, extents
from compound_drift.text.corpus.files import Source
from compound_drift.text.corpus.formats import TAGGED
from compound_drift.text.corpus.raw import in_parts
from compound_drift.text.corpus.texts import read_documents, state_of_the_union

# About four million tokens of COHA.
PART_BYTES = 64 << 20
# A part of a compressed file is reached by unpacking all that lies before it, so such a file has few.
PARTS_OF_COMPRESSED = 8


def in_groups(sources: Iterable[Source]) -> Iterator[list[Source]]:
    """Small files are surveyed together."""
    return map(list, constrained_batches(sources, PART_BYTES, get_len=_unpacked_size, strict=False))


def _unpacked_size(source: Source) -> int:
    # Marked-up text shrinks to a tenth. Prose shrinks less, but is slow to unpack.
    return source.size * (10 if source.compression else 1)


def survey(folder: Path, sources: Sequence[Source], kind: str, settings: Corpus, table: Source | None) -> None:
    """List each part's documents in N.parquet: raw text itself, or the places of tagged text."""
    describer = Describer(settings, table)
    listings = (_tagged_listings if kind in TAGGED else _raw_listings)(sources, kind, describer)
    years: Counter[int] = Counter()
    parts = 0
    for parts, listing in enumerate(listings, 1):
        pq.write_table(
            listing, folder / f"{parts}.parquet", compression="lz4", use_dictionary=False, write_statistics=False
        )
        years.update(listing["year"].to_pylist())
    (folder / "survey.json").write_text(
        json.dumps({"parts": parts, "years": list(years), "remarks": describer.remarks})
    )


def _raw_listings(sources: Sequence[Source], kind: str, describer: Describer) -> Iterator[pa.Table]:
    for part in in_parts(state_of_the_union() if kind == "sotu" else read_documents(sources, kind, describer)):
        prints = pa.array([fingerprint(document.text) for document in part], pa.int64())
        yield _table(part, Document._fields).append_column("fingerprint", prints)


def _tagged_listings(sources: Sequence[Source], kind: str, describer: Describer) -> Iterator[pa.Table]:
    columns = ("file", *Extent._fields)
    rows: list[tuple] = []
    size = 0
    for number, source in enumerate(sources):
        found = list(extents(source, kind, describer))
        packed = source.member or source.compression
        limit = max(PART_BYTES, found[-1].start // PARTS_OF_COMPRESSED if packed and found else 0)
        for extent in found:
            rows.append((number, *extent))
            # TEI's works are numbered, and their sizes are unknown.
            stop = extent.stop if extent.stop >= 0 else source.size
            size += _unpacked_size(source) // len(found) if kind == "tei-tagged" else max(stop - extent.start, 0)
            if size >= limit:
                yield _table(rows, columns)
                rows, size = [], 0
    if rows:
        yield _table(rows, columns)


def _table(rows: Sequence[tuple], columns: Sequence[str]) -> pa.Table:
    return pa.table(dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True)))
