"""One study with its command-line options: every result, computed or loaded when it is first asked for."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from compound_drift.approaches.plan import Plan
from compound_drift.approaches.transformers.encoders import check_device, pick_device
from compound_drift.base import feature_table as table
from compound_drift.base.cache import Cache, cache_root
from compound_drift.base.messages import StudyError, TooFewTargets, notice
from compound_drift.base.study import GRANULARITIES, RATINGS, Slice, Study, explain, read_study
from compound_drift.base.workers import Workers
from compound_drift.compounds.classes import assign_classes
from compound_drift.compounds.download import RatingsUnavailable
from compound_drift.compounds.joining import JoinedCorpus
from compound_drift.compounds.names import compound_name
from compound_drift.compounds.ratings import Ratings, read_targets
from compound_drift.corpus.build import build_store
from compound_drift.evaluation.crossval import Protocol
from compound_drift.evaluation.predictor import Predictor
from compound_drift.pipeline import controls
from compound_drift.pipeline.extraction import APPROACHES, Extraction, describe_models, skipped_approaches
from compound_drift.pipeline.scoring import Scoring, Task, read_rows
from compound_drift.pipeline.stored import StoredFeatures


class Options(BaseModel):
    """The command's flags, which are also the notebooks' parameters."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    study: str = "demo"
    corpus: Path | None = None
    ratings: tuple[Path, ...] = ()
    out: Path | None = None
    cache: Path | None = None
    seed: int | None = Field(None, ge=0, lt=2**31)
    jobs: PositiveInt | None = None
    device: str = "auto"
    scheduler: str | None = None

    @field_validator("study", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return str(value) if isinstance(value, Path) else value

    @field_validator("ratings", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return [value] if isinstance(value, str | Path) else value or ()


def _overridden(study: Study, options: Options) -> Study:
    if options.corpus:
        corpus = options.corpus.expanduser().resolve()
        if corpus != study.corpus.path:
            # What a study says about its own text does not hold for another.
            elsewhere = study.corpus.path and study.corpus.path.name == corpus.name
            replaced = study.corpus.package or (study.stored_features and not elsewhere)
            study = study.with_(
                "corpus", path=corpus, package=None, **({"note": "", "enriched": False} if replaced else {})
            )
        study = study.model_copy(update={"stored_features": None})
    if options.ratings:
        study = study.with_("targets", path=tuple(path.expanduser().resolve() for path in options.ratings), labels="")
    return study if options.seed is None else study.model_copy(update={"seed": options.seed})


def say_skipped(skipped: dict[str, str]) -> None:
    for what, why in skipped.items():
        notice(f"Left out: {what}, because {why}.")


class Run:
    def __init__(self, **options: object) -> None:
        try:
            self.options = Options.model_validate(options)
        except ValidationError as error:
            raise StudyError(f"Bad parameter: {explain(error)}.") from error
        check_device(self.options.device)
        self.study = _overridden(read_study(self.options.study), self.options)
        self.cache = Cache(self.options.cache.resolve() if self.options.cache else cache_root())
        self.workers = Workers(self.options.jobs, self.options.scheduler)
        self.out = (self.options.out or Path("results") / self.study.name).expanduser().resolve()
        self._side_tables: dict[str, pd.DataFrame] = {}

    @property
    def source_line(self) -> str:
        """Goes wherever a result is shown, so that model-labelled ratings never pass for people's."""
        return ", with ".join(filter(None, (f"Study: {self.study.name}", self.study.targets.labels)))

    @cached_property
    def stored(self) -> StoredFeatures | None:
        """The published features, where they have to stand in for the corpus."""
        folder, corpus = self.study.stored_features, self.study.corpus.path
        if not folder or (corpus and corpus.exists()) or not (folder / "stored.json").is_file():
            return None
        stored = StoredFeatures(folder, self.cache, self.workers)
        if stored.differs(self.study, "features"):
            raise StudyError(
                f"{corpus}: no such corpus. The features in {folder} cannot stand in for it, because they were made "
                "with other slices or approaches than the study file has now."
            )
        notice(
            f"The corpus is not here, so this run starts from the published features of the {self.study.name} study, "
            "and redoes classification and analysis."
        )
        return stored

    @cached_property
    def listed(self) -> Ratings | None:
        """The compounds with their ratings. Published features can do without."""
        try:
            return read_targets(
                self.study.targets, self.cache.root, download=not self.stored, language=self.study.corpus.language
            )
        except RatingsUnavailable:
            if not self.stored:
                raise
            return None

    @property
    def ratings(self) -> pd.DataFrame | None:
        rated = self.listed and self.listed.table[[f"{rating}_mean" for rating in RATINGS]].notna().any(axis=None)
        return self.listed.table if self.listed and rated else None

    @cached_property
    def extraction(self) -> Extraction:
        study, corpus = self.study, self.study.corpus
        if self.stored or not (corpus.path or corpus.package):
            raise StudyError(f"The {study.name} study needs its corpus for this: name it with --corpus.")
        if corpus.path and not corpus.path.exists():
            raise StudyError(f"{corpus.path}: no such corpus.")
        if not any(getattr(study, approach) for approach in APPROACHES):
            raise StudyError(f"The {study.name} study has no approach. Add a table such as [frequency] to its file.")
        assert self.listed
        if study.transformers and self.options.device != "auto" and not self.workers.scheduler:
            pick_device(self.options.device)
        describe_models(study, self.cache, self.workers)
        say_skipped(skipped_approaches(study))
        store = build_store(corpus, Slice(study.slices.start, study.slices.end), self.cache, self.workers)
        joined = JoinedCorpus(store, self.listed.targets, study.slices, study.seed)
        return Extraction(Plan(study, joined, self.cache, self.options.device), self.workers)

    @property
    def source(self) -> Extraction | StoredFeatures:
        return self.stored or self.extraction

    @property
    def approaches(self) -> list[str]:
        return self.source.names

    def features(self, approaches: Iterable[str] | None = None) -> pd.DataFrame:
        """Of some approaches or of all. One that the study lacks has no rows."""
        wanted = [name for name in self.approaches if approaches is None or name in approaches]
        return read_rows(self.source.pieces(wanted).values())

    def side_table(self, name: str) -> pd.DataFrame:
        if name not in self._side_tables:
            self._side_tables[name] = self.source.side_table(name)
        return self._side_tables[name]

    def _classes(self, retained: Iterable[str]) -> pd.DataFrame:
        assert self.listed
        folds = max(self.study.classification.folds, self.study.paraphrases.folds)
        return assign_classes(self.listed.table, list(retained), self.study.targets.class_size, folds)

    @cached_property
    def classes(self) -> pd.DataFrame:
        """The rows of targets.csv."""
        study, rated = self.study, self.ratings
        if self.stored and not self.options.ratings and not self.stored.differs(study, "classes"):
            return self.stored.classes()
        if not self.listed:
            raise StudyError("Other classes than the published ones need the ratings: name them with --ratings.")
        if rated is not None and len(rated) < 2 * study.classification.folds:
            self._classes(rated.index)  # refuses, before the corpus is read
        if rated is not None and len(study.slices.of("coarse")) < 2:
            raise TooFewTargets(
                f"a compound must occur in two successive coarse slices, and "
                f"{study.slices.start} to {study.slices.end} is only one. Lower `coarse` under [slices]."
            )
        if self.stored and (absent := set(self.listed.table.index) - set(self.stored.classes()["compound"])):
            notice(f"The published features lack {len(absent)} of the listed compounds, such as {min(absent)!r}.")
        return self._classes(set(self.source.retained()) - set(map(compound_name, study.targets.exclude)))

    @cached_property
    def for_trajectories(self) -> "Run":
        """This run or, where its ratings make no classes, the same without them."""
        try:
            _ = self.classes
        except TooFewTargets as error:
            assert self.listed
            notice(f"{error} Going on without the ratings.")
            unrated = Run(**dict(self.options))
            unrated.listed = replace(self.listed, table=self.listed.table * float("nan"))
            return unrated
        return self

    @cached_property
    def task(self) -> Task:
        classes, protocol = self.classes, self.study.classification
        with_text = self.side_table("slices").query("tokens > 0")
        last = {name: int(with_text.loc[with_text["granularity"] == name, "slice"].max()) for name in GRANULARITIES}
        return Task(classes, Protocol(protocol.folds, protocol.repeats, self.study.seed, protocol.solver), last)

    @property
    def rating(self) -> str:
        """The rating that plots show when they show one."""
        return [*self.task.ratings, "compound"][0]

    @property
    def classified(self) -> bool:
        return bool(self.task.ratings)

    @cached_property
    def scoring(self) -> Scoring:
        task = self.task
        return Scoring(self.study, self.source.pieces(self.approaches), task, self.cache, self.workers)

    @property
    def _controls_lost(self) -> bool:
        """Published controls were scored with the published classes and folds, and mean nothing beside others."""
        if not (stored := self.stored):
            return False
        return stored.differs(self.study, "folds") or self.classes.values.tolist() != stored.classes().values.tolist()

    @cached_property
    def retrained_controls(self) -> pd.DataFrame:
        if self.stored:
            return controls.joined([] if self._controls_lost else [self.stored.side_table("controls")])
        return controls.joined(controls.retrained(self.extraction, self.scoring))

    @cached_property
    def controls(self) -> pd.DataFrame:
        """Rows as in scores.parquet, with a column `control`."""
        return controls.joined([self.retrained_controls, *controls.rescored(self.scoring, self.side_table)])

    @cached_property
    def predictors(self) -> dict[tuple[str, str], Predictor]:
        return {} if self.ratings is None else self.scoring.predictors(self.ratings)

    @property
    def skipped(self) -> dict[str, str]:
        """What this run leaves out, and why."""
        skipped = {"reading the corpus": "it is not here"} if self.stored else skipped_approaches(self.study)
        if "topics" in self.approaches and len(topics := self.side_table("topics")):
            for (granularity, level), own in topics.groupby(["granularity", "param"]):
                if len(own) == 1:
                    skipped[f"topic level {level} on {granularity} slices"] = "it has collapsed to one topic"
        if self._controls_lost:
            skipped["the controls that retrain"] = "the published ones have other classes or folds"
        if self.ratings is None and self.stored:
            skipped["graded scores and the combined predictor"] = (
                "they need the ratings, which are not here (--ratings)"
            )
        elif self.ratings is None:
            skipped["classification"] = "the compounds have no ratings to make classes from"
        return skipped

    @property
    def transformers(self) -> list[str]:
        return [name for name in self.approaches if table.is_transformer(name)]
