"""The Python interface for users' own notebooks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_list_like

from compound_drift.base.feature_table import NAMES, SETTING
from compound_drift.base.messages import StudyError
from compound_drift.base.study import RATINGS
from compound_drift.compounds.ratings import Ratings
from compound_drift.evaluation.predictor import read_models
from compound_drift.evaluation.summaries import described
from compound_drift.evaluation.trajectories import latest_slices
from compound_drift.evaluation.user_features import checked_features
from compound_drift.report import time_plots
from compound_drift.report.style import drawing
from compound_drift.report.trace import Trace
from compound_drift.study.features import Features
from compound_drift.study.scoring import Scoring, summarise
from compound_drift.study.setup import Setup, set_up
from compound_drift.study.task import features_of, task_of
from compound_drift.traces import tracing, unlisted
from compound_drift.traces.prediction import FEWEST_OCCURRENCES


def load_study(
    study: str | Path = "demo",
    *,
    corpus: str | Path | None = None,
    ratings: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    language: str | None = None,
) -> "LoadedStudy":
    """Open `demo`, `open`, `ccoha` or a study file. Nothing is computed until it is asked for."""
    return LoadedStudy(
        set_up(
            study=study,
            corpus=corpus,
            ratings=ratings,
            jobs=jobs,
            device=device,
            scheduler=scheduler,
            language=language,
        )
    )


def _several(value: Any) -> list:
    return list(value) if is_list_like(value) else [value]


def _filtered(frame: pd.DataFrame, where: dict[str, object]) -> pd.DataFrame:
    for column, value in where.items():
        if column not in frame:
            raise StudyError(f"There is no column {column!r}; there are {', '.join(frame)}.")
        wanted = _several(value)
        if len(frame) and (absent := [each for each in wanted if not (frame[column] == each).any()]):
            known = ", ".join(map(repr, sorted(set(frame[column].unique().tolist()))[:20]))
            raise StudyError(f"No row is left with {column} = {absent[0]!r}; there are {known}.")
        frame = frame[frame[column].isin(wanted)]
    return frame.reset_index(drop=True)


class LoadedStudy:
    """A study's results, from the cache where it has them. Get one from `load_study`."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    @cached_property
    def _extracted(self) -> tuple[Features, Ratings | None]:
        return features_of(self._setup)

    @cached_property
    def _lenient(self) -> Scoring:
        """Without the ratings, if those make no classes."""
        return Scoring(self._setup, self._extracted[0], task_of(self._setup, *self._extracted, need_classes=False))

    @cached_property
    def _classified(self) -> Scoring:
        if not task_of(self._setup, *self._extracted).ratings:
            raise StudyError(
                f"The compounds of the {self._setup.study.name} study have no ratings, so nothing is scored."
            )
        return self._lenient

    def __repr__(self) -> str:
        return f"<{self._setup.source_line}>"

    def targets(self) -> pd.DataFrame:
        """The compounds with their classes, as in targets.csv."""
        return task_of(self._setup, *self._extracted).classes.copy()

    def features(self, **where: object) -> pd.DataFrame:
        """Rows of features.parquet, such as `features(approach="BERT", compound="gold mine")`, or lists."""
        features, _ = self._extracted
        named = _several(where.get("approach"))
        return _filtered(features.table(named if set(named) <= set(features.pieces) else None), where).astype(
            dict.fromkeys(NAMES, str)
        )

    def scores(self, **where: object) -> pd.DataFrame:
        """Rows of scores.parquet, such as `scores(rating="head", span="diachronic")`."""
        return _filtered(self._classified.scores.table, where)

    def score(self, features: pd.DataFrame) -> pd.DataFrame:
        """Score features of your own with the study's classes and folds.

        They need the columns `compound`, `slice` and `value`. Any of the six setting columns tell features apart.
        """
        task = self._classified.task
        rows = checked_features(features, task.classes["compound"], self._setup.study.corpus.language)
        return replace(task, last_slices=latest_slices(rows)).classify(rows, threads=self._setup.workers.cores).table

    def trace(
        self, compound: str, *, approach: str | None = None, layer: int | str | None = None, granularity: str = "fine"
    ) -> Trace:
        """The history of any compound in the corpus."""
        return tracing.trace(self._lenient, compound, approach, layer, granularity)

    def drifting(self, occurrences: int = 5) -> pd.DataFrame:
        """The corpus's own compounds, by how far they have drifted from their constituents."""
        return unlisted.drifting_compounds(self._lenient, occurrences)

    def plot(
        self, *compounds: str | Iterable[str], ax: Axes | None = None, rating: str | None = None, **setting: str
    ) -> Axes:
        """Listed compounds over time against the class means, for the one setting that the keywords leave."""
        if rating not in (None, *RATINGS):
            raise StudyError(f"There is no rating {rating!r}; there are {', '.join(RATINGS)}.")
        rows = self.features(**({"granularity": "fine"} | setting))
        if open_columns := [column for column in SETTING if rows[column].nunique() > 1]:
            choices = "; ".join(f"{name} ({', '.join(sorted(rows[name].unique())[:16])})" for name in open_columns)
            raise StudyError(f"Several settings fit. Choose: {choices}.")
        task = self._lenient.task
        names = [unlisted.resolve(self._lenient, compound) for each in compounds for compound in _several(each)]
        if others := sorted(set(names) - set(task.classes["compound"])):
            raise StudyError(f"The study does not list {', '.join(others)}. Use trace() for such compounds.")
        with drawing():
            if ax is None:
                from matplotlib import pyplot

                ax = pyplot.subplots(layout="constrained")[1]
            time_plots.trajectory(ax, rows, task.classes, names, rating or task.rating)
            ax.legend(title=self._setup.source_line)
        return ax

    def predict(self, predictor: str | Path, *compounds: str | Iterable[str]) -> pd.DataFrame:
        """Apply any run's predictor.json to some compounds of this study's corpus, or to all that it lists.

        Each rating's `full` model is used if the features have all its inputs, and otherwise the `portable` one.
        """
        models, scoring = read_models(Path(predictor).expanduser()), self._lenient
        listed = scoring.task.classes["compound"].tolist()
        names = (
            list(
                dict.fromkeys(unlisted.resolve(scoring, compound) for each in compounds for compound in _several(each))
            )
            or listed
        )
        further = [name for name in names if name not in listed]
        features = unlisted.with_compounds(unlisted.plan_of(scoring), further) if further else scoring.features
        inputs, found = summarise(features.table(), "full").reindex(names), {}
        counts = features.side_table("occurrences").query("granularity == 'fine'").groupby("compound")["occurrences"]
        known = counts.sum().reindex(names) >= FEWEST_OCCURRENCES
        lacking = {key: set(model.columns) - set(described(inputs)["name"]) for key, model in models.items()}
        for version, rating in sorted((key for key in models if not lacking[key]), reverse=True):
            predicted = models[version, rating].predict(inputs)
            called = {"predicted": predicted, "predicted_class": models[version, rating].classify(predicted)}
            found[rating] = (
                pd.DataFrame(called, inputs.index).where(known, axis=0).assign(rating=rating, version=version)
            )
        if missing := [key for key in models if key[1] not in found]:
            raise StudyError(
                f"{predictor} needs {min(lacking[missing[-1]])!r}, which this study's approaches do not give."
            )
        return pd.concat([found[rating] for rating in RATINGS if rating in found]).reset_index()
