"""Texts that a corpus holds more than once. They are named, not left out: only the user knows which copy is right."""

import hashlib
import string
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from compound_drift.text.corpus.parts import read_table

# Shorter texts, such as "Applause.", recur by nature.
LEAST_LETTERS = 80
LEAST_TOKENS = 20
SAMPLED_TOKENS = 64
SHOWN = 5
_LOWER = bytes(range(256)).lower()
_NOT_LETTERS = (string.whitespace + string.punctuation).encode()


def fingerprint(text: str) -> int:
    """Equal for texts that differ only in spacing, ASCII punctuation and letter case; 0 for a short one."""
    letters = text.encode().translate(_LOWER, _NOT_LETTERS)
    return int.from_bytes(hashlib.sha1(letters).digest()[:7]) if len(letters) >= LEAST_LETTERS else 0


def token_fingerprints(forms: pa.ChunkedArray, tokens: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The same for tagged texts, from their lengths and evenly spaced words, so that it costs next to nothing."""
    long = np.flatnonzero(lengths >= LEAST_TOKENS)
    starts, prints = (lengths.cumsum() - lengths)[long], np.zeros(len(lengths), np.uint64)
    sampled = tokens[starts + np.outer(np.arange(SAMPLED_TOKENS), lengths[long]) // SAMPLED_TOKENS]
    types, places = np.unique(sampled.ravel(), return_inverse=True)
    hashes = pd.util.hash_array(forms.take(types).to_numpy(), categorize=False)
    prints[long] = lengths[long]
    for row in places.reshape(sampled.shape):
        prints[long] = prints[long] * np.uint64(1_000_003) + hashes[row]
    return prints.view(np.int64)


def remarks_on_duplicates(tables: Iterable[Path]) -> list[str]:
    """One remark or none, from Parquet files with the columns id, year and fingerprint."""
    documents = pa.concat_tables(read_table(path, ["id", "year", "fingerprint"]) for path in tables).to_pandas()
    prints = documents["fingerprint"]
    repeated = documents[prints.ne(0) & prints.duplicated(keep=False)]
    if repeated.empty:
        return []
    groups = repeated.groupby("fingerprint", sort=False)
    shown = repeated[groups.ngroup() < SHOWN].groupby("fingerprint", sort=False)
    names = "; ".join(" = ".join(f"{row.id} ({row.year})" for row in copies[:3].itertuples()) for _, copies in shown)
    return [
        f"Duplicates: {groups.ngroups:,} text{'s are' if groups.ngroups > 1 else ' is'} in the corpus more than once, "
        f"and every copy is counted: {names}{'; ...' * (groups.ngroups > SHOWN)}. Remove the copies that do not belong."
    ]
