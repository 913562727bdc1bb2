"""The combined predictor: a linear model of one rating on a few summaries, all chosen inside the training folds."""

import json
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.evaluation.crossval import Protocol

VERSION = 1
VERSIONS = ("full", "portable")
MOST_SUMMARIES = 20
INNER_FOLDS = 5
# The share of the penalty that is L1. With much of it L2, correlated summaries share a weight and steady each other.
L1_RATIO = 0.3
PENALTIES = np.geomspace(1, 0.03, 20)  # as shares of the penalty that leaves no summary
CLIP = 3  # standard deviations; a compound seen twice can lie far out


@dataclass(frozen=True)
class Model:
    """rating = intercept + Σ weight × (summary - mean) / scale, with a missing summary at its mean."""

    summaries: list[str]
    means: list[float]
    scales: list[float]
    weights: list[float]
    intercept: float
    lowest: float
    highest: float
    threshold: float  # above it, the class is high

    def predict(self, summaries: pd.DataFrame) -> np.ndarray:
        standard = _standard(summaries.reindex(columns=self.summaries).to_numpy(float), self.means, self.scales)
        return np.clip(self.intercept + standard @ self.weights, self.lowest, self.highest)

    def classify(self, predicted: np.ndarray) -> np.ndarray:
        return np.where(predicted > self.threshold, "high", "low")


def _standard(values: np.ndarray, means: np.ndarray | list, scales: np.ndarray | list) -> np.ndarray:
    return np.nan_to_num((values - means) / scales).clip(-CLIP, CLIP)


def _path(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights (summaries x penalties) and intercepts: the elastic net chooses, and ridge regression weighs."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import enet_path

    centre = x.mean(axis=0)
    x, target = x - centre, (y - y.mean()) / (y.std() or 1)
    weights = np.zeros((x.shape[1], len(PENALTIES)))
    if largest := np.abs(x.T @ target).max(initial=0) / len(y) / L1_RATIO:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # only the order of the weights is used
            path = enet_path(x, target, l1_ratio=L1_RATIO, alphas=largest * PENALTIES, tol=1e-3, max_iter=100)[1]
        for step, chosen in enumerate(path.T):
            kept = np.argsort(-np.abs(chosen), kind="stable")[: min(MOST_SUMMARIES, np.count_nonzero(chosen))]
            own = x[:, kept]
            ridge = len(y) * largest * PENALTIES[step] * (1 - L1_RATIO) * np.eye(len(kept))
            weights[kept, step] = np.linalg.solve(own.T @ own + ridge, own.T @ (y - y.mean()))
    return weights, y.mean() - centre @ weights


def fit(summaries: pd.DataFrame, ratings: np.ndarray, classes: np.ndarray, seed: int) -> Model:
    """Everything that is learnt or chosen is learnt or chosen here, from these compounds alone."""
    summaries = summaries.loc[:, (summaries.std() > 1e-9) & (summaries.count() >= len(summaries) / 4)]
    means, scales = summaries.mean().to_numpy(float), summaries.std().to_numpy(float)
    x = _standard(summaries.to_numpy(float), means, scales)
    inner = np.random.default_rng(seed).permutation(len(x)) % INNER_FOLDS
    predicted = np.empty((len(x), len(PENALTIES)))
    for fold in np.unique(inner):
        weights, intercepts = _path(x[inner != fold], ratings[inner != fold])
        predicted[inner == fold] = x[inner == fold] @ weights + intercepts
    step = ((predicted - ratings[:, None]) ** 2).mean(axis=0).argmin()
    weights, intercepts = _path(x, ratings)
    kept = np.flatnonzero(weights[:, step])
    middles = [predicted[classes == name, step].mean() for name in ("low", "high") if (classes == name).any()]
    return Model(
        summaries.columns[kept].tolist(),
        *(array[kept].tolist() for array in (means, scales, weights[:, step])),
        *map(float, (intercepts[step], ratings.min(), ratings.max(), np.mean(middles or [ratings.mean()]))),
    )


@dataclass(frozen=True)
class Predictor:
    model: Model  # fitted on every rated compound
    figures: dict[str, float]  # spearman and accuracy, each with _low and _high; compounds; candidates
    held_out: pd.DataFrame  # compound, repeat, predicted, predicted_class

    def as_json(self) -> dict:
        return {"model": asdict(self.model), "figures": self.figures}

    def save(self, folder: Path) -> None:
        (folder / "predictor.json").write_text(json.dumps(self.as_json()))
        self.held_out.to_parquet(folder / "held_out.parquet")

    @classmethod
    def load(cls, folder: Path) -> "Predictor":
        saved = json.loads((folder / "predictor.json").read_text())
        return cls(Model(**saved["model"]), saved["figures"], pd.read_parquet(folder / "held_out.parquet"))


def _figures(predicted: np.ndarray, right: np.ndarray, ratings: np.ndarray, classed: np.ndarray) -> tuple[float, float]:
    """Spearman's correlation within each repeat, averaged, and the accuracy on the two classes."""
    from scipy.stats import rankdata

    ranks = rankdata(np.vstack([ratings, predicted]), axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.corrcoef(ranks)[0, 1:].mean(), right[:, classed].sum() / (len(right) * classed.sum())


def evaluate(
    summaries: pd.DataFrame, ratings: pd.Series, classes: pd.Series, protocol: Protocol, bootstraps: int
) -> Predictor:
    """Repeated cross-validation over all of `ratings`' compounds, with 95% bootstrap intervals over them."""
    from sklearn.model_selection import RepeatedKFold

    y, labels = ratings.to_numpy(float), classes[ratings.index].to_numpy(str)
    predicted = np.empty((protocol.repeats, len(y)))
    called = np.empty(predicted.shape, "U4")
    splits = RepeatedKFold(n_splits=protocol.folds, n_repeats=protocol.repeats, random_state=protocol.seed).split(y)
    for number, (train, test) in enumerate(splits):
        model, repeat = fit(summaries.iloc[train], y[train], labels[train], protocol.seed), number // protocol.folds
        predicted[repeat, test] = model.predict(summaries.iloc[test])
        called[repeat, test] = model.classify(predicted[repeat, test])

    right, classed = called == labels, labels != ""
    draws = np.random.default_rng(protocol.seed).integers(len(y), size=(bootstraps, len(y)))
    replicates = np.array([_figures(predicted[:, own], right[:, own], y[own], classed[own]) for own in draws])
    figures = {"compounds": float(len(y)), "candidates": float(summaries.shape[1])}
    for place, name in enumerate(("spearman", "accuracy")):
        low, high = pd.Series(replicates[:, place]).quantile([0.025, 0.975])
        figures |= {name: _figures(predicted, right, y, classed)[place], f"{name}_low": low, f"{name}_high": high}
    held_out = pd.DataFrame(
        {
            "compound": np.tile(ratings.index, protocol.repeats),
            "repeat": np.repeat(np.arange(protocol.repeats), len(y)),
            "predicted": predicted.ravel(),
            "predicted_class": called.ravel(),
        }
    )
    return Predictor(fit(summaries, y, labels, protocol.seed), figures, held_out)
