"""Running heads and page numbers, which pdftotext and OCR leave in the middle of sentences."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from more_itertools import map_reduce

from compound_drift.text.corpus.repairs.edits import Edit

# In characters: the longest head without its padding, and the shortest page.
LONGEST_HEAD, SHORTEST_PAGE = 100, 60
# How many lines at a page's top, and at its foot, may be heads.
EDGE_LINES = 2
# Left and right pages have different heads, and a plate or a chapter's first page has none.
MOST_PAGES_APART = 4
# How like a head a line is that OCR has misread.
LIKENESS = 0.8
# A higher number is a year.
LAST_PAGE = 1400

_LINE = re.compile(r"\S(?:[^\n\f]*\S)?")
# Where no page is marked: lines without a small letter, titles, and lines that start or end with a number.
_MAY_BE_HEAD = re.compile(
    r"\n[ \t]*+([^a-z\s][^a-z\n]*+(?=\n)|[-=\[( ]*+(?:Page )?\d.*+|.++(?:(?<=\d)|(?<=\d[ \r\])]))"
    r"|(?:[A-Z][\w'’]*+ ++(?:(?:of|the|and|a|in|to|by) ++)*+)+[A-Z]\w*+\.?[ \r]*+(?=\n))"
)
_NUMBER = re.compile(
    r"^\W*(?:(?i:page|seite|p\.) ?)?(\d{1,4})\b(?: of \d+)?\W*|\W*\b(?:(?i:page) )?(\d{1,4})(?: of \d+)?[^\w.,;:]*$"
)
_ROMAN = re.compile(r"^(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})(?: |$)| (?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})$")
_STOP = re.compile(r"[.!?:][\W_]*$")
_NEXT_LETTER = re.compile(r"\s*(\S?)")


class Line(NamedTuple):
    start: int
    end: int
    words: str  # without the page's number
    key: str  # its letters, by which it is known on other pages
    number: int | None
    page: int


def running_heads(text: str) -> Iterator[Edit]:
    """Each head goes with the space around it, so that a sentence runs on across it."""
    if "\f" in text.strip():
        edges = list(_at_edges(text))
        heads = _with_their_like(_recurring_at_edges(edges), edges)
        heads += [line for line in edges if not line.key and (line.number is not None or _ROMAN.match(line.words))]
        spans = [line[:2] for line in heads] + [feed.span() for feed in re.finditer("\f", text)]
    elif "\n" in text:
        spans = [line[:2] for line in _among_lines(text)]
    else:
        return
    for start, end in _with_space(text, spans):
        gap, before, after = text[start:end], text[max(start - 5, 0) : start], text[end : end + 1]
        runs_on = not _STOP.search(before) and (after.islower() or bool(gap.strip()))
        if runs_on or gap.strip():
            yield Edit(start, end, "" if not (before and after) else "\n" if runs_on or after.islower() else "\n\n")


def _line(text: str, start: int, end: int, page: int = 0) -> Line:
    words, number = " ".join(text[start:end].split()), None
    if (found := _NUMBER.search(words[: 2 * LONGEST_HEAD])) and int(found[1] or found[2]) < LAST_PAGE:
        words, number = words[: found.start()] + words[found.end() :], int(found[1] or found[2])
    return Line(start, end, words, re.sub(r"[\W\d_]", "", _ROMAN.sub("", words).lower()), number, page)


def _at_edges(text: str) -> Iterator[Line]:
    """The lines at the top and the foot of each page that do not read as prose."""
    for page, found in enumerate(re.finditer(r"[^\f]+", text)):
        spans = [line.span() for line in _LINE.finditer(text, *found.span())]
        for span in sorted({*spans[:EDGE_LINES], *spans[-EDGE_LINES:]}) if len(spans) > 1 else ():
            line = _line(text, *span, page)
            is_small = _ROMAN.sub("", line.words)[:1].islower()
            is_prose = is_small or (_STOP.search(line.words) and not _is_title(line.words))
            if len(line.words) <= LONGEST_HEAD and (line.number is not None or not line.key or not is_prose):
                yield line


def _is_title(words: str) -> bool:
    """Whether several words, or all the long ones, have capitals. "Red Tape." is a title, "Yes." is not."""
    long = re.findall(r"[^\W\d_]{4,}", words)
    has_capitals = len(long) > 1 and all(word[0].isupper() for word in long)
    return words.isupper() or (" " in words and words.istitle()) or has_capitals


def _recurring_at_edges(edges: list[Line]) -> list[Line]:
    heads = []
    for key, lines in map_reduce(edges, lambda line: line.key).items():
        if key and any(0 < second.page - first.page <= 2 for first, second in pairwise(lines)):
            heads += lines
    # Heads that all differ are known by their numbers, which keep step with the pages.
    numbered = [line for line in edges if line.number is not None and line.key and _is_title(line.words)]
    for first, second in pairwise(numbered):
        if 0 < second.page - first.page == (second.number or 0) - (first.number or 0):
            heads += [first, second]
    return sorted(set(heads))


def _candidates(text: str) -> list[Line]:
    """With the titles that stand next to a lone number."""
    lines = [_line(text, found.start(1) - 1, found.end(1) - 1) for found in _MAY_BE_HEAD.finditer(f"\n{text}\n")]
    by_start = {line.start: line for line in lines}
    for figure in (line for line in lines if not line.key and line.number is not None):
        above = [*_LINE.finditer(text, max(figure.start - 2 * LONGEST_HEAD, 0), figure.start)][-1:]
        for found in filter(None, (*above, _LINE.search(text, figure.end))):
            if _is_title(found[0]):
                by_start.setdefault(found.start(), _line(text, *found.span()))
    return sorted(line for line in by_start.values() if len(line.words) <= LONGEST_HEAD)


def _among_lines(text: str) -> list[Line]:
    """Where no page is marked, a head recurs a page or more apart, with rising numbers or inside sentences."""
    lines = _candidates(text)
    counts = Counter(line.key for line in lines)
    # A number on a line of its own belongs to a recurring line beside it.
    joined: list[Line] = []
    for line in lines:
        last = joined[-1] if joined else None
        if last and bool(last.key) != bool(line.key) and not text[last.end : line.start].strip():
            title, figure = (last, line) if last.key else (line, last)
            if title.number is None and figure.number is not None and counts[title.key] > 1:
                joined[-1] = title._replace(start=last.start, end=line.end, number=figure.number)
                continue
        if line.key or line.number is not None:
            joined.append(line)
    groups = map_reduce(joined, lambda line: line.key).values()
    return _with_their_like([line for group in groups if _is_head(text, group) for line in group], joined)


def _is_head(text: str, lines: list[Line]) -> bool:
    if len(lines) < 2 or median(second.start - first.end for first, second in pairwise(lines)) < SHORTEST_PAGE:
        return False
    numbers = [line.number for line in lines if line.number is not None]
    rises = sum(0 < second - first <= MOST_PAGES_APART for first, second in pairwise(numbers))
    is_paged = rises > 0 and 2 * rises >= len(lines) - 1
    interruptions = sum(_interrupts(text, line) for line in lines)
    # "CHAPTER 2" has a rising number too, and a speaker's name recurs.
    is_phrase = len(lines) > 2 and len(lines[0].words.split()) > 1
    if is_paged:
        return 4 * interruptions >= len(lines) or (is_phrase and _changes_sides(text, lines))
    return is_phrase and 3 * interruptions >= len(lines) and all(_is_title(line.words) for line in lines)


def _changes_sides(text: str, lines: list[Line]) -> bool:
    """Whether even numbers stand on one side and odd ones on the other, as in a book."""
    sides = {(line.number % 2 == 0) == text[line.start].isdigit() for line in lines if line.number is not None}
    return len(sides) == 1


def _interrupts(text: str, line: Line) -> bool:
    before = text[max(line.start - LONGEST_HEAD, 0) : line.start].rstrip()
    after = _NEXT_LETTER.match(text, line.end)[1]  # type: ignore[index]
    return bool(before) and not _STOP.search(before[-5:]) and after.islower()


def _with_their_like(heads: list[Line], lines: list[Line]) -> list[Line]:
    """With the heads that occur once: those that OCR misread, and a short chapter's, whose number fits in."""
    taken = set(heads)
    recent: list[Line] = heads[:1]
    for line in lines if heads else ():
        if line not in taken and line.key:
            is_like = get_close_matches(line.key, [head.key for head in recent], 1, LIKENESS)
            if is_like or _fits_in(line, recent):
                taken.add(line)
        if line in taken:
            recent = [*recent[-MOST_PAGES_APART:], line]
    return list(taken)


def _fits_in(line: Line, heads: list[Line]) -> bool:
    """Whether a line is a title with the page number next to that of the last of some heads."""
    last = next((head for head in reversed(heads) if head.number is not None and head.key), None)
    if last is None or last.number is None or line.number is None:
        return False
    step = line.number - last.number if line.start > last.start else last.number - line.number
    return 0 < step <= 2 and len(line.key) > 2 and _is_title(line.words) and not line.words.split()[-1].islower()


def _with_space(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Each span with the white space around it. Spans that then meet are one."""
    grown: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if grown and start <= grown[-1][1]:
            start, reached = grown.pop()
            end = max(end, reached)
        while start and text[start - 1].isspace():
            start -= 1
        grown.append((start, _NEXT_LETTER.match(text, end).start(1)))  # type: ignore[union-attr]
    return grown
