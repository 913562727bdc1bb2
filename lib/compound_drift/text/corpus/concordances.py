"""A concordancer's export, in which a line's text is in three columns."""

import re
from functools import lru_cache
from typing import Any

from compound_drift.text.corpus.documents import Rows

# As Sketch Engine, AntConc, CQPweb, Korp, quanteda, the DWDS and our own table of uses call them.
LEFT = ("left", "left_context", "context_left", "context_before", "contextbefore", "leftcontext", "before", "pre")
NODE = ("kwic", "node", "hit", "query_item", "match", "keyword", "key", "node_word", "search_term", "word", "center")
RIGHT = ("right", "right_context", "context_right", "context_after", "contextafter", "rightcontext", "after", "post")
REFERENCE = ("file", "filename", "file_name", "docname", "text_id", "document", "reference")
# Lines that share so many characters, and a hit among them, are of one passage.
LEAST_OVERLAP = 20


def with_texts(rows: Rows, dates: list[str]) -> Rows:
    """Rows that are lines of a concordance get a `text`. Successive lines of one passage become one row."""
    held: tuple[str, dict[str, Any]] | None = None
    held_hit = 0
    for place, row in rows:
        if (line := _line(row, dates)) is None:
            yield from [held] if held else []
            held = None
            yield place, row
            continue
        row, hit = line
        is_same_text = held and all(held[1].get(key) == row.get(key) for key in (*dates, *REFERENCE[:-1]))
        if held and is_same_text and (at := _overlap(held[1]["text"], held_hit, row["text"], hit)) is not None:
            held[1]["text"] += row["text"][len(held[1]["text"]) - at :]
            held_hit = at + hit
        else:
            yield from [held] if held else []
            held, held_hit = (place, row), hit
    yield from [held] if held else []


@lru_cache(64)
def columns_of(names: tuple[str, ...]) -> list[str]:
    """The columns of the left context, the hit and the right context; or none."""
    found = [next((name for name in kind if name in names), "") for kind in (LEFT, NODE, RIGHT)]
    # Our table of uses has the sentence in `before` and `after`, and its neighbours in `left` and `right`.
    if {"before", "match", "after"}.issubset(names):
        return ["before", "match", "after"]
    return found if all(found) else []


def _line(row: dict[str, Any], dates: list[str]) -> tuple[dict[str, Any], int] | None:
    """The row with its three columns made one, and where in that the hit starts."""
    if not (columns := columns_of(tuple(row))):
        return None
    left, hit, right = (str(row[column] or "").strip() for column in columns)
    if hit in str(row.get("text") or "") and "text" in row:  # otherwise that column names the text
        return None
    left += "" if re.search(r"^$|\w-$", left) else " "
    gap = "" if re.match(r"$|[,.;:!?]|['’]s\b|-\w", right) else " "
    line = {key: cell for key, cell in row.items() if key not in columns} | {"text": left + hit + gap + right}
    if not row.keys() & dates:
        # Sketch Engine has doc.year. Others have only the name of the file.
        dated = [cell for key, cell in row.items() if key.endswith(("_year", "_date"))]
        dated += re.findall(r"(?<![\d#])(?:1[4-9]|20)\d\d(?!\d)", str(next(filter(None, map(row.get, REFERENCE)), "")))
        line |= {dates[0]: dated[0]} if dated else {}
    return line, len(left)


def _overlap(first: str, first_hit: int, second: str, second_hit: int) -> int | None:
    """Where in the first line the second starts, if it goes on from there to a later hit."""
    at = first.rfind(second[:LEAST_OVERLAP]) if len(second) >= LEAST_OVERLAP else -1
    shared = min(len(first) - at, len(second))
    is_later = at + second_hit > first_hit and (at <= first_hit or second_hit < shared)
    return at if at >= 0 and is_later and first[at : at + shared] == second[:shared] else None
