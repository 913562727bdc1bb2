"""Dated raw text, cut into parts that are tagged independently."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from compound_drift.base.cache import Cache, Piece
from compound_drift.corpus.parts import Part, read_table, with_short_sentences
from compound_drift.language import get_language, tagger

# About ten seconds of tagging: the most that a crash can lose.
PART_CHARACTERS = 1_500_000


class Document(NamedTuple):
    id: str
    year: int
    text: str


def in_parts(documents: Iterable[Document]) -> Iterator[list[Document]]:
    part: list[Document] = []
    characters = 0
    for document in documents:
        part.append(document)
        characters += len(document.text)
        if characters >= PART_CHARACTERS:
            yield part
            part, characters = [], 0
    if part:
        yield part


def tagging_of(listing: Path, model: tagger.Model | None, cache: Cache) -> Piece:
    """Keyed on the texts alone, so that a part is tagged once, whatever file or corpus it is in."""
    key = (get_language().version, model.identity if model else "HanTa", _texts(listing))
    return cache.piece("tagging", key, _tag, listing, model)


def _texts(listing: Path) -> list[str]:
    return read_table(listing, ["text"])["text"].to_pylist()


def _tag(folder: Path, listing: Path, model: tagger.Model | None) -> None:
    tagger.tag_texts(folder, _texts(listing), get_language(), model)


def tagged_part(folder: Path, listing: Path, tagset: str | None) -> Part:
    types = read_table(folder / "types.parquet")
    forms, lemmas, tags = (types[column].cast(pa.string()).combine_chunks() for column in ("form", "lemma", "tag"))
    lengths = np.diff(json.loads((folder / "stops.json").read_text()), prepend=0)
    documents: pd.DataFrame = read_table(listing, ["id", "year"]).to_pandas()
    classes = get_language().word_classes(forms, lemmas, tags, tagset)
    part = Part(
        pa.table({"form": forms, "lemma": lemmas, "word_class": classes}),
        np.load(folder / "tokens.npy"),
        documents.assign(length=lengths, dropped_rows=0, split_sentences=0),
    )
    return with_short_sentences(part)
