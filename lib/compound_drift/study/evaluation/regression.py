"""Linear regression on more columns than rows: two methods, and a blend of them that inner folds decide."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize, nnls
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

# From x and y, both about their means, to weights: columns x variants.
Method = Callable[[np.ndarray, np.ndarray], np.ndarray]

INNER_FOLDS = 5
MOST_COLUMNS = 20
# The share of the penalty that is L1. With much of it L2, correlated columns share a weight and steady each other.
L1_RATIO = 0.3
PENALTIES = np.geomspace(1, 0.03, 20)  # as shares of the penalty that leaves no column
# The prior deviation of each logarithm of a variance. It keeps a kind with few columns from running away.
SPREAD = 2.0


def sparse(x: np.ndarray, y: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
    """A variant for each penalty: the elastic net chooses `among` a mask of columns, and ridge regression weighs."""
    x, target = x * among, y / (y.std() or 1)
    weights = np.zeros((x.shape[1], len(PENALTIES)))
    if largest := np.abs(x.T @ target).max(initial=0) / len(y) / L1_RATIO:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # only the order of the weights is used
            path = enet_path(x, target, l1_ratio=L1_RATIO, alphas=largest * PENALTIES, tol=1e-3, max_iter=100)[1]
        for step, chosen in enumerate(path.T):
            kept = np.argsort(-np.abs(chosen), kind="stable")[: min(MOST_COLUMNS, np.count_nonzero(chosen))]
            columns = x[:, kept]
            ridge = len(y) * largest * PENALTIES[step] * (1 - L1_RATIO) * np.eye(len(kept))
            weights[kept, step] = np.linalg.solve(columns.T @ columns + ridge, columns.T @ y)
    return weights


def grouped(x: np.ndarray, y: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """One variant: ridge regression that learns how far to trust each kind of column."""
    ridge = GroupedRidge(x, y, kinds)
    return ridge.weights(ridge.learn())[:, None]


def blend(x: np.ndarray, y: np.ndarray, methods: Sequence[Method], seed: int) -> np.ndarray:
    """Weights: each method's best variant, in the shares that best predict the rows of inner folds."""
    x, y = x - x.mean(axis=0), y - y.mean()
    inner = np.random.default_rng(seed).permutation(len(x)) % INNER_FOLDS
    fitted, predicted = [], []
    for method in methods:
        weights = method(x, y)
        variants = np.empty((len(x), weights.shape[1]))
        for held in (inner == fold for fold in np.unique(inner)):
            centre, mean = x[~held].mean(axis=0), y[~held].mean()
            variants[held] = mean + (x[held] - centre) @ method(x[~held] - centre, y[~held] - mean)
        best = ((variants - y[:, None]) ** 2).sum(axis=0).argmin()
        fitted.append(weights[:, best])
        predicted.append(variants[:, best])
    return nnls(np.transpose(predicted), y)[0] @ np.array(fitted)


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
        """The `logs` of the highest marginal likelihood."""
        size = self.kinds.shape[1] + 1
        # The bounds only keep the line search where the matrix can be factorised.
        return minimize(self.cost, np.zeros(size), jac=True, method="L-BFGS-B", tol=1e-5, bounds=[(-5, 5)] * size).x

    def weights(self, logs: np.ndarray) -> np.ndarray:
        prior, noise = self.variances(logs)
        scaled = self.x * prior
        return np.linalg.solve(scaled @ self.x.T + noise * np.eye(len(self.y)), self.y) @ scaled
