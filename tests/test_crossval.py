import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from compound_drift.base.messages import StudyError
from compound_drift.study.evaluation.crossval import Protocol, Scores, classify
from compound_drift.study.evaluation.folds import NOT_IN_A_CLASS, families
from compound_drift.study.evaluation.smo import NO_PREDICTION
from compound_drift.study.feature_table import SETTING, concat, rows

NAMES = [f"m{number:02} h{number:02}" for number in range(50)]
LABELS = np.random.default_rng(0).permutation(["low"] * 22 + ["high"] * 22 + [""] * 6)
CLASSES = pd.DataFrame({"compound": NAMES, "class_head": LABELS, "class_modifier": LABELS[::-1]})
MEMBERS, HIGH = LABELS != "", LABELS == "high"
PROTOCOL = Protocol(5, 3, 7)


def table_of(values, names=NAMES, granularity="fine", vectors="comp-head", width=10):
    """`values` is slices x compounds."""
    shared = {"approach": "word2vec", "granularity": granularity, "estimate": "within"}
    return concat(rows({("cos", vectors, ""): own}, names, 1900 + width * n, **shared) for n, own in enumerate(values))


def signal(seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(4, len(NAMES))) + HIGH
    return np.where(random.random(values.shape) < 0.2, np.nan, values)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.table, second.table)
    assert first.compounds == second.compounds
    np.testing.assert_equal(
        (first.predictions, first.labels, first.folds, first.hits),
        (second.predictions, second.labels, second.folds, second.hits),
    )


@pytest.mark.parametrize("solver", ["compiled", "sklearn"])
def test_accuracies_are_those_of_cross_val_score_in_alphabetical_order(solver):
    values = signal()
    features, classes = table_of(values).sample(frac=1, random_state=0), CLASSES.sample(frac=1, random_state=0)
    scores = classify(features, classes, "head", Protocol(5, 3, 7, solver))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=7)
    expected = [
        cross_val_score(make_pipeline(SimpleImputer(), SVC()), own.T[MEMBERS], HIGH[MEMBERS], cv=folds).mean()
        for own in (values, values[-1:])
    ]
    assert list(scores.table) == [*SETTING, "rating", "span", "accuracy"]
    assert scores.table["span"].tolist() == ["diachronic", "last"]
    assert scores.table["accuracy"].tolist() == pytest.approx(expected)


def test_hits_are_the_share_of_repeats_right():
    scores = classify(table_of(signal()), CLASSES, "head", PROTOCOL)
    assert scores.compounds == tuple(NAMES)
    assert (scores.predictions.shape, scores.predictions.dtype) == ((2, 3, 50), np.int8)
    assert (scores.predictions[:, :, ~MEMBERS] == NOT_IN_A_CLASS).all()
    np.testing.assert_allclose(scores.hits, np.where(MEMBERS, (scores.predictions == HIGH).mean(1), np.nan))


def test_the_last_slice_is_the_granularitys_and_scores_half_where_it_is_empty():
    telling = np.array([np.ones(50), HIGH], float)
    features = concat(
        [
            table_of(telling),
            table_of(telling[:1], vectors="comp-modif"),
            table_of(telling, granularity="coarse", width=30),
        ]
    )
    scores = classify(features, CLASSES, "head", PROTOCOL, spans=["last"])
    assert scores.table[["granularity", "vectors", "accuracy"]].to_numpy().tolist() == [
        ["coarse", "comp-head", 1],
        ["fine", "comp-head", 1],
        ["fine", "comp-modif", 0.5],
    ]
    assert (scores.predictions[2][:, MEMBERS] == NO_PREDICTION).all()
    assert (scores.hits[2, MEMBERS] == 0.5).all()
    later = classify(features, CLASSES, "head", PROTOCOL, {"fine": 2000}, ["last"])
    assert later.table["accuracy"].tolist() == [1, 0.5, 0.5]


def test_plain_strings_an_empty_param_read_as_missing_and_threads_change_nothing():
    features = concat([table_of(signal()), table_of(signal(1), vectors="comp-modif")])
    plain = features.astype(dict.fromkeys([*SETTING, "compound"], object)).assign(param=np.nan)
    assert_same(classify(features, CLASSES, "head", PROTOCOL), classify(plain, CLASSES, "head", PROTOCOL, threads=2))


def test_scores_are_joined_selected_saved_and_loaded(tmp_path):
    parts = [classify(table_of(signal()), CLASSES, rating, PROTOCOL) for rating in ("head", "compound", "modifier")]
    scores = Scores.concat(parts)
    assert [len(part) for part in parts] == [2, 0, 2]
    selected = scores.select(scores.table["rating"] == "modifier")
    pd.testing.assert_frame_equal(selected.table, parts[2].table)
    np.testing.assert_equal(selected.hits, parts[2].hits)
    for name, own in {"some": scores, "none": Scores.concat([])}.items():
        own.save(tmp_path / name)
        assert_same(Scores.load(tmp_path / name), own)
    with pytest.raises(ValueError, match="cannot be joined"):
        Scores.concat([scores, classify(table_of(signal()), CLASSES, "head", Protocol(5, 3, 8))])


@pytest.mark.parametrize(
    ("features", "classes", "message"),
    [
        (concat([table_of(signal()), table_of(signal())]), CLASSES, 'more than one value for "m.. h.." in slice 1900'),
        (table_of(signal()).assign(value=np.inf), CLASSES, "an infinite value"),
        (table_of(signal()).assign(slice=np.nan), CLASSES, "no compound or no slice"),
        (table_of(signal()), CLASSES[:8], "Too few targets"),
        (table_of(signal()), CLASSES.replace("high", "top"), "is 'top'"),
        (table_of(signal()), pd.concat([CLASSES, CLASSES[:1]]), '"m00 h00" twice'),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(features, classes, message):
    with pytest.raises(StudyError, match=message):
        classify(features, classes, "head", PROTOCOL)


def test_families_are_chains_over_either_word():
    assert families(["gold mine", "rat race", "mine field", "field day", "gold rush"]).tolist() == [0, 1, 0, 0, 0]


def test_possessive_and_closed_compounds_join_their_constituents_families():
    assert families(["cat's paw", "scapegoat", "cat food", "goat cheese", "rat race"]).tolist() == [0, 1, 0, 1, 2]
    assert families(["Sündenbock", "Goldgrube", "Ziegenbock", "Goldfisch"], "de").tolist() == [0, 1, 0, 1]


def grouped(names, labels, values, **options):
    classes = pd.DataFrame({"compound": names, "class_head": labels})
    return classify(table_of(values, names), classes, "head", PROTOCOL, spans=["diachronic"], **options)


def test_grouped_folds_deny_what_only_a_shared_constituent_tells():
    family = np.arange(120) // 4
    names = [f"m{own:02} h{number:03}" for number, own in enumerate(family)]
    labels, values = np.where(family % 2, "high", "low"), np.random.default_rng(0).normal(size=(12, 30))[:, family]
    assert grouped(names, labels, values).table["accuracy"][0] > 0.9
    scores = grouped(names, labels, values, grouped=True)
    assert scores.table["accuracy"][0] < 0.65
    folds = scores.folds["head"]
    assert (folds == folds[:, ::4].repeat(4, 1)).all()
    assert all(np.bincount(own[labels == "low"]).tolist() == [12] * 5 for own in folds)
    assert len({tuple(own == own[0]) for own in folds}) == 3


@pytest.mark.parametrize(
    ("tied", "accuracy", "said"),
    [(40, np.nan, "There is no score"), (30, (30 * 0.5 + 10) / 40, "3 of the 15"), (18, 1, "Few are left")],
)
def test_one_huge_family_is_scored_for_what_it_allows_with_a_notice(tied, accuracy, said, monkeypatch):
    notices = []
    monkeypatch.setattr("compound_drift.study.evaluation.crossval.notice", notices.append)
    high = np.r_[np.arange(30) % 2 == 0, np.ones(10, bool)]
    names = [f"{'gold' if number < tied else f'm{number}'} h{number:02}" for number in range(40)]
    scores = grouped(names, np.where(high, "high", "low"), [high], grouped=True)
    assert scores.table["accuracy"][0] == pytest.approx(accuracy, nan_ok=True)
    assert [said in notice for notice in notices] == [True]
