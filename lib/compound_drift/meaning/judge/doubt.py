"""Whether two ways of reading a compound's uses disagree so much that neither should be trusted."""

import numpy as np

FEWEST = 5  # uses in a part; the readings often differ on a single one
WIDEST_GAP = 0.25  # between the two readings' shares of figurative uses


def in_doubt(years: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the readings disagree about one compound, or about its early or its late uses.

    `first` and `second` are P(figurative) for each use. A use that lacks either is left out.
    """
    is_read = ~np.isnan(first) & ~np.isnan(second)
    years, gaps = years[is_read], (first - second)[is_read]
    if len(gaps) < FEWEST:
        return False
    early, late = np.quantile(years, [1 / 3, 2 / 3])
    parts = [gaps, gaps[years <= early], gaps[years >= late]]
    return any(abs(part.mean()) > WIDEST_GAP for part in parts if len(part) >= FEWEST)
