"""Parts of a corpus merged into one token store, with one part's tokens in memory at a time."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from compound_drift.text.corpus.parts import Part
from compound_drift.text.corpus.store import FORMAT_VERSION, SOURCE, SPANS
from compound_drift.text.language.tags import WordClass

TYPE = ["word_class", "lemma", "form"]
# Types are compared, or hashed, this many at a time.
TYPES_AT_ONCE = 1 << 21
TOKEN_BYTES = 4


def write_store(
    folder: Path, parts: Sequence[Callable[[], Part]], remarks: Iterable[str] = (), language: str = "en"
) -> None:
    """Each of `parts` loads a part, and is called twice. Documents with no token are counted and left out."""
    listed: list[pd.DataFrame] = []

    def part_types() -> Iterator[pa.Table]:
        for load in parts:
            part = load()
            listed.append(part.documents if part.spans is None else _with_source(folder, part))
            yield part.types

    types, renumberings = _one_numbering(part_types())
    types = _write_types(folder, types)
    read = pd.concat(listed, ignore_index=True)
    lengths, years = read["length"].to_numpy(np.int64), read["year"].to_numpy(np.int64)
    decades = years // 10 * 10
    order = np.argsort(years, kind="stable")
    order = order[lengths[order] > 0]
    members = {decade: order[decades[order] == decade] for decade in np.unique(decades[order])}

    file: BinaryIO
    starts, headers = np.zeros(len(read), np.int64), {}
    for decade, rows in members.items():
        starts[rows] = lengths[rows].cumsum() - lengths[rows]
        with (folder / f"{decade}.npy").open("wb") as file:
            header = {"descr": "<i4", "fortran_order": False, "shape": (int(lengths[rows].sum()),)}
            np.lib.format.write_array_header_1_0(file, header)
            headers[decade] = file.tell()

    classes = types["word_class"].to_numpy()
    marks, redactions = np.zeros((2, len(read)), np.int64)
    firsts = np.cumsum([0, *map(len, listed)])
    for load, renumbering, first, last in zip(parts, renumberings, firsts[:-1], firsts[1:], strict=True):
        tokens = renumbering.take(load().tokens)
        rows = first + np.flatnonzero(lengths[first:last])
        stops = lengths[rows].cumsum()
        # Types are sorted by class, so sentence ends and redactions have the lowest numbers.
        breaks = np.flatnonzero(tokens < np.searchsorted(classes, WordClass.PUNCTUATION))
        marks[rows] = np.diff(np.searchsorted(breaks, stops), prepend=0)
        redactions[rows] = np.diff(np.searchsorted(breaks[tokens[breaks] > 0], stops), prepend=0)
        for decade in np.unique(decades[rows]):
            inside = decades[rows] == decade
            with (folder / f"{decade}.npy").open("r+b") as file:
                for row, stop in zip(rows[inside].tolist(), stops[inside].tolist(), strict=True):
                    file.seek(headers[decade] + TOKEN_BYTES * starts[row])
                    file.write(tokens[stop - lengths[row] : stop].data)

    documents = read.drop(columns=["length", "fingerprint"]).assign(
        decade=decades, start=starts, stop=starts + lengths, tokens=lengths - marks, redactions=redactions
    )
    documents.iloc[order].to_parquet(folder / "documents.parquet", index=False)

    content = hashlib.sha256()
    for batch in types.select(TYPE).to_batches(TYPES_AT_ONCE // 8):
        content.update(pd.util.hash_pandas_object(batch.to_pandas(), index=False, categorize=False).to_numpy().data)
    for decade, rows in members.items():
        with (folder / f"{decade}.npy").open("rb") as file:
            file.seek(headers[decade])
            while block := file.read(1 << 20):
                content.update(block)
        content.update(years[rows].tobytes() + lengths[rows].tobytes())
    summary = {
        "format_version": FORMAT_VERSION,
        "digest": content.hexdigest(),
        "empty_documents": len(read) - len(order),
        "dropped_rows": int(read["dropped_rows"].sum()),
        "has_nouns": bool((classes == WordClass.NOUN).any()),
        "language": language,
        "remarks": list(remarks),
    }
    (folder / "store.json").write_text(json.dumps(summary))


def _with_source(folder: Path, part: Part) -> pd.DataFrame:
    """Add a part's texts and spans to the store's files, and give its documents their places in those."""
    assert part.spans is not None
    texts, lengths = [text.encode() for text in part.documents["text"].tolist()], part.documents["length"].to_numpy()
    with (folder / SOURCE).open("ab") as source, (folder / SPANS).open("ab") as spans:
        bounds = source.tell() + np.cumsum([0, *map(len, texts)])
        starts = spans.tell() // 8 + lengths.cumsum() - lengths
        source.writelines(texts)
        spans.write(part.spans.astype("<i4").tobytes())
    return part.documents.drop(columns="text").assign(
        source_start=bounds[:-1], source_stop=bounds[1:], spans_start=starts
    )


def _one_numbering(tables: Iterable[pa.Table]) -> tuple[pa.Table, list[np.ndarray]]:
    """The distinct types in sorted order, and for each table the new numbers of its rows."""
    known = pa.array([], pa.string())
    numbers: list[np.ndarray] = []
    waiting: list[pa.Array] = []

    def number_waiting() -> pa.Array:
        # Numbers go by first appearance, so known types keep theirs.
        encoded = pa.concat_arrays([known, *waiting]).dictionary_encode()
        fresh = encoded.indices.to_numpy()[len(known) :].copy()
        numbers.extend(np.split(fresh, np.cumsum([len(keys) for keys in waiting[:-1]], dtype=int)))
        waiting.clear()
        return encoded.dictionary

    for table in tables:
        if sum(map(len, waiting)) > TYPES_AT_ONCE:
            known = number_waiting()
        # No reader lets a NUL through, so these keys sort as their three fields do.
        waiting.append(pc.binary_join_element_wise(*(table[c].cast(pa.string()) for c in TYPE), "\0").combine_chunks())
    known = number_waiting()
    order = pc.sort_indices(known).to_numpy()
    fields = pc.split_pattern(known.take(order), "\0")
    word_class, lemma, form = (pc.list_element(fields, i) for i in range(len(TYPE)))
    rank = _inverse(order)
    types = pa.table({"form": form, "lemma": lemma, "word_class": word_class.cast(pa.int8())})
    return types, [rank.take(old, out=old) for old in numbers]


def _inverse(order: np.ndarray) -> np.ndarray:
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return rank


def _write_types(folder: Path, types: pa.Table) -> pa.Table:
    """Types that differ only in form share a word. Words are sorted by lemma, then class."""
    words = types.select(["lemma", "word_class"])
    before, after = words[:-1], words[1:]
    changes = pc.or_(*(pc.not_equal(before[column], after[column]) for column in words.column_names))
    is_first = np.r_[True, np.asarray(changes, bool)]
    words = words.filter(is_first)
    # The sort is stable, and words come in order of class.
    order = pc.sort_indices(words["lemma"]).to_numpy()
    types = types.append_column("word", pa.array(_inverse(order)[is_first.cumsum() - 1]))
    for name, table in (("types", types), ("words", words.take(order))):
        pq.write_table(table, folder / f"{name}.parquet", use_dictionary=False, write_statistics=False)
    return types
