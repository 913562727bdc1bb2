"""Dated raw text, cut into parts that are tagged independently."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compound_drift.cache import Cache, Piece
from compound_drift.corpus import tagger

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


def tagging(part: list[Document], cache: Cache) -> Piece:
    texts = [document.text for document in part]
    return cache.piece("tagging", (tagger.VERSION, "HanTa", texts), tagger.tag_texts, texts)
