"""What a history needs of a judge. Anything with these members will do."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from compound_drift.base.cache import Cache

LITERAL, FIGURATIVE, OTHER = LABELS = ("literal", "figurative", "other")


class Judgements(NamedTuple):
    """Row for row with the uses, by position."""

    figurative: np.ndarray  # P(figurative | literal or figurative); NaN where nothing is known
    other: np.ndarray  # P(a name or a false match)
    vectors: np.ndarray  # like uses of a compound have like vectors

    @classmethod
    def of_none(cls) -> "Judgements":
        return cls(np.empty(0), np.empty(0), np.empty((0, 0), np.float16))


class ErrorRates(NamedTuple):
    """How often a judge calls a literal use figurative, and a figurative one literal."""

    false_figurative: float = 0.0
    false_literal: float = 0.0


class Judge(Protocol):
    """Calls single uses literal, figurative, or not this compound at all."""

    @property
    def languages(self) -> Collection[str]:
        """The codes of those on which it has been measured."""

    @property
    def key(self) -> Mapping[str, str]:
        """All that decides its answers, but the text. Cached work and the rating's probes are tied to it."""

    @property
    def errors(self) -> ErrorRates:
        """On compounds that it was not trained on."""

    def __call__(self, uses: pd.DataFrame, cache: Cache | None = None, jobs: int = 1) -> Judgements:
        """Judge the rows of a table of uses."""

    def second_reading(
        self, uses: pd.DataFrame, judgements: Judgements, cache: Cache | None = None, jobs: int = 1
    ) -> np.ndarray:
        """P(figurative) for the same rows by another way of reading, or NaN where there is none."""
