import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from compound_drift.evaluation import predictor, summaries
from compound_drift.evaluation.crossval import Protocol
from compound_drift.features import table

PROTOCOL = Protocol(folds=5, repeats=2, seed=0)


def made_up(signal):
    rng = np.random.default_rng(0)
    candidates = pd.DataFrame(rng.normal(size=(90, 120)), [f"c {i}" for i in range(90)]).add_prefix("s")
    ratings = signal * (candidates["s0"] - candidates["s1"]) + rng.normal(size=90)
    ranks = ratings.rank()
    return candidates, ratings, pd.Series(np.select([ranks <= 30, ranks > 60], ["low", "high"], ""), ratings.index)


def test_it_finds_planted_summaries_and_its_figures_follow_from_its_predictions(tmp_path):
    candidates, ratings, classes = made_up(signal=2)
    fitted = predictor.evaluate(candidates, ratings, classes, PROTOCOL, 50)
    weights = pd.Series(fitted.model.weights, fitted.model.summaries)
    assert (weights.idxmax(), weights.idxmin()) == ("s0", "s1") and len(weights) <= predictor.MOST_SUMMARIES
    held_out = fitted.held_out.assign(rating=np.tile(ratings, 2), label=np.tile(classes, 2))
    rho = np.mean([spearmanr(own["predicted"], own["rating"])[0] for _, own in held_out.groupby("repeat")])
    accuracy = held_out.query("label != ''").eval("label == predicted_class").mean()
    assert [fitted.figures["spearman"], fitted.figures["accuracy"]] == pytest.approx([rho, accuracy])
    assert 0.7 < fitted.figures["spearman_low"] < rho < fitted.figures["spearman_high"] and accuracy > 0.9
    fitted.save(tmp_path)
    assert predictor.Predictor.load(tmp_path).model == fitted.model


def test_on_noise_it_scores_chance_though_it_chooses_among_many():
    figures = predictor.evaluate(*made_up(signal=0), PROTOCOL, 50).figures
    assert figures["spearman"] < 0.2 and figures["accuracy"] < 0.62


def test_a_compounds_own_rating_has_no_say_in_its_prediction():
    candidates, ratings, classes = made_up(signal=2)
    altered = ratings.where(ratings.index != "c 3", 50), classes.where(classes.index != "c 3", "high")
    first, second = (
        predictor.evaluate(candidates, *known, PROTOCOL, 20).held_out for known in ((ratings, classes), altered)
    )
    pd.testing.assert_frame_equal(first.query("compound == 'c 3'"), second.query("compound == 'c 3'"))
    assert not first.equals(second)


def test_summaries_by_hand():
    shared = {"granularity": "coarse", "estimate": "within"}
    features = table.concat(
        table.rows({("cos", "comp-head", ""): np.array(values)}, ["a b", "c d"], year, approach=approach, **shared)
        for approach in ("ppmi", "word2vec")
        for year, values in {1800: [0.1, 0.7], 1900: [0.2, np.nan], 2000: [0.6, np.nan]}.items()
    )
    found = summaries.portable(summaries.summarise(features))
    assert list(found) == [f"ppmi: comp-head, {name}" for name in ("level", "trend", "latest")]
    assert found.to_numpy() == pytest.approx(np.array([[0.3, 0.5 / 2.25, 0.6], [0.7, np.nan, 0.7]]), nan_ok=True)

    rates = [
        table.rows(
            {("direct", "comp", ""): np.array([rate, 1.0])}, ["a b", "c d"], year, approach="frequency", **shared
        )
        for year, rate in {1800: 0.01, 1900: 0.01, 2000: 0.04}.items()
    ]
    weighted = summaries.summarise(table.concat([features, *rates]))
    assert weighted["ppmi: comp-head, level"]["a b"] == pytest.approx((0.1 + 0.2 + 2 * 0.6) / 4)
