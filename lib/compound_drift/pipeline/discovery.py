"""Compounds that the study does not list: their features, near misses, and the corpus's own that have drifted."""

import difflib
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from compound_drift.base.feature_table import matching
from compound_drift.base.messages import StudyError
from compound_drift.base.study import Ppmi
from compound_drift.base.workers import Workers
from compound_drift.compounds.names import Target
from compound_drift.pipeline.extraction import Extraction
from compound_drift.pipeline.run import Run
from compound_drift.pipeline.scoring import read_rows

SEARCHED = 50_000
CANDIDATES = 1000
DRIFT_COLUMNS = ["compound", "occurrences", "first_slice", "last_slice", "then", "now", "drift", "listed"]


def for_other_targets(run: Run, names: Iterable[str], **tables: object) -> Extraction:
    """The study's extraction for other compounds. word2vec and topics are left out: they would have to be retrained."""
    plan = run.extraction.plan
    study = plan.study.model_copy(update=dict.fromkeys(["word2vec", "word2vec_centred", "topics"]) | tables)
    if study.cooccurrence:
        study = study.with_("cooccurrence", neighbours=())
    corpus = replace(plan.corpus, targets=tuple(map(Target, names)))
    # The pieces are small, and starting workers would take longer than doing them here.
    return Extraction(replace(plan, study=study, corpus=corpus), Workers(1, run.workers.scheduler))


def corpus_compounds(run: Run) -> pd.Series:
    """How often each pair of common nouns occurs, the commonest first."""
    plan = run.extraction.plan
    census, pieces = plan.census()
    run.workers.finish(pieces)
    pairs, lemmas = census.noun_pairs().nlargest(SEARCHED, "count"), plan.corpus.vocabulary.lemmas.array
    counts = pd.Series(pairs["count"].to_numpy(), lemmas[pairs["modif"]] + " " + lemmas[pairs["head"]])
    return counts[[all(len(word) > 1 and word.isalpha() for word in name.split(" ", 1)) for name in counts.index]]


def near_compounds(run: Run, name: str) -> list[str]:
    """Attested compounds that are spelt much alike, and then those that share a constituent."""
    listed = run.side_table("occurrences").query("occurrences > 0")["compound"].unique().tolist()
    known = list(dict.fromkeys(listed + ([] if run.stored else corpus_compounds(run).index.tolist())))
    sharing = [other for other in known if set(other.split(" ")) & set(name.split(" "))]
    close = difflib.get_close_matches(name, known, 3, 0.8)
    return list(dict.fromkeys(close + sharing))[:6] or difflib.get_close_matches(name, known, 3, 0.4)


def drifting_compounds(run: Run, occurrences: int = 5) -> pd.DataFrame:
    """The corpus's own compounds, those first whose relatedness to their constituents has fallen most.

    Relatedness is the mean PPMI cosine to modifier and head, in standard deviations from the slice's mean. It is
    taken in the first and the last coarse slice that has `occurrences` uses, and from exactly that many, since it
    would otherwise mostly measure frequency.
    """
    if occurrences < 1:
        raise StudyError(f"A compound's vector needs at least one occurrence, not {occurrences}.")
    counts = corpus_compounds(run)
    counts = counts[counts >= 2 * occurrences].head(CANDIDATES)
    if counts.empty:
        return pd.DataFrame(columns=DRIFT_COLUMNS)
    plan = for_other_targets(run, sorted(counts.index), ppmi=run.study.ppmi or Ppmi()).plan
    plan = replace(plan, corpus=replace(plan.corpus, equal=occurrences), granularities=("coarse",))
    rows = matching(read_rows(Extraction(plan, run.workers).pieces(["ppmi"]).values()), vectors="comp-ADD")
    by_slice = rows.groupby("slice")["value"]
    rows = rows.assign(value=(rows["value"] - by_slice.transform("mean")) / by_slice.transform("std")).dropna()
    ends = rows.astype({"compound": str}).sort_values("slice").groupby("compound")
    table = ends.agg(
        first_slice=("slice", "first"), last_slice=("slice", "last"), then=("value", "first"), now=("value", "last")
    )
    table = table.query("first_slice < last_slice").join(counts.rename("occurrences")).reset_index()
    table = table.assign(drift=table["then"] - table["now"], listed=table["compound"].isin(run.classes["compound"]))
    return table.sort_values("drift", ascending=False, ignore_index=True)[DRIFT_COLUMNS]
