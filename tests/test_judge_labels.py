import json

import numpy as np
import pandas as pd
import pytest
from notebook_code import definitions
from scipy.optimize import brentq
from scipy.special import expit

from compound_drift.base.messages import StudyError
from compound_drift.meaning.adapting import PICKED, adapt, worth_labelling
from compound_drift.meaning.judge.labelled import read_labelled
from compound_drift.meaning.judge.pooling import directions, evidence
from compound_drift.meaning.judge.protocol import Judgements
from compound_drift.meaning.judge.scoring import scores
from compound_drift.meaning.judge.trained import TrainedJudge


def two_senses(probability=0.7, count=40):
    """Two compounds whose even and odd uses lie apart, and a judge that says the same of all."""
    noise = np.random.default_rng(0).normal(size=(2 * count, 16))
    vectors = (noise + 3 * (np.arange(2 * count) % 2)[:, None]).astype(np.float16)
    uses = pd.DataFrame({"compound": np.repeat(["a b", "c d"], count), "label": ["literal", "figurative"] * count})
    return Judgements(np.full(2 * count, probability), np.full(2 * count, 0.02), vectors), uses


def first(uses, count):
    return uses["label"].where(uses.index < count, "")


@pytest.mark.parametrize("probability", [0.7, np.nan])
def test_labels_stand_and_teach_their_compound_alone(probability):
    judged, uses = two_senses(probability)
    found = adapt(judged, uses, first(uses, 6))
    assert found.figurative[:6].tolist() == [0, 1] * 3 and not found.other[:6].any()
    assert (found.figurative[:40] > 0.5).tolist() == [False, True] * 20
    np.testing.assert_array_equal(found.figurative[40:], np.full(40, probability))
    np.testing.assert_array_equal(judged.figurative, np.full(80, probability))


def test_one_label_by_hand():
    # From log-odds of 0, a use with the same vector moves by s, where s / variance = 1 - p. An unlike one stays.
    judged = Judgements(np.full(4, 0.5), np.full(4, 0.1), np.repeat(np.eye(2), 2, axis=0))
    shift = brentq(lambda s: s / PICKED.nearness - 1 + expit(s), 0, 10)
    found = adapt(judged, pd.DataFrame({"compound": ["a b"] * 4}), ["figurative", "", None, ""])
    np.testing.assert_allclose(found.figurative, [1, expit(shift), 0.5, 0.5], rtol=1e-4)


def test_correcting_only_mistakes_moves_their_like_and_no_other_use():
    judged, uses = two_senses(0.8)
    found = adapt(judged, uses, ["literal", ""] * 10 + [""] * 60)
    assert (found.figurative[20:40:2] < 0.5).all() and (found.figurative[1:40:2] > 0.79).all()


def test_many_labels_overrule_a_judge_that_is_sure_and_wrong():
    judged, uses = two_senses(1.0)
    assert (adapt(judged, uses, ["literal"] * 30 + [""] * 50).figurative[:40] < 0.5).mean() > 0.9


def test_other_is_learnt_too_and_says_nothing_of_the_kind():
    judged, uses = two_senses()
    found = adapt(judged, uses, ["other", ""] * 10 + [""] * 60)
    assert (found.other[:20:2] == 1).all() and (found.other[20:40:2] > 0.5).all()
    assert found.other[21:40:2].max() < 0.5 and (found.figurative == 0.7).all()


@pytest.mark.parametrize(("labels", "message"), [(["idiom"] * 80, "'idiom' is none of"), ([""], "1 labels for 80")])
def test_wrong_labels_are_refused(labels, message):
    with pytest.raises(StudyError, match=message):
        adapt(*two_senses(), labels)


@pytest.mark.parametrize("probability", [0.7, np.nan])
def test_the_first_ranks_cover_both_senses_and_labelled_uses_come_last(probability):
    judged, uses = two_senses(probability)
    ranks = worth_labelling(judged, uses)
    assert sorted(ranks[:40]) == sorted(ranks[40:]) == list(range(40))
    assert set(uses["label"][:40][ranks[:40] < 3]) == {"literal", "figurative"}
    assert sorted(worth_labelling(adapt(judged, uses, first(uses, 6)), uses)[:6]) == list(range(34, 40))


def test_a_doubtful_use_ranks_before_a_sure_one_and_before_a_name():
    judged = Judgements(np.array([0.99, 0.5, 0.5, 0.01]), np.array([0, 0.99, 0, 0]), np.eye(4))
    assert worth_labelling(judged, pd.DataFrame({"compound": ["a b"] * 4}))[2] == 0


def test_scores_by_hand():
    table = pd.DataFrame(
        {
            "compound": ["a b"] * 6 + ["c d"] * 3,
            "label": ["literal"] * 3 + ["figurative"] * 3 + ["figurative", "other", ""],
            "figurative": [0.1, 0.2, 0.7, 0.6, 0.8, 0.9, 0.15, 0.99, 0.0],
            "other": [0, 0, 0, 0, 0, 0, 0.9, 0.5, 1.0],
        }
    )
    expected = {"AUC": 9 / 12, "within": 8 / 9, "F1": (3 / 4 + 2 / 3) / 2, "accuracy": 5 / 7, "other AUC": 6 / 7}
    assert scores(table) == pytest.approx(expected)


def test_accuracy_with_labels_leaves_the_given_uses_out():
    accuracy_with_labels = definitions("models/judge").accuracy_with_labels
    found = accuracy_with_labels(*two_senses(), 10, draws=3)
    assert found.at["random picks", "before"] == pytest.approx(0.5, abs=0.05)
    assert found.at["sheet's order", "after"] == 1
    assert np.isnan(accuracy_with_labels(*two_senses(), 40, draws=1).at["random picks", "after"])


def test_the_held_out_judgements_are_calibrated_and_give_the_error_rates():
    table = TrainedJudge().held_out().query("label != 'other'")
    truth = table["label"] == "figurative"
    for _, rows in table.groupby(pd.cut(table["figurative"], 5)):
        assert truth[rows.index].mean() == pytest.approx(rows["figurative"].mean(), abs=0.06)
    wrong = (table["figurative"] > 0.5) != truth
    assert TrainedJudge().errors == pytest.approx((wrong[~truth].mean(), wrong[truth].mean()))


USE = {"compound": "oil can", "text": "An oil can.", "start": 3, "end": 10, "label": "literal"}


def test_a_file_of_labelled_uses(tmp_path):
    rows = [USE | {"label": label} for label in ("Literal ", "name", "unclear")]
    (tmp_path / "uses.jsonl").write_text("\r\n\r\n".join(map(json.dumps, rows)), encoding="utf-8-sig")
    found = read_labelled(tmp_path / "uses.jsonl")
    assert found["label"].tolist() == ["literal", "other", ""]
    assert found.loc[0, ["before", "match", "after"]].tolist() == ["An ", "oil can", "."]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (json.dumps(USE | {"label": "idiom"}), "use 2: the label is none of"),
        (json.dumps(USE | {"end": 99}), "use 2: start and end mark no part"),
        (json.dumps({"compound": "oil can"}), "use 2: it lacks one of"),
        ("compound,text", "cannot be read as JSON Lines"),
    ],
)
def test_a_faulty_file_of_labelled_uses(tmp_path, second, message):
    (tmp_path / "uses.jsonl").write_text(f"{json.dumps(USE)}\n{second}\n")
    with pytest.raises(StudyError, match=message):
        read_labelled(tmp_path / "uses.jsonl")


@pytest.mark.parametrize("count", [1, 3, 300])
def test_the_neighbours_pull_as_in_a_plain_loop(count):
    random = np.random.default_rng(0)
    logits, vectors = random.normal(size=(count, 2)), random.normal(size=(count, 8))
    unit, found = directions(vectors), evidence(logits, vectors)
    for use in range(count):
        others = sorted(set(range(count)) - {use}, key=lambda other: -unit[use] @ unit[other])[:6]
        weights = [1, *(np.exp(6 * unit[use] @ unit[other]) for other in others)]
        mean = np.average(logits[[use, *others]], axis=0, weights=weights)
        np.testing.assert_allclose(found[:, use], np.c_[[1, 1], logits[use], mean - logits[use]], atol=1e-4)
