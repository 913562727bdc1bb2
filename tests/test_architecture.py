import ast
import doctest
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import planted
import pytest

import compound_drift
from compound_drift.study.approaches import registry

PACKAGE = Path(compound_drift.__file__).parent
# From the ground up. A room imports only from those before it.
ROOMS = ["base", "text", "meaning", "study", "show", "api", "cli", "__init__", "__main__"]
INNER = {
    "text": ["language", "corpus", "compounds", "question"],
    "study": ["feature_table", "evaluation", "approaches", "papers"],
}
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def imported(tree):
    """The parts of each name of ours that a module imports, after `compound_drift`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom | ast.Import):
            assert not getattr(node, "level", 0), "a relative import would escape this test"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1:] or ["__init__"] for name in names if name[0] == "compound_drift")


def rank(parts, order):
    """What an order does not name comes after all that it does."""
    return order.index(parts[0]) if parts[0] in order else len(order)


def test_every_module_is_in_a_room_and_imports_run_one_way():
    assert {path.with_suffix("").parts[0] for path in SOURCES} == set(ROOMS)
    upward = set()
    for path, tree in SOURCES.items():
        here = path.with_suffix("").parts
        for there in imported(tree):
            inner = INNER.get(here[0], []) if there[0] == here[0] else []
            if rank(there, ROOMS) > rank(here, ROOMS) or (inner and rank(there[1:], inner) > rank(here[1:], inner)):
                upward.add((str(path), ".".join(there)))
    assert upward == set()


def test_no_word_names_two_rooms():
    folders = [path.parent.name for path in SOURCES if path.name == "__init__.py" and path.parent.name]
    assert len(set(folders)) == len(folders) and not set(folders) & {path.stem for path in SOURCES}


def test_the_examples_in_docstrings_hold():
    paths = [path for path in SOURCES if ">>> " in (PACKAGE / path).read_text(encoding="utf-8")]
    modules = [importlib.import_module(".".join(["compound_drift", *path.with_suffix("").parts])) for path in paths]
    results = [doctest.testmod(module) for module in modules]
    assert results and all(result.attempted and not result.failed for result in results)


def test_only_approaches_and_the_papers_claims_know_approaches_by_name():
    # The other names are plain words too, or those of side tables.
    names = {approach.name for approach in registry.APPROACHES} - {"frequency", "topics", "transformers", "figurative"}
    names.remove("probes")
    knowing = {
        str(path)
        for path, tree in SOURCES.items()
        if not {"approaches", "papers"} & set(path.parts)
        and any(isinstance(node, ast.Constant) and node.value in names for node in ast.walk(tree))
    }
    assert knowing == {"base/settings.py"}  # the default of `retrain`


TOY = """
import numpy as np

from compound_drift.study.approaches.approach import Approach
from compound_drift.study.approaches.plan import ROWS
from compound_drift.study.feature_table import write_parquet
from compound_drift.base.settings import Table


class Keys(Table):
    scale: float = 1


def write(folder, corpus, comparison, scale):
    uses = np.bincount(corpus.uses(*comparison.spans)["target"], minlength=len(corpus.names))
    write_parquet(comparison.rows({("cos", "comp-head", ""): uses * scale}, "", corpus.names), folder / ROWS)


class Toy(Approach):
    label, table, settings = "a scaled count of uses", "toy", Keys

    def pieces(self, plan):
        scale = plan.study.table(self.table, Keys).scale
        return [plan.piece("toy", (each, scale), write, each, scale) for each in plan.comparisons(across=False)]
"""


def test_an_approach_is_one_module_and_one_line(inputs, tmp_path, monkeypatch):
    """In a copy of the package, so that workers and notebooks get it as they would a real one."""
    copy = shutil.copytree(PACKAGE, tmp_path / "lib" / "compound_drift")
    for folder in ("notebooks", "data"):
        (tmp_path / folder).symlink_to(PACKAGE.parents[1] / folder)
    (copy / "study" / "approaches" / "toy.py").write_text(TOY)
    listing = copy / "study" / "approaches" / "registry.py"
    text = listing.read_text().replace("    FREQUENCY,\n", '    FREQUENCY,\n    Toy("toy"),\n')
    listing.write_text(
        text.replace("\nFREQUENCY =", "\nfrom compound_drift.study.approaches.toy import Toy\nFREQUENCY =")
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))

    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "compound_drift", *arguments], capture_output=True, text=True, cwd=tmp_path
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    study, out = planted.write_study(tmp_path / "study.toml", inputs, "[toy]\nscale = 0.1\n"), tmp_path / "out"
    command("run", study, "--out", out, "--jobs", "1")
    features = pd.read_parquet(out / "features.parquet").query(
        "granularity == 'fine' and compound == @planted.NAMES[0]"
    )
    assert set(features["approach"]) == {"toy"} and features["value"].tolist() == pytest.approx(
        [1, 0.9, 0.8, 0.7, 0.6, 0.5]
    )
    assert (
        pd.read_parquet(out / "scores.parquet").query("approach == 'toy' and rating == 'compound'")["accuracy"].min()
        == 1
    )
    assert "a scaled count of uses" in (out / "report" / "08_beyond_the_papers.html").read_text()
    # Features that were published before there was a toy still stand in for their corpus.
    command("features", Path(__file__).parent / "released" / "9cda139", "--out", tmp_path / "old", "--jobs", "1")
