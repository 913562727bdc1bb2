"""A whole run: the results, then papermill over the notebooks, then the report."""

import json
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from tqdm import tqdm

from compound_drift.base.messages import StudyError
from compound_drift.base.study import BUILT_IN, HOME, study_file
from compound_drift.base.workers import ONE_THREAD
from compound_drift.notebook import QUIET
from compound_drift.pipeline import results
from compound_drift.pipeline.run import Run
from compound_drift.report.site import write_site

NOTEBOOKS = sorted((HOME / "notebooks").glob("[0-9][0-9]_*.ipynb"))
# Each kernel holds a good part of the feature table.
MOST_KERNELS = 3
RESULT_FILES = (
    *results.RESULTS,
    "controls/*.parquet",
    "tables/*.csv",
    "tables/*.tex",
    "figures/*.png",
    "figures/*.pdf",
)


@contextmanager
def own_kernel(cache_root: Path) -> Iterator[None]:
    """Make `python3` mean this interpreter, whatever is registered, and keep Jupyter's files out of the home folder."""
    cache_root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="jupyter-", dir=cache_root, ignore_cleanup_errors=True) as folder:
        spec = Path(folder, "kernels", "python3", "kernel.json")
        spec.parent.mkdir(parents=True)
        command = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=ERROR"]
        spec.write_text(json.dumps({"argv": command, "display_name": "Python 3", "language": "python"}))
        folders = dict.fromkeys(("JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"), folder)
        with patch.dict(os.environ, folders | ONE_THREAD | {QUIET: "1"}):
            yield


def execute(notebook: Path, copy: Path, parameters: dict[str, Any]) -> None:
    import papermill  # seconds to import, which a mistake in the study should not have to wait for

    try:
        papermill.execute_notebook(
            notebook, copy, parameters, kernel_name="python3", progress_bar=False, request_save_on_cell_execute=False
        )
    except papermill.PapermillExecutionError as error:
        raise StudyError(f"{copy} stopped at cell {error.exec_count}: {error.ename}: {error.evalue}") from error


def _parameters(run: Run) -> dict[str, Any]:
    """With absolute paths, so that an executed copy can be run again from wherever it lies."""
    options = run.options
    study = options.study if options.study in BUILT_IN else str(study_file(options.study))
    paths = {"corpus": options.corpus and run.study.corpus.path, "ratings": options.ratings and run.study.targets.path}
    located = options.model_copy(update=paths | {"study": study, "out": run.out, "cache": run.cache.root})
    return located.model_dump(mode="json", exclude_defaults=True)


def run_study(run: Run) -> Path:
    """Returns the report's first page."""
    earlier = results.read_provenance(run.out)["files"]
    before = {path: path.stat().st_mtime_ns for pattern in RESULT_FILES for path in run.out.glob(pattern)}
    results.write_results(run)
    results.write_provenance(run, earlier)

    copies = [run.out / "notebooks" / notebook.name for notebook in NOTEBOOKS]
    copies[0].parent.mkdir(exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with own_kernel(run.cache.root), ThreadPoolExecutor(min(run.workers.cores, MOST_KERNELS)) as pool:
        executed = pool.map(execute, NOTEBOOKS, copies, [_parameters(run)] * len(copies))
        list(tqdm(executed, desc="notebooks", total=len(copies), unit="notebook", file=sys.stderr))

    # An earlier run's table that this one did not write again would pass for this one's.
    written = []
    for path in sorted(path for pattern in RESULT_FILES for path in run.out.glob(pattern)):
        name = path.relative_to(run.out).as_posix()
        if before.get(path) != path.stat().st_mtime_ns:
            written.append(name)
        elif name in earlier:
            path.unlink()
    results.write_provenance(run, written, complete=True)
    about = f"{run.source_line}. {run.study.corpus.note}"
    return write_site(copies, run.out / "report", run.study.name, about, run.skipped)
