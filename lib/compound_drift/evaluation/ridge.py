"""Ridge regression that learns how far to trust each kind of column, by maximising the marginal likelihood.

A hundred compounds cannot pick among hundreds of summaries one by one, but can tell which few kinds are of use.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

# The prior deviation of each logarithm of a variance. It keeps a kind with few columns from running away.
SPREAD = 2.0


class GroupedRidge:
    """y = x @ weights + noise, about their means. A weight's prior variance is a product of one factor for each kind
    that its column is of; `kinds` is columns x kinds, of zeros and ones.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, kinds: np.ndarray) -> None:
        # A rotation keeps the likelihood, and leaves no more rows than columns however many compounds there are.
        rotated = np.linalg.qr(np.column_stack([x - x.mean(axis=0), y - y.mean()]), mode="r")
        self.x, self.y = rotated[:, :-1], rotated[:, -1]
        self.empty_rows = len(y) - 1 - len(rotated)  # one degree of freedom went to the mean
        self.kinds = np.column_stack([np.ones(x.shape[1]), kinds])
        self.half_variance = (y.var() or 1) / 2

    def variances(self, logs: np.ndarray) -> tuple[np.ndarray, float]:
        """Of each weight and of the noise. With `logs` all zero, signal and noise share y's variance equally."""
        factors = np.exp(self.kinds @ logs[1:])
        return self.half_variance * factors / len(factors), self.half_variance * np.exp(logs[0])

    def cost(self, logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log posterior of `logs`, up to a constant, and its gradient."""
        x, y = self.x, self.y
        prior, noise = self.variances(logs)
        factor = cho_factor((x * prior) @ x.T + noise * np.eye(len(y)))
        inverse = cho_solve(factor, np.eye(len(y)))
        dual = inverse @ y
        cost = y @ dual + 2 * np.log(factor[0].diagonal()).sum() + self.empty_rows * np.log(noise)
        by_noise = noise * (inverse.trace() - dual @ dual) + self.empty_rows
        by_column = prior * ((inverse @ x * x).sum(axis=0) - (dual @ x) ** 2)
        return (cost + logs @ logs / SPREAD**2) / 2, np.r_[by_noise, by_column @ self.kinds] / 2 + logs / SPREAD**2

    def learn(self) -> np.ndarray:
        size = self.kinds.shape[1] + 1
        # The bounds only keep the line search where the matrix can be factorised.
        return minimize(self.cost, np.zeros(size), jac=True, method="L-BFGS-B", bounds=[(-5, 5)] * size).x

    def weights(self, logs: np.ndarray, kept: np.ndarray | bool = True) -> np.ndarray:
        """Their posterior means, with those outside the mask `kept` held at zero."""
        prior, noise = self.variances(logs)
        scaled = self.x * prior * kept
        return np.linalg.solve(scaled @ self.x.T + noise * np.eye(len(self.y)), self.y) @ scaled
