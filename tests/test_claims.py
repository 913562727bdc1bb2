from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from compound_drift.base.places import HOME
from compound_drift.base.settings import RATINGS
from compound_drift.study.evaluation.crossval import Protocol, Scores, classify
from compound_drift.study.evaluation.folds import class_labels, stratified_folds
from compound_drift.study.feature_table import SETTING, concat, rows
from compound_drift.study.papers.claims import FAILS, HOLDS, UNTOLD, decide, described, rows_of, verdicts
from compound_drift.study.papers.comparisons import CHANCE, CLAIMS, DRIFT, LAYERS, RATING_ORDER, comparisons
from compound_drift.study.papers.grids import PAIRINGS_2024

NAMES = [f"m{number:03} h{number:03}" for number in range(150)]
CLASSES = pd.DataFrame({"compound": NAMES}).assign(
    **{
        f"class_{rating}": np.random.default_rng(seed).permutation(["low"] * 60 + ["high"] * 60 + [""] * 30)
        for seed, rating in enumerate(RATINGS)
    }
)
SIGN = CLASSES["class_compound"].map({"low": -1, "high": 1, "": 0}).to_numpy()
NO_SCORES, NO_FEATURES = Scores.concat([]), concat([])
REPEATS = 10
LABELS = {rating: class_labels(CLASSES, rating)[1] for rating in RATINGS}
FOLDS = {rating: np.full((REPEATS, len(NAMES)), -1) for rating in RATINGS}
for rating, own in LABELS.items():
    FOLDS[rating][:, own >= 0] = stratified_folds(own[own >= 0], 5, REPEATS, 0)

STATIC = ["frequency", "cooccurrence", "word2vec"]
MODELS = ["google-bert/bert-base-uncased", "ALBERT", "RoBERTa", "histLM"]
GRID_2025 = [
    (approach, "fine", estimate, "cos", vectors, param)
    for approach, param in [*product(STATIC, [""]), *product(MODELS, ["l1", "l12"])]
    for estimate, vectors in [("within", "comp-modif"), *product(["across"], ["comp", "modif", "head"])]
    if approach != "frequency" or estimate == "within"
]
GRID_2024 = [
    (approach, "fine", "within", "cos", vectors, param)
    for approach, param in [("cooccurrence", ""), ("topics", "h0"), ("topics", "h2")]
    for vectors in PAIRINGS_2024
]


def grid(settings, ratings=RATINGS):
    table = [(*setting, rating, span) for setting in settings for rating in ratings for span in ("diachronic", "last")]
    return pd.DataFrame(table, columns=[*SETTING, "rating", "span"])


def planted(table, accuracy, seed=0):
    """Scores in which each row gets each compound right with the given probability."""
    right = np.random.default_rng(seed).random((len(table), len(NAMES))) < np.reshape(accuracy, (-1, 1))
    return with_hits(table, right)


def with_hits(table, right):
    truth = np.array([LABELS[rating] for rating in table["rating"]])
    predictions = np.where(truth < 0, -1, np.where(right, truth, 1 - truth)).astype(np.int8)
    table = table.assign(accuracy=right.mean(1, where=truth >= 0)).reset_index(drop=True)
    return Scores(table, tuple(NAMES), predictions[:, None].repeat(REPEATS, 1), LABELS, FOLDS)


def judged(scores=NO_SCORES, scores_2024=NO_SCORES, features=NO_FEATURES, enriched=False, margin=0.03, only=("",)):
    """`only` keeps the comparisons with any of these words, which saves time."""

    def chosen(approaches):
        return [part for part in comparisons(approaches) if any(words in part.words for words in only)]

    with patch("compound_drift.study.papers.claims.comparisons", chosen):
        return verdicts(scores, scores_2024, features, CLASSES, 200, 0, margin, enriched)


def part_of(table, words, paper=2025):
    (row,) = table[table["comparison"].str.contains(words, regex=False) & (table["paper"] == paper)].itertuples()
    return row


def trajectories(values, approach="word2vec", estimate="within", setting=("cos", "comp-modif", "")):
    shared = {"approach": approach, "granularity": "fine", "estimate": estimate}
    return concat(rows({setting: own}, NAMES, 1900 + 10 * step, **shared) for step, own in enumerate(values))


@pytest.mark.parametrize(
    ("kind", "low", "high", "reported", "verdict"),
    [
        ("greater", 0.001, 0.01, None, HOLDS),
        ("greater", -0.05, -0.001, None, FAILS),
        ("greater", -0.01, 0.02, None, FAILS),
        ("greater", -0.01, 0.02, 0.006, UNTOLD),
        ("greater", -0.01, 0.005, 0.006, FAILS),
        ("greater", -0.01, 0.04, 0.1, UNTOLD),
        ("less", -0.1, -0.01, None, HOLDS),
        ("less", 0.01, 0.1, None, FAILS),
        ("less", -0.1, 0.1, None, UNTOLD),
        ("equal", -0.02, 0.02, None, HOLDS),
        ("equal", 0.04, 0.1, None, FAILS),
        ("equal", -0.1, -0.04, None, FAILS),
        ("equal", 0.01, 0.04, None, UNTOLD),
        ("equal", -0.1, 0.1, None, UNTOLD),
        ("no worse", -0.02, 0.2, None, HOLDS),
        ("no worse", -0.1, -0.04, None, FAILS),
        ("no worse", -0.04, 0.2, None, UNTOLD),
    ],
)
def test_an_interval_gives_its_verdict(kind, low, high, reported, verdict):
    assert decide(kind, low, high, 0.03, reported)[0] == verdict


def test_the_comparisons_give_the_reported_differences_on_the_papers_own_tables():
    table_2 = pd.read_csv(HOME / "data/papers/2025_table2.csv").assign(span="diachronic")
    papers = {2025: table_2, 2024: pd.read_csv(HOME / "data/papers/2024_accuracy.csv", keep_default_na=False)}
    approaches = [name for name in table_2["approach"].unique() if name.lower() != "random"]
    parts = [part for part in comparisons(approaches) if part.reported and (part.paper == 2024 or part.best)]
    assert len(parts) == 19
    for part in parts:
        first, second = (
            rows_of(papers[part.paper], part.among, side)
            .groupby("rating")["accuracy"]
            .agg("max" if part.best else "mean")
            for side in (part.first, part.second)
        )
        difference = first.mean() - (0.5 if part.second is CHANCE else second.mean())
        assert difference == pytest.approx(part.reported, abs=0.00051), part.words


DIRECTED = [part for part in comparisons(["BERT", "word2vec"]) if part.kind != "equal" and part.second is not CHANCE]


@pytest.mark.parametrize("part", DIRECTED, ids=lambda part: f"{part.paper} {part.words}")
def test_a_planted_advantage_holds_and_a_reversed_one_fails(part):
    table = grid(GRID_2025 if part.paper == 2025 else GRID_2024)
    for better, verdict in ((part.first, HOLDS), (part.second, FAILS)):
        scores = planted(table, np.where(table.index.isin(rows_of(described(table), better).index), 0.95, 0.5))
        both = (scores, NO_SCORES) if part.paper == 2025 else (NO_SCORES, scores)
        found = part_of(judged(*both, only=[part.words]), part.words, part.paper)
        assert found.verdict == verdict
        assert found.estimate == pytest.approx(0.45 if verdict == HOLDS else -0.45, abs=0.1)


def test_classified_noise_cannot_be_told():
    settings = pd.DataFrame(list(dict.fromkeys(GRID_2025 + GRID_2024)), columns=SETTING, dtype="category")
    cells = pd.DataFrame(product(range(1900, 1940, 10), NAMES), columns=["slice", "compound"])
    features = settings.merge(cells, how="cross")
    features["value"] = np.random.default_rng(0).normal(size=len(features))
    scores = Scores.concat(classify(features, CLASSES, rating, Protocol(5, 3, 0)) for rating in RATINGS)
    table = judged(scores, scores, features)
    assert table["estimate"].notna().sum() >= 35
    # One 95% interval in twenty misses.
    assert (table["verdict"] != UNTOLD).sum() <= 2
    assert (table.loc[table["verdict"] == UNTOLD, "reason"] != "").all()


def test_an_approach_is_above_chance_only_where_it_predicts():
    table = grid(GRID_2025)
    found = judged(
        planted(table, np.where(table["approach"] == "word2vec", 0.8, 0.5)),
        only=["chance with word2vec", "chance with BERT"],
    )
    assert part_of(found, "above chance with word2vec").verdict == HOLDS
    assert part_of(found, "above chance with word2vec").estimate == pytest.approx(0.3, abs=0.04)
    assert part_of(found, "above chance with BERT").verdict == UNTOLD


def test_a_side_gains_nothing_from_having_more_settings():
    many = [("word2vec", "fine", "within", "nn-cos", "comp-modif", f"k{k}") for k in range(200)]
    table = grid([*many, ("cooccurrence", "fine", "within", "cos", "comp-modif", "")])
    scores = planted(table, 0.7)
    best = scores.table.query("span == 'diachronic'").groupby(["approach", "rating"])["accuracy"].max()
    assert (best["word2vec"] - best["cooccurrence"]).mean() > 0.09
    found = part_of(judged(scores, only=["word2vec than"]), "with word2vec than with co-occurrence")
    assert found.verdict == UNTOLD
    assert abs(found.estimate) < 0.05


def test_the_sides_are_paired_by_compound_across_ratings():
    """Hard compounds are hard for both ratings, so much of the sampling error cancels."""
    table = grid(GRID_2025[:1], ["compound", "modifier"])
    easy = np.random.default_rng(0).random(len(NAMES)) < 0.7
    found = part_of(
        judged(with_hits(table, np.tile(easy, (len(table), 1))), only=["rating than"]), "the compound rating than"
    )
    accuracy = {rating: easy[CLASSES[f"class_{rating}"] != ""].mean() for rating in ("compound", "modifier")}
    assert found.estimate == pytest.approx(accuracy["compound"] - accuracy["modifier"])
    unpaired_width = 2 * 1.96 * np.sqrt(2 * 0.7 * 0.3 / 120)
    assert 0.3 * unpaired_width < found.high - found.low < 0.6 * unpaired_width


@pytest.mark.parametrize(
    ("topics", "margin", "verdict"), [(0.8, 0.07, HOLDS), (0.6, 0.07, FAILS), (0.8, 0.005, UNTOLD)]
)
def test_equality_is_judged_by_the_margin(topics, margin, verdict):
    table = grid(GRID_2024)
    scores = planted(table, np.where(table["approach"] == "topics", topics, 0.8))
    assert (
        part_of(judged(scores_2024=scores, margin=margin, only=["the same"]), "the same with topics", 2024).verdict
        == verdict
    )


def test_an_enriched_corpus_tells_nothing_of_frequency():
    table = grid(GRID_2025)
    scores = planted(table, np.where(table["approach"] == "frequency", 0.6, 0.95))
    rising = trajectories(1e-14 * np.outer(range(4), SIGN + 2), "frequency", setting=("direct", "comp", ""))
    parts = ["than with frequency or productivity", "Frequency rises faster"]
    plain, enriched = (
        judged(scores, features=rising, enriched=flag, only=["frequency", "all slices"]) for flag in (False, True)
    )
    assert [part_of(plain, words).verdict for words in parts] == [HOLDS, HOLDS]
    for words in [*parts, "above chance with frequency"]:
        assert (part_of(enriched, words).verdict, "enriched" in part_of(enriched, words).reason) == (UNTOLD, True)
    assert "frequency" in part_of(plain, "all slices").basis
    assert "frequency" not in part_of(enriched, "all slices").basis


def test_a_study_with_nothing_has_every_claim_and_says_what_it_lacks():
    table = verdicts(NO_SCORES, NO_SCORES, NO_FEATURES, CLASSES[["compound"]], 50, 0, 0.03, False)
    assert tuple(table["claim"].unique()) == CLAIMS
    assert set(table["verdict"]) == {UNTOLD}
    assert table["reason"].str.startswith("The study has no").all()
    assert table["estimate"].isna().all()


def test_an_absent_rating_is_named():
    table = judged(planted(grid(GRID_2025, ["compound", "modifier"]), 0.8), only=["Mean"])
    assert part_of(table, "than with the head rating").reason == "The study has no scores for the head rating."
    assert part_of(table, "within-time estimates").basis.endswith("Ratings: compound, modifier.")
    assert table.loc[table["claim"] == RATING_ORDER, "estimate"].notna().sum() == 3


def test_layers_are_early_or_late_by_the_models_own_depth():
    layers = {"BERT": 12, "distilbert/distilbert-base-uncased": 6, "RoBERTa": 5, "models/mine": 3}
    settings = [
        (name, "fine", "within", "cos", "comp", f"l{n}") for name, last in layers.items() for n in range(last + 1)
    ]
    table = described(pd.DataFrame(settings, columns=SETTING))
    depths = table.groupby("approach")["depth"].agg(lambda own: "".join(depth[:1] or "-" for depth in own))
    assert depths.to_dict() == {
        "BERT": "eeeee---lllll",
        "DistilBERT": "eee-lll",
        "RoBERTa": "eeeee-",
        "models/mine": "eell",
    }
    shallow = judged(planted(grid([setting for setting in settings if setting[0] == "RoBERTa"]), 0.8), only=["layers"])
    assert shallow.loc[shallow["claim"] == LAYERS, "reason"].tolist() == [
        "The study has no scores for late layers (within time).",
        "The study has no scores of this kind (across time).",
    ]


@pytest.mark.parametrize(("direction", "verdict"), [(1, HOLDS), (-1, FAILS)])
def test_a_planted_drift_is_found_with_its_slope(direction, verdict):
    random = np.random.default_rng(0)
    values = 0.5 + direction * 0.02 * np.outer(range(8), SIGN) + random.normal(0, 0.02, (8, len(NAMES)))
    values[random.random(values.shape) < 0.3] = np.nan
    across = trajectories(values, "ALBERT", "across", ("cos-token", "modif", "l10"))
    table = judged(features=concat([trajectories(values), across]), only=[])
    for words, slope in (("falls in the low", -0.2), ("rises in the high", 0.2), ("gains on", 0.4), ("alike", 0.14)):
        assert part_of(table, words).verdict == verdict
        assert part_of(table, words).estimate == pytest.approx(direction * slope, abs=0.02)


def test_compounds_that_appear_late_and_low_are_no_drift():
    late = np.arange(len(NAMES)) % 2 == 0
    values = np.tile(np.where(late, 0.1, 0.7), (8, 1))
    values[:4, late] = np.nan
    found = part_of(judged(features=trajectories(values), only=[]), "falls in the low")
    assert (found.estimate, found.verdict) == (0, UNTOLD)


def test_drift_falls_back_in_order_and_names_its_setting():
    values = np.random.default_rng(0).random((4, len(NAMES)))
    counts, word2vec = trajectories(values, "cooccurrence"), trajectories(values)
    for features, used in (([counts, word2vec], "word2vec"), ([counts, trajectories(values[:1])], "cooccurrence")):
        table = judged(features=concat(features), only=[])
        assert part_of(table, "falls in the low").basis.startswith(f"Setting: {used} fine within cos comp-modif.")
    assert table.loc[table["claim"] == DRIFT, "estimate"].notna().sum() == 4
