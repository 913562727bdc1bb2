"""Files that end in .txt: what their first lines say they are, and the readers of those that are plain text."""

import re
from collections.abc import Iterator
from itertools import chain

from compound_drift.base.decoding import MAX_ROW, decode
from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name
from compound_drift.text.corpus.concordances import columns_of
from compound_drift.text.corpus.documents import Describer
from compound_drift.text.corpus.editions import content
from compound_drift.text.corpus.files import Source, readable
from compound_drift.text.corpus.lines import BOM
from compound_drift.text.corpus.wrappers import Unwrapped, without_clmet

HEAD_BYTES = 1 << 13
# Rows of three numbers, for a text, a token and a word. It is known, so as not to be read.
COHA_DATABASE = "coha-db"
_COHA_ID = re.compile(rb"(?:@@|##)(\d+)(?!\S)")


def format_of_head(head: bytes) -> str | None:
    """The format of a file that starts so, or None if it is blank."""
    lines = [line for line in head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").splitlines()[:60] if line.strip()]
    if not lines:
        return None
    if re.match(rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:', b"".join(lines[:3])):
        return "jsonl"
    if re.match(rb"(@@|##)\d+\s(\S+ ){3}", lines[0]):
        return "coha-text"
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
        names = tuple(column_name(cell.decode("latin-1")) for cell in cells)
        if (b"text" in cells and cells & {b"year", b"date"}) or columns_of(names):
            return kind
    if 2 * sum(len(row) == 3 and all(cell.strip().isdigit() for cell in row) for row in rows) > len(rows):
        return COHA_DATABASE
    tokens = sum(3 <= len(row) <= 5 and row[-1].count(b" ") < 2 for row in rows)
    if 2 * tokens > len(rows):
        return "coha"
    return "coha-text" if any(_COHA_ID.match(line) for line in lines[:2]) else "txt"


def text_file(source: Source, describer: Describer) -> Iterator[Unwrapped]:
    data, settings = content(source), describer.settings
    kind = None if settings.format else format_of_head(data)
    if kind in ("coha", "vrt", "conllu", COHA_DATABASE) and data.count(b"\t") > 20:
        raise StudyError(f"{source} looks like {kind}, among plain texts. Move it, or set `format` under [corpus].")
    text = decode(data, settings.encoding, str(source), describer.remarks.setdefault)
    yield without_clmet(text) or Unwrapped(text, {}, _archives_date(source))


def _archives_date(source: Source) -> str:
    """The Internet Archive puts a record beside a text, whose own name may have any number in it."""
    record = source.path.with_name(source.path.name.replace("_djvu.txt", "_meta.xml"))
    if record == source.path or not record.is_file():
        return ""
    with readable(record):
        date = re.search(r"<(?:date|year)>([^<]*\d{4}[^<]*)", record.read_text("utf-8", "replace"))
    return date[1] if date else ""


def coha_texts(source: Source, describer: Describer) -> Iterator[Unwrapped]:
    """COHA's plain edition, in which a line that starts with @@ and an id starts a text."""
    name, size = None, 0
    lines: list[bytes] = []
    with source.reading() as file:
        # One more id closes the last text.
        for line in chain(iter(lambda: file.readline(MAX_ROW + 1), b""), [b"@@0"]):
            if opening := _COHA_ID.match(line := line.removeprefix(BOM)):
                text = b"".join(lines).decode(describer.settings.encoding or "utf-8", "coha").strip()
                if name or re.search(r"\s", text) and not text.lower().startswith("textid"):
                    yield Unwrapped(text, {}, name=name)
                name, size, lines, line = opening[1].decode(), 0, [], line[opening.end() :]
            if (size := size + len(line)) > MAX_ROW:
                raise StudyError(f"{source}: a text is longer than the limit of {MAX_ROW:,} bytes. Split it.")
            lines.append(line)
