"""Copy a finished run's plots and tables into the repository: `python -m compound_drift.publish STUDY [OUT]`."""

import shutil
import sys
from pathlib import Path

import nbformat

from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import Outputs
from compound_drift.base.study import HOME
from compound_drift.report.chapters import EXHIBIT
from compound_drift.report.files import write_text
from compound_drift.study import controls
from compound_drift.study.published import store_features
from compound_drift.study.scoring import Scoring, scoring_of
from compound_drift.study.setup import set_up

# These reprint ratings, and the human ratings carry no licence.
REPRINTS = ("2025_table1", "2025_table6", "2024_table1", "class_members")
# These quote the corpus, which may be licensed.
QUOTATIONS = ("earliest_uses", "worked_fit", "fit_extremes")


def clean_notebook(source: Path, target: Path) -> None:
    """Without timings, paths, injected parameters, or the report's copies of the tables and plots."""
    notebook = nbformat.read(source, as_version=4)
    notebook.metadata.pop("papermill", None)
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code, 1):
        cell.execution_count = number
        for output in cell.outputs:
            output.get("metadata", {}).pop(EXHIBIT, None)
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
    nbformat.write(nbformat.from_dict(notebook), target)


def publish(scoring: Scoring, home: Path = HOME) -> Path:
    """Returns the study's folder under figures/."""
    setup, study, features = scoring.setup, scoring.setup.study, scoring.features
    provenance = Outputs(setup.out).provenance()
    if not provenance.get("complete") or provenance["study"] != study.model_dump(mode="json"):
        raise StudyError(f"{setup.out} holds no finished run of the study as its file has it. Run it, with no flags.")
    if features.publication and scoring.task.rated is None:
        raise StudyError("A run without the ratings lacks the graded scores and the predictor, so it is not published.")
    name = study.name
    folder = home / "figures" / name
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(setup.out / "figures", folder)
    withheld = [f"{stem}.*" for stem in (*REPRINTS, *QUOTATIONS) if name != "demo"]
    shutil.copytree(setup.out / "tables", folder / "tables", ignore=shutil.ignore_patterns(*withheld))
    for result in ("scores.parquet", "targets.csv"):
        if (setup.out / result).is_file():
            shutil.copy(setup.out / result, folder)
    about = f"# The {name} study\n\n{setup.source_line}. {study.corpus.note}\n\n"
    write_text(
        folder / "README.md", about + f"`make publish STUDY={name}` wrote these files; docs/papers.md lists them.\n"
    )
    if name == "demo":
        for executed in sorted((setup.out / "notebooks").glob("*.ipynb")):
            clean_notebook(executed, home / "notebooks" / executed.name)
    if study.stored_features and features.plan:
        store_features(study.stored_features, study, features, scoring.task.classes, controls.retrained(scoring))
    return folder


if __name__ == "__main__":
    try:
        print(publish(scoring_of(set_up(**dict(zip(("study", "out"), sys.argv[1:], strict=False))))))
    except StudyError as error:
        sys.exit(f"Error: {error}")
