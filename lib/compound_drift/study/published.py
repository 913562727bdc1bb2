"""A study's published features, which stand in for its corpus where that is absent."""

import json
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

import pandas as pd

from compound_drift.base.cache import Piece, file_digest
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.settings import Study
from compound_drift.study import feature_table as table
from compound_drift.study.approaches import registry
from compound_drift.study.approaches.plan import ROWS
from compound_drift.study.features import SIDE_TABLES, Features, Publication
from compound_drift.study.setup import Setup

FORMAT_VERSION = 1
SPEED_KEYS = {"half_precision", "batch_tokens"}  # they move only last digits
SHARED_TABLES = ("slices", "matching")  # every approach depends on them


def _settings(study: Study) -> dict:
    """What published features depend on, and then what their classes and controls do."""
    tables = {name: keys.model_dump(mode="json", exclude_defaults=True) for name, keys in study.tables.items()}
    tables |= {name: getattr(study, name).model_dump(exclude_defaults=True) or None for name in SHARED_TABLES}
    retain = [] if study.targets.retain == "attested" else [study.targets.retain]
    return {
        "features": tables,
        "classes": [study.targets.class_size, list(study.targets.exclude), *retain],
        "folds": [study.fold_seed, study.classification.folds, study.classification.repeats],
    }


def _method(settings: dict, tables: Iterable[str]) -> dict:
    """What decides some approaches' features. A table that a study lacks may be null or absent."""
    given = {name: keys for name in tables if (keys := settings["features"].get(name)) is not None}
    return {name: {key: keys[key] for key in keys.keys() - SPEED_KEYS} for name, keys in given.items()}


def _split(folder: Path, path: Path, approach: str) -> None:
    table.write_parquet(table.read_features(path, approach), folder / ROWS)


def published_features(setup: Setup) -> Features | None:
    """The published features, if the study has some and its corpus is not here."""
    study, folder, corpus = setup.study, setup.study.stored_features, setup.study.corpus.path
    if not folder or (corpus and corpus.exists()) or not (folder / "stored.json").is_file():
        return None
    summary, ours = json.loads((folder / "stored.json").read_text()), _settings(study)
    if summary["format_version"] > FORMAT_VERSION:
        raise StudyError(f"{folder} was written by a later release; upgrade compound-drift.")
    theirs = summary["settings"]
    made = {*SHARED_TABLES, *(name for name, keys in theirs["features"].items() if keys is not None)}
    unpublished = {name: "the published features lack it" for name in study.tables if name not in made}
    # A copy of the study file from an earlier release lacks the approaches that were added since.
    unasked = [each for each in registry.APPROACHES if not each.papers and each.table not in study.tables]
    tables = made - {each.table for each in unasked}
    approaches = [name for name in summary["approaches"] if registry.named(name) not in unasked]
    if _method(theirs, tables) != _method(ours, tables):
        raise StudyError(
            f"{corpus}: no such corpus. The features in {folder} cannot stand in for it, because they were made "
            "with other slices, matching or approaches than the study file has now."
        )
    notice(
        f"The corpus is not here, so this run starts from the published features of the {study.name} study, "
        "and redoes classification and analysis."
    )
    checksums = {path.name: file_digest(path) for path in sorted(folder.glob("*.parquet"))}

    def finished(name: str) -> Piece:
        path = folder / "features.parquet"
        setup.workers.finish([piece := setup.cache.piece("features", (checksums[path.name], name), _split, path, name)])
        return piece

    classes = pd.read_csv(folder / "targets.csv", keep_default_na=False)
    same = (theirs["classes"] == ours["classes"], theirs["folds"] == ours["folds"])
    controls = pd.read_parquet(folder / "controls.parquet")
    controls = controls[controls["approach"].isin(approaches)].reset_index(drop=True)
    # The first releases published no judged uses.
    side_tables = [name for name in SIDE_TABLES if name != "judged_uses" or f"{name}.parquet" in checksums]
    return Features(
        {name: partial(finished, name) for name in approaches},
        {name: cache(partial(pd.read_parquet, folder / f"{name}.parquet")) for name in side_tables},
        {"reading the corpus": "it is not here"} | unpublished,
        publication=Publication(classes, controls, *same, checksums),
    )


def store_features(
    folder: Path, study: Study, features: Features, classes: pd.DataFrame, controls: pd.DataFrame
) -> None:
    """Write what `published_features` reads."""
    table.write_parquet(features.table(), folder / "features.parquet", compression_level=19)
    classes.to_csv(folder / "targets.csv", index=False)
    for name, frame in ({name: features.side_table(name) for name in SIDE_TABLES} | {"controls": controls}).items():
        frame.to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")
    summary = {"format_version": FORMAT_VERSION, "approaches": list(features.pieces), "settings": _settings(study)}
    (folder / "stored.json").write_text(json.dumps(summary, indent=2) + "\n")
