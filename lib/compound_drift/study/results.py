"""The files that a run leaves for users to load, and its provenance."""

import importlib.metadata
import json
import platform
from pathlib import Path

from compound_drift.base import messages
from compound_drift.base.feature_table import write_parquet
from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import Outputs
from compound_drift.base.study import HOME
from compound_drift.compounds.ratings import Ratings
from compound_drift.corpus.build import input_checksums
from compound_drift.evaluation import predictor
from compound_drift.report.files import write_csv, write_text
from compound_drift.study import controls
from compound_drift.study.features import SIDE_TABLES, Features, say_skipped
from compound_drift.study.scoring import Scoring
from compound_drift.study.setup import Setup
from compound_drift.study.task import features_of

FORMAT_VERSION = 1
LIBRARIES = ["compound-drift", "numpy", "scipy", "pandas", "scikit-learn", "numba", "gensim", "torch", "transformers"]
LIBRARIES += ["spacy", "HanTa", "graph-tool", "papermill"]
RESULTS = ["targets.csv", "features.parquet", "scores.parquet", "scores_2024.parquet", "graded_scores.parquet"]
RESULTS += ["predictor.json", *(f"controls/{control}.parquet" for control in controls.CONTROLS)]


def prepare_folder(setup: Setup, patterns: list[str]) -> Outputs:
    """Refuse, before any work, a folder in which writing files that fit `patterns` would destroy a user's."""
    study, outputs = setup.study, Outputs(setup.out)
    inputs = {
        *study.targets.path,
        study.corpus.path,
        study.corpus.sources,
        study.corpus.metadata,
        study.stored_features,
    }
    if setup.out in {HOME, *inputs}:
        raise StudyError(
            f"--out {setup.out}: the results would overwrite the study's own files. Choose another folder."
        )
    outputs.check(patterns, inputs)
    outputs.forget_absent()
    return outputs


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
    outputs = prepare_folder(setup, ["features.parquet", "provenance.json"])
    features, listed = features_of(setup)
    write_parquet(features.table(), path := outputs.claim("features.parquet"))
    say_skipped(skipped := _lacking(features))
    write_provenance(setup, features, listed, skipped)
    return path


def write_results(scoring: Scoring, outputs: Outputs) -> None:
    """Compute all that the notebooks will show, writing each result as soon as it is there."""
    write_csv(scoring.task.classes, outputs.claim("targets.csv"))
    write_parquet(scoring.features.table(), outputs.claim("features.parquet"))
    for name in SIDE_TABLES:
        scoring.features.side_table(name)
    say_skipped(left_out(scoring))
    if not scoring.task.ratings:
        return
    write_parquet(scoring.scores.table, outputs.claim("scores.parquet"))
    if len(scoring.scores_2024):
        write_parquet(scoring.scores_2024.table, outputs.claim("scores_2024.parquet"))
    for control, scores in controls.control_scores(scoring).groupby("control"):
        write_parquet(scores.drop(columns="control"), outputs.claim(f"controls/{control}.parquet"))
    _ = scoring.verdicts
    if scoring.task.rated is not None:
        write_parquet(scoring.graded, outputs.claim("graded_scores.parquet"))
        models = [{"version": key[0], "rating": key[1]} | each.as_json() for key, each in scoring.predictors.items()]
        saved = {"format_version": predictor.FORMAT_VERSION, "models": models}
        write_text(outputs.claim("predictor.json"), json.dumps(saved, indent=1))


def _version(library: str) -> str | None:
    try:
        return importlib.metadata.version(library)
    except importlib.metadata.PackageNotFoundError:
        return None


def write_provenance(
    setup: Setup, features: Features, listed: Ratings | None, skipped: dict[str, str], files: list[str] | None = None
) -> None:
    """`files` are those that a complete run has just written. Without them, the earlier run's list stands."""
    outputs, publication = Outputs(setup.out), features.publication
    if publication:
        text = {"stored_features": publication.checksums}
    else:
        text = {"corpus": input_checksums(setup.study.corpus, setup.cache)}
    provenance = {
        "format_version": FORMAT_VERSION,
        "study": setup.study.model_dump(mode="json"),
        "seed": setup.study.seed,
        "versions": {"python": platform.python_version()} | {library: _version(library) for library in LIBRARIES},
        "inputs": text | {"ratings": listed.checksums if listed else {}},
        "ratings": listed and listed.version,
        "models": features.side_table("models").to_dict("records"),
        "skipped": skipped,
        "notices": messages.said,
        "files": outputs.provenance().get("files", []) if files is None else files,
        "complete": files is not None,
    }
    write_text(outputs.claim("provenance.json"), json.dumps(provenance, indent=1) + "\n")
