"""Copy a finished run's plots and tables into the repository: `python -m compound_drift.publish STUDY [OUT]`."""

import shutil
import sys
from pathlib import Path

import nbformat

from compound_drift.base.messages import StudyError
from compound_drift.base.study import HOME
from compound_drift.pipeline.results import read_provenance
from compound_drift.pipeline.run import Run
from compound_drift.pipeline.stored import SIDE_TABLES, store_features
from compound_drift.report.files import write_text

# These reprint ratings, and the human ratings carry no licence.
REPRINTS = ("2025_table1", "2025_table6", "2024_table1", "class_members")


def clean_notebook(source: Path, target: Path) -> None:
    """Without timings, paths or injected parameters."""
    notebook = nbformat.read(source, as_version=4)
    notebook.metadata.pop("papermill", None)
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code, 1):
        cell.execution_count = number
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
    nbformat.write(nbformat.from_dict(notebook), target)


def publish(run: Run, home: Path = HOME) -> Path:
    provenance = read_provenance(run.out)
    if not provenance.get("complete") or provenance["study"] != run.study.model_dump(mode="json"):
        raise StudyError(f"{run.out} holds no finished run of the study as its file has it. Run it, with no flags.")
    if run.stored and run.ratings is None:
        raise StudyError("A run without the ratings lacks the graded scores and the predictor, so it is not published.")
    name = run.study.name
    folder = home / "figures" / name
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(run.out / "figures", folder)
    withheld = [f"{stem}.*" for stem in REPRINTS if name != "demo"]
    shutil.copytree(run.out / "tables", folder / "tables", ignore=shutil.ignore_patterns(*withheld))
    for result in ("scores.parquet", "targets.csv"):
        if (run.out / result).is_file():
            shutil.copy(run.out / result, folder)
    about = f"# The {name} study\n\n{run.source_line}. {run.study.corpus.note}\n\n"
    write_text(
        folder / "README.md", about + f"`make publish STUDY={name}` wrote these files; docs/papers.md lists them.\n"
    )
    if name == "demo":
        for executed in sorted((run.out / "notebooks").glob("*.ipynb")):
            clean_notebook(executed, home / "notebooks" / executed.name)
    if run.study.stored_features and not run.stored:
        side = {table: run.side_table(table) for table in SIDE_TABLES} | {"controls": run.retrained_controls}
        store_features(run.study, run.features(), run.approaches, run.classes, side)
    return folder


if __name__ == "__main__":
    try:
        print(publish(Run(**dict(zip(("study", "out"), sys.argv[1:], strict=False)))))
    except StudyError as error:
        sys.exit(f"Error: {error}")
