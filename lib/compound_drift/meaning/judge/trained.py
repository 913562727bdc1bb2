"""The judge that a folder holds: adapters over an encoder, and its answers on compounds that it had not seen."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from scipy.special import expit

from compound_drift.base.cache import Cache, file_digest
from compound_drift.base.messages import StudyError
from compound_drift.meaning import hub
from compound_drift.meaning.judge import reading
from compound_drift.meaning.judge.pooling import Pooling, compound_rows, evidence
from compound_drift.meaning.judge.protocol import FIGURATIVE, LITERAL, ErrorRates, Judgements
from compound_drift.meaning.judge.windows import passages

SHIPPED = Path(__file__).with_name("shipped")
FORMAT_VERSION = 1
WEIGHTS, DESCRIPTION, HELD_OUT = "weights.safetensors", "judge.json", "held_out.parquet"


@dataclass(frozen=True)
class TrainedJudge:
    """The shipped judge, or one that notebooks/models/judge.ipynb wrote."""

    folder: Path = SHIPPED
    languages = ("en",)

    @cached_property
    def description(self) -> dict:
        """What training noted."""
        try:
            description = json.loads((self.folder / DESCRIPTION).read_bytes())
        except (OSError, ValueError) as error:
            raise StudyError(f"{self.folder} holds no judge: {error}") from error
        if (version := description.get("version")) != FORMAT_VERSION:
            raise StudyError(f"{self.folder} holds a judge of version {version}, not {FORMAT_VERSION}.")
        return description

    @cached_property
    def key(self) -> dict[str, str]:
        return {
            "encoder": hub.ENGLISH.name,
            "revision": hub.ENGLISH.revision,
            "reading": str(reading.VERSION),
            "pooling": json.dumps(self.description["pooling"], sort_keys=True),
            "weights": file_digest(self.folder / WEIGHTS),
        }

    def held_out(self) -> pd.DataFrame:
        """Each training use, judged by a judge that was trained in the same way without its compound.

        The columns are `compound`, `year`, `document`, `label`, `figurative` and `other`, and `context` if the judge
        has a second reading. A year may be missing.
        """
        return pd.read_parquet(self.folder / HELD_OUT)

    @cached_property
    def errors(self) -> ErrorRates:
        uses = self.held_out()
        called_figurative = uses["figurative"] > 0.5
        return ErrorRates(
            false_figurative=float(called_figurative[uses["label"] == LITERAL].mean()),
            false_literal=float((~called_figurative)[uses["label"] == FIGURATIVE].mean()),
        )

    def __call__(self, uses: pd.DataFrame, cache: Cache | None = None, jobs: int = 1) -> Judgements:
        """If there is a column `round`, each round's uses are cached apart, so a sample can grow and be read once."""
        if uses.empty:
            return Judgements.of_none()
        pooling, compounds = Pooling(**self.description["pooling"]), compound_rows(uses)
        rounds = compounds
        if "round" in uses:
            rounds = list(uses.groupby(["compound", "round"], sort=False).indices.values())
        vectors = reading.read(passages(uses), rounds, self.folder / WEIGHTS, self.key["weights"], cache, jobs)
        weights = load_file(self.folder / WEIGHTS)
        figurative, other = np.empty((2, len(uses)))
        for rows in compounds:
            logits = vectors[rows] @ weights["head.weight"].T.astype(float) + weights["head.bias"]
            figurative[rows], other[rows] = pooling.probabilities(logits, vectors[rows])
        return Judgements(figurative, other, vectors)

    def second_reading(
        self, uses: pd.DataFrame, judgements: Judgements, cache: Cache | None = None, jobs: int = 1
    ) -> np.ndarray:
        """P(figurative) from each use's context, with a mask in the compound's place. NaN if the judge has none.

        `judgements` are this judge's of `uses`. Their vectors hold all that is needed, so nothing is read again.
        """
        figurative = np.full(len(uses), np.nan)
        if "context" not in self.description or uses.empty:
            return figurative
        weights = load_file(self.folder / WEIGHTS)
        for rows in compound_rows(uses):
            vectors = judgements.vectors[rows]
            masks = np.hsplit(vectors, 2)[1]
            logits = masks @ weights["context.weight"].T.astype(float) + weights["context.bias"]
            figurative[rows] = expit(evidence(logits, vectors)[0] @ self.description["context"])
        return figurative


def vectors_alone(uses: pd.DataFrame, cache: Cache | None = None, jobs: int = 1) -> Judgements:
    """For a language that has no judge: the multilingual encoder's vectors, from which labels can be spread."""
    if uses.empty:
        return Judgements.of_none()
    vectors = reading.read(passages(uses), compound_rows(uses), None, "", cache, jobs)
    return Judgements(np.full(len(uses), np.nan), np.zeros(len(uses)), vectors)
