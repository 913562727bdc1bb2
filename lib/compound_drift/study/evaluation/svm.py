"""Held-out predictions of scikit-learn's `SVC()` for many settings, by a compiled solver or by `SVC` itself."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from compound_drift.study.evaluation.smo import HIGH, LOW, NO_PREDICTION, TOO_CLOSE, impute, predict_folds

SOLVERS = ("compiled", "sklearn")


def held_out(
    values: np.ndarray, labels: np.ndarray, folds: np.ndarray, solver: str = "compiled", threads: int = 1
) -> np.ndarray:
    """LOW, HIGH or NO_PREDICTION for each setting, repeat and item, from a fit on the other folds.

    `values` is settings x slices x items, with NaN for a missing value. `labels` holds LOW or HIGH for each item, and
    `folds` (repeats x items) the fold in which it is held out.

    In a feature with next to no values an item can lie on the boundary itself, where the order of `SVC`'s sums
    decides its class. The compiled solver hands such a fold to `SVC`, so that the two agree there too.
    """
    if solver not in SOLVERS:
        raise ValueError(f"unknown solver {solver!r}; the solvers are {', '.join(SOLVERS)}")
    orders, sizes = _trainable_folds(labels, folds)
    predictions = np.full((len(values), *folds.shape), NO_PREDICTION, np.int8)

    def predict(setting: int) -> None:
        trajectories, out = np.ascontiguousarray(values[setting], np.float64), predictions[setting]
        if solver == "compiled":
            predict_folds(trajectories, orders, sizes, out)
            if not (out == TOO_CLOSE).any():
                return
        for order, (repeat, _, trained) in zip(orders, sizes, strict=True):
            tested = order[trained:]
            if solver == "sklearn" or (out[repeat, tested] == TOO_CLOSE).any():
                out[repeat, tested] = _by_sklearn(trajectories, labels, order, trained)

    if threads == 1:
        for setting in range(len(values)):
            predict(setting)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(predict, range(len(values))))
    return predictions


def _trainable_folds(labels: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The folds whose training items have both classes, as `predict_folds` takes them."""
    orders, sizes = [], []
    for repeat, fold_of in enumerate(folds):
        for fold in np.unique(fold_of):
            role = np.where(fold_of == fold, HIGH + 1, labels)
            lows, highs = np.count_nonzero(role == LOW), np.count_nonzero(role == HIGH)
            if lows and highs:
                orders.append(np.argsort(role, kind="stable"))
                sizes.append((repeat, lows, lows + highs))
    return np.array(orders, np.uint32).reshape(-1, len(labels)), np.array(sizes, np.int64).reshape(-1, 3)


def _by_sklearn(values: np.ndarray, labels: np.ndarray, order: np.ndarray, trained: int) -> np.ndarray | int:
    from sklearn import config_context
    from sklearn.svm import SVC

    points = np.empty_like(values)
    width = impute(values, order, trained, points)
    if width == 0:
        return NO_PREDICTION
    train, test = points[:width, :trained].T[np.argsort(order[:trained])], points[:width, trained:].T
    if 0 < np.ptp(train) < 1e-5 * abs(train[0, 0]):
        # libsvm takes a distance from squares, which cancel when the values differ only in their last digits.
        # Moving them all to zero leaves the problem as it is.
        train, test = train - train[0, 0], test - train[0, 0]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(random_state=0).fit(train, labels[np.sort(order[:trained])]).predict(test)
