"""The evaluation of a feature table, as cached pieces."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from compound_drift.approaches.plan import ROWS
from compound_drift.base import feature_table as table
from compound_drift.base.cache import Cache, Piece
from compound_drift.base.study import RATINGS, Study
from compound_drift.base.workers import Workers
from compound_drift.evaluation import graded, predictor, selection, summaries
from compound_drift.evaluation.crossval import Protocol, Scores, classify
from compound_drift.papers import claims

VERSION = 1
TABLE = "table.parquet"
GRIDS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "all": lambda frame: slice(None),
    "2024": table.in_2024_grid,
    # What an approach's best is chosen from: the 2024 pairings stay out, and further approaches search their own.
    "searched": lambda frame: ~frame["vectors"].isin(table.PAIRINGS_2024[2:]),
}


def read_rows(pieces: Iterable[Piece]) -> pd.DataFrame:
    return table.concat(table.read_features(piece.folder / ROWS) for piece in pieces)


def read_scores(pieces: Iterable[Piece]) -> Scores:
    return Scores.concat(Scores.load(piece.folder) for piece in pieces)


@dataclass(frozen=True)
class Task:
    """What every evaluation is given, besides features."""

    classes: pd.DataFrame
    protocol: Protocol
    last_slices: Mapping[str, int]

    @property
    def ratings(self) -> list[str]:
        return [rating for rating in RATINGS if (self.classes[f"class_{rating}"] != "").any()]

    def key(self, rating: str) -> tuple:
        classes = self.classes[["compound", f"class_{rating}"]].to_numpy().tolist()
        return VERSION, rating, classes, astuple(self.protocol), self.last_slices

    def classify(self, features: pd.DataFrame, **options: Any) -> Scores:
        """For every rating that has classes."""
        return Scores.concat(
            classify(features, self.classes, rating, self.protocol, self.last_slices, **options)
            for rating in self.ratings
        )


def _classify(folder: Path, features: Piece, grid: str, task: Task, rating: str) -> None:
    rows = read_rows([features])
    classify(rows[GRIDS[grid](rows)], task.classes, rating, task.protocol, task.last_slices).save(folder)


def _tabulate(folder: Path, make: Callable[..., pd.DataFrame], *arguments: Any) -> None:
    make(*arguments).to_parquet(folder / TABLE, index=False)


def _permuted(features: Piece, task: Task, rating: str, permutation: int, most: int | None) -> pd.DataFrame:
    rows = read_rows([features])
    return selection.permuted_best(
        rows[GRIDS["searched"](rows)], task.classes, rating, task.protocol, permutation, most
    )


def _best(pieces: list[Piece], bootstraps: int, seed: int) -> pd.DataFrame:
    scores = read_scores(pieces)
    scores = scores.select(GRIDS["searched"](scores.table))
    papers = table.in_2025_grid(scores.table)
    further = selection.best_by_approach(scores.select(~papers), bootstraps, seed).query("approach != 'all'")
    parts = [selection.best_by_approach(scores.select(papers), bootstraps, seed), further]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def _graded(features: Piece, ratings: pd.DataFrame, task: Task) -> pd.DataFrame:
    retained = task.classes.query("retained")["compound"]
    return graded.graded_scores(read_rows([features]), ratings, retained, task.last_slices)


def _verdicts(features: list[Piece], ours: list[Piece], theirs: list[Piece], task: Task, *options: Any) -> pd.DataFrame:
    scores = read_scores(ours)
    scores = scores.select(table.in_2025_grid(scores.table))
    return claims.verdicts(scores, read_scores(theirs), read_rows(features), task.classes, *options)


def _summaries(features: list[Piece]) -> pd.DataFrame:
    return summaries.summarise(read_rows(features)).reset_index()


def _predict(
    folder: Path, summarised: Piece, version: str, ratings: pd.Series, task: Task, rating: str, bootstraps: int
) -> None:
    candidates = pd.read_parquet(summarised.folder / TABLE).set_index("compound")
    classes = task.classes.set_index("compound")[f"class_{rating}"]
    candidates = summaries.portable(candidates) if version == "portable" else candidates
    fitted = predictor.evaluate(candidates.reindex(ratings.index), ratings, classes, task.protocol, bootstraps)
    fitted.save(folder)


@dataclass(frozen=True)
class Scoring:
    study: Study
    features: Mapping[str, Piece]
    task: Task
    cache: Cache
    workers: Workers

    def _piece(self, stage: str, key: Any, needs: Iterable[Piece], make: Callable, *arguments: Any) -> Piece:
        return self.cache.piece(stage, (VERSION, key), _tabulate, make, *arguments, needs=tuple(needs))

    def _table(self, pieces: list[Piece]) -> pd.DataFrame:
        self.workers.finish(pieces)
        tables = [pd.read_parquet(piece.folder / TABLE) for piece in pieces]
        return pd.concat([t for t in tables if len(t)] or tables or [pd.DataFrame()], ignore_index=True)

    def _classified(self, grid: str) -> list[Piece]:
        task, features = self.task, self.features
        if grid == "2024":
            theirs = self.study.paraphrases
            task = replace(task, protocol=replace(task.protocol, folds=theirs.folds, repeats=theirs.repeats))
            features = {name: piece for name, piece in features.items() if name in ("cooccurrence", "topics")}
        return [
            self.cache.piece(
                "classification", (task.key(rating), grid), _classify, own, grid, task, rating, needs=(own,)
            )
            for own in features.values()
            for rating in task.ratings
        ]

    def _scores(self, grid: str) -> Scores:
        self.workers.finish(pieces := self._classified(grid))
        return read_scores(pieces)

    @cached_property
    def scores(self) -> Scores:
        """Every setting, by the 2025 protocol."""
        return self._scores("all")

    @cached_property
    def scores_2024(self) -> Scores:
        return self._scores("2024")

    @cached_property
    def permutations(self) -> pd.DataFrame:
        """Each approach's best on each permutation of the labels. Approach `all` is the 2025 grid's."""
        settings, task = self.study.selection, self.task
        most = settings.permutation_settings
        found = self._table(
            [
                self._piece(
                    "permutations", (task.key(rating), number, most), [own], _permuted, own, task, rating, number, most
                )
                for own in self.features.values()
                for rating in task.ratings
                for number in range(settings.permutations)
            ]
        )
        if found.empty:
            return pd.DataFrame(columns=["approach", "rating", "permutation", "settings", "accuracy"])
        papers = found[~found["approach"].isin(table.FURTHER_APPROACHES)]
        overall = papers.groupby(["rating", "permutation"], as_index=False).agg({"settings": "sum", "accuracy": "max"})
        return pd.concat([found, overall.assign(approach="all")], ignore_index=True)

    @cached_property
    def best(self) -> pd.DataFrame:
        """Each approach's best diachronic setting, with its corrected estimate and the same search's on noise."""
        pieces, options = self._classified("all"), (self.study.selection.bootstraps, self.study.seed)
        best = self._table([self._piece("selection", options, pieces, _best, pieces, *options)])
        noise = self.permutations.astype({"accuracy": float}).groupby(["approach", "rating"])
        noise = noise.agg(
            permuted=("accuracy", "mean"), permuted_max=("accuracy", "max"), permuted_of=("settings", "max")
        )
        return best.join(noise, on=["approach", "rating"])

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        study, ours, theirs = self.study, self._classified("all"), self._classified("2024")
        features = list(self.features.values())
        options = (study.selection.bootstraps, study.seed, study.selection.margin, study.corpus.enriched)
        needs = features + ours + theirs
        return self._table(
            [self._piece("verdicts", options, needs, _verdicts, features, ours, theirs, self.task, *options)]
        )

    def graded(self, ratings: pd.DataFrame) -> pd.DataFrame:
        key = (ratings.to_csv(), self.task.classes["retained"].tolist(), self.task.last_slices)
        return self._table(
            [self._piece("graded", key, [own], _graded, own, ratings, self.task) for own in self.features.values()]
        )

    @cached_property
    def _summarised(self) -> Piece:
        features = list(self.features.values())
        return self.cache.piece("summaries", summaries.VERSION, _tabulate, _summaries, features, needs=tuple(features))

    @property
    def summaries(self) -> pd.DataFrame:
        return self._table([self._summarised]).set_index("compound")

    def predictors(self, ratings: pd.DataFrame) -> dict[tuple[str, str], predictor.Predictor]:
        """By version (`full`, or `portable` for compounds outside the study, if any approach is) and rating."""
        retained, bootstraps = self.task.classes.query("retained")["compound"], self.study.selection.bootstraps
        pieces = {}
        for version in predictor.VERSIONS:
            for rating in self.task.ratings:
                means = ratings[f"{rating}_mean"].reindex(retained).dropna()
                key = (predictor.VERSION, version, self.task.key(rating), means.to_dict(), bootstraps)
                arguments = (self._summarised, version, means, self.task, rating, bootstraps)
                pieces[version, rating] = self.cache.piece("predictor", key, _predict, *arguments, needs=arguments[:1])
        self.workers.finish(pieces.values())
        fitted = {name: predictor.Predictor.load(piece.folder) for name, piece in pieces.items()}
        return {name: own for name, own in fitted.items() if name[0] == "full" or own.figures["candidates"]}
