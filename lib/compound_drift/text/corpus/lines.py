"""Files with one token a line, handled a block at a time, with no Python object for a line."""

import codecs
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from compound_drift.base.messages import StudyError
from compound_drift.text.corpus.files import Source

# The longest lines of real corpora are CoNLL-U's comments, which hold a sentence.
LONGEST_LINE = 1 << 20
BOM = b"\xef\xbb\xbf"

# CCOHA is UTF-8 and COHA is cp1252, under the same file names.
codecs.register_error(
    "coha",
    lambda error: (error.object[error.start : error.end].decode("cp1252", "replace"), error.end),  # type: ignore
)


def blocks(file: BinaryIO, source: Source, start: int = 0, stop: int = -1) -> Iterator[bytes]:
    """Whole lines, each ending in LF, between two offsets; -1 is the end. Every byte keeps its offset."""
    if file.tell() != start:
        file.seek(start)
    at = start
    while block := file.read(LONGEST_LINE if stop < 0 else min(LONGEST_LINE, stop - at)):
        if not block.endswith(b"\n") and at + len(block) != stop:
            # A block is no longer than the limit, so only its last line can be.
            begun = len(block) - block.rfind(b"\n") - 1
            rest = file.readline(LONGEST_LINE + 1 - begun)
            if begun + len(rest) > LONGEST_LINE and not rest.endswith(b"\n"):
                raise StudyError(
                    f"{place(source, at + len(block) - begun)}: longer than the limit of {LONGEST_LINE:,} bytes. "
                    "This format has one token a line, and its lines end in LF or CRLF."
                )
            block += rest
        at += len(block)
        yield block if block.endswith(b"\n") else block + b"\n"


def place(source: Source, offset: int) -> str:
    """For a message. Lines are counted only when something has gone wrong."""
    number = 1
    with source.reading() as file:
        while block := file.read(min(offset, LONGEST_LINE)):
            number += block.count(b"\n")
            offset -= len(block)
    return f"{source}, line {number}"


class Lines:
    """Whole lines of tab-separated cells, as arrays."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bytes = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(self.bytes == ord("\n"))
        self.bounds = np.zeros(len(ends) + 1, np.int32)
        np.add(ends, 1, out=self.bounds[1:], casting="unsafe")

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def whole(self) -> pa.Array:
        """Each line with its ending."""
        return self._between(self.bounds)

    @cached_property
    def _separators(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where tabs and line ends are, and which of those are each line's first and last."""
        places = np.flatnonzero((self.bytes == ord("\t")) | (self.bytes == ord("\n")))
        lasts = np.flatnonzero(self.bytes[places] == ord("\n"))
        return places, np.r_[0, lasts[:-1] + 1], lasts

    @property
    def widths(self) -> np.ndarray:
        _, firsts, lasts = self._separators
        return lasts - firsts + 1

    def columns(self, first: int, last: int) -> pa.Array:
        """A stretch of each line's columns. A line that ends before them gives its first column."""
        places, firsts, lasts = self._separators
        reaches = lasts - firsts >= first
        bounds = np.empty(2 * len(self), np.int32)
        bounds[::2] = self.bounds[:-1]
        if first:
            bounds[::2][reaches] = places[firsts[reaches] + first - 1] + 1
        bounds[1::2] = places[np.where(reaches, np.minimum(firsts + last, lasts), firsts)]
        return self._between(bounds).take(np.arange(0, len(bounds), 2))

    def _between(self, bounds: np.ndarray) -> pa.Array:
        return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, [None, *map(pa.py_buffer, (bounds, self.data))])
