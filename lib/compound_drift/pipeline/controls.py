"""Controls on the leading settings. One that retrains is the same extraction on an altered study."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import pandas as pd

from compound_drift.approaches.plan import Plan
from compound_drift.base import feature_table as table
from compound_drift.base.study import Slice, Word2Vec
from compound_drift.pipeline.extraction import Extraction
from compound_drift.pipeline.scoring import Scoring, Task, read_rows

RETRAINED = ("unaltered", "equal_occurrences", "shuffled_time", "constituents_apart")
CONTROLS = (*RETRAINED, "grouped_folds", "missing_pattern", "frequency_alone")


def family(approach: str) -> str:
    if table.is_transformer(approach):
        return "transformers"
    return {"ppmi": "cooccurrence", "word2vec-centred": "word2vec"}.get(approach, approach)


def leading_settings(scoring: Scoring) -> pd.DataFrame:
    """Each family's best diachronic setting, for the first rating that has classes."""
    best = scoring.best
    best = best[
        (best["rating"] == scoring.task.ratings[0]) & ~best["approach"].isin(["all", "frequency", "productivity"])
    ]
    best = best.sort_values("accuracy", ascending=False, kind="stable")
    return best.groupby(best["approach"].map(family)).head(1)[table.SETTING].sort_index().reset_index(drop=True)


def _altered(plan: Plan, setting: dict[str, str], control: str) -> Plan:
    """The least that gives this one setting under a control."""
    study, corpus, kind = plan.study, plan.corpus, family(setting["approach"])
    if kind == "word2vec":
        study = study.model_copy(update={"word2vec": study.word2vec or Word2Vec()}).with_("word2vec", runs=1)
    if setting["similarity"] == "cos" and getattr(study, kind):
        study = study.with_(kind, neighbours=())
    if kind == "transformers" and control != "unaltered":
        study = study.with_("transformers", models=(setting["approach"],), last_layer=int(setting["param"][1:]))
    if control == "equal_occurrences":
        corpus = replace(corpus, equal=study.controls.occurrences)
    if control == "shuffled_time":
        corpus = replace(corpus, store=corpus.store.shuffled(study.seed, Slice(study.slices.start, study.slices.end)))
    if control == "constituents_apart":
        corpus = replace(corpus, apart=True)
    return replace(plan, study=study, corpus=corpus, granularities=(setting["granularity"],))


def joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    none = pd.DataFrame(columns=[*table.SETTING, "rating", "span", "accuracy", "control"])
    return pd.concat([own for own in tables if len(own)] or [none], ignore_index=True)


def _scored(task: Task, rows: pd.DataFrame, control: str, grouped: bool = False) -> pd.DataFrame:
    return task.classify(rows, spans=("diachronic",), grouped=grouped).table.assign(control=control)


def retrained(extraction: Extraction, scoring: Scoring) -> Iterator[pd.DataFrame]:
    for setting in leading_settings(scoring).to_dict("records"):
        kind = family(setting["approach"])
        if kind not in extraction.plan.study.controls.retrain:
            yield _scored(
                scoring.task, table.matching(read_rows([scoring.features[setting["approach"]]]), **setting), "unaltered"
            )
            continue
        # A transformer's constituents come from the compound's own occurrences, so they cannot be taken apart.
        for control in RETRAINED[: -1 if kind == "transformers" else None]:
            altered = Extraction(_altered(extraction.plan, setting, control), extraction.workers)
            rows = read_rows(altered.pieces([setting["approach"]]).values())
            yield _scored(scoring.task, table.matching(rows, **setting), control)


def rescored(scoring: Scoring, side_table: Callable[[str], pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The controls that need only the feature table and the counts of occurrences."""
    sizes = side_table("slices").query("tokens > 0")[["granularity", "slice", "tokens"]]
    cells = side_table("occurrences").merge(sizes)
    for setting in leading_settings(scoring).to_dict("records"):
        rows = table.matching(read_rows([scoring.features[setting["approach"]]]), **setting)
        yield _scored(scoring.task, rows, "grouped_folds", grouped=True)
        own = cells[cells["granularity"] == setting["granularity"]].assign(**setting)
        cell = ["compound", "slice"]
        present = pd.MultiIndex.from_frame(own[cell]).isin(pd.MultiIndex.from_frame(rows[cell]))
        yield _scored(scoring.task, own.assign(value=present.astype(float)), "missing_pattern")
        yield _scored(scoring.task, own.assign(value=own["occurrences"] / own["tokens"]), "frequency_alone")
