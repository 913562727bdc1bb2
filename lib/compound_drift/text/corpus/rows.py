"""Files with a text in each row: JSON, CSV, TSV, workbooks and Parquet."""

import json
import re
from functools import lru_cache
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from compound_drift.base.decoding import MAX_ROW, encoding_of, numbered_lines
from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name, read_sheets
from compound_drift.text.corpus.concordances import LEFT, columns_of
from compound_drift.text.corpus.documents import Describer, Rows
from compound_drift.text.corpus.files import Source, readable

# JSON that is not in lines is read whole, and takes several times its size in memory.
MAX_JSON = 256 << 20
LONGEST_EXCEL_CELL = 32_767
_parse = json.JSONDecoder(strict=False).decode
_column = lru_cache(1 << 10)(column_name)


def json_rows(source: Source, describer: Describer) -> Rows:
    """JSON Lines; or, under another ending than theirs, one value that holds all the records."""
    is_whole = source.stem_and_suffix[1] not in (".jsonl", ".ndjson") and not _is_in_lines(source)
    for place, row in (_json_records if is_whole else _json_lines)(source, describer):
        if not isinstance(row, dict):
            raise StudyError(f"{source}, {place}: not a JSON object. Each text is one, with its `text` and `year`.")
        row = dict(zip(map(_column, row), map(_unboxed, row.values()), strict=True))
        if not row.keys() & describer.dates:  # as in {"meta": {"year": 1854}}
            inner = (item for cell in row.values() if type(cell) is dict for item in cell.items())
            row |= {_column(key): cell for key, cell in inner if _column(key) in describer.dates}
        yield place, row


def _unboxed(cell: Any) -> Any:
    """R's jsonlite puts a single value into an array."""
    return cell[0] if type(cell) is list and len(cell) == 1 and type(cell[0]) in (str, int) else cell


def _is_in_lines(source: Source) -> bool:
    with source.reading() as file:
        lines = (line.replace(b"\0", b"").strip() for line in iter(lambda: file.readline(MAX_ROW), b""))
        first, *more = [*islice(filter(None, lines), 2)] or [b""]
    return not first or (bool(more) and first.endswith(b"}") and more[0].startswith(b"{") and b"[" not in first[:4])


def _json_lines(source: Source, describer: Describer) -> Rows:
    with source.reading() as file:
        for number, line in numbered_lines(file, str(source), describer.settings.encoding or "utf-8"):
            if line := line.strip():
                yield f"line {number}", _value(line, source, number, " JSON Lines has one object a line.")


def _value(text: str, source: Source, first_line: int = 1, advice: str = "") -> Any:
    try:
        return _parse(text)
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "too deep or too large")
        raise StudyError(f"{source}, line {line}: not JSON ({cause}).{advice}") from error


def _json_records(source: Source, describer: Describer) -> Rows:
    with source.reading() as file:
        data = file.read(MAX_JSON + 1)
    if len(data) > MAX_JSON:
        raise StudyError(f"{source}: larger than the limit of {MAX_JSON >> 20} MiB. Save it as JSON Lines.")
    settings, remark = describer.settings, describer.remarks.setdefault
    value = _value(data.decode(settings.encoding or encoding_of(data, str(source), remark)).lstrip("\ufeff"), source)
    for number, record in enumerate(_records(value, column_name(settings.text_column or "text")), 1):
        yield f"row {number}", record


def _records(value: Any, text_column: str) -> list[Any]:
    """The records in an array, or in an object as pandas, R and web services write one."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if {"columns", "data"} <= value.keys() and all(isinstance(row, list) for row in value["data"]):
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    texts = next((cells for key, cells in value.items() if _column(key) == text_column), None)
    if isinstance(texts, list | dict):  # a column at a time
        columns = {key: dict(enumerate(cells)) if isinstance(cells, list) else cells for key, cells in value.items()}
        return [
            {key: cells.get(row) if isinstance(cells, dict) else cells for key, cells in columns.items()}
            for row in (texts if isinstance(texts, dict) else range(len(texts)))
        ]
    # Records by their ids, or arrays of them beside other keys.
    inner = [
        ({"id": key} if item is record else {}) | record
        for key, item in value.items()
        if texts is None and isinstance(item, list | dict)
        for record in _records(item, text_column)
        if isinstance(record, dict) and (text_column in map(_column, record) or columns_of(tuple(map(_column, record))))
    ]
    return inner or [value]


def sheet_rows(source: Source, describer: Describer) -> Rows:
    """Of a workbook, every worksheet that has the header."""
    settings, remark = describer.settings, describer.remarks.setdefault
    wanted = [settings.text_column or "text", *describer.dates]
    with readable(source):
        sheets = read_sheets(source.open, str(source), wanted, settings.encoding, LEFT, remark)
        for title, sheet in sheets.items():
            for number, row in sheet:
                place = f"{title}, line {number}" if len(sheets) > 1 else f"line {number}"
                if title and LONGEST_EXCEL_CELL in map(len, row.values()):
                    remark("full cell", f"{source}, {place}: a cell is as long as Excel allows, and may be cut off.")
                # That is how Excel writes the CR of a pasted line break.
                yield place, {key: cell.replace("_x000D_", "") for key, cell in row.items()} if title else row


def parquet_rows(source: Source, describer: Describer) -> Rows:
    with source.reading() as file:
        try:
            # In nanoseconds, Spark's timestamps from before 1677 would wrap around.
            table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="ms")
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
            if row_bytes > 4 * MAX_ROW:  # the most bytes that a character takes
                raise StudyError(f"{source}: a row is longer than the limit of {MAX_ROW:,} characters. Split it.")
            # A row may be a whole novel.
            batches, number = table.iter_batches(min(64, 1 + (8 << 20) // (row_bytes + 1)), use_threads=False), 0
            for batch in batches:
                names = [column_name(name) if not name.startswith("__index") else "" for name in batch.schema.names]
                for cells in zip(*map(_cells, batch.schema, batch.columns), strict=True):
                    number += 1
                    yield f"row {number}", dict(zip(names, cells, strict=True))
        except MemoryError:  # Arrow's is also an ArrowException
            raise
        except pa.ArrowException as error:
            raise StudyError(f"{source}: a broken Parquet file ({error}).") from error


def _cells(field: pa.Field, column: pa.Array) -> list[Any]:
    """Values as Python has them. A pandas Period is stored as a count of periods since 1970, and gives its year."""
    stored = field.metadata or {}
    if getattr(field.type, "extension_name", "") == "pandas.period":
        frequency = field.type.freq
    elif stored.get(b"ARROW:extension:name") == b"pandas.period":  # pandas has not registered the type yet
        frequency = json.loads(stored[b"ARROW:extension:metadata"])["freq"]
    elif pa.types.is_list(field.type) and pa.types.is_floating(field.type.value_type):  # an embedding
        return [None] * len(column)
    else:
        try:
            return column.to_pylist()
        except OverflowError:  # a year that Python's dates cannot hold, which is to be named
            return column.cast(pa.string()).to_pylist()
    import pandas as pd

    frequency = re.sub(r"^A\b", "Y", frequency)  # as pandas called a year until 2.2
    return [None if n is None else pd.Period(ordinal=n, freq=frequency).year for n in column.to_pylist()]
