"""What users stored with an earlier release opens whole.

released/9cda139 holds what that commit wrote for the planted corpus: a token store, a run's results, and published
features, beside the study file and ratings that it read. Never write these files again.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import planted
import pytest

from compound_drift import StudyError, load_study
from compound_drift.approaches.plan import Plan
from compound_drift.base import feature_table as table
from compound_drift.base.study import Slice
from compound_drift.compounds.joining import JoinedCorpus
from compound_drift.compounds.ratings import read_targets
from compound_drift.corpus.store import Store
from compound_drift.study import controls, results
from compound_drift.study.features import extract
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import set_up


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(Path(__file__).parent / "released" / "9cda139", tmp_path / "old")


def test_the_study_file_means_what_it_meant(old):
    then, now = json.loads((old / "out" / "provenance.json").read_text())["study"], set_up(study=old).study.model_dump()
    for name, keys in then.items():
        if isinstance(keys, dict):
            kept = {key: value for key, value in keys.items() if key != "path"}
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


def test_a_run_may_write_over_the_earlier_releases_results(old):
    setup = replace(set_up(study=old), out=old / "out")
    outputs = results.prepare_folder(setup, [*results.RESULTS, "provenance.json"])
    assert {path for path in setup.out.rglob("[!.]*") if path.is_file()} == outputs.written()
