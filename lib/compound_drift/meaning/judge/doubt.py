"""Whether two ways of reading a compound's uses disagree so much that neither should be trusted."""

import numpy as np

FEWEST = 5  # uses; the readings often differ on a single one
MOST_OVERALL = 1 / 3
MOST_IN_A_PERIOD = 0.45


def in_doubt(years: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the readings disagree about one compound, or about the earliest or the latest third of its uses.

    `first` and `second` are P(figurative) for each use; one that lacks either is left out. Disagreement is the chance
    that two readers with those probabilities call a use differently. So two that both guess disagree half the time,
    which finds more misread compounds than the gap between the probabilities does.

    >>> years, sure = np.arange(1900, 1906), np.full(6, 0.9)
    >>> in_doubt(years, sure, sure), in_doubt(years, sure, 1 - sure)
    (False, True)
    """
    disagreement = first * (1 - second) + second * (1 - first)
    is_read = ~np.isnan(disagreement)
    years, disagreement = years[is_read], disagreement[is_read]
    if len(disagreement) < FEWEST:
        return False
    if disagreement.mean() > MOST_OVERALL:
        return True
    dated = years[~np.isnan(years)]
    if not len(dated):
        return False
    early, late = np.quantile(dated, [1 / 3, 2 / 3])
    periods = [disagreement[years <= early], disagreement[years >= late]]
    return any(period.mean() > MOST_IN_A_PERIOD for period in periods if len(period) >= FEWEST)
