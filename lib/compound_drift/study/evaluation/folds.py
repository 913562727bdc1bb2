"""Who is classified, and in which fold each compound is held out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from compound_drift.base.messages import StudyError
from compound_drift.study.evaluation.smo import HIGH, LOW
from compound_drift.text.language import get_language

NOT_IN_A_CLASS = -1


def class_labels(classes: pd.DataFrame, rating: str) -> tuple[tuple[str, ...], np.ndarray]:
    """All compounds in alphabetical order, and LOW, HIGH or NOT_IN_A_CLASS for each."""
    if (twice := classes["compound"][classes["compound"].duplicated()]).size:
        raise StudyError(f'The table of classes lists "{twice.iloc[0]}" twice.')
    compounds = tuple(sorted(classes["compound"]))
    column = f"class_{rating}"
    if column not in classes:
        return compounds, np.full(len(compounds), NOT_IN_A_CLASS, np.int8)
    names = classes.set_index("compound")[column].astype(object).fillna("").loc[list(compounds)]
    labels = names.map({"low": LOW, "high": HIGH, "": NOT_IN_A_CLASS})
    if (odd := names[labels.isna()]).size:
        raise StudyError(f'`{column}` of "{odd.index[0]}" is {odd.iloc[0]!r}. It must be low, high or empty.')
    return compounds, labels.to_numpy(np.int8)


def stratified_folds(labels: np.ndarray, folds: int, repeats: int, seed: int) -> np.ndarray:
    """Repeats x items: the folds of scikit-learn's `RepeatedStratifiedKFold`."""
    from sklearn.model_selection import RepeatedStratifiedKFold

    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    fold_of = np.empty((repeats, len(labels)), np.int64)
    for split, (_, tested) in enumerate(splitter.split(labels, labels)):
        fold_of[split // folds, tested] = split % folds
    return fold_of


def families(compounds: Sequence[str], language: str = "en") -> np.ndarray:
    """A number for each compound, shared by those that a chain of common words links, in either role."""
    words = pd.Series(list(map(get_language(language).constituents, compounds))).explode()
    codes, vocabulary = pd.factorize(words)
    has_word = coo_array((np.ones(len(codes)), (words.index, codes)), shape=(len(compounds), len(vocabulary))).tocsr()
    return connected_components(has_word @ has_word.T, directed=False)[1]


def grouped_folds(labels: np.ndarray, family_of: np.ndarray, folds: int, repeats: int, seed: int) -> np.ndarray:
    """Repeats x items: folds that keep each family whole, and are as even in each class as that allows.

    Families are dealt out from the largest down, in a new random order among those of one size, each to the fold
    that so far has least of its classes.
    """
    random = np.random.default_rng(seed)
    members = np.zeros((family_of.max() + 1, 2), np.int64)
    np.add.at(members, (family_of, labels), 1)
    fold_of = np.empty((repeats, len(members)), np.int64)
    for repeat in range(repeats):
        held = np.zeros((folds, 2), np.int64)
        for family in np.lexsort((random.random(len(members)), -members.sum(1))):
            fold = np.lexsort((random.random(folds), held.sum(1), held @ members[family]))[0]
            held[fold] += members[family]
            fold_of[repeat, family] = fold
    return fold_of[:, family_of]
