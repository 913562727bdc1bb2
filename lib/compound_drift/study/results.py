"""The files that a run leaves for users to load, and its provenance."""

import importlib.metadata
import json
import platform
from collections.abc import Iterable
from pathlib import Path

from compound_drift.base import messages
from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import locked
from compound_drift.base.places import HOME
from compound_drift.base.sheets import as_csv
from compound_drift.study import controls
from compound_drift.study.evaluation import predictor
from compound_drift.study.feature_table import as_parquet
from compound_drift.study.features import SIDE_TABLES, Features, say_skipped
from compound_drift.study.scoring import Scoring
from compound_drift.study.setup import Setup
from compound_drift.study.task import features_of
from compound_drift.text.compounds.ratings import Ratings
from compound_drift.text.corpus.build import input_checksums

FORMAT_VERSION = 1
PROVENANCE = "provenance.json"
LIBRARIES = ["compound-drift", "numpy", "scipy", "pandas", "scikit-learn", "numba", "gensim", "torch", "transformers"]
LIBRARIES += ["spacy", "HanTa", "graph-tool", "papermill"]
RESULTS = ["targets.csv", "features.parquet", "scores.parquet", "scores_2024.parquet", "graded_scores.parquet"]
RESULTS += ["predictor.json", *(f"controls/{control}.parquet" for control in controls.CONTROLS)]


def check_folder(setup: Setup, patterns: Iterable[str]) -> None:
    """Refuse, before any work, a folder in which somebody else's file has a name that fits `patterns`."""
    if setup.out in {HOME, *setup.outputs.inputs}:
        raise StudyError(
            f"--out {setup.out}: the results would overwrite the study's own files. Choose another folder."
        )
    setup.outputs.check(patterns)


def read_provenance(setup: Setup) -> dict:
    """That of the latest run in the study's folder, or else an empty one."""
    try:
        return json.loads((setup.out / setup.outputs.written()[PROVENANCE]).read_bytes())
    except (OSError, ValueError, KeyError):
        return {}


def _lacking(features: Features) -> dict[str, str]:
    skipped = dict(features.skipped)
    if len(topics := features.side_table("topics")):
        for (granularity, level), count in topics.groupby(["granularity", "param"]).size().items():
            if count == 1:
                skipped[f"topic level {level} on {granularity} slices"] = "it has collapsed to one topic"
    return skipped


def left_out(scoring: Scoring) -> dict[str, str]:
    """What a run leaves out, and why."""
    features, skipped = scoring.features, _lacking(scoring.features)
    if controls.published_are_lost(scoring):
        skipped["the controls that retrain"] = "the published ones have other classes or folds"
    if scoring.task.rated is None and features.publication:
        skipped["graded scores and the combined predictor"] = "they need the ratings, which are not here (--ratings)"
    elif scoring.task.rated is None:
        skipped["classification"] = "the compounds have no ratings to make classes from"
    return skipped


def write_features(setup: Setup) -> Path:
    """The feature table alone, with its provenance."""
    check_folder(setup, ["features.parquet", PROVENANCE])
    with locked(setup.out):
        features, listed = features_of(setup)
        path = setup.outputs.write("features.parquet", as_parquet(features.table()))
        say_skipped(skipped := _lacking(features))
        write_provenance(setup, provenance(setup, features, listed, skipped))
    return path


def write_results(scoring: Scoring) -> None:
    """Compute all that the notebooks will show, writing each result as soon as it is there."""
    outputs = scoring.setup.outputs
    outputs.write("targets.csv", as_csv(scoring.task.classes))
    outputs.write("features.parquet", as_parquet(scoring.features.table()))
    for name in SIDE_TABLES:
        scoring.features.side_table(name)
    say_skipped(left_out(scoring))
    if not scoring.task.ratings:
        return
    outputs.write("scores.parquet", as_parquet(scoring.scores.table))
    if len(scoring.scores_2024):
        outputs.write("scores_2024.parquet", as_parquet(scoring.scores_2024.table))
    for control, scores in controls.control_scores(scoring).groupby("control"):
        outputs.write(f"controls/{control}.parquet", as_parquet(scores.drop(columns="control")))
    _ = scoring.verdicts
    if scoring.task.rated is not None:
        outputs.write("graded_scores.parquet", as_parquet(scoring.graded))
        models = [{"version": key[0], "rating": key[1]} | each.as_json() for key, each in scoring.predictors.items()]
        saved = {"format_version": predictor.FORMAT_VERSION, "models": models}
        outputs.write("predictor.json", json.dumps(saved, indent=1))


def _version(library: str) -> str | None:
    try:
        return importlib.metadata.version(library)
    except importlib.metadata.PackageNotFoundError:
        return None


def provenance(setup: Setup, features: Features, listed: Ratings | None, skipped: dict[str, str]) -> dict:
    """What a run rests on: its settings, versions and inputs."""
    publication = features.publication
    if publication:
        text = {"stored_features": publication.checksums}
    else:
        text = {"corpus": input_checksums(setup.study.corpus, setup.cache)}
    return {
        "format_version": FORMAT_VERSION,
        "study": setup.study.model_dump(mode="json"),
        "seed": setup.study.seed,
        "versions": {"python": platform.python_version()} | {library: _version(library) for library in LIBRARIES},
        "inputs": text | {"ratings": listed.checksums if listed else {}},
        "ratings": listed and listed.version,
        "models": features.side_table("models").to_dict("records"),
        "skipped": skipped,
    }


def write_provenance(setup: Setup, described: dict, files: list[str] | None = None) -> None:
    """`files` are those that a complete run has just written. Without them, the earlier run's list stands."""
    listed = read_provenance(setup).get("files", []) if files is None else files
    of_run = {"notices": messages.said, "files": listed, "complete": files is not None}
    setup.outputs.write(PROVENANCE, json.dumps(described | of_run, indent=1) + "\n")
