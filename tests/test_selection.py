import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from compound_drift.study.evaluation.bootstrap import best_out_of_bag, resample
from compound_drift.study.evaluation.crossval import Protocol, Scores, classify
from compound_drift.study.evaluation.graded import graded_scores, spearman_by_slice
from compound_drift.study.evaluation.selection import best_by_approach, corrected_best, permuted_best
from compound_drift.study.feature_table import SETTING, concat, rows

NAMES = [f"m{number:03} h{number:03}" for number in range(64)]
LABELS = ["low", "high"] * 30 + [""] * 4
CLASSES = pd.DataFrame({"compound": NAMES, "class_compound": LABELS, "class_head": LABELS[::-1]})
HIGH = np.array(LABELS) == "high"
PROTOCOL = Protocol(5, 10, 0)


def table_of(values, approach="word2vec"):
    """`values` is settings x slices x compounds."""
    shared = {"approach": approach, "granularity": "fine", "estimate": "within"}
    return concat(
        rows(
            {("nn-cos", "comp-head", f"k{k:03}"): own for k, own in enumerate(column)},
            NAMES,
            1900 + 10 * step,
            **shared,
        )
        for step, column in enumerate(np.swapaxes(values, 0, 1))
    )


def noise(settings, seed=0):
    return np.random.default_rng(seed).normal(size=(settings, 3, len(NAMES)))


def scored(values):
    return classify(table_of(values), CLASSES, "compound", PROTOCOL, spans=["diachronic"])


def test_on_pure_noise_the_corrected_estimate_is_chance_and_the_raw_best_is_not():
    found = pd.DataFrame(corrected_best(scored(noise(80, seed)), 200, 0) for seed in range(16))
    assert found["accuracy"].mean() > 0.65
    assert found["corrected"].mean() == pytest.approx(0.5, abs=0.025)
    assert ((found["low"] < 0.5) & (found["high"] > 0.5)).all()


def test_a_real_winner_keeps_its_score():
    values = noise(40)
    values[7] += 2 * HIGH
    best = corrected_best(scored(values), 200, 0)
    assert best.row == 7
    assert best.corrected == pytest.approx(best.accuracy, abs=0.02)
    assert 0.75 < best.low < best.corrected < best.high <= 1


def test_the_correction_is_that_of_a_plain_loop():
    scores = scored(noise(6))
    labels, folds = scores.labels["compound"], scores.folds["compound"]
    right = scores.predictions == labels
    counts = resample(labels, 5, 0)
    assert (counts[:, labels == 0].sum(1) == 30).all()
    for drawn, found in zip(counts, best_out_of_bag(scores, "compound", counts), strict=True):
        hits = {0: [], 1: []}
        for left_out in np.flatnonzero((drawn == 0) & (labels >= 0)):
            merit = np.zeros(len(scores))
            for other in np.flatnonzero(drawn):
                if (together := folds[:, other] == folds[:, left_out]).any():
                    merit += drawn[other] * right[:, together, other].mean(1)
            hits[labels[left_out]].append(right[merit.round(9).argmax(), :, left_out].mean())
        assert found == pytest.approx((np.mean(hits[0]) + np.mean(hits[1])) / 2)


def test_each_approach_and_all_of_them_have_their_best_diachronic_setting():
    values = noise(5)
    values[3, :2] += 2 * HIGH
    features = concat([table_of(values), table_of(noise(4, 1), "topics")])
    scores = Scores.concat(classify(features, CLASSES, rating, PROTOCOL) for rating in ("compound", "head"))
    best = best_by_approach(scores, 50, 0).set_index(["approach", "rating"])
    assert best["settings"].to_dict() == {
        (approach, rating): settings
        for approach, settings in (("topics", 4), ("word2vec", 5), ("all", 9))
        for rating in ("compound", "head")
    }
    assert best.loc[("all", "compound"), ["best_approach", "param"]].tolist() == ["word2vec", "k003"]
    raw = scores.table.query("span == 'diachronic'").groupby(["approach", "rating"])["accuracy"].max()
    assert best["accuracy"].drop("all", level="approach").to_dict() == raw.to_dict()
    assert best_by_approach(Scores.concat([]), 50, 0).empty
    with pytest.raises(ValueError, match="one rating"):
        corrected_best(scores, 50, 0)


def test_permuted_labels_lose_the_signal_and_are_the_same_for_every_approach():
    strong, other = table_of(noise(4) + 5 * HIGH), table_of(noise(6, 1), "topics")
    runs = [permuted_best(concat([other, strong]), CLASSES, "compound", PROTOCOL, number, 5) for number in range(5)]
    assert runs[0].drop(columns="accuracy").to_numpy().tolist() == [
        ["topics", "compound", 0, 5],
        ["word2vec", "compound", 0, 4],
    ]
    accuracies = [run["accuracy"][1] for run in runs]
    assert len(set(accuracies)) == 5
    assert max(accuracies) < 0.72
    apart = [permuted_best(features, CLASSES[::-1], "compound", PROTOCOL, 3, 5) for features in (other, strong)]
    pd.testing.assert_frame_equal(pd.concat(apart, ignore_index=True), runs[3])
    assert permuted_best(strong, CLASSES, "modifier", PROTOCOL, 0, None).empty


def test_permuted_folds_are_stratified_anew():
    """A constant scores 0.5 only in balanced folds: in others it predicts the class that the test fold has less of."""
    constant = table_of(np.ones((1, 3, len(NAMES))))
    assert permuted_best(constant, CLASSES, "compound", PROTOCOL, 0, None)["accuracy"].tolist() == [0.5]


def test_graded_scores_are_scipys():
    random = np.random.default_rng(0)
    values = (2 * noise(4)).round()
    values[random.random(values.shape) < 0.3] = np.nan
    ratings = pd.DataFrame({"compound_mean": random.integers(0, 6, 64), "head_mean": np.nan}, NAMES, dtype=float)
    ratings.iloc[:5, 0] = np.nan
    features, kept = table_of(values), NAMES[:50]

    def expected(setting, own):
        pairs = pd.DataFrame({"value": own, "rating": ratings["compound_mean"].to_numpy()})[:50].dropna()
        return f"k{setting:03}", pytest.approx(spearmanr(pairs).statistic), len(pairs)

    def found(table):
        return list(table[["param", "spearman", "compounds"]].itertuples(index=False, name=None))

    graded = graded_scores(features, ratings[::-1], kept, {"fine": 1910})
    assert list(graded) == [*SETTING, "rating", "span", "spearman", "compounds"]
    assert set(graded["rating"]) == {"compound"}
    means = [expected(setting, pd.DataFrame(own).mean()) for setting, own in enumerate(values)]
    assert found(graded.query("span == 'diachronic'")) == means
    assert found(graded.query("span == 'last'")) == [expected(setting, own[1]) for setting, own in enumerate(values)]
    by_slice = spearman_by_slice(features, ratings, kept)
    assert by_slice["slice"].tolist() == [1900, 1910, 1920] * 4
    assert found(by_slice) == [expected(setting, column) for setting, own in enumerate(values) for column in own]


def test_a_constant_or_next_to_no_values_has_no_correlation():
    values = np.full((2, 3, len(NAMES)), 0.7)
    values[0, 0, ::2] = values[1] = np.nan
    values[1, :, :2] = [0.1, 0.2]
    ratings = pd.DataFrame({"head_mean": np.arange(64.0)}, NAMES)
    graded = graded_scores(table_of(values), ratings, NAMES)
    assert graded["spearman"].isna().all()
    assert graded["compounds"].tolist() == [64, 2, 64, 2]
    assert graded_scores(concat([]), ratings, NAMES).empty
    assert spearman_by_slice(table_of(values), ratings[[]], NAMES).empty
