"""The compiled inner loops: one fold's imputation, RBF kernel and sequential minimal optimisation (SMO).

The optimiser takes libsvm's steps (Fan, Chen and Lin 2005) in libsvm's order, on a kernel rounded to single precision
as there, so it stops at the same point and not merely at an equally good one.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

LOW, HIGH = 0, 1
NO_PREDICTION = 2  # no slice is left in the training fold, or that fold lacks a class
TOO_CLOSE = 3  # so near the boundary that rounding decides; never leaves `svm.held_out`

TOLERANCE = 1e-3
ROUNDING = 1e-9
FLAT = 1e-12  # the curvature that libsvm assumes between two equal points
BARRED = 1e300  # stands for infinity, which the vectorised maximum may not meet

_EXACT: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": False}
_FUSED = _EXACT | {"fastmath": {"contract"}}
_UNORDERED = _EXACT | {"fastmath": {"nnan", "ninf", "nsz"}}
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@intrinsic
def _power_of_two(_: Any, biased: Any) -> Any:
    """2 ** (e - 1023), where e is the integer in the low bits of a double."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], context.get_value_type(types.int64))
        return builder.bitcast(builder.shl(bits, bits.type(52)), arguments[0].type)

    return types.float64(types.float64), emit


@intrinsic
def _larger(_: Any, first: Any, second: Any) -> Any:
    """A maximum that LLVM can turn into a vector reduction, which it does not do for numba's own."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        above = builder.fcmp_ordered(">", *arguments, flags=("fast",))
        return builder.select(above, *arguments, flags=("fast",))

    return types.float64(types.float64, types.float64), emit


@njit(**_FUSED)
def _decay(values: np.ndarray, size: int, gamma: float) -> None:
    """exp(-gamma * value) in place. The library's exp is a call, which would keep the loop from being vectorised."""
    shift = 1.5 * 2.0**52 + 1023
    for at in range(size):
        x = _larger(-gamma * values[at], -700.0)
        biased = x * 1.4426950408889634 + shift
        whole = biased - shift
        rest = x - whole * 0.6931471803691238 - whole * 1.9082149292705877e-10  # ln 2, in two parts
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        values[at] = series * _power_of_two(biased)


@njit(**_FUSED)
def _distances(points: np.ndarray, width: int, items: int, trained: int, out: np.ndarray) -> None:
    """Squared distances of all items to the training items. `points` is slices x items, padded with zero slices."""
    out[: items * trained] = 0.0
    for item in range(items):
        start = np.uint64(item * trained)
        for first in range(0, width, 3):
            a, b, c = points[first, item], points[first + 1, item], points[first + 2, item]
            for other in range(trained):
                x, y, z = points[first, other] - a, points[first + 1, other] - b, points[first + 2, other] - c
                out[start + np.uint64(other)] += x * x + y * y + z * z


@njit(**_EXACT)
def impute(values: np.ndarray, order: np.ndarray, trained: int, points: np.ndarray) -> int:
    """Fill `points` from `values` (both slices x items), with the items in `order`, training items first.

    A missing value gets its slice's mean over the training items, and a slice with no training value is left out.
    Returns the number of slices kept.
    """
    width = 0
    for column in range(len(values)):
        total, count, least, most = 0.0, 0, np.inf, -np.inf
        for at in range(trained):
            value = values[column, order[at]]
            known = value == value
            total += value if known else 0.0
            count += known
            least = value if value < least else least
            most = value if value > most else most
        if count:
            # The mean of equal values must be that value: gamma would blow a rounding error up into a signal.
            mean = min(max(total / count, least), most)
            for at in range(len(order)):
                value = values[column, order[at]]
                points[width, at] = value if value == value else mean
            width += 1
    return width


@njit(**_EXACT)
def _gamma(points: np.ndarray, width: int, trained: int) -> float:
    """scikit-learn's "scale": one over the number of slices times the variance of all training values."""
    total, squares, origin = 0.0, 0.0, points[0, 0]
    for column in range(width):
        for at in range(trained):
            total += points[column, at] - origin
    mean = total / (width * trained)
    for column in range(width):
        for at in range(trained):
            squares += (points[column, at] - origin - mean) ** 2
    return trained / squares if squares > 1e-290 else 1.0


@njit(**_UNORDERED)
def _last_largest(values: np.ndarray, size: int) -> int:
    most = -BARRED
    for at in range(size):
        most = _larger(values[at], most)
    for at in range(size - 1, 0, -1):
        if values[np.uint64(at)] == most:
            return at
    return 0


@njit(**_UNORDERED)
def _least(values: np.ndarray, barriers: np.ndarray, size: int) -> float:
    most = -BARRED
    for at in range(size):
        most = _larger(-values[at] - barriers[at], most)
    return -most


@njit(**_EXACT)
def _optimise(kernel: np.ndarray, lows: int, size: int, weights: np.ndarray, scratch: np.ndarray) -> float:
    """Solve the dual problem with C = 1, and return the intercept. The first `lows` of `size` items are positive.

    `weights` are the signed multipliers, in [0, 1] for a positive item and in [-1, 0] for a negative one. An item's
    `slope` is its label less its decision value without the intercept. Each step raises the weight of the item with
    the greatest slope, and lowers that of the partner with which the objective gains most.
    """
    slope, at_top, at_bottom, merit = scratch[0], scratch[1], scratch[2], scratch[3]
    for at in range(size):
        weights[at] = 0.0
        slope[at] = 1.0 if at < lows else -1.0
        at_top[at] = 0.0 if at < lows else BARRED
        at_bottom[at] = BARRED if at < lows else 0.0
    while True:
        for at in range(size):
            merit[at] = slope[at] - at_top[at]
        up = _last_largest(merit, size)
        greatest, least = merit[up], _least(slope, at_bottom, size)
        if greatest - least < TOLERANCE:
            break
        for at in range(size):
            gap = greatest - slope[at] - at_bottom[at]
            gap = gap if gap > 0 else 0.0
            curvature = 2.0 - 2.0 * kernel[up, at]
            merit[at] = gap * gap / (curvature if curvature > 0 else FLAT)
        down = _last_largest(merit, size)

        curvature = 2.0 - 2.0 * kernel[up, down]
        step = (greatest - slope[down]) / (curvature if curvature > 0 else FLAT)
        raised, lowered, both = weights[up] + step, weights[down] - step, weights[up] + weights[down]
        top, bottom = (1.0 if up < lows else 0.0), (0.0 if down < lows else -1.0)
        if both >= top + bottom and raised > top:
            raised, lowered = top, both - top
        elif both <= top + bottom and lowered < bottom:
            raised, lowered = both - bottom, bottom
        rise, fall = raised - weights[up], lowered - weights[down]
        for at in range(size):
            slope[at] -= kernel[up, at] * rise + kernel[down, at] * fall
        weights[up], weights[down] = raised, lowered
        at_top[up], at_bottom[up] = BARRED * (raised >= top), BARRED * (raised <= top - 1)
        at_top[down], at_bottom[down] = BARRED * (lowered >= bottom + 1), BARRED * (lowered <= bottom)

    total, free = 0.0, 0
    for at in range(size):
        if at_top[at] == 0 and at_bottom[at] == 0:
            total += slope[at]
            free += 1
    return total / free if free else (greatest + least) / 2


@njit(**_EXACT)
def predict_folds(values: np.ndarray, orders: np.ndarray, sizes: np.ndarray, out: np.ndarray) -> None:
    """Write one setting's held-out predictions to `out` (repeats x items). `values` is slices x items.

    A fold is a row of `orders` (its low training items, its high ones, then its test items) and a row of `sizes`
    (its repeat, its number of low training items, and that of all its training items).
    """
    slices, items = values.shape
    points = np.empty((slices + 2, items))
    exact = np.empty(items * items)
    kernel = np.empty((items, items), np.float32)
    weights, scratch = np.empty(items), np.empty((4, items))
    for fold in range(len(orders)):
        order, repeat, lows, trained = orders[fold], sizes[fold, 0], sizes[fold, 1], sizes[fold, 2]
        width = impute(values, order, trained, points)
        if width == 0:
            continue
        points[width : width + 2] = 0.0
        _distances(points, width, items, trained, exact)
        _decay(exact, items * trained, _gamma(points, width, trained))
        for item in range(trained):
            start = np.uint64(item * trained)
            for other in range(trained):
                kernel[item, other] = exact[start + np.uint64(other)]
        intercept = _optimise(kernel, lows, trained, weights, scratch)
        for item in range(trained, items):
            start, decision, rounded = np.uint64(item * trained), 0.0, False
            for other in range(trained):
                similarity = exact[start + np.uint64(other)]
                decision += weights[other] * similarity
                rounded |= similarity != 1.0
            decision += intercept
            if rounded and abs(decision) < ROUNDING:
                out[repeat, order[item]] = TOO_CLOSE
            else:
                out[repeat, order[item]] = LOW if decision > 0 else HIGH
