"""The user's labels, from a sheet or from Python."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from compound_drift.base.messages import StudyError, notice
from compound_drift.base.places import Place, located
from compound_drift.base.sheets import Sheet, column_name, read_sheet
from compound_drift.meaning.judge.protocol import LABELS

Given: TypeAlias = Place | Sequence[Place] | pd.DataFrame | pd.Series | Mapping[str, str] | None


class Label(NamedTuple):
    label: str
    place: str  # for messages
    compound: str = ""  # where the sheet says


def label_files(given: Given) -> list[Path]:
    """The files among what was given."""
    files = [given] if isinstance(given, str | os.PathLike) else given if isinstance(given, Sequence) else []
    return [located(file) for file in files]


def read_labels(given: Given) -> dict[str, Label]:
    """By use id, from files or a data frame with `use` and `label`, or from a mapping of the one to the other."""
    labels: dict[str, Label] = {}
    for place, row in _rows(given):
        use, label = row["use"].strip().lower(), row["label"].strip().lower()
        if not label or (use, label) == ("use", "label"):  # joined files repeat their header
            continue
        if label not in LABELS:
            raise StudyError(
                f"{place}: the label {row['label'][:40]!r} is unknown. Write {', '.join(LABELS)}, or nothing."
            )
        if not use:
            raise StudyError(f"{place}: there is a label, but no id under `use`.")
        first = labels.setdefault(use, Label(label, place, row.get("compound", "")))
        if first.label != label:
            raise StudyError(f"{place}: {use} is {label} here, but {first.label} in {first.place}.")
    return labels


def label_sheet(path: Path) -> Sheet:
    """The table in a file of labels."""
    if not path.is_file():
        raise StudyError(f"{path}: there is no such file of labels.")
    # Only `use` is asked for, since a row may end before its empty label.
    return read_sheet(lambda: path.open("rb"), str(path), ["use"])


def _rows(given: Given) -> Iterator[tuple[str, dict[str, str]]]:
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["use", "label"])
    if isinstance(given, pd.DataFrame):
        table = given.rename(columns=lambda name: column_name(str(name)))
        _check_columns("The table of labels", list(table))
        cells = table.filter(["use", "label", "compound"]).astype(object)
        for index, row in zip(table.index, cells.where(cells.notna(), "").astype(str).to_dict("records"), strict=True):
            yield f"The labels, row {index}", row
    for path in label_files(given):
        sheet = label_sheet(path)
        _check_columns(str(path), sheet.columns)
        for line, row in sheet:
            yield f"{path}, row {line}", row


def _check_columns(name: str, columns: Sequence[str]) -> None:
    for needed in ("use", "label"):
        if needed not in columns:
            raise StudyError(f"{name}: no column is called `{needed}`. It has {', '.join(columns)}.")


def label_column(labels: Mapping[str, Label], uses: pd.DataFrame, compounds: Sequence[str]) -> pd.Series:
    """Each use's label, or "". A sheet may hold more compounds than are asked for, if it says which they are."""
    ids = uses["use"].str.lower()
    known, asked = set(ids), set(map(column_name, compounds))
    unknown = {use: label for use, label in labels.items() if use not in known}
    for use, label in unknown.items():
        if not label.compound or column_name(label.compound) in asked:
            raise StudyError(
                f"{label.place}: no use of these compounds in this corpus has the id {use[:40]!r}. "
                "Ids come from the `use` column of uses.csv, and change if the document does."
            )
    if unknown:
        others = ", ".join(sorted({label.compound for label in unknown.values()}))
        notice(f"The labels of compounds that were not asked for are not used: {others}.")
    return ids.map({use: label.label for use, label in labels.items()}).fillna("").astype(str)
