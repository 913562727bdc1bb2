"""A study's published features, which stand in for its corpus where that is absent."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from compound_drift.approaches.plan import ROWS
from compound_drift.base import feature_table as table
from compound_drift.base.cache import Cache, Piece, file_digest
from compound_drift.base.messages import StudyError
from compound_drift.base.study import Study
from compound_drift.base.workers import Workers
from compound_drift.pipeline.extraction import APPROACHES

FORMAT_VERSION = 1
SIDE_TABLES = ("slices", "occurrences", "neighbours", "topics", "topic_graphs", "models")


def settings_of(study: Study) -> dict:
    """What published features depend on, and then what their classes and controls do."""
    tables = study.model_dump(mode="json", exclude_defaults=True)
    return {
        "features": {name: tables.get(name) for name in ("slices", *APPROACHES)},
        "classes": [study.targets.class_size, list(study.targets.exclude)],
        "folds": [study.seed, study.classification.folds, study.classification.repeats],
    }


def _split(folder: Path, path: Path, approach: str) -> None:
    table.write_parquet(table.read_features(path, approach), folder / ROWS)


@dataclass(frozen=True)
class StoredFeatures:
    """Answers as an `Extraction` does."""

    folder: Path
    cache: Cache
    workers: Workers

    @cached_property
    def summary(self) -> dict:
        summary = json.loads((self.folder / "stored.json").read_text())
        if summary["format_version"] > FORMAT_VERSION:
            raise StudyError(f"{self.folder} was written by a later release; upgrade compound-drift.")
        return summary

    def differs(self, study: Study, aspect: str) -> bool:
        return self.summary["settings"][aspect] != settings_of(study)[aspect]

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {path.name: file_digest(path) for path in sorted(self.folder.glob("*.parquet"))}

    @property
    def names(self) -> list[str]:
        return self.summary["approaches"]

    def pieces(self, names: Iterable[str]) -> dict[str, Piece]:
        path = self.folder / "features.parquet"
        key = self.checksums[path.name]
        pieces = {name: self.cache.piece("features", (key, name), _split, path, name) for name in names}
        self.workers.finish(pieces.values())
        return pieces

    def classes(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "targets.csv", keep_default_na=False)

    def retained(self) -> list[str]:
        return self.classes().query("retained")["compound"].tolist()

    def side_table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.folder / f"{name}.parquet")


def store_features(
    study: Study, features: pd.DataFrame, approaches: list[str], classes: pd.DataFrame, side: Mapping[str, pd.DataFrame]
) -> None:
    folder = study.stored_features
    assert folder
    table.write_parquet(features, folder / "features.parquet", compression_level=19)
    classes.to_csv(folder / "targets.csv", index=False)
    for name, frame in side.items():
        frame.to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")
    summary = {"format_version": FORMAT_VERSION, "approaches": approaches, "settings": settings_of(study)}
    (folder / "stored.json").write_text(json.dumps(summary, indent=2) + "\n")
