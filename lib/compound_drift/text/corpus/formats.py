"""Which of a corpus's files hold its text, and in what format."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from more_itertools import flatten, map_reduce

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Corpus
from compound_drift.base.sheets import column_name, read_sheet
from compound_drift.text.corpus import tei
from compound_drift.text.corpus.dates import COHA_NAME
from compound_drift.text.corpus.files import Source, is_clutter, readable
from compound_drift.text.corpus.metadata import FILES
from compound_drift.text.language import get_language
from compound_drift.text.language.tags import WordClass

TAGGED = ("coha", "vrt", "conllu", "tei-tagged")
SUFFIXES = {f".{kind}": kind for kind in ("vrt", "conllu", "jsonl", "csv", "tsv", "parquet")}
SUFFIXES |= {".wlp": "coha", ".vert": "vrt", ".conll": "conllu", ".conllup": "conllu", ".cupt": "conllu"}
SUFFIXES |= {".ndjson": "jsonl", ".json": "jsonl", ".tab": "tsv", ".pq": "parquet"}
TEXT_SUFFIXES = (".txt", ".text")
XML_SUFFIXES = (".xml", ".tei")
HEAD_BYTES = 1 << 13
# Enough to get past a TEI header.
XML_HEAD_BYTES = 1 << 18
# A folder of .txt files is judged by this many of them.
LOOKS = 5
_COMPANION = re.compile(
    r"read[ _-]?me.*|licen[cs]e(-.*)?|copying|citation|changelog|manifest|metadata|notes|(co[ch]+a[ _-])?lexicon"
    r"|.*(md5|sha\d+)sums?",
    re.IGNORECASE,
)
_SOURCES = re.compile(r"(co[ch]+a[ _-])?sources([ _-]co[ch]+a.*)?(\.utf-?8)?", re.IGNORECASE)
_TABLE_SUFFIXES = (".txt", ".tsv", ".csv", ".xlsx")


class Choice(NamedTuple):
    format: str
    texts: list[Source]
    sources_table: Source | None  # of metadata, or COHA's
    remarks: list[str]


def choose(sources: list[Source], settings: Corpus, root: Path) -> Choice:
    """A file that the study names is always taken. In a folder or zip, every file left out is reported."""
    named = len(sources) == 1 and sources[0].member is None and sources[0].path == root
    visible = sources if named else [source for source in sources if not is_clutter(source.name)]
    tables = [] if named else [source for source in visible if _is_table(source, settings)]
    candidates = [s for s in visible if named or not (s in tables or _COMPANION.fullmatch(s.stem_and_suffix[0]))]
    found = _by_format(candidates, named, settings)
    remarks = []
    if not named and not settings.metadata and (lone := _lone_table(found, settings)):
        tables.append(lone)
        found = _by_format([source for source in candidates if source != lone], named, settings)
        remarks.append(f"{lone} has no column of texts, and is taken as the table of their dates and fields.")
    if settings.format:
        # Files that look like the format come first, then those with no clear format, then any.
        chosen: str = settings.format
        if chosen == "tei" and "tei" not in found and "tei-tagged" in found:
            chosen = "tei-tagged"
        texts = found.get(chosen) or found.get("txt") or found.get("") or candidates
    else:
        found.pop("", None)
        # Collections often come both as TEI and as plain texts made from it.
        if 0 < len(found.get("tei", [])) <= len(found.get("txt", [])):
            del found["tei"]
        if len(found) > 1:
            kinds = " and ".join(f"{kind} ({files[0].name})" for kind, files in found.items())
            raise StudyError(
                f"{root} holds several formats: {kinds}. Give the path of one, or set `format` under [corpus]."
            )
        chosen, texts = found.popitem() if found else ("", [])
    if not texts:
        what = f"the format of {_some(visible)} is unknown" if visible else "it holds no file"
        raise StudyError(
            f"{root}: {what}. A corpus is COHA or CCOHA files, .vrt, .conllu, TEI .xml, .jsonl, .csv, .tsv, "
            ".parquet or .txt files, loose, in a .zip or as .gz, .bz2 or .xz. For another ending, set `format` under "
            "[corpus]."
        )
    # COHA's table is of use to COHA alone, and there outranks any other.
    cohas = [table for table in tables if _SOURCES.fullmatch(table.stem_and_suffix[0])]
    tables = (chosen == "coha" and cohas) or [table for table in tables if table not in cohas]
    table = min(tables, key=lambda table: table.name.count("/"), default=None)
    copies = _repeated_texts(texts) if chosen == "coha" else {}
    copies |= _unpacked_copies([source for source in texts if source not in copies])
    taken = {*texts, table}
    strays = [source for source in sources if source not in taken]
    if strays:
        remarks.append(f"{root}: left out as not {chosen} text: {_some(strays)}.")
    if copies:
        remarks.append(f"{root}: left out as copies of other files: {_some(copies)}.")
    return Choice(chosen, [source for source in texts if source not in copies], table, remarks)


def _is_table(source: Source, settings: Corpus) -> bool:
    if named := settings.metadata:
        return source.path == named
    stem, suffix = source.stem_and_suffix
    if stem.lower() == "metadata":
        return suffix in _TABLE_SUFFIXES[1:]
    return suffix in _TABLE_SUFFIXES and bool(_SOURCES.fullmatch(stem))


def _lone_table(found: dict[str, list[Source]], settings: Corpus) -> Source | None:
    """The one CSV or TSV beside files of another format, if it lists files and holds no texts."""
    tables = found.get("csv", []) + found.get("tsv", [])
    if len(tables) != 1 or not found.keys() - {"csv", "tsv", ""}:
        return None
    with suppress(StudyError), readable(tables[0]):
        columns = read_sheet(tables[0].open, tables[0].name, FILES, remark=lambda *_: None).columns
        if column_name(settings.text_column or "text") not in columns:
            return tables[0]
    return None


def _by_format(sources: list[Source], named: bool, settings: Corpus) -> dict[str, list[Source]]:
    """The format "" is unknown. A folder's .txt files have the format of most of them."""
    folders = map_reduce((s for s in sources if s.stem_and_suffix[1] in TEXT_SUFFIXES), lambda source: source.folder)
    looks = {name: [*filter(None, map(_content, files[:: -(-len(files) // LOOKS)]))] for name, files in folders.items()}
    usual = {name: mode(kinds or [*flatten(looks.values())] or ["txt"]) for name, kinds in looks.items()}

    def format_of(source: Source) -> str:
        if (suffix := source.stem_and_suffix[1]) in TEXT_SUFFIXES:
            return usual[source.folder]
        if (suffix in XML_SUFFIXES or (named and suffix not in SUFFIXES)) and (kind := _kind_of_tei(source, settings)):
            return kind
        return SUFFIXES.get(suffix) or (named and _content(source) or "").replace("txt", "")

    return map_reduce(sources, format_of)


def _content(source: Source) -> str | None:
    with source.reading() as file:
        return format_of_head(file.read(HEAD_BYTES))


def _kind_of_tei(source: Source, settings: Corpus) -> str | None:
    """Words count as tagged only if their tags tell the nouns. Otherwise they are tagged anew, as plain text is."""
    with source.reading() as file:
        head = file.read(XML_HEAD_BYTES).replace(b"\0", b"")  # UTF-16 will do
    if not tei.ROOT.search(head):
        return None
    words = re.findall(r"<(?:\w+:)?w\s([^<>]*)", head.decode("latin-1"))
    tags = {tei.tag_of(dict(re.findall(r"""(\w+)=["']([^"']*)""", word))) for word in words[:500]}
    language = get_language(settings.language)
    return "tei-tagged" if any(language.tag_class(tag, settings.tagset) == WordClass.NOUN for tag in tags) else "tei"


def format_of_head(head: bytes) -> str | None:
    """The format of a file that starts so, or None if it is blank."""
    lines = [line for line in head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").splitlines()[:60] if line.strip()]
    if not lines:
        return None
    if re.match(rb'\s*\{\s*"[^"]*"\s*:', lines[0]):
        return "jsonl"
    if re.match(rb'"?@@\d+"?[\t,;]', lines[0]):
        return "coha"
    if lines[0].startswith(b"# global.columns") or any(re.match(rb"1(\t[^\t]+){9}\t*$", line) for line in lines):
        return "conllu"
    if any(re.match(rb"<!-- (#vrt|Positional attributes)", line) for line in lines):
        return "vrt"
    rows = [line.strip().split(b"\t") for line in lines if b"\t" in line or not line.startswith(b"<")]
    if any(re.match(rb"<(text|doc)\b", line) for line in lines) and 2 * sum(len(row) > 1 for row in rows) > len(rows):
        return "vrt"
    for kind, separator in (("tsv", b"\t"), ("csv", b"[,;]")):
        cells = {cell.strip(b' "') for cell in re.split(separator, lines[0].lower())}
        if b"text" in cells and cells & {b"year", b"date"}:
            return kind
    tokens = sum(3 <= len(row) <= 5 and row[-1].count(b" ") < 2 for row in rows)
    return "coha" if 2 * tokens > len(rows) else "txt"


def _repeated_texts(texts: list[Source]) -> dict[Source, None]:
    """A COHA text's name holds its id, so it can occur only once."""
    firsts: dict[str, Source] = {}
    copies: dict[Source, None] = {}
    for source in texts:
        stem = source.stem_and_suffix[0]
        if COHA_NAME.fullmatch(stem) and (first := firsts.setdefault(stem, source)) != source:
            if first.size != source.size and first.compression == source.compression:
                raise StudyError(f"{first} and {source} are two versions of one text. Keep COHA and CCOHA apart.")
            copies[source] = None
    return copies


def _unpacked_copies(texts: list[Source]) -> dict[Source, None]:
    """What is left when people unpack a corpus beside its archives."""
    plain = {source.name for source in texts if not source.compression}
    packed = {(source.member.rpartition("/")[2], source.size): source for source in texts if source.member}

    def is_copy(source: Source) -> bool:
        if source.compression:
            return source.name[: -len(source.compression)] in plain
        twin = None if source.member else packed.get((source.path.name, source.size))
        if twin is None:
            return False
        with source.reading() as one, twin.reading() as other:
            return one.read(HEAD_BYTES) == other.read(HEAD_BYTES)

    return dict.fromkeys(filter(is_copy, texts))


def _some(sources: Iterable[Source], shown: int = 5) -> str:
    names = [source.name for source in sorted(sources, key=lambda source: is_clutter(source.name))]
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
