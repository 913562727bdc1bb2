"""The least and the most literal compounds by each rating, which the classifier has to tell apart."""

from collections.abc import Collection

import pandas as pd

from compound_drift.base.messages import TooFewTargets, notice
from compound_drift.base.settings import RATINGS


def assign_classes(table: pd.DataFrame, retained: Collection[str], class_size: int, folds: int) -> pd.DataFrame:
    """The rows of targets.csv, from a table of ratings that is indexed by compound."""
    table = table.sort_index()
    is_retained = table.index.isin(list(retained))
    classes = pd.DataFrame({"compound": list(table.index), "retained": is_retained})
    for rating in RATINGS:
        means = table[f"{rating}_mean"]
        labels = _labels(means[is_retained].dropna(), rating, class_size, folds) if means.notna().any() else {}
        classes[f"class_{rating}"] = [labels.get(name, "") for name in table.index]
    return classes


def _labels(means: pd.Series, rating: str, class_size: int, folds: int) -> dict[str, str]:
    if class_size < folds:
        raise TooFewTargets(f"class_size is {class_size}, and {folds} folds need {folds} in each class.")
    size = min(class_size, len(means) // 2)
    if size < folds:
        raise TooFewTargets(
            f"{len(means)} retained compounds have a {rating} rating, and {folds} folds "
            f"need {2 * folds}. Rate more compounds that the corpus has in successive slices, or use fewer folds."
        )
    ranked = sorted(zip(means, means.index, strict=True))
    if ranked[0][0] == ranked[-1][0]:
        raise TooFewTargets(
            f"all {len(ranked)} retained compounds have the {rating} rating {ranked[0][0]:g}, so none is low or high."
        )
    if size < class_size:
        notice(
            f"Only {len(ranked)} retained compounds have a {rating} rating, "
            f"so its classes hold {size} each, not {class_size}."
        )
    if ranked[size - 1][0] == ranked[-size][0]:
        notice(
            f"Compounds with the {rating} rating {ranked[-size][0]:g} fall in both classes, by their names alone. "
            "A smaller class_size may part the classes."
        )
    return {name: "low" for _, name in ranked[:size]} | {name: "high" for _, name in ranked[-size:]}
