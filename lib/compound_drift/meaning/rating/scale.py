"""From the probes to a rating on the human raters' scale, with an interval of its own."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from compound_drift.base.messages import StudyError
from compound_drift.meaning.rating.probes import SHIPPED, USES, WORDS

FORMAT_VERSION = 2
FILE = "rating.json"
TOP = 5  # of the scale, which starts at 0
COVERAGE = 0.9
KNOTS = (0.5, 1.5, 2.5, 3.5, 4.5)  # the places on the scale at which an interval is calibrated


def centred_guesses(inputs: pd.DataFrame) -> np.ndarray:
    """WORDS and USES about the middle of the scale. The words count as one more use, and so stand in for none."""
    words, count = inputs[WORDS].to_numpy(float), inputs[["uses"]].to_numpy(float)
    return np.c_[words, (words + count * np.nan_to_num(inputs[USES].to_numpy(float))) / (1 + count)] - TOP / 2


def variance_terms(inputs: pd.DataFrame, predicted: np.ndarray) -> np.ndarray:
    """What an error's variance is a sum of: a constant, the middle of the scale, few uses, and probes that disagree."""
    apart = np.nan_to_num(((inputs[WORDS].to_numpy(float) - inputs[USES].to_numpy(float)) ** 2).mean(axis=1))
    return np.c_[np.ones(len(inputs)), predicted * (TOP - predicted), 1 / (1 + inputs["uses"].to_numpy()), apart]


@dataclass(frozen=True)
class Scale:
    """rating = TOP × logistic(intercept + weights · guesses), give or take stretch × √(spread · variance terms)."""

    intercept: float
    weights: list[float]
    spread: list[float]
    stretch: Sequence[float] = (1.0,) * len(KNOTS)  # at each of KNOTS; version 1 had none

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        """A rating for each row of `probes.inputs`."""
        return TOP * expit(self.intercept + centred_guesses(inputs) @ self.weights)

    def interval(self, inputs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Where the raters' mean lies, with probability COVERAGE."""
        predicted = self.predict(inputs)
        half = np.interp(predicted, KNOTS, self.stretch) * np.sqrt(variance_terms(inputs, predicted) @ self.spread)
        return (predicted - half).clip(0, TOP), (predicted + half).clip(0, TOP)


@dataclass(frozen=True)
class Scales:
    """A scale for each rating, and the compounds on whose human ratings they were fitted."""

    by_rating: Mapping[str, Scale]
    compounds: Sequence[str]

    def as_json(self) -> str:
        """What `load` reads, from a file called FILE."""
        models = {rating: asdict(scale) for rating, scale in self.by_rating.items()}
        content = {"version": FORMAT_VERSION, "columns": WORDS + USES, "models": models}
        return json.dumps(content | {"compounds": list(self.compounds)}, indent=1) + "\n"

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "Scales":
        stored = json.loads((folder / FILE).read_bytes())
        if stored["version"] > FORMAT_VERSION:
            raise StudyError(f"{folder} holds a rating model of a later release; upgrade compound-drift.")
        return cls({rating: Scale(**scale) for rating, scale in stored["models"].items()}, stored["compounds"])
