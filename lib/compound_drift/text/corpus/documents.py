"""A document's year and fields, from what its file, its folders and the table of metadata say."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Corpus
from compound_drift.base.sheets import column_name
from compound_drift.text.corpus.dates import Dating
from compound_drift.text.corpus.files import Source
from compound_drift.text.corpus.metadata import Listing, Metadata

# A longer value is another copy of the text, or notes, and would be repeated with every use.
LONGEST_FIELD = 500
# Neither can be stored: NUL, and half of a character that JSON has escaped in two halves.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

# A row's place in its file, such as "line 3", and its cells by column.
Rows = Iterator[tuple[str, dict[str, Any]]]


class Document(NamedTuple):
    """A raw text."""

    id: str
    year: int
    text: str
    fields: str = "{}"  # a JSON object of text values
    repairs: bytes = b""  # the way back to the text as its file has it


class Undated(StudyError):
    """The reader that catches this knows the place, and what to advise."""


class Describer(Dating):
    """Gives the texts of a corpus their years and fields."""

    def __init__(self, settings: Corpus, table: Source | None = None) -> None:
        super().__init__()
        self.settings, self.table = settings, table
        self._metadata: Metadata | None = None
        self._fault: StudyError | None = None
        self._source: Source | None = None
        self._folders: dict[str, str] = {}
        try:
            self._metadata = Metadata(table, settings, self.remarks.setdefault) if table else None
        except StudyError as error:
            if settings.metadata:
                raise
            # A table that was only found in the folder stops the run when a text needs its date.
            self._fault = error
            self.remarks["table"] = f"The table of metadata is not used. {error}"

    def describe(
        self,
        source: Source,
        name: str | None,
        fields: Mapping[str, Any],
        date: object,
        place: str,
        *,
        column: str = "year",
        by_name: bool = True,
        alias: str | None = None,
    ) -> tuple[int, str]:
        """The year and the fields of the text `name`, to which its file gives `fields` and, in `column`, `date`.

        The table outranks the file, and the file its folders and its name. `name` is None for a whole file,
        and `alias` is an id that the text gives itself.
        """
        if source is not self._source:
            self._source, self._folders, self.ticks = source, partitions(source), None
        if self._folders:
            fields = {key: value for key, value in self._folders.items() if key not in self.dates} | dict(fields)
        if listing := self._listing(source, name, alias):
            fields = {**fields, **{key: cell for key, cell in listing.fields.items() if cell}}
        if listing and listing.date:
            year = self.of_value(listing.date, listing.place)
            if date is not None and str(year) not in str(date):
                self.remarks.setdefault("outranked", f"The table's dates outrank the texts', as for {place}: {year}.")
        elif date is not None:
            year = self.of_value(date, place, column)
        else:
            year = self._of_file(source, name, listing, by_name, alias)
        return year, _as_json(fields)

    def fields_of(self, source: Source, name: str, fields: dict[str, str]) -> str:
        """The fields alone, of a whole file whose year is settled."""
        listing = self._listing(source, None, name)
        return _as_json((listing.fields if listing else {}) | fields)

    @property
    def dates(self) -> list[str]:
        """The names that a date's column may have, best first."""
        return [column_name(self.settings.date_column)] if self.settings.date_column else ["year", "date"]

    def _listing(self, source: Source, name: str | None, alias: str | None) -> Listing | None:
        listing = self._metadata.of_text(source, name, alias) if self._metadata else None
        if self._metadata and not listing:
            self.remarks.setdefault("unlisted", f"{self.table} does not list every text: not {name or source.name}.")
        return listing

    def _of_file(
        self, source: Source, name: str | None, listing: Listing | None, by_name: bool, alias: str | None
    ) -> int:
        if key := next((key for key in self.dates if self._folders.get(key)), None):
            return self.of_value(self._folders[key], str(source.path.parent))
        if by_name and (year := self.of_name(source, alias or "")):
            if name is not None:
                self.remarks.setdefault("by name", f"Texts with no date take their file's, as in {source}: {year}.")
            return year
        if self._fault:
            raise self._fault
        if listing:
            raise Undated(f"the text has no date, and {listing.place} gives none in a column `{self.dates[0]}`")
        if self.table:
            raise Undated(f"text {name or source.name} has no date: it is not in {self.table}")
        raise Undated("the text has no date")


def partitions_at(folder: Path) -> list[str]:
    """The names of a folder and of those around it, while they are partitions. A corpus's own may be one."""
    return list(takewhile(lambda name: "=" in name, reversed(folder.parts)))


def partitions(source: Source) -> dict[str, str]:
    """The columns that Spark, Arrow and DuckDB put into folders' names, as in year=1854/genre=fiction."""
    names = [*(partitions_at(source.path.parent) if source.member is None else ()), *source.folder.split("/")]
    pairs = (re.fullmatch(r"(\w+)=(.*)", name) for name in names)
    return {column_name(pair[1]): unquote(pair[2]) for pair in pairs if pair and "__HIVE_DEFAULT" not in pair[2]}


def _as_json(fields: Mapping[str, Any]) -> str:
    if all(type(value) is str for value in fields.values()):
        return _encoded(tuple(fields.items()))
    flat: dict[str, str] = {}
    for key, value in fields.items():
        inner = {f"{key}_{column_name(str(k))}": v for k, v in value.items()} if type(value) is dict else {key: value}
        flat |= {name: _as_text(item) for name, item in inner.items()}
    return _encoded(tuple(flat.items()))


def _as_text(value: Any) -> str:
    if type(value) is list:  # of keywords; numbers are a vector
        return "; ".join(item for item in value if type(item) is str)
    if value is None or value != value or type(value) in (dict, bytes):
        return ""
    return str(int(value) if type(value) is float and value.is_integer() else value)


@lru_cache(64)
def _encoded(fields: tuple[tuple[str, str], ...]) -> str:
    cells = ((key, UNSTORABLE.sub(" ", value[:LONGEST_FIELD]).strip()) for key, value in fields)
    return json.dumps({UNSTORABLE.sub(" ", key): cell for key, cell in cells if key and cell}, ensure_ascii=False)
