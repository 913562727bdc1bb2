"""Literal, figurative, or not this compound at all: a judgement of each row in a table of uses."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import cpu_count
from safetensors.numpy import load_file

from compound_drift.approaches.figurative.pooling import Pooling, compound_rows
from compound_drift.approaches.figurative.reading import read
from compound_drift.approaches.figurative.windows import passages
from compound_drift.base.cache import Cache, file_digest
from compound_drift.base.messages import StudyError

LABELS = ("literal", "figurative", "other")
JUDGED_LANGUAGES = ("en",)  # those on which the judge has been measured
SHIPPED = Path(__file__).with_name("shipped")
FORMAT_VERSION = 1
WEIGHTS, DESCRIPTION, HELD_OUT = "weights.safetensors", "judge.json", "held_out.parquet"


@dataclass(frozen=True)
class Judged:
    """Row for row with the uses, by position."""

    figurative: np.ndarray  # P(figurative | literal or figurative); NaN where nothing is known
    other: np.ndarray  # P(a name or a false match)
    vectors: np.ndarray  # float16; like uses of a compound have like vectors


def judge_uses(
    uses: pd.DataFrame, cache: Cache | None = None, jobs: int | None = 1, language: str = "en", folder: Path = SHIPPED
) -> Judged:
    """Judge uses from `compound`, `before`, `match`, `after` and, if they are there, `left` and `right`.

    A compound's uses are evidence for each other, so pass them together. No year is read. The judge in `folder` knows
    English alone; another language gets vectors, from which `adapt` can learn the user's labels. If there is a
    column `round`, each round's uses are cached apart, so that a sample can grow without being read again.
    """
    if uses.empty:
        return Judged(np.empty(0), np.empty(0), np.empty((0, 0), np.float16))
    texts, groups, jobs = passages(uses), compound_rows(uses), jobs or cpu_count()
    if language not in JUDGED_LANGUAGES:
        return Judged(np.full(len(uses), np.nan), np.zeros(len(uses)), read(texts, groups, None, "", cache, jobs))
    pooling = Pooling(**describe(folder)["pooling"])
    rounds = list(uses.groupby(["compound", "round"], sort=False).indices.values()) if "round" in uses else groups
    vectors = read(texts, rounds, folder / WEIGHTS, file_digest(folder / WEIGHTS), cache, jobs)
    head = load_file(folder / WEIGHTS)
    figurative, other = np.empty((2, len(uses)))
    for rows in groups:
        logits = vectors[rows] @ head["head.weight"].T.astype(float) + head["head.bias"]
        figurative[rows], other[rows] = pooling.probabilities(logits, vectors[rows])
    return Judged(figurative, other, vectors)


def describe(folder: Path = SHIPPED) -> dict:
    """What training noted about the judge in a folder."""
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
    except (OSError, ValueError) as error:
        raise StudyError(f"{folder} holds no judge: {error}") from error
    if description.get("version") != FORMAT_VERSION:
        raise StudyError(f"{folder} holds a judge of version {description.get('version')}, not {FORMAT_VERSION}.")
    return description
