"""From the probes to a rating on the human raters' scale, with an interval of its own."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from compound_drift.approaches.rating.probes import SHIPPED, USES, WORDS
from compound_drift.base.messages import StudyError

FORMAT_VERSION = 1
MODEL = "rating.json"
TOP = 5  # of the scale, which starts at 0
COVERAGE = 0.9
PENALTY = 2.0
# The interval's width is learnt from the same compounds cut to so many uses, since few of them are rare.
CUTS = (0, 1, 3)


def _columns(inputs: pd.DataFrame) -> np.ndarray:
    """WORDS and USES about the middle of the scale. The words count as one more use, and so stand in for none."""
    words, count = inputs[WORDS].to_numpy(float), inputs[["uses"]].to_numpy(float)
    return np.c_[words, (words + count * np.nan_to_num(inputs[USES].to_numpy(float))) / (1 + count)] - TOP / 2


def _doubts(inputs: pd.DataFrame, predicted: np.ndarray) -> np.ndarray:
    """What an error's variance is a sum of: a constant, the middle of the scale, few uses, and probes that disagree."""
    apart = np.nan_to_num(((inputs[WORDS].to_numpy(float) - inputs[USES].to_numpy(float)) ** 2).mean(axis=1))
    return np.c_[np.ones(len(inputs)), predicted * (TOP - predicted), 1 / (1 + inputs["uses"].to_numpy()), apart]


@dataclass(frozen=True)
class Model:
    """rating = TOP × logistic(intercept + weights · columns), give or take the root of spread · doubts."""

    intercept: float
    weights: list[float]
    spread: list[float]

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        """A rating for each row of `probes.inputs`."""
        return TOP * expit(self.intercept + _columns(inputs) @ self.weights)

    def interval(self, inputs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Where the raters' mean lies, with probability COVERAGE."""
        predicted = self.predict(inputs)
        half = np.sqrt(_doubts(inputs, predicted) @ self.spread)
        return (predicted - half).clip(0, TOP), (predicted + half).clip(0, TOP)


def fit(inputs: pd.DataFrame, ratings: pd.Series, fewer: Sequence[pd.DataFrame] = ()) -> Model:
    """For the compounds of `ratings`. `fewer` has the inputs again for each of CUTS."""
    from scipy.optimize import nnls
    from sklearn.linear_model import LogisticRegression

    x, share = _columns(inputs.loc[ratings.index]), ratings.to_numpy(float) / TOP
    # A rating is a share of the scale, so each compound counts in part as literal and in part as not.
    ridge = LogisticRegression(C=1 / PENALTY, tol=1e-6)
    ridge.fit(np.r_[x, x], np.repeat([1, 0], len(x)), np.r_[share, 1 - share])
    model = Model(float(ridge.intercept_[0]), ridge.coef_[0].tolist(), [])
    every = pd.concat([table.loc[ratings.index] for table in (inputs, *fewer)])
    predicted = model.predict(every)
    doubts, squares = _doubts(every, predicted), (predicted - ratings[every.index].to_numpy(float)) ** 2
    spread = nnls(doubts, squares)[0]
    return replace(model, spread=(spread * np.quantile(squares / (doubts @ spread), COVERAGE)).tolist())


def save(models: Mapping[str, Model], compounds: Sequence[str], folder: Path = SHIPPED) -> None:
    """Write the models, by rating, with the compounds that they were fitted on."""
    stored = {name: asdict(model) for name, model in models.items()}
    content = {"version": FORMAT_VERSION, "columns": WORDS + USES, "models": stored, "compounds": list(compounds)}
    (folder / MODEL).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def load(folder: Path = SHIPPED) -> tuple[dict[str, Model], list[str]]:
    """What `save` wrote."""
    stored = json.loads((folder / MODEL).read_bytes())
    if stored["version"] != FORMAT_VERSION:
        raise StudyError(f"{folder} holds a rating model of version {stored['version']}, not {FORMAT_VERSION}.")
    return {name: Model(**model) for name, model in stored["models"].items()}, stored["compounds"]
