"""The files that a run leaves for users to load, and its provenance."""

import importlib.metadata
import json
import platform
from pathlib import Path

from compound_drift.base import messages
from compound_drift.base.feature_table import write_parquet
from compound_drift.base.messages import StudyError
from compound_drift.base.study import HOME
from compound_drift.corpus.build import input_checksums
from compound_drift.pipeline.run import Run, say_skipped
from compound_drift.pipeline.stored import SIDE_TABLES
from compound_drift.report.files import write_csv, write_text

FORMAT_VERSION = 1
LIBRARIES = ["compound-drift", "numpy", "scipy", "pandas", "scikit-learn", "numba", "gensim", "torch", "transformers"]
LIBRARIES += ["spacy", "HanTa", "graph-tool", "papermill"]
RESULTS = ["targets.csv", "features.parquet", "scores.parquet", "scores_2024.parquet", "graded_scores.parquet"]
RESULTS += ["predictor.json"]


def prepare_folder(run: Run) -> None:
    out, inputs = run.out, {*run.study.targets.path, run.study.corpus.path, run.study.stored_features}
    if out == HOME or inputs & {out, *(out / name for name in RESULTS)}:
        raise StudyError(f"--out {out}: the results would overwrite the study's own files. Choose another folder.")
    try:
        write_text(out / ".writable", "")
        (out / ".writable").unlink(missing_ok=True)
    except OSError as error:
        raise StudyError(f"--out {out}: cannot write there ({error.strerror}).") from error


def write_features(run: Run) -> Path:
    write_parquet(run.features(), run.out / "features.parquet")
    say_skipped({what: why for what, why in run.skipped.items() if what != "classification"})
    return run.out / "features.parquet"


def write_results(run: Run) -> None:
    """Compute all that the notebooks will show, writing each result as soon as it is there."""
    write_csv(run.classes, run.out / "targets.csv")
    write_features(run)
    for name in SIDE_TABLES:
        run.side_table(name)
    say_skipped(run.skipped)
    if not run.classified:
        return
    scoring = run.scoring
    write_parquet(scoring.scores.table, run.out / "scores.parquet")
    if len(scoring.scores_2024):
        write_parquet(scoring.scores_2024.table, run.out / "scores_2024.parquet")
    for control, scores in run.controls.groupby("control"):
        write_parquet(scores.drop(columns="control"), run.out / "controls" / f"{control}.parquet")
    _ = scoring.verdicts
    if run.ratings is not None:
        write_parquet(scoring.graded(run.ratings), run.out / "graded_scores.parquet")
        models = [{"version": key[0], "rating": key[1]} | fitted.as_json() for key, fitted in run.predictors.items()]
        write_text(
            run.out / "predictor.json", json.dumps({"format_version": FORMAT_VERSION, "models": models}, indent=1)
        )


def _version(library: str) -> str | None:
    try:
        return importlib.metadata.version(library)
    except importlib.metadata.PackageNotFoundError:
        return None


def write_provenance(run: Run, files: list[str], complete: bool = False) -> None:
    """`files` are those that the latest full run wrote, and `complete` says whether that was this one."""
    text = (
        {"stored_features": run.stored.checksums}
        if run.stored
        else {"corpus": input_checksums(run.study.corpus, run.cache)}
    )
    provenance = {
        "format_version": FORMAT_VERSION,
        "study": run.study.model_dump(mode="json"),
        "seed": run.study.seed,
        "versions": {"python": platform.python_version()} | {library: _version(library) for library in LIBRARIES},
        "inputs": text | {"ratings": run.listed.checksums if run.listed else {}},
        "ratings": run.listed and run.listed.version,
        "models": run.side_table("models").to_dict("records"),
        "skipped": run.skipped,
        "notices": messages.said,
        "files": files,
        "complete": complete,
    }
    write_text(run.out / "provenance.json", json.dumps(provenance, indent=1) + "\n")


def read_provenance(out: Path) -> dict:
    """An earlier run's, or else an empty one."""
    try:
        return {"files": []} | json.loads((out / "provenance.json").read_text())
    except (OSError, ValueError, TypeError):
        return {"files": []}
