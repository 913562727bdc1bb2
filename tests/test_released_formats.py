"""What users stored with an earlier release opens whole.

released/9cda139 holds what that commit wrote for the planted corpus: a token store, a run's results, and published
features, beside the study file and ratings that it read. released/9ad0664 holds what that commit wrote for
texts.jsonl: a history with a labelled sheet, clicked labels, an atlas and its readings. It also has a download of a
tiny public corpus, that commit's models, and parts of a study's and of `origins`' folders. Never write these again.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import planted
import pytest
from history_uses import plain_models
from typer.testing import CliRunner

from compound_drift import StudyError, history, load_study
from compound_drift.base import messages
from compound_drift.base.outputs import Outputs
from compound_drift.base.settings import Slice, read_study
from compound_drift.cli import app
from compound_drift.meaning.readings import read_readings, with_readings
from compound_drift.study import controls, results
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.plan import Plan
from compound_drift.study.features import extract
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import set_up
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.compounds.ratings import read_targets
from compound_drift.text.corpus.store import Store


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(Path(__file__).parent / "released" / "9cda139", tmp_path / "old")


def test_the_study_file_means_what_it_meant(old):
    then, now = json.loads((old / "out" / "provenance.json").read_text())["study"], set_up(study=old).study.model_dump()
    for name, keys in then.items():
        if isinstance(keys, dict):
            kept = {key: value for key, value in keys.items() if key not in ("path", "sources")}
            assert kept == json.loads(json.dumps({key: now[name][key] for key in kept}))
        elif name != "stored_features":
            assert now[name] == keys


def test_the_token_store_gives_the_features_that_it_gave(old):
    setup, store = set_up(study=old), Store(old / "store")
    assert store.text(Slice(1900, 1959)).size == pd.read_parquet(old / "store" / "documents.parquet")["tokens"].sum()
    corpus = JoinedCorpus(store, read_targets(setup.study.targets, old).targets, setup.study.slices)
    found = extract(Plan(setup.study, corpus, setup.cache)).table()
    pd.testing.assert_frame_equal(found, table.read_features(old / "out" / "features.parquet"))
    assert set(corpus.uses()["match"]) == set(planted.NAMES)


def test_published_features_give_the_scores_and_controls_that_they_gave(old):
    scoring = scoring_of(set_up(study=old, jobs=1))
    assert scoring.features.plan is None
    pd.testing.assert_frame_equal(scoring.scores.table, pd.read_parquet(old / "out" / "scores.parquet"))
    pd.testing.assert_frame_equal(controls.retrained(scoring), pd.read_parquet(old / "published" / "controls.parquet"))
    first = json.loads((old / "out" / "predictor.json").read_text())["models"][0]
    assert scoring.predictors["full", "compound"].figures == pytest.approx(first["figures"], abs=0.01)


def test_a_saved_predictor_is_applied(old):
    study, path = load_study(old, jobs=1), old / "out" / "predictor.json"
    found = study.predict(path).query("rating == 'compound'").set_index("compound")
    assert set(found["predicted_class"][planted.LITERAL]) == {"high"} and set(found["version"]) == {"full"}
    assert set(found["predicted_class"][planted.DRIFTING]) == {"low"}
    path.write_text(path.read_text().replace('"ppmi: ', '"BERT early layers: '))
    with pytest.raises(StudyError, match="needs 'BERT early layers: "):
        study.predict(path)
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(StudyError, match="later release"):
        study.predict(path)


def test_a_run_may_replace_the_earlier_releases_results_and_keeps_them(old):
    setup, before = replace(set_up(study=old), out=old / "out"), (old / "out" / "scores.parquet").read_bytes()
    results.check_folder(setup, [*results.RESULTS, "provenance.json"])
    files = {path.relative_to(setup.out).as_posix() for path in setup.out.rglob("[!.]*") if path.is_file()}
    assert files == set(setup.outputs.written())
    assert setup.outputs.write("scores.parquet", "new") == setup.out / "scores.parquet"
    assert (setup.out / "earlier" / "scores.parquet").read_bytes() == before


@pytest.fixture
def later(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "released" / "9ad0664", tmp_path / "later"))
    return Path.cwd()


def command(*arguments):
    return CliRunner().invoke(app, [*arguments, "--jobs", "1"], catch_exceptions=False).stdout


def test_ids_sheets_labels_and_a_historys_record_still_serve(later):
    then, sheet = pd.read_csv("history/uses.csv"), Path("history/uses.xlsx").read_bytes()
    for labels in ("history/uses.xlsx", "history/uses-2.xlsx", "history/uses.csv", "clicked.csv"):
        now = history("texts.jsonl", "gold mine", labels, jobs=1, models=plain_models())
        assert set(now.uses["use"]) == set(then["use"]) and now.verdicts["labelled"].item() == 1
    command("history", "texts.jsonl", "gold mine", "--labels", "history/uses.xlsx", "--out", "history")
    assert Path("history/uses.xlsx").read_bytes() == sheet
    assert [path.name for path in Path("history").glob("*-[0-9].*")] == ["uses-2.xlsx"]
    assert [path.name for path in Path("history/earlier").iterdir()] == ["groups.csv"]


def test_readings_and_an_atlass_record_still_serve(later):
    then = pd.read_csv("atlas/verdicts.csv").drop(columns=["reading", "reader"])
    said = command("atlas", "texts.jsonl", "--list", "list.txt", "--readings", "readings.csv", "--out", "atlas")
    assert said.endswith("index.html\n") and not list(Path("atlas").glob("*-2.*"))
    # The corpus is two sentences and their copies, so the change that was read is one no longer.
    ids = history("texts.jsonl", "gold mine", jobs=1, models=plain_models()).uses["use"]
    assert with_readings(then, read_readings(Path("readings.csv")), ids)["reading"].tolist() == ["real"]


def test_a_downloaded_public_corpus_is_still_read(later):
    counts = command("count", "public", "gold mine", "--cache", "cache").splitlines()[1:]
    assert counts == ["gold mine\t1850\t1", "gold mine\t1900\t1"]


def test_a_trained_judge_and_its_rating_give_what_they_gave(later):
    now = history("texts.jsonl", "gold mine", "history/uses.xlsx", "genre", jobs=1, models="models")
    shares = pd.read_csv("history/shares.csv").query("group.isna()")["share"].tolist()
    assert now.shares.query("group == ''")["share"].tolist() == pytest.approx(shares, abs=0.05, nan_ok=True)
    now, then = now.verdicts, pd.read_csv("history/verdicts.csv")
    ratings = ["rating", "rating_modifier", "rating_head", "rating_low"]
    assert now.loc[0, ratings].tolist() == pytest.approx(then.loc[0, ratings].tolist(), abs=0.05)


def test_a_list_of_names_says_whose_files_they_are_and_an_edit_that_it_cannot_tell_is_kept(later):
    (table := later / "study" / "tables" / "compounds.csv").write_text("edited")
    with pytest.raises(StudyError, match="would overwrite"):
        Outputs(later / "study", "origins").check(["tables/compounds.csv"])
    assert Outputs(later / "study", "study").write("tables/compounds.csv", "new") == table
    assert (later / "study" / "earlier" / "tables" / "compounds.csv").read_text() == "edited"
    assert "kept no checksums" in messages.said[-1]
    assert Outputs(later / "origins", "origins").written() == {"tables/courses.csv": "tables/courses.csv"}


def test_a_study_file_may_still_call_its_metadata_sources(tmp_path):
    (path := tmp_path / "study.toml").write_text('[corpus]\npath = "texts"\nsources = "sources.txt"\n')
    assert read_study(path).corpus.metadata == tmp_path.resolve() / "sources.txt"
