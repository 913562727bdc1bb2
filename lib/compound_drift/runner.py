"""A whole run: the results, then papermill over the notebooks, then the report."""

import ast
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
from compound_drift.notebook import IN_A_RUN
from compound_drift.report.chapters import read_chapters
from compound_drift.report.exhibits import FILES, Exhibits
from compound_drift.report.site import write_site
from compound_drift.study import results
from compound_drift.study.front import front_page
from compound_drift.study.samples import require_uses
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import Setup

# It argues from its own published record, and is no chapter of a study.
APART = HOME / "notebooks" / "10_origins.ipynb"
NOTEBOOKS = sorted({*(HOME / "notebooks").glob("[0-9][0-9]_*.ipynb")} - {APART})
# Each kernel holds a good part of the feature table.
MOST_KERNELS = 3
NEED_CLASSES = ("05", "06", "08")
# It tests the judge on the demo's corpus, whatever the study.
DEMO_ONLY = "09"
FRONT_PAGE = {"figure": ("summary", "histories"), "table": ("histories",)}


def _saved_by(notebook: Path) -> Iterator[str]:
    """Patterns for the tables and plots of a notebook, read from its calls, so that a clash shows before any work."""
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    for node in ast.walk(ast.parse("\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code"))):
        match node:
            case ast.Call(ast.Attribute(ast.Name("book"), method), [_, name, *_]) if method in FILES:
                parts = name.values if isinstance(name, ast.JoinedStr) else [name]
                stem = "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
                yield from (pattern.format(stem) for pattern in FILES[method])


@contextmanager
def private_kernel(cache_root: Path) -> Iterator[None]:
    """Make `python3` mean this interpreter, whatever is registered, and keep Jupyter's files out of the home folder."""
    cache_root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="jupyter-", dir=cache_root, ignore_cleanup_errors=True) as folder:
        spec = Path(folder, "kernels", "python3", "kernel.json")
        spec.parent.mkdir(parents=True)
        command = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=ERROR"]
        spec.write_text(json.dumps({"argv": command, "display_name": "Python 3", "language": "python"}))
        folders = dict.fromkeys(("JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"), folder)
        with patch.dict(os.environ, folders | ONE_THREAD | {IN_A_RUN: "1"}):
            yield


def execute(notebook: Path, copy: Path, parameters: dict[str, Any]) -> None:
    """Run a notebook with papermill, into a copy."""
    import papermill  # seconds to import, which a mistake in the study should not have to wait for

    try:
        papermill.execute_notebook(
            notebook, copy, parameters, kernel_name="python3", progress_bar=False, request_save_on_cell_execute=False
        )
    except papermill.PapermillExecutionError as error:
        raise StudyError(f"{copy} stopped at cell {error.exec_count}: {error.ename}: {error.evalue}") from error


def _parameters(setup: Setup) -> dict[str, Any]:
    """With absolute paths, so that an executed copy can be run again from wherever it lies."""
    options, study = setup.options, setup.study
    named = options.study if options.study in BUILT_IN else str(study_file(options.study))
    paths = {"corpus": options.corpus and study.corpus.path, "ratings": options.ratings and study.targets.path}
    located = options.model_copy(update=paths | {"study": named, "out": setup.out, "cache": setup.cache.root})
    return located.model_dump(mode="json", exclude_defaults=True)


def _written_with(notebooks: list[Path]) -> Iterator[str]:
    yield from (*results.RESULTS, "provenance.json", "report/index.html")
    yield from (pattern.format(name) for kind, names in FRONT_PAGE.items() for name in names for pattern in FILES[kind])
    for notebook in notebooks:
        yield from (*_saved_by(notebook), f"notebooks/{notebook.name}", f"report/{notebook.stem}.html")


def run_study(setup: Setup) -> Path:
    """Returns the report's first page."""
    demo = setup.options.study == "demo" and setup.study.corpus.package
    notebooks = [notebook for notebook in NOTEBOOKS if demo or not notebook.name.startswith(DEMO_ONLY)]
    outputs = results.prepare_folder(setup, list(_written_with(notebooks)))

    def stamps(*kinds: str) -> dict[Path, int]:
        found = {path for kind in (*results.RESULTS, "tables/*", "figures/*", *kinds) for path in setup.out.glob(kind)}
        return {path: path.stat().st_mtime_ns for path in found & outputs.written()}

    before, scoring = stamps("notebooks/*", "report/*"), scoring_of(setup)
    require_uses(scoring)
    results.write_results(scoring, outputs)
    described = (setup, scoring.features, scoring.task.listed, results.left_out(scoring))
    results.write_provenance(*described)
    front = front_page(scoring, Exhibits(outputs, setup.source_line))

    notebooks = [notebook for notebook in notebooks if front.rated or not notebook.name.startswith(NEED_CLASSES)]
    executed = [outputs.claim(f"notebooks/{notebook.name}") for notebook in notebooks]
    executed[0].parent.mkdir(exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with private_kernel(setup.cache.root), ThreadPoolExecutor(min(setup.workers.cores, MOST_KERNELS)) as pool:
        done = pool.map(execute, notebooks, executed, [_parameters(setup)] * len(notebooks))
        list(tqdm(done, desc="notebooks", total=len(notebooks), unit="notebook", file=sys.stderr))
    page = write_site(front, read_chapters(executed, front.rated), outputs)

    # An earlier run's table or chapter that this one did not write again would pass for this one's.
    for path, _ in stamps("notebooks/*", "report/*").items() & before.items():
        if path not in setup.study.targets.path:
            path.unlink()
    results.write_provenance(*described, sorted(path.relative_to(setup.out).as_posix() for path in stamps()))
    return page
