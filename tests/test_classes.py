from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compound_drift.base import settings as study
from compound_drift.base.messages import StudyError
from compound_drift.study.classes import assign_classes
from compound_drift.text.compounds.ratings import read_targets

RATINGS = Path(__file__).resolve().parents[2] / "shared/data/ratings/ratings.tsv"


def table(names, **means):
    return pd.DataFrame(means, list(names), ["compound_mean", "modifier_mean", "head_mean"], dtype=float)


def test_the_extremes_of_the_retained_with_ties_by_name(capsys):
    ratings = table("gfedcba", compound_mean=[0, 1, 2, 2, 4, 4, 5], head_mean=[9, 5, 4, None, 3, 2, 1])
    assert assign_classes(ratings, set("abcdef"), 2, 2).to_dict("list") == {
        "compound": list("abcdefg"),
        "retained": [True] * 6 + [False],
        "class_compound": ["high", "", "high", "low", "", "low", ""],
        "class_modifier": [""] * 7,
        "class_head": ["low", "low", "", "", "high", "high", ""],
    }
    assert capsys.readouterr().err == ""


def test_classes_shrink(capsys):
    classes = assign_classes(table("abcde", head_mean=[1, 3, 3, 3, 5]), "abcde", 60, 2)
    assert list(classes.class_head) == ["low", "low", "", "high", "high"]
    said = capsys.readouterr().err
    assert "hold 2 each, not 60" in said and "rating 3 fall in both classes" in said


def test_without_ratings_nobody_is_classed():
    assert assign_classes(table("a"), [], 60, 5).to_numpy().tolist() == [["a", False, "", "", ""]]


@pytest.mark.parametrize(
    ("means", "retained", "class_size", "cause"),
    [
        ([1, 2, 3, 4], "abc", 60, "3 retained compounds have a head rating, and 2 folds need 4"),
        ([1, 2, 3, 4], "", 60, "0 retained"),
        ([1, 2, 3, 4], "abcd", 1, "class_size is 1"),
        ([2, 2, 2, 2], "abcd", 60, "all 4 retained compounds have the head rating 2"),
    ],
)
def test_too_few_to_classify(means, retained, class_size, cause):
    with pytest.raises(StudyError, match=f"Too few targets to classify: {cause}"):
        assign_classes(table("abcd", head_mean=means), retained, class_size, 2)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 5), min_size=2, max_size=20), st.integers(2, 15))
def test_classes_are_equal_and_ordered_whatever_the_order_of_rows(means, class_size):
    means = [0, 5, *means]
    ratings = table([f"w{i:02}" for i in range(len(means))], head_mean=means)
    classes = assign_classes(ratings, ratings.index, class_size, 2)
    assert classes.equals(assign_classes(ratings[::-1], ratings.index, class_size, 2))
    size = min(class_size, len(means) // 2)
    ranked = [classes.class_head[i] for i in sorted(range(len(means)), key=means.__getitem__)]
    assert ranked == ["low"] * size + [""] * (len(means) - 2 * size) + ["high"] * size


@pytest.mark.skipif(not RATINGS.is_file(), reason="the human ratings are not in ../shared")
def test_the_papers_class_boundaries(tmp_path):
    ratings = read_targets(study.Targets(path=RATINGS), tmp_path).table
    in_paper = pd.read_csv(RATINGS, sep="\t").query("in_paper == 1").compound
    classes = assign_classes(ratings, in_paper, 60, 5).set_index("compound")
    assert (len(classes), classes.retained.sum()) == (210, 166)
    for rating, ends in {"compound": (2.143, 4.200), "modifier": (2.059, 4.539), "head": (3.231, 4.474)}.items():
        low, high = (ratings[f"{rating}_mean"][classes[f"class_{rating}"] == label] for label in ("low", "high"))
        assert len(low) == len(high) == 60
        assert (low.max(), high.min()) == pytest.approx(ends, abs=0.00051)
