"""Tables as people save them: CSV, TSV and Excel workbooks, a row at a time."""

import csv
import datetime
import io
import re
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple
from zipfile import BadZipFile

from charset_normalizer import from_bytes

from compound_drift.base.messages import StudyError, notice

MAX_ROW = 64 << 20  # characters; the longest novels have about 10 million
HEADER_LINES = 100
SAMPLE_BYTES = 1 << 20
SEPARATORS = "\t;,|"
# In order of preference: what is valid UTF-8 was hardly ever meant as anything else.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]

Opener = Callable[[], BinaryIO]
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    """Iterating gives each row's line number and its cells by column, stripped. It can be iterated again."""

    name: str
    header: tuple[str, ...]  # a column without a name is ""
    wanted: Collection[str]
    rows: Callable[[], Iterable[Row]]
    bare: bool = False  # a list without a header

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, self.header))

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        width = len(self.header)
        # Editors trim the empty cells at a row's end, so only the wanted ones have to be there.
        least = max((i + 1 for i, column in enumerate(self.header) if column in self.wanted), default=1)
        for line, cells in self.rows():
            cells = [cell.strip() for cell in cells]
            if self.bare:
                cells = [cell for cell in cells if cell]
            if not any(cells) or (len(cells) == 1 and re.fullmatch(r"```\w*", cells[0])):  # pasted with its code fence
                continue
            if self.bare and len(cells) > 1 and not cells[0].startswith("#"):
                raise StudyError(
                    f"{self.name}, line {line}: several cells, but no header names a column `{self.header[0]}`. "
                    "Add a header or, for a plain list, give one a line."
                )
            if not self.bare and (len(cells) < least or any(cells[width:])):
                advice = "Put quotes around a cell that holds the separator, and give every column a name."
                raise StudyError(
                    f"{self.name}, line {line}: {len(cells)} cell{'s' * (len(cells) != 1)} for the columns "
                    f"{', '.join(self.columns)}. {advice if len(cells) > width else 'Fill in the row or remove it.'}"
                )
            cells += [""] * (width - len(cells))
            yield line, {column: cell for column, cell in zip(self.header, cells, strict=False) if column}


class Header(NamedTuple):
    line: int
    cells: list[str]
    last_line: int
    separator: str = "\t"


def column_name(cell: str) -> str:
    """ "Compound Mean" and "compound-mean" are "compound_mean"."""
    return re.sub(r"[\s_\-‐‑–.#\ufeff]+", "_", cell.lower()).strip("_")


def decode(data: bytes, encoding: str | None, name: str = "The text") -> str:
    """A whole file's text, without a byte-order mark. `name` starts the message if `encoding` does not fit."""
    encoding = encoding or _encoding(data)
    with _decoding(name, encoding):
        return data.decode(encoding).removeprefix("\ufeff")


def read_sheet(
    open_bytes: Opener,
    name: str,
    wanted: Collection[str],
    encoding: str | None = None,
    *,
    bare_column: str | None = None,
) -> Sheet:
    """The table under the first row that names a `wanted` column.

    `name` is for messages, and its ending tells a workbook. A file with no such row is an error, or, with
    `bare_column`, a list of one column that has this name.
    """
    wanted = {column_name(column) for column in wanted}
    if name.lower().endswith((".xls", ".ods", ".numbers")):
        raise StudyError(f"{name}: this kind of workbook cannot be read. Save it as .xlsx or as CSV.")
    if name.lower().endswith((".xlsx", ".xlsm")):
        top, header, rows = _workbook(open_bytes, name, wanted)
    else:
        top, header, rows = _delimited(open_bytes, name, wanted, encoding)
    if header is None:
        if bare_column:
            return Sheet(name, (bare_column,), wanted, rows, bare=True)
        found = f"It starts with {top[0][1][:80]!r}" if top else "It is empty"
        raise StudyError(
            f"{name}: none of the first {HEADER_LINES} lines names a column {' or '.join(sorted(wanted))}. {found}."
        )
    if top and top[0][0] < header.line:
        notice(f"{name}: the header is on line {header.line}; what stands above it is taken as a title.")
    columns = [column_name(cell) for cell in header.cells]
    while not columns[-1]:
        columns.pop()
    for i, column in enumerate(columns):
        if column and column in columns[:i]:
            raise StudyError(f"{name}, line {header.line}: two columns are called {column!r}. Rename or remove one.")
    return Sheet(name, tuple(columns), wanted, rows)


def _encoding(data: bytes) -> str:
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    encoding = min((fit for match in matches for fit in match.could_be_from_charset), key=ENCODINGS.index)
    if not encoding.startswith("utf"):
        notice(f"Text that is not UTF-8 is read as {encoding}. If its accents come out wrong, save it as UTF-8.")
    return encoding


@contextmanager
def _decoding(name: str, encoding: str, lines: "_Lines | None" = None) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        place = f"{name}, after line {lines.number}" if lines and lines.number else name
        raise StudyError(
            f"{place}: not valid {encoding} ({getattr(error, 'reason', error)}). "
            "Save it as UTF-8 or, for a corpus, set `encoding` in the study file."
        ) from error
    except LookupError as error:
        raise StudyError(f"{name}: there is no encoding called {encoding!r}.") from error


def _hits(cells: list[str], wanted: Collection[str]) -> int:
    return sum(len(cell) < 200 and column_name(cell) in wanted for cell in cells)


def _header(candidates: Iterable[Header], wanted: Collection[str]) -> Header | None:
    """A wanted name that stands alone in its row, above a wider row with one, is a title."""
    alone = None
    for header in candidates:
        if _hits(header.cells, wanted):
            if sum(bool(cell.strip()) for cell in header.cells) > 1:
                return header
            alone = alone or header
    return alone


# A file's first lines that are not blank, its header, and a way to the rows under that.
Layout = tuple[list[tuple[int, str]], Header | None, Callable[[], Iterable[Row]]]


def _delimited(open_bytes: Opener, name: str, wanted: Collection[str], encoding: str | None) -> Layout:
    with open_bytes() as file:
        sample = file.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:  # end between two characters, in UTF-8 and UTF-16 alike
        sample = sample[: next((end for end in range(SAMPLE_BYTES, 0, -2) if sample[end - 2 : end].isascii()), 0)]
    encoding = encoding or _encoding(sample)
    lines = list(islice(io.StringIO(decode(sample, encoding, name), newline=None), HEADER_LINES))
    declared = re.fullmatch(r'"?sep=([^"\n ])"?[\t;,| ]*\n?', lines[0], re.IGNORECASE) if lines else None
    separators, start = (declared[1], 1) if declared else (SEPARATORS, 0)
    csv.field_size_limit(max(MAX_ROW, csv.field_size_limit()))

    def split(index: int, separator: str) -> Header:
        reader = csv.reader(lines[index:], delimiter=separator, skipinitialspace=True)
        cells = next(reader)
        return Header(index + 1, cells, index + reader.line_num, separator)

    def best_split(index: int) -> Header:
        splits = (split(index, separator) for separator in separators)
        return max(splits, key=lambda header: (_hits(header.cells, wanted), len(header.cells)))

    filled = [index for index in range(start, len(lines)) if lines[index].strip(SEPARATORS + ' "\n')]
    header = _header(map(best_split, filled), wanted)
    above = header or Header(0, [""], start, best_split(filled[0]).separator if filled else "\t")
    top = [(index + 1, lines[index].strip()) for index in filled]
    return top, header, partial(_text_rows, open_bytes, name, encoding, above)


class _Lines:
    """Numbered lines of bounded length. Those of the current row are kept, so that they can be read again."""

    def __init__(self, file: io.TextIOWrapper, name: str) -> None:
        self.file, self.name = file, name
        self.number = 0
        self.row: list[str] = []
        self.size = 0
        self.again: deque[str] = deque()

    def start_row(self) -> str:
        """The next line, or "" at the end."""
        self.row, self.size = [], 0
        line = self._next()
        if self.size > MAX_ROW:
            raise StudyError(
                f"{self.name}, line {self.number}: longer than the limit of {MAX_ROW:,} characters. "
                "Split it into several rows."
            )
        return line

    def rest_of_row(self) -> Iterator[str]:
        """The row's first line, then as many more as are asked for, up to the limit."""
        yield self.row[0]
        while (line := self._next()) and self.size <= MAX_ROW:
            yield line

    def back_to_first_line(self) -> None:
        self.again.extendleft(reversed(self.row[1:]))
        self.number -= len(self.row) - 1

    def _next(self) -> str:
        line = self.again.popleft() if self.again else self.file.readline(MAX_ROW + 1)
        if line:
            self.number += 1
            self.size += len(line)
            self.row.append(line.removeprefix("\ufeff"))
        return line and (self.row[-1] or "\n")


def _text_rows(open_bytes: Opener, name: str, encoding: str, header: Header) -> Iterator[Row]:
    with open_bytes() as file:
        lines = _Lines(io.TextIOWrapper(file, encoding), name)
        with _decoding(name, encoding, lines):
            while line := lines.start_row():
                number = lines.number
                if number > header.last_line:
                    yield number, _quoted_row(lines, header) if '"' in line else line.split(header.separator)


def _quoted_row(lines: _Lines, header: Header) -> list[str]:
    number, width = lines.number, len(header.cells)
    try:
        cells = next(csv.reader(lines.rest_of_row(), delimiter=header.separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if header.separator != "\t":
            fault = f"is not closed within {MAX_ROW:,} characters" if lines.size > MAX_ROW else "is not closed properly"
            raise StudyError(
                f"{lines.name}, line {number}: a quoted cell {fault}. A quotation mark inside one must be doubled."
            ) from error
    else:
        if header.separator != "\t" or not _are_plain_rows(lines.row, len(cells), width):
            return cells
    # Most programs write TSV without quoting, so there a quotation mark may be just text.
    lines.back_to_first_line()
    return lines.row[0].split("\t")


def _are_plain_rows(lines: list[str], quoted_width: int, width: int) -> bool:
    """Whether tab-separated lines that could be one row with quoted cells fit the header better as they stand."""
    if lines[0].count("\t") + 1 != width:
        return False
    # A line of running text has no tabs, or only those that indent it.
    full = [line.count("\t") + 1 == width and "\t" * (width > 1) in line.lstrip() for line in lines[1:] if line.strip()]
    return quoted_width != width or (bool(full) and 2 * sum(full) >= len(full))


@contextmanager
def _worksheets(open_bytes: Opener, name: str) -> Iterator[list[Any]]:
    import openpyxl

    with open_bytes() as file:
        data = io.BytesIO(file.read())
    try:
        with closing(openpyxl.load_workbook(data, read_only=True, data_only=True)) as book:
            yield [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError, zlib.error) as error:
        raise StudyError(f"{name}: not a readable Excel workbook ({error}). Save it again.") from error


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value)


def _cells(worksheet: Any) -> Iterator[Row]:
    worksheet.reset_dimensions()  # some programs write them too small
    for number, values in enumerate(worksheet.iter_rows(values_only=True), 1):
        yield number, [_cell_text(value) for value in values]


def _workbook(open_bytes: Opener, name: str, wanted: Collection[str]) -> Layout:
    """The first worksheet that has the header, or else the first that has anything."""
    with _worksheets(open_bytes, name) as sheets:
        starts = {
            sheet.title: [row for row in islice(_cells(sheet), HEADER_LINES) if "".join(row[1]).strip()]
            for sheet in sheets
        }
    headers = {
        title: _header((Header(number, cells, number) for number, cells in start), wanted)
        for title, start in starts.items()
        if start
    }
    if not headers:
        return [], None, list
    title = min(headers, key=lambda title: headers[title] is None)
    if len(headers) > 1:
        notice(f"{name}: only the worksheet {title!r} is read.")
    header = headers[title]

    def rows() -> Iterator[Row]:
        with _worksheets(open_bytes, name) as sheets:
            sheet = next(sheet for sheet in sheets if sheet.title == title)
            for number, cells in islice(_cells(sheet), header.line if header else 0, None):
                yield number, cells + [""] * (len(header.cells) - len(cells) if header else 0)

    return [(number, " ".join(cells).strip()) for number, cells in starts[title]], header, rows
