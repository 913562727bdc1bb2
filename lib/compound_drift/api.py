"""The Python interface for users' own notebooks."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes

from compound_drift.base.feature_table import NAMES, SETTING, matching
from compound_drift.base.messages import StudyError
from compound_drift.base.study import RATINGS
from compound_drift.evaluation.own_features import checked_features
from compound_drift.evaluation.trajectories import latest_slices
from compound_drift.pipeline import discovery, tracing
from compound_drift.pipeline.run import Run
from compound_drift.pipeline.scoring import Task
from compound_drift.report import time_plots
from compound_drift.report.style import STYLE
from compound_drift.report.trace import Trace


def load_study(
    study: str | Path = "demo",
    *,
    corpus: str | Path | None = None,
    ratings: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    device: str = "auto",
    scheduler: str | None = None,
) -> "LoadedStudy":
    """Open `demo`, `open`, `ccoha` or a study file. Nothing is computed until it is asked for."""
    return LoadedStudy(Run(study=study, corpus=corpus, ratings=ratings, jobs=jobs, device=device, scheduler=scheduler))


def _filtered(frame: pd.DataFrame, where: dict[str, object]) -> pd.DataFrame:
    for column, value in where.items():
        if column not in frame:
            raise StudyError(f"There is no column {column!r}; there are {', '.join(frame)}.")
        if len(frame) and not (frame[column] == value).any():
            known = ", ".join(map(repr, sorted(set(frame[column].unique().tolist()))[:20]))
            raise StudyError(f"No row is left with {column} = {value!r}; there are {known}.")
        frame = matching(frame, **{column: value})
    return frame.reset_index(drop=True)


class LoadedStudy:
    """A study's results, from the cache where it has them. Get one from `load_study`."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __repr__(self) -> str:
        return f"<{self._run.source_line}>"

    def targets(self) -> pd.DataFrame:
        """The compounds with their classes, as in targets.csv."""
        return self._run.classes.copy()

    def features(self, **where: object) -> pd.DataFrame:
        """Rows of features.parquet, such as `features(approach="BERT", compound="gold mine")`."""
        approaches = [str(where["approach"])] if where.get("approach") in self._run.approaches else None
        return _filtered(self._run.features(approaches), where).astype(dict.fromkeys(NAMES, str))

    def scores(self, **where: object) -> pd.DataFrame:
        """Rows of scores.parquet, such as `scores(rating="head", span="diachronic")`."""
        self._need_classes()
        return _filtered(self._run.scoring.scores.table, where)

    def score(self, features: pd.DataFrame) -> pd.DataFrame:
        """Score features of your own with the study's classes and folds.

        They need the columns `compound`, `slice` and `value`. Any of the six setting columns tell features apart.
        """
        self._need_classes()
        task = self._run.task
        rows = checked_features(features, task.classes["compound"])
        return (
            Task(task.classes, task.protocol, latest_slices(rows)).classify(rows, threads=self._run.workers.cores).table
        )

    def trace(
        self, compound: str, *, approach: str | None = None, layer: int | None = None, granularity: str = "fine"
    ) -> Trace:
        """The history of any noun-noun compound in the corpus."""
        return tracing.trace(self._run, compound, approach, layer, granularity)

    def drifting(self, occurrences: int = 5) -> pd.DataFrame:
        """The corpus's own compounds, by how far they have drifted from their constituents."""
        return discovery.drifting_compounds(self._run.for_trajectories, occurrences)

    def plot(self, *compounds: str, ax: Axes | None = None, rating: str | None = None, **setting: str) -> Axes:
        """Listed compounds over time against the class means, for the one setting that the keywords leave."""
        if rating not in (None, *RATINGS):
            raise StudyError(f"There is no rating {rating!r}; there are {', '.join(RATINGS)}.")
        rows = self.features(**({"granularity": "fine"} | setting))
        if open_columns := [column for column in SETTING if rows[column].nunique() > 1]:
            choices = "; ".join(f"{name} ({', '.join(sorted(rows[name].unique())[:16])})" for name in open_columns)
            raise StudyError(f"Several settings fit. Choose: {choices}.")
        run = self._run.for_trajectories
        names = [tracing.resolve(run, compound) for compound in compounds]
        if unlisted := sorted(set(names) - set(run.classes["compound"])):
            raise StudyError(f"The study does not list {', '.join(unlisted)}. Use trace() for such compounds.")
        with mpl.rc_context(STYLE):
            if ax is None:
                from matplotlib import pyplot

                ax = pyplot.subplots(layout="constrained")[1]
            time_plots.trajectory(ax, rows, run.classes, names, rating or run.rating)
            ax.legend(title=run.source_line)
        return ax

    def _need_classes(self) -> None:
        if not self._run.classified:
            raise StudyError(
                f"The compounds of the {self._run.study.name} study have no ratings, so nothing is scored."
            )
