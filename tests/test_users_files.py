"""A run writes over, and removes, only what an earlier run wrote."""

import shutil

import planted
import pytest

from compound_drift import StudyError
from compound_drift.base import cache
from compound_drift.base.outputs import Outputs
from compound_drift.base.study import HOME
from compound_drift.runner import run_study
from compound_drift.study.results import write_features
from compound_drift.study.setup import set_up


@pytest.mark.parametrize(
    "name",
    ["targets.csv", "tables/compounds.csv", "tables/2024_table5.tex", "figures/coverage.png", "provenance.json"]
    + ["report/index.html", "notebooks/01_data.ipynb", "controls/unaltered.parquet"],
)
def test_somebody_elses_file_is_refused_before_any_work(inputs, tmp_path, name):
    study, theirs = planted.write_study(tmp_path / "study.toml", inputs, "[frequency]\n"), tmp_path / name
    theirs.parent.mkdir(exist_ok=True)
    theirs.write_text("mine")
    with pytest.raises(StudyError, match=f"would overwrite .*{theirs.name}"):
        run_study(set_up(study=study, out=tmp_path))
    assert theirs.read_text() == "mine" and not (tmp_path / "cache").exists()


def test_an_input_is_not_overwritten_though_a_run_once_wrote_there(inputs, tmp_path):
    study, path = (
        planted.write_study(tmp_path / "study.toml", inputs, "[frequency]\n"),
        Outputs(tmp_path).claim("targets.csv"),
    )
    shutil.copy(inputs / "ratings.tsv", path)
    with pytest.raises(StudyError, match="would overwrite"):
        run_study(set_up(study=study, out=tmp_path, ratings=path))


def test_features_are_written_again_but_a_name_is_given_up_with_its_file(inputs, tmp_path):
    setup = set_up(study=planted.write_study(tmp_path / "study.toml", inputs, "[frequency]\n"), out=tmp_path, jobs=1)
    Outputs(tmp_path).claim("scores.parquet")
    assert write_features(setup) == write_features(setup)
    (tmp_path / "scores.parquet").write_text("mine")
    with pytest.raises(StudyError, match="would overwrite"):
        Outputs(tmp_path).claim("scores.parquet")


def test_a_new_notebook_in_the_lab_finds_the_commands_cache(monkeypatch):
    monkeypatch.delenv("COMPOUND_DRIFT_CACHE")
    monkeypatch.chdir(HOME / "notebooks")
    assert cache.cache_root() == (HOME / "results" / "cache").resolve()
