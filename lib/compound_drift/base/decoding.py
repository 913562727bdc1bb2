"""Bytes to text, for every reader."""

import io
from collections.abc import Callable, Iterator
from typing import BinaryIO

from charset_normalizer import from_bytes

from compound_drift.base.messages import StudyError, notice

MAX_ROW = 64 << 20  # characters; the longest novels have about 10 million
# In order of preference: what is valid UTF-8 was hardly ever meant as anything else.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]

# Takes a kind of remark and its words. Cached work keeps the first of each kind, to say it on every run.
Remark = Callable[[str, str], object]


def at_once(kind: str, words: str) -> None:
    """The `Remark` of work that is not cached."""
    notice(words)


def encoding_of(data: bytes, name: str, remark: Remark = at_once) -> str:
    """The encoding of a file that starts with `data`."""
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    encoding = min((fit for match in matches for fit in match.could_be_from_charset), key=ENCODINGS.index)
    if not encoding.startswith("utf"):
        advice = "If its accents come out wrong, save it as UTF-8."
        remark(encoding, f"Text that is not UTF-8, as in {name}, is read as {encoding}. {advice}")
    return encoding


def decode(data: bytes, encoding: str | None, name: str = "The text", remark: Remark = at_once) -> str:
    """A whole file's text, with LF for line ends and no byte-order mark."""
    lines = numbered_lines(io.BytesIO(data), name, encoding or encoding_of(data, name, remark))
    return "".join(line for _, line in lines)


def numbered_lines(file: BinaryIO, name: str, encoding: str) -> Iterator[tuple[int, str]]:
    """Lines of bounded length, without the byte-order marks that joined files have."""
    number = 0
    try:
        text = io.TextIOWrapper(file, encoding)
        for number, line in enumerate(iter(lambda: text.readline(MAX_ROW + 1), ""), 1):
            if len(line) > MAX_ROW:
                raise StudyError(f"{name}, line {number}: longer than the limit of {MAX_ROW:,} characters. Split it.")
            yield number, line.removeprefix("\ufeff")
    except UnicodeError as error:
        # The decoder reads ahead of the lines.
        number += 1 + getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0))
        advice = "Save it as UTF-8 or, for a corpus, set `encoding` under [corpus]."
        raise StudyError(f"{name}, line {number}: not valid {encoding}. {advice}") from error
    except LookupError as error:
        raise StudyError(f"{name}: there is no encoding called {encoding!r}.") from error
