"""How a judged use counts towards a share."""

import numpy as np
import pandas as pd

# Between these probabilities a use counts for both kinds. A mean of the probabilities themselves would make every
# plain compound a little figurative, and a cut at one half would turn the judge's doubt into a sharp change.
DOUBTFUL = (0.25, 0.75)


def score(probability: np.ndarray) -> np.ndarray:
    """How much a use counts as figurative, from 0 to 1."""
    low, high = DOUBTFUL
    return np.clip((probability - low) / (high - low), 0, 1)


def is_other(uses: pd.DataFrame) -> pd.Series:
    """Names and false matches."""
    return uses["other"] > 0.5


def units(uses: pd.DataFrame) -> pd.Series:
    """Each use's document. Passages named `book#1` and `book#2` are of one document, if they are of one year."""
    return uses["year"].astype(str) + " " + uses["document"].astype(str).str.replace(r"(?<=\S)#[^#/]*$", "", regex=True)
