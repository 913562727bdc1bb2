"""The feature table: one row for each setting, compound and slice that has a value."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import replacing

FORMAT_VERSION = 1
VERSION_KEY = b"compound_drift_format"
SETTING = ["approach", "granularity", "estimate", "similarity", "vectors", "param"]
NAMES = [*SETTING, "compound"]
COLUMNS = [*NAMES, "slice", "value"]

# (similarity, vectors, param) -> a value for each target, NaN where it is missing.
Values = dict[tuple[str, str, str], np.ndarray]


class Signal(NamedTuple):
    """Like settings of one approach, which the predictor averages."""

    source: str
    vectors: str
    portable: bool  # whether it can be had for a compound outside the study
    logarithmic: bool = False


def matching(frame: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """The rows that have these values."""
    for column, value in columns.items():
        frame = frame[frame[column] == value]
    return frame


def rows(values: Values, compounds: Sequence[str], first_year: int, **shared: str) -> pd.DataFrame:
    """One slice's values as rows. `shared` gives the approach, the granularity and the estimate."""
    matrix = np.array(list(values.values()), float).reshape(len(values), len(compounds))
    setting, compound = np.nonzero(np.isfinite(matrix))
    settings = pd.DataFrame(list(values), columns=["similarity", "vectors", "param"]).assign(**shared)
    frame = settings[SETTING].astype(str).astype("category").iloc[setting].reset_index(drop=True)
    names = pd.Categorical.from_codes(compound, pd.Index(compounds, dtype=str))
    return frame.assign(compound=names, slice=first_year, value=matrix[setting, compound])


def concat(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Rows of several tables, with names as sorted categories: as strings, the full grid would take gigabytes."""
    tables = [table for table in tables if len(table)]
    if not tables:
        return rows({}, [], 0, approach="", granularity="", estimate="")
    names = {
        column: pd.api.types.union_categoricals([pd.Categorical(t[column]) for t in tables], sort_categories=True)
        for column in NAMES
    }
    numbers = {column: np.concatenate([table[column] for table in tables]) for column in ("slice", "value")}
    return pd.DataFrame(names | numbers)


def as_parquet(frame: pd.DataFrame, compression_level: int = 3) -> bytes:
    """A feature or score table with its format's version. Names read back as plain strings."""
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    with pq.ParquetWriter(
        content := io.BytesIO(),
        table.schema,
        store_schema=False,
        compression="zstd",
        compression_level=compression_level,
        use_dictionary=[name for name in table.column_names if name not in floats],
        use_byte_stream_split=floats,
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({VERSION_KEY: str(FORMAT_VERSION)})
    return content.getvalue()


def write_parquet(frame: pd.DataFrame, path: Path, compression_level: int = 3) -> None:
    """Write `as_parquet`, whole or not at all."""
    with replacing(path) as unfinished:
        unfinished.write_bytes(as_parquet(frame, compression_level))


def read_features(path: Path, approach: str | None = None) -> pd.DataFrame:
    """A stored feature table, or one approach's rows of it."""
    version = int((pq.read_metadata(path).metadata or {}).get(VERSION_KEY, FORMAT_VERSION))
    if version > FORMAT_VERSION:
        raise StudyError(f"{path} has format {version}, from a later release; upgrade compound-drift.")
    only = approach and [("approach", "==", approach)]
    return concat([pq.read_table(path, read_dictionary=NAMES, filters=only).to_pandas()])
