"""Two linear probes that guess the three ratings, one from a compound's words and one from its uses.

They are trained on model-labelled ratings of compounds that people have not rated.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from compound_drift.approaches.figurative.counting import is_other, units
from compound_drift.approaches.rating.words import WIDTH, word_vectors
from compound_drift.base.study import HOME, RATINGS

SHIPPED = Path(__file__).with_name("shipped")
PROBES, TAUGHT = "probes.safetensors", "taught.txt"
LABELLED = HOME / "data" / "ratings" / "model_labelled.tsv"
FORMAT_VERSION = 1
WORDS, USES = ([f"{probe}_{rating}" for rating in RATINGS] for probe in ("words", "uses"))
MOST_USES, MOST_OF_A_DOCUMENT = 20, 3
TRAINING_USES = 10
# Chosen by leaving one model-labelled compound out. Each block of columns has a total variance of one.
PENALTIES = {"words": 3.0, "uses": 1.0}


def _applied(probe: str, vectors: np.ndarray) -> np.ndarray:
    weights = load_file(SHIPPED / PROBES)
    return vectors.astype(float) @ weights[f"{probe}.weight"].T + weights[f"{probe}.bias"]


def from_words(compounds: Sequence[str]) -> pd.DataFrame:
    """WORDS, by compound."""
    return pd.DataFrame(_applied("words", word_vectors(tuple(compounds))), pd.Index(compounds, name="compound"), WORDS)


def from_uses(uses: pd.DataFrame, vectors: np.ndarray) -> pd.DataFrame:
    """Judged uses with their USES, less names and false matches. `vectors` are the judge's, row for row."""
    # The second half of a vector is the mask's, which adds nothing here.
    uses = uses.assign(**dict(zip(USES, _applied("uses", vectors[:, :WIDTH]).T, strict=True)))
    return uses[~is_other(uses)]


def latest(uses: pd.DataFrame, most: int = MOST_USES) -> pd.DataFrame:
    """Each compound's latest uses, and few of any one document, since the ratings to predict are of today."""
    uses = uses.sort_values(["year", "use"], ascending=[False, True])
    return uses.groupby([uses["compound"], units(uses)]).head(MOST_OF_A_DOCUMENT).groupby("compound").head(most)


def inputs(words: pd.DataFrame, uses: pd.DataFrame, most: int = MOST_USES) -> pd.DataFrame:
    """`from_words`, with the means of `from_uses` over the latest `uses`, from `first_year` to `last_year`."""
    groups = latest(uses, most).groupby("compound")
    counts = groups["year"].agg(uses="size", first_year="min", last_year="max")
    return words.join(groups[USES].mean()).join(counts).fillna({"uses": 0}).astype({"uses": int})


def _ridge(x: np.ndarray, scales: np.ndarray, y: np.ndarray, probe: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Weights for the columns as they are, and each row's prediction when it is left out."""
    from sklearn.linear_model import RidgeCV

    fitted = RidgeCV([PENALTIES[probe]], scoring="neg_mean_squared_error", store_cv_results=True).fit(x / scales, y)
    weights = {f"{probe}.weight": fitted.coef_ / scales, f"{probe}.bias": fitted.intercept_}
    return {name: np.ascontiguousarray(each, np.float32) for name, each in weights.items()}, fitted.cv_results_[..., 0]


def train(ratings: pd.DataFrame, uses: pd.DataFrame, vectors: np.ndarray, folder: Path = SHIPPED) -> pd.DataFrame:
    """Write the probes for `ratings`, a column for each of RATINGS. Returns WORDS and USES, each compound left out."""
    x = word_vectors(tuple(ratings.index)).astype(float)
    *halves, cosines = np.split(x.var(axis=0), [WIDTH, 2 * WIDTH])
    scales = np.sqrt(np.r_[*(np.full(WIDTH, half.sum()) for half in halves), cosines * len(cosines)])
    words, by_words = _ridge(x, scales, ratings.to_numpy(float), "words")
    means = pd.DataFrame(vectors[:, :WIDTH], dtype=float).groupby(uses["compound"].to_numpy()).mean()
    means = means[means.index.isin(ratings.index)]
    used, by_uses = _ridge(
        means.to_numpy(), np.sqrt(means.var().sum()), ratings.loc[means.index].to_numpy(float), "uses"
    )
    save_file(words | used, folder / PROBES, {"version": str(FORMAT_VERSION)})
    (folder / TAUGHT).write_text("".join(f"{name}\n" for name in ratings.index), encoding="utf-8")
    return pd.DataFrame(by_words, ratings.index, WORDS).join(pd.DataFrame(by_uses, means.index, USES))
