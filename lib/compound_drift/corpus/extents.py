"""Where each text of a tagged file starts and stops, and its year."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name, read_sheet
from compound_drift.base.study import Corpus
from compound_drift.corpus.dates import COHA_NAME, Dating
from compound_drift.corpus.files import Source, readable
from compound_drift.corpus.layouts import Layout, layout_of
from compound_drift.corpus.lines import BOM, Lines, blocks, place

_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_HAS_TOKEN = {
    "coha": re.compile(rb"^(?!@@)[^\t\n]+\t", re.MULTILINE),
    "vrt": re.compile(rb"^[^\t\n]+\t", re.MULTILINE),
    "conllu": re.compile(rb"^[ \t]*[^#\s]", re.MULTILINE),
}


class Extent(NamedTuple):
    id: str
    year: int
    start: int
    stop: int  # -1 is the file's end


class Opening(NamedTuple):
    """The place where a text starts, and what the file says about it."""

    start: int
    id: str | None
    fields: dict[str, str]


def extents(source: Source, kind: str, settings: Corpus, dating: Dating, table: Source | None) -> Iterator[Extent]:
    """The texts of a file. `table` is COHA's table of sources."""
    stem = source.stem_and_suffix[0]
    if kind == "coha" and (named := COHA_NAME.fullmatch(stem)):
        yield Extent(stem, int(named[1]), 0, -1)
        return
    dates = [column_name(settings.date_column)] if settings.date_column else ["year", "date", "meta::datecreated"]
    openings = _openings(source, kind, settings, dates)
    opening = next(openings)
    for following in chain(openings, [Opening(-1, None, {})]):
        stop = following.start
        # What stands before the first text is a text only if it has tokens.
        if opening.id is not None or _has_token(source, kind, stop):
            year = _year(opening, source, kind, dates, dating, table, bool(settings.date_column))
            yield Extent(
                opening.id or (f"{stem}@{opening.start}" if opening.start else stem), year, opening.start, stop
            )
        opening = following


def _year(
    opening: Opening, source: Source, kind: str, dates: list[str], dating: Dating, table: Source | None, strict: bool
) -> int:
    date = next((opening.fields[name] for name in dates if opening.fields.get(name)), None)
    if date is not None:
        try:
            return dating.of_value(date, f"a text of {source}")
        except StudyError:
            return dating.of_value(date, place(source, opening.start))
    if table and opening.id:
        if (listed := _listed_years(table).get(opening.id)) is None:
            raise StudyError(f"{place(source, opening.start)}: text {opening.id} has no date: it is not in {table}.")
        return dating.of_value(listed[1], f"{table}, line {listed[0]}")
    if not strict and (year := dating.of_name(source)):
        if opening.id is not None:
            dating.remarks.setdefault("by name", f"Texts with no date take their file's, as in {source}: {year}.")
        return year
    advice = {
        "coha": "Set `sources` under [corpus] to the table of texts, or name the file genre_year_id.txt",
        "vrt": f"Give its <text> the attribute {dates[0]}, or set `date_column` under [corpus]",
        "conllu": f"Add a comment such as `# {dates[0]} = 1854`, or set `date_column` under [corpus]",
    }
    raise StudyError(f"{place(source, opening.start)}: the text has no date. {advice[kind]}.")


def _has_token(source: Source, kind: str, stop: int) -> bool:
    with source.reading() as file:
        return any(_HAS_TOKEN[kind].search(block.removeprefix(BOM)) for block in blocks(file, source, 0, stop))


def _openings(source: Source, kind: str, settings: Corpus, dates: list[str]) -> Iterator[Opening]:
    """The first is the file's start, with no id."""
    encoding = settings.encoding or "utf-8"
    with source.reading() as file:
        data = blocks(file, source)
        head = next(data, b"")
        layout = layout_of(head, source, kind, settings)
        placed = _placed(chain([head], data))
        if kind == "conllu":
            yield from _comments(placed, encoding, dates)
            return
        yield Opening(0, None, {})
        if layout.text is not None:
            yield from _changes_of_id(placed, layout)
        elif kind == "coha":
            for start, line in _lines_like(rb"@@\d+\b", placed, encoding):
                yield Opening(start, line.split()[0][2:], {})
        else:
            # Sketch Engine calls a text <doc>, and either element may stand inside the other.
            docs = _lines_like(rb"[ \t]*<doc\s", _placed([head]), encoding)
            element = b"doc" if any(_attributes(line).keys() & dates for _, line in islice(docs, 1)) else b"text"
            for start, line in _lines_like(rb"[ \t]*<(?i:%s)[\s>]" % element, placed, encoding):
                fields = _attributes(line)
                yield Opening(start, fields.get(column_name(settings.id_column or "id"), ""), fields)


def _attributes(line: str) -> dict[str, str]:
    return {column_name(name): html.unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(line)}


def _placed(data: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    offset = 0
    for block in data:
        skipped = len(BOM) if not offset and block.startswith(BOM) else 0
        if block[skipped:]:
            yield offset + skipped, block[skipped:]
        offset += len(block)


def _lines_like(start: bytes, placed: Iterable[tuple[int, bytes]], encoding: str) -> Iterator[tuple[int, str]]:
    # A search for a pattern that starts with a fixed byte is many times faster than one for "^".
    pattern = re.compile(rb"\n(?=" + start + rb")([^\n]*)")
    for offset, block in placed:
        for match in pattern.finditer(b"\n" + block):
            yield offset + match.start(), match[1].decode(encoding, "replace").strip()


def _comments(placed: Iterable[tuple[int, bytes]], encoding: str, dates: list[str]) -> Iterator[Opening]:
    """A date holds until the next `# newdoc`, or until a comment gives another, as when each sentence is dated."""
    opening = Opening(0, None, {})
    for start, fields in _comment_groups(placed, encoding, dates):
        name = fields.pop("newdoc", None)
        if name is not None or not fields.items() <= opening.fields.items():
            yield opening
            opening = Opening(start, (opening.id or "") if name is None else name, fields)
    yield opening


def _comment_groups(
    placed: Iterable[tuple[int, bytes]], encoding: str, dates: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """`newdoc` and the dates above one sentence, in whatever order they stand."""
    first, after_token = 0, False
    fields: dict[str, str] = {}
    for offset, block in placed:
        searched = 0
        for start, line in _lines_like(rb"#(?! (?:text|sent_id) )", [(0, block)], encoding):
            name, *value = re.split(r"=|(?<!:):\s", line[1:], maxsplit=1)
            name = column_name(name).replace("newdoc_id", "newdoc")
            if name != "newdoc" and name not in dates:
                continue
            if fields and (after_token or name in fields or _HAS_TOKEN["conllu"].search(block, searched, start)):
                yield first, fields
                fields = {}
            first = first if fields else offset + start
            fields[name], searched, after_token = "".join(value).strip(), start, False
        after_token = after_token or bool(_HAS_TOKEN["conllu"].search(block, searched))
    if fields:
        yield first, fields


def _changes_of_id(placed: Iterable[tuple[int, bytes]], layout: Layout) -> Iterator[Opening]:
    assert layout.text is not None
    current = None
    for offset, block in placed:
        lines = Lines(block)
        rows = np.flatnonzero(lines.widths > layout.form)
        ids = lines.columns(layout.text, layout.text).take(rows)
        for row in np.flatnonzero(np.r_[len(rows) > 0, np.asarray(pc.not_equal(ids[1:], ids[:-1]), bool)]):
            name = ids[row].as_py().decode("latin-1").strip().lstrip("@#")
            if name != current and name.lower() not in ("", "<eos>", "textid", "text_id"):
                current = name
                yield Opening(offset + int(lines.bounds[rows[row]]), name, {})


def _listed_years(table: Source) -> dict[str, tuple[int, str]]:
    return _read_listed_years(table, table.path.stat().st_ctime_ns)


@lru_cache(1)
def _read_listed_years(table: Source, changed: int) -> dict[str, tuple[int, str]]:
    """By text id: the line of the sources table, and its year."""
    with readable(table):
        sheet = read_sheet(table.open, str(table), ["textid", "text_id", "year"])
        name = next((column for column in ("textid", "text_id", "id") if column in sheet.columns), None)
        if name is None or "year" not in sheet.columns:
            raise StudyError(f"{table}: a sources table needs the columns textID and year.")
        return {re.sub(r"[.,]0+$", "", row[name]): (line, row["year"]) for line, row in sheet}
