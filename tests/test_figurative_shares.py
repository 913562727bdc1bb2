import json
from dataclasses import replace

import pandas as pd
import pytest
from history_uses import plain_models, uses_of

from compound_drift.base.cache import Cache
from compound_drift.base.settings import Slice, Study
from compound_drift.meaning.sampling import per_slice
from compound_drift.show import names
from compound_drift.study.approaches.plan import Plan
from compound_drift.study.feature_table import matching
from compound_drift.study.features import extract

ORE, GOSSIP, TAVERN = (f"gold/N mine/N of {word}/N" for word in ("ore", "gossip", "Tavern"))
WRITTEN = {
    1900: [ORE, ORE, ORE, GOSSIP],
    1911: [ORE, GOSSIP, TAVERN],
    1930: [GOSSIP],
    1945: [GOSSIP, GOSSIP, "salt/N mine/N of ore/N"],
}


@pytest.fixture
def plan(corpus_of, tmp_path):
    corpus = corpus_of(WRITTEN, "gold mine", "salt mine", "tin mine")
    return Plan(Study(name="test", slices=corpus.slices, figurative={}), corpus, Cache(tmp_path), models=plain_models())


@pytest.fixture
def judged(plan):
    return plan.models.judge.given


def values(plan, granularity="fine", estimate="within"):
    rows = matching(extract(plan).table(), compound="gold mine", granularity=granularity, estimate=estimate)
    return dict(zip(rows["slice"], rows["value"], strict=True))


def test_shares_and_their_changes_are_those_worked_by_hand(plan):
    assert values(plan) == {1900: 1 / 4, 1910: 1 / 2, 1930: 1, 1940: 1}
    assert values(plan, estimate="across") == {1910: 1 / 4, 1940: 0}
    assert values(plan, "coarse") == pytest.approx({1900: 2 / 6, 1930: 1})
    assert values(plan, "coarse", "across") == pytest.approx({1930: 4 / 6})
    rows = extract(plan).table()
    assert set(matching(rows, compound="salt mine")["value"]) == {0} and "tin mine" not in set(rows["compound"])
    assert (
        names.setting_in_words(rows.iloc[0]) == "change in the share of uses that are judged figurative (coarse slices)"
    )


def test_controls_move_or_thin_the_same_uses_and_judge_none_again(plan, judged):
    values(plan)
    shuffled = replace(plan, corpus=replace(plan.corpus, store=plan.corpus.store.shuffled(3, Slice(1900, 1959))))
    found = matching(shuffled.corpus.uses(), compound="gold mine").query("~after.str.contains('Tavern')")
    expected = found["after"].str.contains("gossip").groupby(found["slice"]).mean().to_dict()
    assert values(shuffled) == pytest.approx(expected) and expected != values(plan)
    equal = values(replace(plan, corpus=replace(plan.corpus, equal=2)))
    assert equal.pop(1900) in (0, 1 / 2) and equal == {1910: 1 / 2, 1940: 1}
    assert len(judged) == 1


def test_the_cap_holds_for_each_compound_and_slice_and_no_text_is_published(plan):
    uses = extract(replace(plan, study=Study(name="test", slices=plan.study.slices, figurative={"max_occurrences": 2})))
    uses = uses.side_table("judged_uses")
    assert uses.groupby(["compound", "year"]).size().tolist() == [2, 2, 1, 2, 1]
    assert not any(word in json.dumps(uses.values.tolist()) for word in ("ore", "gossip"))


def test_documents_take_turns_and_a_compounds_draw_ignores_the_others():
    uses = uses_of([(1900, "literal", f"long#{i}") for i in range(50)] + [(1901, "figurative")] * 3)
    drawn = per_slice(uses, uses["year"] // 10, 5)
    assert drawn["year"].tolist() == [1900, 1900, 1901, 1901, 1901] and sorted(drawn["turn"]) == [0, 1, 2, 3, 4]
    more = pd.concat([uses_of([(1900, "literal")] * 9, "salt mine"), uses[::-1]], ignore_index=True)
    pd.testing.assert_frame_equal(per_slice(more, more["year"] // 10, 5)[:5], drawn)
    assert set(per_slice(uses, uses["year"] // 10, 5, seed=1)["use"]) != set(drawn["use"])


def test_a_study_in_which_no_compound_occurs_has_no_rows(corpus_of, tmp_path):
    corpus = corpus_of(WRITTEN, "tin mine")
    assert extract(Plan(Study(name="test", slices=corpus.slices, figurative={}), corpus, Cache(tmp_path))).table().empty


def test_another_language_is_left_out_with_the_reason(plan, judged):
    features = extract(replace(plan, study=plan.study.with_("corpus", language="de")))
    assert features.skipped == {"figurative": "the judge has not been measured on German"}
    assert features.table().empty and not judged
