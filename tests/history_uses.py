"""Small tables of uses, and a judge that reads their answer from the sentence."""

import json
import zlib

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.judge import Judged
from compound_drift.approaches.rating.words import WIDTH

SENTENCES = {
    "literal": ("The miners dug ore and gravel out of the ", " in the hills above the town."),
    "figurative": ("Her archive proved a ", " of gossip and information for historians."),
    "other": ("They drank at the ", " Tavern until the landlord shut the door."),
}


def uses_of(rows, compound="gold mine"):
    """A row is (year, kind), or that with its document and its fields."""
    table = []
    for i, (year, kind, *more) in enumerate(rows):
        document, fields = (*more, *(f"text {i}", {})[len(more) :])
        use = f"u{zlib.crc32(f'{compound} {i}'.encode()):08x}"
        before, after = SENTENCES[kind]
        table.append((use, compound, year, document, json.dumps(fields), before, compound, after, "", ""))
    columns = ["use", "compound", "year", "document", "fields", "before", "match", "after", "left", "right"]
    return pd.DataFrame(table, columns=columns)


def turning(year=1900, first="literal", then="figurative", years=range(1850, 1950, 2)):
    return [(each, first if each < year else then) for each in years]


def words_of(uses):
    """A thousand words for each year and set of fields that has a use."""
    return uses[["year", "fields"]].drop_duplicates().assign(words=1000)


def reading_judge(uses, *_):
    figurative = uses["after"].str.contains("gossip").to_numpy()
    other = uses["after"].str.contains("Tavern").to_numpy()
    vectors = np.pad(np.column_stack([figurative, other]).astype(np.float32), [(0, 0), (0, WIDTH)])
    return Judged(np.where(figurative, 0.97, 0.03), np.where(other, 0.9, 0.01), vectors)
