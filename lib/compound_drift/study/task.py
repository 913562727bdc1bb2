"""From a setup to what is evaluated: the features, and the compounds with their ratings and classes."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

import pandas as pd

from compound_drift.base.messages import StudyError, TooFewTargets, notice
from compound_drift.base.settings import GRANULARITIES, RATINGS, Study
from compound_drift.study.approaches import coverage
from compound_drift.study.classes import assign_classes
from compound_drift.study.evaluation.crossval import Protocol, Scores, classify
from compound_drift.study.features import Features, features_from_corpus
from compound_drift.study.published import published_features
from compound_drift.study.setup import Setup
from compound_drift.text.compounds.download import RatingsUnavailable
from compound_drift.text.compounds.names import compound_name
from compound_drift.text.compounds.ratings import Ratings, read_targets

MEANS = [f"{rating}_mean" for rating in RATINGS]


@dataclass(frozen=True)
class Task:
    """What every evaluation is given, besides features."""

    classes: pd.DataFrame  # the rows of targets.csv
    protocol: Protocol
    last_slices: Mapping[str, int]
    listed: Ratings | None = None  # published features can do without

    @property
    def ratings(self) -> list[str]:
        """Those that have classes."""
        return [rating for rating in RATINGS if (self.classes[f"class_{rating}"] != "").any()]

    @property
    def rating(self) -> str:
        """The rating that plots show when they show one."""
        return [*self.ratings, "compound"][0]

    @property
    def rated(self) -> pd.DataFrame | None:
        """The compounds' means and standard deviations, if there are any."""
        return self.listed.table if self.listed and _is_rated(self.listed) else None

    def key(self, rating: str) -> tuple:
        """All that decides a score for one rating, besides the features."""
        classes = self.classes[["compound", f"class_{rating}"]].to_numpy().tolist()
        return rating, classes, astuple(self.protocol), self.last_slices

    def classify(self, features: pd.DataFrame, **options: Any) -> Scores:
        """For every rating that has classes."""
        return Scores.concat(
            classify(features, self.classes, rating, self.protocol, self.last_slices, **options)
            for rating in self.ratings
        )


def _is_rated(listed: Ratings) -> bool:
    return listed.table[MEANS].notna().any(axis=None)


def _classes(study: Study, listed: Ratings, retained: Iterable[str]) -> pd.DataFrame:
    if _is_rated(listed) and len(study.slices.of("coarse")) < 2:
        raise TooFewTargets(
            f"a compound must occur in two successive coarse slices, and "
            f"{study.slices.of('coarse')[0].first} to {study.slices.end} is only one. Lower `coarse` under [slices]."
        )
    folds = max(study.classification.folds, study.paraphrases.folds)
    return assign_classes(listed.table, list(retained), study.targets.class_size, folds)


def features_of(setup: Setup, to_classify: bool = False) -> tuple[Features, Ratings | None]:
    """A study's features, made or published, and its list. `to_classify` refuses a hopeless list before any work."""
    study, published = setup.study, published_features(setup)
    try:
        listed = read_targets(study.targets, setup.cache.root, download=not published, language=study.corpus.language)
    except RatingsUnavailable:
        if published:
            return published, None
        raise
    if to_classify and (len(listed.table) < 2 * study.classification.folds or len(study.slices.of("coarse")) < 2):
        _classes(study, listed, listed.table.index)
    return published or features_from_corpus(setup, listed), listed


def _classes_of(setup: Setup, features: Features, listed: Ratings | None) -> pd.DataFrame:
    publication = features.publication
    if publication and publication.same_classes and not setup.options.ratings:
        return publication.classes
    if not listed:
        raise StudyError("Other classes than the published ones need the ratings: name them with --ratings.")
    counts = features.side_table("occurrences")
    if absent := set(listed.table.index) - set(counts["compound"]):
        notice(f"The published features lack {len(absent)} of the listed compounds, such as {min(absent)!r}.")
    excluded = {compound_name(name, language=setup.study.corpus.language) for name in setup.study.targets.exclude}
    retained = set(counts["compound"]) if setup.study.targets.retain == "all" else coverage.retained(counts)
    return _classes(setup.study, listed, retained - excluded)


def task_of(setup: Setup, features: Features, listed: Ratings | None, need_classes: bool = True) -> Task:
    """Ratings that make no classes are an error or, without `need_classes`, are set aside."""
    try:
        classes = _classes_of(setup, features, listed)
    except TooFewTargets as error:
        if need_classes or not listed:
            raise
        notice(f"{error} Going on without the ratings.")
        return task_of(setup, features, replace(listed, table=listed.table * float("nan")))
    with_text, settings = features.side_table("slices").query("tokens > 0"), setup.study.classification
    if not (with_text["granularity"] == "coarse").any():
        raise StudyError("No coarse slice has any text. Set `coarse_start` under [slices] to an earlier year.")
    last = {name: int(with_text.loc[with_text["granularity"] == name, "slice"].max()) for name in GRANULARITIES}
    return Task(
        classes, Protocol(settings.folds, settings.repeats, setup.study.fold_seed, settings.solver), last, listed
    )
