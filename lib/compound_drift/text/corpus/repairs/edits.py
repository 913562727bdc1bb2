"""Changes to a text, recorded so that a use has the same id whether or not its text is repaired."""

import json
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from compound_drift.text.language.mending import before_change


class Edit(NamedTuple):
    start: int
    end: int
    new: str


def edited(text: str, edits: Iterable[Edit]) -> tuple[str, list[Edit]]:
    """The text after some edits, which are in order and do not overlap, and the edits that would undo them.

    >>> edited("red&nbsp;tape", [Edit(3, 9, " ")])
    ('red tape', [Edit(start=3, end=4, new='&nbsp;')])
    """
    pieces, undoing, reached, shift = [], [], 0, 0
    for start, end, new in edits:
        if new != text[start:end]:
            pieces += [text[reached:start], new]
            undoing.append(Edit(start + shift, start + shift + len(new), text[start:end]))
            reached, shift = end, shift + len(new) - (end - start)
    return "".join(pieces) + text[reached:], undoing


def packed(rounds: Sequence[Sequence[Edit]]) -> bytes:
    """The undoing of each round of edits, as a store keeps it."""
    return zlib.compress(json.dumps(rounds).encode(), 1) if rounds else b""


def as_written(text: str, record: bytes | None, spans: np.ndarray) -> tuple[str, np.ndarray]:
    """A repaired text as its file has it, and where some spans, a start and an end a row, lie in that."""
    for undoing in reversed(json.loads(zlib.decompress(record))) if record else ():
        text, redoing = edited(text, undoing)
        changes = [(*old[:2], *new[:2]) for old, new in zip(redoing, undoing, strict=True)]
        spans = np.column_stack(before_change(np.array([(0, 0, 0, 0), *changes]).T, spans[:, 0], spans[:, 1]))
    return text, spans
