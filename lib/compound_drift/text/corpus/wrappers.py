"""What distributors put around a plain text: Project Gutenberg's header and licence, and CLMET's header and markup."""

import html
import re
from typing import NamedTuple

from compound_drift.base.sheets import column_name

# A long title makes the line wrap.
_START = re.compile(
    r"^[ \t]*\*{3} ?START OF (?:TH(?:E|IS) )?(?:COPYRIGHTED )?PROJECT GUTENBERG(?:[^*]{0,400}\*{3}|.*)",
    re.IGNORECASE | re.MULTILINE,
)
# Files from before 2003 start after their licence, which has under 20,000 characters.
_SMALL_PRINT = re.compile(r"\*END\W{1,2}THE SMALL PRINT.*")
_END = re.compile(
    r"^[ \t]*(?:\*+ ?)?(?:The )?END OF (?:TH(?:E|IS) )?(?:COPYRIGHTED )?PROJECT GUTENBERG", re.IGNORECASE | re.MULTILINE
)
_CREDIT = re.compile(
    r"\s*(?:(?:This )?e-?(?:text|book) (?:was )?(?:prepared|produced) by|Produced by|Transcribed (?:from|by)\b)"
    r".{0,200}\n(?:[ \t]*\S.{0,200}\n){0,5}[ \t\r]*\n",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"e-?(?:book|text) (?:#|(?=\d+ ?\*))(\d+)", re.IGNORECASE)
_HEADER_LINE = re.compile(r"\s*<(\w+)(?:>([^<]{0,5000}(?:<(?!/\1>)[^<]{0,5000}){0,20})</\1| ?/)>")
_MARKUP = re.compile(r"</?(text|p|page)\b[^<>]{0,200}>")


class Unwrapped(NamedTuple):
    """A text, and what its file says of it."""

    text: str
    fields: dict[str, str]
    date: str = ""
    catalogue_number: str = ""
    name: str | None = None  # of one text among several in a file


def without_gutenberg(text: str) -> Unwrapped | None:
    """What lies between the START and END lines, of each book if several are joined. None if there are none."""
    if "utenberg" not in text and "UTENBERG" not in text:
        return None
    text = text.replace("\xa0", " ")
    header, *books = _START.split(text)
    if not books and (licence := _SMALL_PRINT.search(text, 0, 20_000)) and not _END.search(text, 0, licence.start()):
        header, books = text[: licence.start()], [text[licence.end() :]]
    if not books:
        if not _END.search(text):
            return None
        header, books = "", [text]
    bodies = [_END.split(book, maxsplit=1)[0] for book in books]
    bodies = [body[credit.end() :] if (credit := _CREDIT.match(body)) else body for body in bodies]
    fields = {key.lower(): value.strip() for key, value in re.findall(r"(?m)^(Title|Author|Language): (.*)", header)}
    number = _NUMBER.search(text, 0, len(header) + 500)
    return Unwrapped("\n\n".join(body.strip() for body in bodies), fields, "", number[1] if number else "")


def without_clmet(text: str) -> Unwrapped | None:
    """A text under lines such as <year>1890</year>, which become its fields. None if it has no such header."""
    fields, end = {}, 0
    while (line := _HEADER_LINE.match(text, end)) and line[1] not in ("text", "p"):
        fields[column_name(line[1])], end = html.unescape(line[2] or "").strip(), line.end()
    if len(fields) < 2 or not fields.keys() & {"year", "date", "decade"}:
        return None
    # A page may end inside a sentence.
    body = re.sub(r"\s?<page\b[^<>]{0,200}>\s?", " ", text[end:])
    body = _MARKUP.sub(lambda tag: " " if tag[1] == "page" else "\n\n", body)
    dates = [fields.pop(key, "") for key in ("year", "date")] + [fields.get("decade", "")]
    date = next((date for date in dates if re.search(r"\d{4}", date)), "")
    return Unwrapped(html.unescape(body).strip(), {k: v for k, v in fields.items() if k not in ("id", "file")}, date)
