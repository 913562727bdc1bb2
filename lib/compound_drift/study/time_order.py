"""Does history add to the last slice, and does its order matter? Paired tests on the judge's shares.

They need only the side table of judged uses, so published features give them too.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.counting import is_other, score
from compound_drift.base.feature_table import SETTING, matching
from compound_drift.base.study import GRANULARITIES
from compound_drift.evaluation.bootstrap import class_weights, interval, resample
from compound_drift.evaluation.folds import NOT_IN_A_CLASS
from compound_drift.study.task import Task

DRAWS = 10
ORDERED, LAST, POOLED, THINNED, SHUFFLED = (
    "all slices in order",
    "the last slice",
    "all uses pooled",
    "as many uses as the last slice, from any year",
    "all slices, with time shuffled",
)
PAIRS = [(ORDERED, LAST), (POOLED, LAST), (THINNED, LAST), (ORDERED, POOLED), (ORDERED, SHUFFLED)]


def views(uses: pd.DataFrame, slices: pd.DataFrame, last: int, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """Ways to see some judged uses: each gives those that it keeps a `slice`. The random ones come DRAWS times.

    `slices` are those of one granularity, with their numbers of `documents`.
    """
    random, firsts = np.random.default_rng(seed), slices["slice"].to_numpy()
    uses = uses.assign(slice=firsts[firsts.searchsorted(uses["year"], "right") - 1])
    in_last = (uses["slice"] == last).groupby(uses["compound"]).transform("sum")
    document, distinct = pd.factorize(uses["document_row"])
    yield from ((ORDERED, uses), (LAST, uses[uses["slice"] == last]), (POOLED, uses.assign(slice=last)))
    for _ in range(DRAWS):
        turns = pd.Series(random.random(len(uses)), uses.index).groupby(uses["compound"]).rank()
        yield THINNED, uses[turns <= in_last].assign(slice=last)
        # As in the control, all the corpus's documents trade years, those without a use too.
        places = random.choice(np.repeat(firsts, slices["documents"]), len(distinct), replace=False)
        yield SHUFFLED, uses.assign(slice=places[document])


def _rows(uses: pd.DataFrame, slices: pd.DataFrame, task: Task, seed: int) -> pd.DataFrame:
    """A feature table in which `vectors` is the view, and `param` tells its draws apart."""
    uses = uses.assign(value=score(uses["figurative"].to_numpy()))[~is_other(uses)]
    parts = [
        seen.groupby(["compound", "slice"], as_index=False)[["value"]]
        .mean()
        .assign(**dict.fromkeys(SETTING, "") | {"granularity": name, "vectors": view, "param": str(number)})
        for name in GRANULARITIES
        for number, (view, seen) in enumerate(
            views(uses, matching(slices, granularity=name), task.last_slices[name], seed)
        )
    ]
    return pd.concat(parts, ignore_index=True)


def paired_tests(uses: pd.DataFrame, slices: pd.DataFrame, task: Task, bootstraps: int, seed: int) -> pd.DataFrame:
    """For each rating, granularity and one of PAIRS: both accuracies, and their difference with its 95% interval.

    `uses` and `slices` are the side tables. Both views have the same folds and the same resamples of compounds.
    """
    scores, found = task.classify(_rows(uses, slices, task, seed), spans=("diachronic",)), []
    for (rating, granularity), table in scores.table.groupby(["rating", "granularity"], sort=False):
        classed = scores.labels[rating] != NOT_IN_A_CLASS
        labels = scores.labels[rating][classed]
        weights = class_weights(resample(labels, bootstraps, seed), labels)
        hits = {view: scores.hits[rows.index][:, classed].mean(0) for view, rows in table.groupby("vectors")}
        for first, second in (pair for pair in PAIRS if set(pair) <= set(hits)):
            gains = hits[first] - hits[second]
            figures = hits[first].mean(), hits[second].mean(), gains.mean(), *interval(weights @ gains)
            found.append((rating, granularity, first, second, *figures))
    figures_named = ["accuracy", "its_accuracy", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(found, columns=["rating", "granularity", "from", "against", *figures_named])


def in_words(tests: pd.DataFrame) -> list[str]:
    """A sentence on the tests of one rating and granularity, if they have all of PAIRS."""
    if len(tests) < len(PAIRS):
        return []
    last, _, thinned, pooled, shuffled = (
        f"{row.gain:+z.2f} ({row.gain_low:+z.2f} to {row.gain_high:+z.2f})" for row in tests.itertuples()
    )
    first = tests.iloc[0]
    return [
        f"For the {first['rating']} rating, the judge's shares on {first['granularity']} slices score "
        f"{first['accuracy']:.2f}. That is {last} against the last slice alone, {pooled} against the same uses pooled, "
        f"and {shuffled} against shuffled time. As many uses as the last slice has, from any year, score {thinned} "
        "against it."
    ]
