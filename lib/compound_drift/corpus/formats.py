"""Which of a corpus's files hold its text, and in what format."""

import re
from collections.abc import Iterable
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from more_itertools import flatten, map_reduce

from compound_drift.base.messages import StudyError
from compound_drift.base.study import Corpus
from compound_drift.corpus.dates import COHA_NAME
from compound_drift.corpus.files import Source, is_clutter

TAGGED = ("coha", "vrt", "conllu")
FORMATS = (*TAGGED, "jsonl", "csv", "tsv", "parquet")
SUFFIXES = {f".{kind}": kind for kind in FORMATS[1:]} | {".wlp": "coha", ".vert": "vrt", ".conll": "conllu"}
SUFFIXES |= {".ndjson": "jsonl", ".json": "jsonl", ".tab": "tsv", ".pq": "parquet"}
TEXT_SUFFIXES = (".txt", ".text")
HEAD_BYTES = 1 << 13
# A folder of .txt files is judged by this many of them.
LOOKS = 5
_COMPANION = re.compile(
    r"read[ _-]?me.*|licen[cs]e(-.*)?|copying|citation|changelog|manifest|metadata|notes|lexicon|.*(md5|sha\d+)sums?",
    re.IGNORECASE,
)
_SOURCES = re.compile(r"(co[ch]+a[ _-])?sources([ _-]co[ch]+a.*)?", re.IGNORECASE)
_TABLE_SUFFIXES = (".txt", ".tsv", ".csv", ".xlsx")


class Choice(NamedTuple):
    format: str
    texts: list[Source]
    sources_table: Source | None
    remarks: list[str]


def choose(sources: list[Source], settings: Corpus, root: Path) -> Choice:
    """A file that the study names is always taken. In a folder or zip, every file left out is reported."""
    named = len(sources) == 1 and sources[0].member is None and sources[0].path == root
    visible = sources if named else [source for source in sources if not is_clutter(source.name)]
    tables = [source for source in visible if not named and _is_sources_table(source, settings)]
    candidates = [s for s in visible if named or not (s in tables or _COMPANION.fullmatch(s.stem_and_suffix[0]))]
    found = _by_format(candidates, named)
    if settings.format:
        # Files that look like the format come first, then those with no clear format, then any.
        chosen: str = settings.format
        texts = found.get(chosen) or found.get("txt") or found.get("") or candidates
    else:
        found.pop("", None)
        if len(found) > 1:
            kinds = " and ".join(f"{kind} ({files[0].name})" for kind, files in found.items())
            raise StudyError(
                f"{root} holds several formats: {kinds}. Give the path of one, or set `format` under [corpus]."
            )
        chosen, texts = found.popitem() if found else ("", [])
    if not texts:
        what = f"the format of {_some(visible)} is unknown" if visible else "it holds no file"
        raise StudyError(
            f"{root}: {what}. A corpus is COHA or CCOHA files, .vrt, .conllu, .jsonl, .csv, .tsv, .parquet or dated "
            ".txt files, loose, in a .zip or as .gz, .bz2 or .xz. For another ending, set `format` under [corpus]."
        )
    table = tables[0] if tables and chosen == "coha" else None
    copies = _repeated_texts(texts) if chosen == "coha" else {}
    copies |= _unpacked_copies([source for source in texts if source not in copies])
    taken = {*texts, table}
    strays = [source for source in sources if source not in taken]
    remarks = [f"{root}: left out as not {chosen} text: {_some(strays)}."] if strays else []
    if copies:
        remarks.append(f"{root}: left out as copies of other files: {_some(copies)}.")
    return Choice(chosen, [source for source in texts if source not in copies], table, remarks)


def _is_sources_table(source: Source, settings: Corpus) -> bool:
    if settings.sources:
        return source.path == settings.sources
    stem, suffix = source.stem_and_suffix
    return suffix in _TABLE_SUFFIXES and bool(_SOURCES.fullmatch(stem))


def _by_format(sources: list[Source], named: bool) -> dict[str, list[Source]]:
    """The format "" is unknown. A folder's .txt files have the format of most of them."""
    folders = map_reduce((s for s in sources if s.stem_and_suffix[1] in TEXT_SUFFIXES), lambda source: source.folder)
    looks = {name: [*filter(None, map(_content, files[:: -(-len(files) // LOOKS)]))] for name, files in folders.items()}
    usual = {name: mode(kinds or [*flatten(looks.values())] or ["txt"]) for name, kinds in looks.items()}

    def format_of(source: Source) -> str:
        if (suffix := source.stem_and_suffix[1]) in TEXT_SUFFIXES:
            return usual[source.folder]
        return SUFFIXES.get(suffix) or (named and _content(source) or "").replace("txt", "")

    return map_reduce(sources, format_of)


def _content(source: Source) -> str | None:
    with source.reading() as file:
        return format_of_head(file.read(HEAD_BYTES))


def format_of_head(head: bytes) -> str | None:
    """The format of a file that starts so, or None if it is blank."""
    lines = [line for line in head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").splitlines()[:60] if line.strip()]
    if not lines:
        return None
    if re.match(rb'\s*\{\s*"[^"]*"\s*:', lines[0]):
        return "jsonl"
    if re.match(rb'"?@@\d+"?[\t,;]', lines[0]):
        return "coha"
    if any(re.match(rb"1(\t[^\t]+){9}\t*$", line) for line in lines):
        return "conllu"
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
