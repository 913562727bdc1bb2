"""A user's own feature table, brought into the shape that the evaluation reads."""

from collections.abc import Collection

import pandas as pd

from compound_drift.base.messages import StudyError, notice
from compound_drift.study.feature_table import COLUMNS, SETTING
from compound_drift.text.compounds.names import compound_name

DEFAULTS = dict.fromkeys(SETTING, "") | {"approach": "mine", "granularity": "fine", "estimate": "within"}


def checked_features(features: pd.DataFrame, listed: Collection[str], language: str = "en") -> pd.DataFrame:
    """With every setting column, and with compounds under the study's names."""
    if not isinstance(features, pd.DataFrame):
        raise StudyError("The feature table must be a data frame, with the columns compound, slice and value.")
    if missing := [column for column in ("compound", "slice", "value") if column not in features]:
        raise StudyError(f"The feature table lacks the column {', '.join(missing)}.")
    rows = features.assign(**{column: value for column, value in DEFAULTS.items() if column not in features})[COLUMNS]
    for column in ("slice", "value"):
        numbers = pd.to_numeric(rows[column], errors="coerce")
        if len(faulty := rows[column][numbers.isna() & rows[column].notna()]):
            raise StudyError(
                f"Row {faulty.index[0]} of the feature table: the {column} {faulty.iloc[0]!r} is no number."
            )
        rows = rows.assign(**{column: numbers})
    names = {typed: compound_name(str(typed), "The feature table: ", language) for typed in rows["compound"].unique()}
    unknown = sorted(set(names.values()) - set(listed))
    if len(unknown) == len(set(names.values())):
        raise StudyError("The feature table has none of the study's compounds.")
    if unknown:
        notice(f"{len(unknown)} compounds, such as {unknown[0]!r}, are not in the study and are not scored.")
    rows = rows.assign(compound=rows["compound"].astype(object).map(names))
    known = rows["value"].notna() & rows["compound"].isin(listed)
    for setting, has_values in known.groupby([rows[column].astype(str) for column in SETTING]).any().items():
        if not has_values:
            raise StudyError(
                f"The feature {' '.join(filter(None, setting))!r} has no value for any of the study's compounds."
            )
    return rows
