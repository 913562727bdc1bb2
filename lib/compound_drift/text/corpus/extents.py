"""Where each text of a tagged file starts and stops, with its year and fields."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name
from compound_drift.text.corpus.dates import COHA_NAME
from compound_drift.text.corpus.documents import Describer, Undated
from compound_drift.text.corpus.files import Source
from compound_drift.text.corpus.layouts import Layout, layout_of
from compound_drift.text.corpus.lines import BOM, Lines, blocks, place
from compound_drift.text.corpus.texts import described_works

# The attributes and comments that date a text, best first. Korp's datefrom and dateto bound it.
DATES = ["year", "date", "meta::datecreated", "datefrom", "date_from", "date_iso", "when", "pubdate", "pub_date"]
DATES += ["pubyear", "pub_year", "publication_year", "publication_date", "publ_year", "meta::year", "meta::date"]
DATES += ["issue_date", "text_year", "text_date", "date_published", "datetime", "date_time", "dateto", "date_to"]
# Elements whose date is not a text's: that of a release, or one that the text mentions.
NOT_TEXTS = {"corpus", "date", "time", "timex", "timex3", "ne", "name", "event", "note", "bibl"}
TAGS_LOOKED_AT = 200
_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_TAG = re.compile(r"<(/?)([\w:.-]+)")
_HAS_TOKEN = {
    "coha": re.compile(rb"^(?!@@)[^\t\n]+\t", re.MULTILINE),
    "vrt": re.compile(rb"^(?!<!--)[^\t\n]+\t", re.MULTILINE),
    "conllu": re.compile(rb"^[ \t]*[^#\s]", re.MULTILINE),
}

# Blocks of whole lines, each with its offset.
Placed = Iterable[tuple[int, bytes]]


class Extent(NamedTuple):
    id: str
    year: int
    start: int  # in TEI, the work's number in its file
    stop: int  # -1 is the file's end
    fields: str


class Opening(NamedTuple):
    """The place where a text starts, and what the file says about it."""

    start: int
    id: str | None  # None before the first text
    fields: dict[str, str]


def extents(source: Source, kind: str, describer: Describer) -> Iterator[Extent]:
    """The texts of a file."""
    stem, settings = source.stem_and_suffix[0], describer.settings
    if kind == "tei-tagged":
        for number, (_, name, year, fields) in enumerate(described_works(source, describer)):
            yield Extent(name, year, number, -1, fields)
        return
    if kind == "coha" and (named := COHA_NAME.fullmatch(stem)):
        yield Extent(stem, int(named[2]), 0, -1, describer.fields_of(source, named[3], {"genre": named[1].lower()}))
        return
    dates = describer.dates if settings.date_column else DATES
    for opening, following in pairwise(chain(_openings(source, kind, describer, dates), [Opening(-1, None, {})])):
        # What stands before the first text is a text only if it has tokens.
        if opening.id is not None or _has_token(source, kind, following.start):
            year, fields = _described(opening, source, kind, dates, describer)
            name = opening.id or (f"{stem}@{opening.start}" if opening.start else stem)
            yield Extent(name, year, opening.start, following.start, fields)


def _described(opening: Opening, source: Source, kind: str, dates: list[str], describer: Describer) -> tuple[int, str]:
    column = next((name for name in dates if opening.fields.get(name)), "")
    fields = {key.removeprefix("meta::"): value for key, value in opening.fields.items() if key != column}
    fields.pop(column_name(describer.settings.id_column or "id"), None)
    by_name = not describer.settings.date_column and not (kind == "coha" and describer.table and opening.id)

    def describe(where: str) -> tuple[int, str]:
        date = opening.fields.get(column) or None
        return describer.describe(source, opening.id, fields, date, where, column=column, by_name=by_name)

    try:
        return describe(f"a text of {source}")
    except Undated as error:
        advice = {
            "coha": "Set `metadata` under [corpus] to the table of texts, or name the file genre_year_id.txt",
            "vrt": f"Give its <text> the attribute {dates[0]}, or set `date_column` under [corpus]",
            "conllu": f"Add a comment such as `# {dates[0]} = 1854`, or set `date_column` under [corpus]",
        }
        raise StudyError(f"{place(source, opening.start)}: {error}. {advice[kind]}.") from error
    except StudyError:
        # Again, for a message with the line, which takes long to find.
        return describe(place(source, opening.start))


def _has_token(source: Source, kind: str, stop: int) -> bool:
    with source.reading() as file:
        return any(_HAS_TOKEN[kind].search(block.removeprefix(BOM)) for block in blocks(file, source, 0, stop))


def _openings(source: Source, kind: str, describer: Describer, dates: list[str]) -> Iterator[Opening]:
    """The first is the file's start, with no id."""
    settings = describer.settings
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
            for start, line, _ in _lines_like(rb"@@\d+\b", placed, encoding, kind):
                yield Opening(start, line.split()[0][2:], {})
        else:
            first_tags = islice(_lines_like(rb"[ \t]*<[^!]", _placed([head]), encoding, kind), TAGS_LOOKED_AT)
            elements = _elements([line for _, line, _ in first_tags], dates)
            yield from _tags(placed, elements, encoding, dates, column_name(settings.id_column or "id"))


def _attributes(line: str) -> dict[str, str]:
    return {column_name(name): html.unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(line)}


def _elements(lines: list[str], dates: list[str]) -> list[str]:
    """From a VRT file's first tags: the element that is a text, last, after those that stand around it."""
    tags = [(tag[2].lower(), tag[1], line) for line in lines if (tag := _TAG.match(line)) and not line.endswith("/>")]
    with_values = ((name, _attributes(line)) for name, _, line in tags if "=" in line)
    dated = Counter(name for name, values in with_values if any(map(values.get, dates)))
    # Sketch Engine calls a text <doc>, and either element may stand inside the other.
    unit = next((name for name in ("doc", "text") if name in dated), None)
    others = [name for name in reversed(dated) if name not in NOT_TEXTS]
    first = {name: i for i, (name, _, _) in reversed(list(enumerate(tags)))}
    plain = "doc" if "doc" in first and "text" not in first else "text"
    unit = unit or max(max(others, key=dated.__getitem__, default=plain), plain, key=lambda name: first.get(name, -1))
    around: dict[str, bool] = {}
    for name, closes, _ in tags[: first.get(unit, 0)]:
        around[name] = not closes
    return [name for name, is_open in around.items() if is_open and name != "corpus"] + [unit]


def _tags(placed: Placed, elements: list[str], encoding: str, dates: list[str], id_name: str) -> Iterator[Opening]:
    """A text has the attributes of the elements around it too. A heading in one of those goes with the next text."""
    start_tag = rb"[ \t]*<(?i:%s)[\s>]" % b"|".join(re.escape(name.encode()) for name in elements)
    around: list[dict[str, str]] = []
    waiting: Opening | None = None
    for start, line, after_token in _lines_like(start_tag, placed, encoding, "vrt"):
        depth = elements.index(re.split(r"[\s>]", line[1:], maxsplit=1)[0].lower())
        values = _attributes(line)
        around[depth:] = [{}] * (depth - len(around)) + [values]
        fields: dict[str, str] = {}
        for inner in around:
            has_date = any(map(inner.get, dates))
            fields = {key: value for key, value in fields.items() if not (has_date and key in dates)}
            fields |= {key: value for key, value in inner.items() if value}
        opening = Opening(start, values.get(id_name, ""), fields)
        if depth == len(elements) - 1:
            yield opening._replace(start=waiting.start) if waiting else opening
            waiting = None
            continue
        if waiting and after_token:  # it has no text inside it, and so is one
            yield waiting
        waiting = opening
    if waiting and (waiting.fields.keys() & dates):
        yield waiting


def _placed(data: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    offset = 0
    for block in data:
        skipped = len(BOM) if not offset and block.startswith(BOM) else 0
        if block[skipped:]:
            yield offset + skipped, block[skipped:]
        offset += len(block)


def _lines_like(start: bytes, placed: Placed, encoding: str, kind: str) -> Iterator[tuple[int, str, bool]]:
    """The lines that start so, each with its offset and with whether a token has come since the last."""
    # A search for a pattern that starts with a fixed byte is many times faster than one for "^".
    pattern, token, after_token = re.compile(rb"\n(?=" + start + rb")([^\n]*)"), _HAS_TOKEN[kind], False
    for offset, block in placed:
        searched = 0
        for match in pattern.finditer(b"\n" + block):
            after_token = after_token or bool(token.search(block, searched, match.start()))
            yield offset + match.start(), match[1].decode(encoding, "replace").strip(), after_token
            searched, after_token = match.end(), False
        after_token = after_token or bool(token.search(block, searched))


def _comments(placed: Placed, encoding: str, dates: list[str]) -> Iterator[Opening]:
    """A date holds until the next `# newdoc`, or until a comment gives another, as when each sentence is dated."""
    opening = Opening(0, None, {})
    for start, fields in _comment_groups(placed, encoding, dates):
        name = fields.pop("newdoc", None)
        changed = {key for key, value in fields.items() if opening.fields.get(key) != value}
        if name is not None:
            yield opening
            opening = Opening(start, name, fields)
        elif changed.intersection(dates):
            yield opening
            kept = {key: value for key, value in opening.fields.items() if key not in dates}
            opening = Opening(start, opening.id or "", kept | fields)
        else:  # what changes within a text, such as its speaker, is no field of it
            opening = opening._replace(fields={k: v for k, v in opening.fields.items() if k not in changed})
    yield opening


def _comment_groups(placed: Placed, encoding: str, dates: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The comments above one sentence, in whatever order they stand."""
    first = 0
    fields: dict[str, str] = {}
    comment = rb"#(?! ?(?:text(?:_[a-z]{2})?|sent_id|newpar|s_type|global)[ .=\r\n])"
    for start, line, after_token in _lines_like(comment, placed, encoding, "conllu"):
        name, *value = re.split(r"=|(?<!:):\s", line[1:], maxsplit=1)
        name = column_name(name).replace("newdoc_id", "newdoc").removeprefix("newdoc_")
        if fields and (after_token or (name in fields and name in ("newdoc", *dates))):
            yield first, fields
            fields = {}
        if value or name == "newdoc":
            first = first if fields else start
            fields[name] = "".join(value).strip()
    if fields:
        yield first, fields


def _changes_of_id(placed: Placed, layout: Layout) -> Iterator[Opening]:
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
