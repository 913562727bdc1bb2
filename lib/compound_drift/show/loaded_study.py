"""What `load_study` returns: a study's tables and plots, on request."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_list_like

from compound_drift.base.messages import StudyError, notice
from compound_drift.base.places import located
from compound_drift.base.settings import RATINGS
from compound_drift.base.wording import and_list
from compound_drift.show import tables, time_plots
from compound_drift.show.style import drawing
from compound_drift.study import unlisted
from compound_drift.study.evaluation.predictor import read_models
from compound_drift.study.evaluation.summaries import described
from compound_drift.study.evaluation.trajectories import latest_slices
from compound_drift.study.evaluation.user_features import checked_features
from compound_drift.study.feature_table import NAMES, SETTING, concat, matching
from compound_drift.study.features import Features
from compound_drift.study.scoring import Scoring, summarise
from compound_drift.study.setup import Setup
from compound_drift.study.task import features_of, task_of
from compound_drift.text.compounds.ratings import Ratings

FEWEST_OCCURRENCES = 5  # for a prediction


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
        self._features_by_compound: dict[str, Features] = {}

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

    def _names(self, compounds: Iterable[str | Iterable[str]]) -> list[str]:
        names = (unlisted.resolve(self._lenient, typed) for each in compounds for typed in _several(each))
        return list(dict.fromkeys(names))

    def _features_with(self, compound: str) -> Features:
        if compound not in self._features_by_compound:
            self._features_by_compound[compound] = unlisted.features_with(self._lenient, compound)
        return self._features_by_compound[compound]

    def _rows(self, approach: object, compounds: Iterable[str] = ()) -> pd.DataFrame:
        """The study's rows of some approaches, or of all, and those of the `compounds` that it does not list."""
        features, approaches = self._extracted[0], _several(approach)
        are_known = set(approaches) <= set(features.pieces)
        parts = [features.table(approaches if are_known else None)]
        for compound in compounds:
            if (extended := self._features_with(compound)) is features:
                continue
            if are_known and (retrained := [name for name in approaches if name not in extended.pieces]):
                raise StudyError(
                    f"The study does not list {compound!r}, and {retrained[0]} would have to be trained again for it. "
                    "Add it to the study's compounds, or choose another approach."
                )
            parts.append(matching(extended.table(approaches if are_known else None), compound=compound))
        return concat(parts) if len(parts) > 1 else parts[0]

    def __repr__(self) -> str:
        return f"<{self._setup.source_line}>"

    def targets(self) -> pd.DataFrame:
        """The compounds with their classes, as in targets.csv."""
        return task_of(self._setup, *self._extracted).classes.copy()

    def features(self, **where: Any) -> pd.DataFrame:
        """Rows of features.parquet, such as `features(approach="BERT", compound="gold mine")`.

        Each keyword is a column, with one value or a list. A `compound` that the study does not list is measured now,
        by the approaches that need no retraining. Raises StudyError for a value that no row has.
        """
        compounds = self._names([where["compound"]]) if "compound" in where else []
        rows = self._rows(where.get("approach"), compounds)
        where |= {"compound": compounds} if compounds else {}
        return _filtered(rows, where).astype(dict.fromkeys(NAMES, str))

    def neighbours(self, compound: str, count: int = 5) -> pd.DataFrame:
        """The `count` nearest words of any compound and of its constituents, in each coarse slice that has it.

        The columns are `slice`, `word`, `neighbours` and the `approach` that found them.
        """
        (name,) = self._names([[compound]])
        nearest = self._features_with(name).side_table("neighbours")
        table = tables.neighbours(nearest, name, self._setup.study.corpus.language, count)
        return table.assign(approach=", ".join(nearest["approach"].unique()))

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

    def plot(
        self, *compounds: str | Iterable[str], ax: Axes | None = None, rating: str | None = None, **setting: str
    ) -> Axes:
        """Any compounds over time, against the means of the classes.

        compounds: listed or not, as for `features`.
        ax: where to draw, in place of a new figure.
        rating: whose classes to draw: compound, modifier or head.
        setting: columns of the feature table, enough to leave one setting. Slices are `fine` unless it says otherwise.
        """
        if rating not in (None, *RATINGS):
            raise StudyError(f"There is no rating {rating!r}; there are {', '.join(RATINGS)}.")
        task, names = self._lenient.task, self._names(compounds)
        rows = _filtered(self._rows(setting.get("approach"), names), {"granularity": "fine", **setting})
        rows = rows.astype(dict.fromkeys(NAMES, str))
        if open_columns := [column for column in SETTING if rows[column].nunique() > 1]:
            choices = "; ".join(f"{name} ({', '.join(sorted(rows[name].unique())[:16])})" for name in open_columns)
            raise StudyError(f"Several settings fit. Choose: {choices}.")
        if without := [name for name in names if not (rows["compound"] == name).any()]:
            notice(f"This setting has no value for {and_list(without)}.")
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
        models, scoring = read_models(located(predictor)), self._lenient
        listed = scoring.task.classes["compound"].tolist()
        names = self._names(compounds) or listed
        further = [name for name in names if name not in listed]
        features = unlisted.with_compounds(unlisted.plan_of(scoring), further) if further else scoring.features
        inputs, found = summarise(features.table(), "full").reindex(names), {}
        counts = features.side_table("occurrences").query("granularity == 'fine'").groupby("compound")["occurrences"]
        is_attested = counts.sum().reindex(names) >= FEWEST_OCCURRENCES
        lacking = {key: set(model.columns) - set(described(inputs)["name"]) for key, model in models.items()}
        for version, rating in sorted((key for key in models if not lacking[key]), reverse=True):
            predicted = models[version, rating].predict(inputs)
            called = {"predicted": predicted, "predicted_class": models[version, rating].classify(predicted)}
            table = pd.DataFrame(called, inputs.index).where(is_attested, axis=0)
            found[rating] = table.assign(rating=rating, version=version)
        if missing := [key for key in models if key[1] not in found]:
            raise StudyError(
                f"{predictor} needs {min(lacking[missing[-1]])!r}, which this study's approaches do not give."
            )
        return pd.concat([found[rating] for rating in RATINGS if rating in found]).reset_index()
