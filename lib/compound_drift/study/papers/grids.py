"""Which settings each paper has. Each function gives a mask of the rows of a feature or score table."""

import pandas as pd

from compound_drift.study.approaches.registry import attribute
from compound_drift.study.approaches.similarity import SUMMED_PAIRS

PAIRINGS_2024 = ("comp-modif", "comp-head", *SUMMED_PAIRS)


def in_paper(rows: pd.DataFrame, year: int) -> pd.Series:
    """Whether the paper of that year has the row's approach."""
    return attribute(rows, "papers").map(lambda years: year in years).astype(bool)


def searched(rows: pd.DataFrame) -> pd.Series:
    """What an approach's best is chosen from: all but the 2024 paper's further pairings."""
    return ~rows["vectors"].isin(SUMMED_PAIRS)


def in_2025_grid(rows: pd.DataFrame) -> pd.Series:
    """Miletić and Schulte im Walde's settings."""
    return in_paper(rows, 2025) & searched(rows)


def in_2024_grid(rows: pd.DataFrame) -> pd.Series:
    """Mahdizadeh Sani et al.'s settings."""
    return in_paper(rows, 2024) & (rows["similarity"] == "cos") & rows["vectors"].isin(PAIRINGS_2024)
