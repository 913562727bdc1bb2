"""Which column of a tagged file is which."""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Corpus
from compound_drift.text.corpus.files import Source
from compound_drift.text.corpus.lines import BOM
from compound_drift.text.language import LANGUAGES
from compound_drift.text.language.tags import WordClass

LOOKED_AT = 40  # rows
NO_WORDS = (
    "its rows are numbers, as in COHA's database edition, which is not read. "
    "Give the word/lemma/PoS edition (wlp), which comes under the same licence."
)
ROLES = {
    **dict.fromkeys(["word", "form", "token"], "form"),
    **dict.fromkeys(["tag", "pos"], "tag"),
    **dict.fromkeys(["text_id", "textid"], "text"),
    **dict.fromkeys(["lemma", "lempos"], "lemma"),
}
USUAL = {
    "coha": {
        3: ("word", "lemma", "tag"),
        4: ("text_id", "word", "lemma", "tag"),
        5: ("text_id", "", "word", "lemma", "tag"),
    },
    "vrt": {2: ("word", "tag"), 3: ("word", "tag", "lemma")},
}
_DECLARED = re.compile(rb"(?:#vrt positional-|<!-- Positional )attributes:(.*?)(-->|\n)")
_PLUS = re.compile(rb"#\W*global\.columns\W*=(.*)")
# Sketch Engine's lemma with its word class, as in mine-n. Other corpora have mine-NN or mine_SUBST.
LEMPOS = r"(-[a-z]|[-_][A-Z][A-Z0-9$]*)$"


class Layout(NamedTuple):
    """Column numbers, from 0."""

    width: int
    form: int
    tag: int
    lemma: int | None = None
    text: int | None = None
    # CoNLL-U's other column of tags, for rows whose first is "_".
    second_tag: int | None = None
    number: int | None = 0  # CoNLL-U's ID
    lempos: bool = False


def layout_of(head: bytes, source: Source, kind: str, settings: Corpus) -> Layout:
    """Decided once a file, from its first rows."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise StudyError(f"{source}: a tagged file cannot be read as UTF-16. Save it as UTF-8.")
    if b"\r" in head[:1000] and head.count(b"\r", 0, 1 << 16) > 2 * head.count(b"\n", 0, 1 << 16):
        raise StudyError(f"{source}: its lines end in CR alone. Save it with LF or CRLF line endings.")
    if kind == "conllu" and not settings.columns:
        return _conllu(head, settings)
    markup = (b"<", b"@@", b"##")
    # Kielipankki's comments and a text's attributes can be long.
    first_row = re.search(rb"(?m)^[^<\s]", head.removeprefix(BOM))
    lines = head.removeprefix(BOM)[first_row.start() if first_row else 0 :][: 1 << 13].split(b"\n", LOOKED_AT)[:-1]
    rows = [line.rstrip().split(b"\t") for line in lines if line.strip() and not line.lstrip().startswith(markup)]
    rows = [row for row in rows if row != [b"txt"] and not row[-1].startswith(b"@@")]
    if settings.columns:
        layout = _named(settings.columns, "`columns` under [corpus]")
    elif kind == "vrt" and (declared := _DECLARED.search(head)):
        layout = _named(tuple(declared[1].decode("latin-1").split()), f"{source}: positional-attributes")
    else:
        layout = _usual(lines, rows, source, kind)
    if kind == "coha":
        return layout
    lemmas = [row[layout.lemma] for row in rows if layout.lemma is not None and len(row) > layout.lemma]
    return layout._replace(lempos=2 * sum(bool(re.search(LEMPOS.encode(), cell)) for cell in lemmas) > len(lemmas))


def _conllu(head: bytes, settings: Corpus) -> Layout:
    """CoNLL-U Plus names its columns in its first line."""
    declared = _PLUS.search(head, 0, 1 << 13)
    names = re.findall(r"[\w:.-]+", declared[1].decode("ascii", "replace").upper()) if declared else []
    if "FORM" not in names or not {"UPOS", "XPOS"}.intersection(names):
        names = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", *[""] * 5]
    at = {name: number for number, name in enumerate(names)}
    order = ("UPOS", "XPOS") if settings.tagset in (None, "universal") else ("XPOS", "UPOS")
    tags = [at[name] for name in order if name in at]
    return Layout(len(names), at["FORM"], tags[0], at.get("LEMMA"), second_tag=tags[-1], number=at.get("ID"))


def _usual(lines: list[bytes], rows: list[list[bytes]], source: Source, kind: str) -> Layout:
    # A blank tag shortens a row, so a tie goes to the wider.
    widths = sorted(map(len, rows), reverse=True)
    width = max(dict.fromkeys(widths), key=widths.count, default=3)
    if kind == "coha" and width < 3 and any(line.count(b"\t") > 1 for line in lines):
        width = 3
    names = USUAL[kind].get(width if kind == "coha" else min(width, 3))
    if names is None:
        raise StudyError(
            f"{source}: its rows have {width} column{'s' * (width > 1)}, which does not fit the format {kind}. "
            "Move the file, or set `format` or `columns` under [corpus]."
        )
    if 2 * sum(all(cell.strip().isdigit() for cell in row) for row in rows) > len(rows):
        raise StudyError(f"{source}: {NO_WORDS}")
    layout = _named(names, "")._replace(width=width)
    if layout.lemma is not None and (tags := _tags_in(rows, layout.lemma)) and tags > _tags_in(rows, layout.tag):
        layout = layout._replace(lemma=layout.tag, tag=layout.lemma)
    if _is_misfit(layout, rows):
        raise StudyError(
            f"{source}: its columns are not those of the format {kind}, or its cells are quoted. "
            'Name them in `columns` under [corpus], as in ["word", "tag", "lemma"].'
        )
    return layout


def _is_misfit(layout: Layout, rows: list[list[bytes]]) -> bool:
    """Whether text ids are no numbers, or tags stand anywhere but where they should."""
    if layout.text is not None and 2 * sum(row[layout.text].strip().isdigit() for row in rows) < len(rows):
        return True
    if _tags_in(rows, layout.tag):
        return False
    unquoted = [[cell.strip(b'"') for cell in row] for row in rows]
    return any(_tags_in(unquoted, column) > 2 for column in range(layout.width))


def _tags_in(rows: list[list[bytes]], column: int) -> int:
    return sum(_is_tag(row[column]) for row in rows if len(row) > column and len(row[column]) < 20)


@lru_cache(1 << 16)
def _is_tag(cell: bytes) -> bool:
    tag = cell.strip(b"|").decode("latin-1")
    return any(language.tag_class(tag) != WordClass.OTHER for language in LANGUAGES.values())


def _named(names: tuple[str, ...], where: str) -> Layout:
    # Korp ends the name of a column of sets with a slash. A plain lemma outranks Sketch Engine's.
    numbered = sorted(enumerate(name.lower().rstrip("/") for name in names), key=lambda pair: pair[1] == "lempos")
    columns = {ROLES[name]: number for number, name in reversed(numbered) if name in ROLES}
    if not {"form", "tag"} <= columns.keys():
        raise StudyError(f'{where} must name a "word" and a "tag" column, as in ["word", "tag", "lemma"].')
    return Layout(len(names), columns["form"], columns["tag"], columns.get("lemma"), columns.get("text"))
