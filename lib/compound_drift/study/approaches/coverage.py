"""How much text each slice has, and how often each compound occurs in it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from compound_drift.base.settings import GRANULARITIES
from compound_drift.study.approaches.plan import Comparison, Plan


def _counted(plan: Plan) -> Iterator[tuple[Comparison, np.ndarray, np.ndarray]]:
    plan.workers.finish(plan.censuses.values())
    for comparison in plan.comparisons(across=False):
        census, _ = plan.census(*comparison.spans)
        yield comparison, census.frequencies(len(plan.corpus.vocabulary)), census.total("paraphrases")


def occurrences(plan: Plan) -> pd.DataFrame:
    """granularity, slice, compound, occurrences, paraphrases."""
    names, words = plan.corpus.names, plan.corpus.vocabulary.roles["comp"]
    tables = (
        {"granularity": granularity, "slice": span.first, "compound": names}
        | {"occurrences": frequencies[words], "paraphrases": paraphrases}
        for (granularity, (span,)), frequencies, paraphrases in _counted(plan)
    )
    return pd.concat(map(pd.DataFrame, tables), ignore_index=True)


def slices(plan: Plan) -> pd.DataFrame:
    """What was read into each slice and left out of it. Granularity `outside` is text beyond the study's years."""
    corpus, years, documents = plan.corpus, plan.study.slices, plan.corpus.store.documents

    def row(granularity: str, first: int, last: int, contexts: int | np.integer) -> dict:
        dated = documents[documents["year"].between(first, last)]
        sums = dated[["tokens", "redactions", "dropped_rows", "split_sentences"]].sum().astype(int).to_dict()
        place = {"granularity": granularity, "slice": first, "last_year": last}
        return place | {"documents": len(dated), **sums, "contexts": contexts}

    rows = [
        row(comparison.granularity, *comparison.spans[0], np.count_nonzero(counts[corpus.vocabulary.is_content]))
        for comparison, counts, _ in _counted(plan)
    ]
    beyond = [(documents["year"].min(), years.start - 1), (years.end + 1, documents["year"].max())]
    return pd.DataFrame(rows + [row("outside", first, last, 0) for first, last in beyond if first <= last])


def retained(counts: pd.DataFrame) -> set[str]:
    """Of `occurrences`, the compounds that occur in two successive slices at both granularities."""
    kept = set(counts["compound"])
    for granularity in GRANULARITIES:
        rows = counts[counts["granularity"] == granularity]
        attested = rows.pivot(index="compound", columns="slice", values="occurrences") > 0
        kept &= set(attested.index[(attested & attested.shift(axis=1, fill_value=False)).any(axis=1)])
    return kept
