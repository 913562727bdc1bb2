"""Compounds that the study does not list: their features, and near misses."""

import difflib
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from compound_drift.base.messages import StudyError
from compound_drift.study.approaches import registry
from compound_drift.study.approaches.cooccurrence.features import Counts
from compound_drift.study.approaches.plan import Plan
from compound_drift.study.feature_table import matching
from compound_drift.study.features import Features, extract
from compound_drift.study.scoring import Scoring
from compound_drift.text.compounds.names import Target, compound_name
from compound_drift.text.language import get_language

SEARCHED = 50_000


def plan_of(scoring: Scoring) -> Plan:
    """Refuses if there is no corpus."""
    if not scoring.features.plan:
        raise StudyError(f"The {scoring.setup.study.name} study needs its corpus for this: name it with --corpus.")
    return scoring.features.plan


def with_compounds(plan: Plan, names: Iterable[str]) -> Features:
    """The features that need no retraining, with more compounds.

    They are joined together with the study's own, as were those that the portable predictor has learnt from.
    """
    retrained = dict.fromkeys(approach.table for approach in registry.APPROACHES if not approach.portable)
    study = plan.study.model_copy(update=retrained)
    study = study.with_(Counts.table, neighbours=()) if Counts.table in study.tables else study
    corpus = replace(plan.corpus, targets=(*plan.corpus.targets, *map(Target, names)))
    return extract(replace(plan, study=study, corpus=corpus))


def resolve(scoring: Scoring, typed: str) -> str:
    """The listed compound that has this spelling, closed or plural ones too, or else the name in the singular."""
    if not isinstance(typed, str):
        raise StudyError(f"A compound is text, such as 'gold mine', and one at a time; this is {typed!r}.")
    plan, names = scoring.features.plan, {name.replace(" ", ""): name for name in scoring.task.classes["compound"]}
    for target in plan.corpus.targets if plan else ():
        names |= {"".join(spelling): target.name for spelling in target.spellings}
    if listed := names.get(typed.strip().lower()):
        return listed
    name = compound_name(typed, language=scoring.setup.study.corpus.language)
    if plan and " " in name and name.replace(" ", "") not in names:
        vocabulary = replace(plan.corpus, targets=(Target(name),)).vocabulary
        lemma = vocabulary.lemmas.get(vocabulary.roles["head"][0], "")
        name = f"{name.split(' ')[0]} {lemma}" if lemma.isalpha() else name
    return names.get(name.replace(" ", ""), name)


def _corpus_compounds(plan: Plan) -> pd.Series:
    """How often each pair of common nouns occurs, the commonest first."""
    census, pieces = plan.census()
    plan.workers.finish(pieces)
    pairs, lemmas = census.noun_pairs().nlargest(SEARCHED, "count"), plan.corpus.vocabulary.lemmas.array
    counts = pd.Series(pairs["count"].to_numpy(), lemmas[pairs["modif"]] + " " + lemmas[pairs["head"]])
    return counts[[all(len(word) > 1 and word.isalpha() for word in name.split(" ", 1)) for name in counts.index]]


def near_compounds(features: Features, name: str, language: str) -> list[str]:
    """Attested compounds that are spelt much alike, and then those that share a constituent."""
    listed = features.side_table("occurrences").query("occurrences > 0")["compound"].unique().tolist()
    known = list(dict.fromkeys(listed + (_corpus_compounds(features.plan).index.tolist() if features.plan else [])))
    parts = set(get_language(language).constituents(name))
    sharing = [other for other in known if parts.intersection(other.split(" "))]
    close = difflib.get_close_matches(name, known, 3, 0.8)
    return list(dict.fromkeys(close + sharing))[:6] or difflib.get_close_matches(name, known, 3, 0.4)


def features_with(scoring: Scoring, name: str) -> Features:
    """The study's own features if it lists a compound, or else those that it can give with that one more.

    Raises StudyError, with some near compounds, for an unlisted one that does not occur.
    """
    if name in set(scoring.task.classes["compound"]):
        return scoring.features
    study, plan = scoring.setup.study, scoring.features.plan
    cause = "is not in the published features, and the corpus is not here"
    if plan:
        features = with_compounds(plan, [name])
        if matching(features.side_table("occurrences"), compound=name)["occurrences"].any():
            return features
        cause = f"does not occur in the corpus between {study.slices.start} and {study.slices.end}"
    near = [other for other in near_compounds(scoring.features, name, study.corpus.language) if other != name]
    raise StudyError(f"{name!r} {cause}. Near it: {', '.join(near)}." if near else f"{name!r} {cause}.")
