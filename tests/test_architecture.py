import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import planted
import pytest

import compound_drift
from compound_drift.approaches import registry

PACKAGE = Path(compound_drift.__file__).parent
LAYERS = ["base", "language", "corpus", "compounds", "approaches", "evaluation", "papers", "history", "report"]
LAYERS += ["study", "traces"]
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "compound_drift" and len(name) > 1)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1]} - ({"approaches"} if layer == "evaluation" else set())
    found = {(str(path), name) for path, tree in SOURCES.items() if path.parts[0] == layer for name in imported(tree)}
    assert {(path, name) for path, name in found if name not in allowed} == set()


def test_every_folder_is_a_layer():
    assert {path.parts[0] for path in SOURCES if len(path.parts) > 1} <= set(LAYERS)


def test_only_approaches_and_the_papers_claims_know_approaches_by_name():
    # The other names are plain words too, or those of side tables.
    names = {approach.name for approach in registry.APPROACHES} - {"frequency", "topics", "transformers", "figurative"}
    names.remove("probes")
    knowing = {
        str(path)
        for path, tree in SOURCES.items()
        if path.parts[0] not in ("approaches", "papers")
        and any(isinstance(node, ast.Constant) and node.value in names for node in ast.walk(tree))
    }
    assert knowing == {"base/study.py"}  # the default of `retrain`


TOY = """
import numpy as np

from compound_drift.approaches.approach import Approach
from compound_drift.approaches.plan import ROWS
from compound_drift.base.feature_table import write_parquet
from compound_drift.base.study import Table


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
    (copy / "approaches" / "toy.py").write_text(TOY)
    listing = copy / "approaches" / "registry.py"
    text = listing.read_text().replace("    FREQUENCY,\n", '    FREQUENCY,\n    Toy("toy"),\n')
    listing.write_text(text.replace("\nFREQUENCY =", "\nfrom compound_drift.approaches.toy import Toy\nFREQUENCY ="))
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
    assert "(toy cos comp-head)" in command("trace", planted.NAMES[0], "--study", study, "--out", out, "--jobs", "1")
    # Features that were published before there was a toy still stand in for their corpus.
    command("features", Path(__file__).parent / "released" / "9cda139", "--out", tmp_path / "old", "--jobs", "1")
