from itertools import combinations
from math import log

import numpy as np
import pandas as pd
import pytest
from history_uses import sizes_of, turning, uses_of
from scipy.stats import binomtest

from compound_drift.meaning import change, confounders, evidence, groups, sampling, shares
from compound_drift.meaning.change import find_change
from compound_drift.meaning.evidence import ErrorRates

PERFECT = ErrorRates()


def documents(years, scores, labelled=0.0):
    return pd.DataFrame({"year": years, "score": np.asarray(scores, float), "labelled": labelled}).reset_index(
        names="work"
    )


def judged(rows):
    uses = uses_of(rows)
    kinds = np.array([row[1] for row in rows])
    return uses.assign(
        label="", checked=False, figurative=1.0 * (kinds == "figurative"), other=1.0 * (kinds == "other")
    )


def test_a_doubtful_use_counts_for_both_kinds():
    assert evidence.score(np.array([0.1, 0.25, 0.5, 0.6, 0.9])) == pytest.approx([0, 0, 0.5, 0.7, 1])


def test_passages_of_a_book_are_one_document():
    names = ["a/emma#1", "a/emma#20", "a/emma#3", "letter #1", "letter #2", "c#/x.txt", "c#/y.txt"]
    units = evidence.units(pd.DataFrame({"document": names, "year": [1815, 1815, 1816, 1815, 1815, 1815, 1815]}))
    assert pd.factorize(units)[0].tolist() == [0, 0, 1, 2, 3, 4, 5]


def test_intervals_are_wilsons_and_only_labels_remove_the_judges_errors():
    wilson = tuple(binomtest(6, 20).proportion_ci(method="wilson"))
    assert evidence.share_interval(0.3, 20, 0, PERFECT) == pytest.approx(wilson, abs=1e-4)
    assert evidence.share_interval(0.3, 20, 1, ErrorRates(0.1, 0.2)) == pytest.approx(wilson, abs=1e-4)
    assert evidence.share_interval(0.3, 1e12, 0, ErrorRates(0.1, 0.2)) == pytest.approx(
        (0.2 / 0.9, 0.3 / 0.8), abs=1e-4
    )


def test_the_fit_is_the_likelihood_at_the_best_cut():
    scores = np.random.default_rng(0).random(12)

    def likelihood(part):
        return sum(y * log(part.mean()) + (1 - y) * log(1 - part.mean()) for y in part)

    best = max(likelihood(scores[:cut]) + likelihood(scores[cut:]) for cut in (3, 5, 9))
    assert change.best_split_loglik(scores, np.array([3, 5, 9])) == pytest.approx(best)


def test_a_year_is_never_cut_in_two():
    assert change.cuts(np.array([1, 2, 3, 3, 4, 4, 4, 5, 6, 7])).tolist() == [4, 7]


def test_the_p_value_is_that_of_every_order(monkeypatch):
    monkeypatch.setattr(change, "ENOUGH_EXCEEDING", 1000)
    years, scores = np.arange(10), np.array([0, 0, 0, 0, 1, 0, 1, 1, 1, 1.0])
    orders = np.array([np.isin(years, ones) for ones in combinations(years, 5)], float)
    fits = change.best_split_loglik(np.vstack([scores, orders]), change.cuts(years))
    assert change.permutation_p_value(years, scores, 50_000) == pytest.approx(
        np.mean(fits[1:] >= fits[0] - 1e-9), rel=0.1
    )
    assert change.permutation_p_value(np.arange(60), np.repeat([0.0, 1.0], 30), 999) == 1 / 1000
    assert change.permutation_p_value(years, np.ones(10)) == 1


@pytest.mark.parametrize("years", [np.repeat(np.arange(2010, 2020), 6), np.arange(1600, 2000, 4)])
@pytest.mark.parametrize("verdict", change.TURNED)
def test_a_change_is_dated_in_ten_years_or_four_hundred(years, verdict):
    planted = years[len(years) * 6 // 10]
    found = find_change(documents(years, (years >= planted) == (verdict == "turned figurative")), ErrorRates(0.1, 0.1))
    assert found.verdict == verdict
    assert found.year_low <= planted <= found.year_high
    assert found.year_high - found.year_low <= 0.15 * np.ptp(years) + 1


def test_a_gap_in_the_record_is_in_the_interval():
    found = find_change(documents([*range(1830, 1850), *range(1950, 1970)], [0] * 20 + [1] * 20), PERFECT)
    assert found.year_low < 1865 and found.year_high > 1935


@pytest.mark.parametrize(
    ("years", "scores", "verdict"),
    [
        (range(8), [0] * 4 + [1] * 4, "too little evidence"),
        (range(12), [1] * 12, "too little evidence"),
        ([1900] * 200, [0, 1] * 100, "too little evidence"),
        ([1850] * 2 + [1900] * 200, [0] * 2 + [1] * 200, "too little evidence"),
        ([], [], "too little evidence"),
        (range(40), [1] * 40, "no change found"),
        (range(40), [0, 1] * 20, "no change found"),
    ],
)
def test_few_documents_are_not_the_same_as_no_change(years, scores, verdict):
    assert find_change(documents(years, scores), PERFECT).verdict == verdict


def test_a_certain_change_must_also_be_large_and_beyond_the_judges_errors():
    years = np.repeat(np.arange(100), 10)
    small = find_change(documents(years, (years >= 50) * (np.arange(1000) % 10 == 0)), PERFECT)
    assert small.p < 0.001 and small.verdict == "no change found"
    scores = (years >= 50) * (np.arange(1000) % 4 == 0)
    assert find_change(documents(years, scores), ErrorRates(0.05, 0.05)).verdict == "turned figurative"
    assert find_change(documents(years, scores), ErrorRates(0.25, 0.25)).verdict == "no change found"
    assert find_change(documents(years, scores, labelled=1), ErrorRates(0.25, 0.25)).verdict == "turned figurative"


def test_one_book_with_fifty_uses_makes_no_change():
    rows = turning(then="literal") + [(1950, "figurative", f"book#{i}") for i in range(50)]
    assert find_change(evidence.documents(evidence.counted(judged(rows))), PERFECT).verdict == "no change found"


@pytest.mark.parametrize(
    ("first", "last", "width"), [(2010, 2019, 1), (1980, 2019, 5), (1790, 2025, 10), (1600, 2000, 20)]
)
def test_slices_suit_the_corpus(first, last, width):
    assert shares.slice_width(pd.Series([first, last])) == width


def test_shares_by_hand():
    rows = [(1851, "figurative", "a")] * 3 + [(1852, "literal", "b"), (1853, "other", "c"), (1950, "other", "d")]
    uses = judged(rows)
    words = pd.DataFrame({"year": [1851, 1852, 1900, 1950], "words": [1500, 500, 70, 100]})
    table = shares.shares(uses, words, ["gold mine"], PERFECT).set_index("slice")
    assert table["uses"].to_dict() == {1850: 5, 1900: 0, 1950: 1}
    assert table["per_million"].tolist() == [2500, 0, 10_000]
    assert table.loc[1850, ["share", "counted", "documents"]].tolist() == [0.75, 4, 2]
    assert tuple(table.loc[1850, ["low", "high"]]) == pytest.approx(evidence.share_interval(0.75, 16 / 10, 0, PERFECT))
    assert table["share"][[1900, 1950]].isna().all()


def sampled(uses):
    return sampling.is_sampled(uses.assign(turn=sampling.turns(uses, 10)), 60)


def test_a_sample_is_spread_and_stable():
    rows = [(1850 + i % 5, "literal") for i in range(10)] + [(1900, "literal", "book")] * 300
    rows += [(1901, "literal")] * 5 + [(1950 + i % 10, "literal") for i in range(600)]
    uses = uses_of(rows).assign(label="")
    chosen = sampled(uses)
    assert uses["year"][chosen].floordiv(10).value_counts().to_dict() == {185: 10, 190: 25, 195: 25}
    assert (uses["year"][chosen] == 1901).sum() == 5
    mixed = pd.concat([uses, uses_of(rows, "silver spoon").assign(label="")], ignore_index=True)
    assert sampled(mixed.sample(frac=1, random_state=0))[uses.index].equals(chosen)


def by_genre(cells):
    """From {(genre, year): (literal documents, figurative ones)}."""
    rows = [
        (year + i % 20, kind, f"{genre}{year}{kind}{i}", {"genre": genre})
        for (genre, year), counts in cells.items()
        for kind, count in zip(("literal", "figurative"), counts, strict=True)
        for i in range(count)
    ]
    uses = judged(rows)
    kept = evidence.counted(uses.assign(group=groups.group_of(uses["fields"], "genre")))
    found = find_change(evidence.documents(kept), PERFECT)
    assert found.verdict == "turned figurative"
    return confounders.within_groups(evidence.documents(kept, "group"), found.year)


def test_a_change_holds_within_genres_or_is_genre_or_cannot_be_told_from_it():
    holds = by_genre({("a", 1850): (20, 0), ("a", 1950): (0, 20), ("b", 1850): (10, 0), ("b", 1950): (2, 8)})
    assert holds.verdict == confounders.HOLDS and holds.change == pytest.approx((10 * 1 + 5 * 0.8) / 15)
    genre = by_genre({("a", 1850): (40, 0), ("a", 1950): (8, 0), ("b", 1850): (0, 8), ("b", 1950): (0, 40)})
    assert genre.verdict == confounders.EXPLAINED and genre.change == 0
    assert by_genre({("a", 1850): (40, 0), ("b", 1950): (0, 40)}).verdict == confounders.CONFOUNDED
    assert by_genre({("a", 1850): (40, 0), ("a", 1950): (1, 0), ("b", 1950): (0, 40)}).verdict == confounders.CONFOUNDED


def test_a_groups_frequency_is_in_its_own_words():
    uses = judged([(1850, "literal", "a", {"genre": "news"})] * 2 + [(1850, "figurative", "b", {})])
    uses, words = (rows.assign(group=groups.group_of(rows["fields"], "genre")) for rows in (uses, sizes_of(uses)))
    table = shares.shares(uses, words, ["gold mine"], PERFECT).set_index("group")
    assert table["per_million"].to_dict() == {"": 1500, "(not given)": 1000, "news": 2000}
