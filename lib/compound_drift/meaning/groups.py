"""The groups into which a field sorts the documents."""

import json
import re

import pandas as pd

from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name

NOT_GIVEN = "(not given)"
PLACEHOLDER = re.compile(r"\W*(|unknown|unbekannt|not (known|given)|unspecified|none|null|nan|n\W?a)\W*", re.IGNORECASE)


def field_table(fields: pd.Series) -> pd.DataFrame:
    """A column for each field in a series of JSON objects, with "" where a document lacks it."""
    codes, distinct = pd.factorize(fields)
    table = pd.DataFrame([json.loads(text) for text in distinct], index=range(len(distinct)))
    return table.fillna("").astype(str).iloc[codes].set_axis(fields.index)


def field_named(typed: str, fields: pd.Series) -> str:
    """The field that the user means, whatever its letter case."""
    names = list(field_table(fields.drop_duplicates()))
    for name in sorted(names, key=lambda name: name != typed):
        if column_name(name) == column_name(typed):
            return name
    there = f"They have {', '.join(sorted(names))}" if names else "They have none beside their text and date"
    raise StudyError(f"The corpus's documents have no field called {typed!r}. {there}.")


def group_of(fields: pd.Series, name: str, corpus: pd.Series | None = None) -> pd.Series:
    """Each row's value of a field. It is never empty, which in the tables means all groups.

    Values that differ in case or spacing are one, and are spelt as they first are in the `corpus`'s fields.

    >>> group_of(pd.Series(['{"genre": "Finance"}', '{"genre": "finance "}', "{}"]), "genre").tolist()
    ['Finance', 'Finance', '(not given)']
    """
    spellings: dict[str, str] = {}
    groups = {}
    for text in pd.concat([corpus, fields]).unique():
        value = " ".join(json.loads(text).get(name, "").split())
        value = NOT_GIVEN if PLACEHOLDER.fullmatch(value) else value
        groups[text] = spellings.setdefault(value.casefold(), value)
    return fields.map(groups)
