"""A change in who wrote is no change of meaning, and a verdict gives its true reason."""

import numpy as np
import pandas as pd
import pytest
from history_uses import ReadingJudge, sentence_of, sizes_of, turning, uses_of

from compound_drift.meaning.answer import answer
from compound_drift.meaning.judged import judge_sample
from compound_drift.meaning.sentences import caveats
from compound_drift.meaning.works import works

EARLY = [(year, "literal") for year in range(1850, 1930, 2)]


def found(uses, by=None, judge=None):
    uses = uses if isinstance(uses, pd.DataFrame) else uses_of(uses)
    return answer(judge_sample(uses, sizes_of(uses), ["gold mine"], judge or ReadingJudge()), by=by)


def verdict(*arguments):
    return found(*arguments).verdicts.iloc[0]


def with_fields(rows, fields):
    return [(year, kind, f"text {i}", fields(i, year)) for i, (year, kind) in enumerate(rows)]


def shifting_mix(field, finance=("finance",)):
    is_finance = [(i % 7 == 0) != (year >= 1910) for i, year in enumerate(range(1850, 1970))]
    return [
        (
            1850 + i,
            "figurative" if late else "literal",
            f"text {i}",
            {field: finance[i % len(finance)] if late else "mining"},
        )
        for i, late in enumerate(is_finance)
    ]


@pytest.mark.parametrize("field", ["genre", "Rubrik", "period"])
def test_a_shift_of_any_field_explains_a_change_unasked(field):
    row = verdict(shifting_mix(field))
    assert (row.verdict, row.confounder) == ("explained by groups", field) and pd.isna(row.year)
    assert f"explained by {field}" in row.sentence and "turned" not in row.sentence


@pytest.mark.parametrize("lacking", [{}, {"genre": "Unknown"}])
def test_documents_that_lack_the_field_do_not_hide_its_shift(lacking):
    rows = [(*row[:3], lacking if i % 4 == 0 else row[3]) for i, row in enumerate(shifting_mix("genre"))]
    assert verdict(rows).verdict == "explained by groups"


@pytest.mark.parametrize("name", ["{kind} paper {number}", "{kind} journal (est. 18{number}0)"])
def test_a_few_sources_that_all_give_way_to_others_are_named(name):
    rows = [(year, kind, f"t{year}", {"source": name.format(kind=kind, number=year % 5)}) for year, kind in turning()]
    assert verdict(rows).confounder == "source"


def test_the_source_is_named_before_the_licence_that_goes_with_it():
    rows = with_fields(turning(), lambda i, year: {"source": f"{year < 1900} {i % 2}", "terms": f"{year < 1900}"})
    assert verdict(rows).confounder == "source"


def test_values_that_differ_in_case_or_spacing_are_one_group():
    said = found(shifting_mix("genre", ("Finance", "finance ", " FINANCE")), "genre")
    assert sorted(said.groups["group"]) == ["Finance", "mining"]
    assert said.shares.query("group != ''")["per_million"].notna().all()


def test_the_strictest_field_reaches_the_sentence():
    rows = with_fields(turning(), lambda i, year: {"genre": "ab"[i % 2], "paper": "Post" if year < 1900 else "Sun"})
    row = verdict(rows, "genre")
    assert (row.verdict, row.confounder, row.within_groups) == ("turned figurative", "paper", "holds within groups")
    assert "cannot be told apart from a shift in paper" in row.sentence and "paper" in caveats(row)[0]


@pytest.mark.parametrize(
    "fields",
    [lambda i, year: {"genre": "news"}, lambda i, year: {"genre": "news"} if i == 7 else {}],
    ids=["one value", "given once"],
)
def test_a_field_that_sorts_nothing_is_no_check(fields):
    for by in ("genre", None):
        row = verdict(with_fields(turning(), fields), by)
        assert row.verdict == "turned figurative" and not row.confounder and "holds" not in row.sentence
    assert verdict(with_fields(turning(), fields), "genre").within_groups == "not checked"


@pytest.mark.parametrize(
    "fields",
    [
        lambda i, year: {"file": f"{i}.txt", "decade": f"{year // 10}0s", "date": f"{year}-01-01"},
        lambda i, year: {"stage": f"{year // 50 * 50}-{year // 50 * 50 + 49}", "era": "ab"[year >= 1900]},
        lambda i, year: {"shelf": str(i * 7 % 9), "volume": str(i // 4)},
        lambda i, year: {"author": "Our Correspondent" if i % 10 else f"writer {i}"},
        lambda i, year: {"author": "Unknown" if i % 2 else f"writer {i}"},
        lambda i, year: {"author": "abcd"[i % 4]},
        lambda i, year: {"title": ["The Post", "The Sun"][i % 2]},
    ],
)
def test_a_real_change_is_found_among_idle_fields(fields):
    row = verdict(with_fields(turning(), fields))
    assert (row.verdict, row.confounder) == ("turned figurative", "") and row.year_low <= 1900 <= row.year_high


def test_reprints_of_one_sentence_are_one_work():
    uses = uses_of(EARLY + [(1930 + i, "figurative") for i in range(15)])
    before, after = sentence_of("figurative", 0)
    for i in range(15):
        misread = [word + "e" * (place % 11 == i % 11) for place, word in enumerate(after.split())]
        uses.loc[40 + i, ["before", "after"]] = [f"THE DAILY {i} {before}", f" {' '.join(misread)} gossip"]
    row = verdict(uses)
    assert (row.verdict, row.reason, row.works) == ("too little evidence", "too few independent works", 41)
    assert "rests on too few independent works" in row.sentence


def test_one_authors_documents_are_one_work():
    spellings = ["Eliot, George, 1819-1880", "G. eliot"]
    late = [(1930 + 3 * i, "figurative", f"late {i}", {"Author": spellings[i % 2]}) for i in range(15)]
    row = verdict(with_fields(EARLY, lambda i, year: {"Author": f"writer {i}"}) + late)
    assert (row.verdict, row.works) == ("too little evidence", 41)
    unnamed = [(*row[:3], {"pen": "Eliot"}) for row in late]
    assert verdict(with_fields(EARLY, lambda i, year: {"pen": f"writer {i}"}) + unnamed).confounder == "pen"


@pytest.mark.parametrize(
    "described",
    [
        lambda book, i: (f"{book}/chapter{i:02}.txt", {}),
        lambda book, i: (f"{book}_ch_{i}_the_storm.txt", {}),
        lambda book, i: (f"{book}-{i}", {}),
        lambda book, i: (f"{i}_{book}.txt", {}),
        lambda book, i: (f"{book}/{chr(i + 1000)}.txt", {}),
        lambda book, i: (f"{book}_{'i' * (i % 50 + 1)}.txt", {}),
        lambda book, i: (f"books.csv, row {i}", {"title": f"{book}: {chr(i + 1000)}"}),
        lambda book, i: (f"books.csv, row {i}", {"chapter": str(i)}),
        lambda book, i: (f"books.csv, row {i}", {"title": f"{book.title()}, Chapter {i}"}),
        lambda book, i: (f"books.csv, row {i}", {"book_id": book}),
    ],
)
def test_two_books_in_chapters_are_two_works(described):
    books = [(1850, "literal", "emma"), (1950, "figurative", "ulysses")]
    row = verdict([(year, kind, *described(book, i + year // 50 * 3)) for year, kind, book in books for i in range(20)])
    assert (row.verdict, row.works) == ("too little evidence", 2) and "once chapters are joined" in row.sentence


def test_two_years_with_nothing_to_join_them_by_get_a_warning():
    row = verdict([(1850, "literal")] * 20 + [(1950, "figurative")] * 20)
    assert row.verdict == "turned figurative" and "a single year" in row.sentence and "a single year" in caveats(row)[0]


def test_a_short_filler_is_a_copy_whatever_stands_around_it():
    uses = uses_of(EARLY + [(1930 + i, "figurative") for i in range(15)])
    uses["left"], uses["right"] = uses["before"], uses["after"]
    uses.loc[40:, ["before", "after"]] = ["Her diary is a ", " of gossip for historians."]
    assert verdict(uses).works == 41


def test_numbered_documents_and_short_sayings_are_not_joined():
    uses = uses_of([(1900 + i // 3, "literal", f"{1900 + i // 3}_letter_{i}.txt") for i in range(9)])
    uses = uses.assign(left=uses["before"], right=uses["after"], before="It was a ", after=".")
    assert works(uses, frozenset())["work"].nunique() == 9


def test_a_rise_and_a_later_fall_are_both_dated():
    row = verdict([(year, "figurative" if 1890 <= year < 1920 else "literal") for year in range(1800, 2010, 2)])
    assert (row.verdict, row.share_before, row.share_after, row.share_back) == ("turned figurative", 0, 1, 0)
    assert row.year_low <= 1890 <= row.year_high and row.year_back_low <= 1920 <= row.year_back_high
    assert "fell back to 0% around 19" in row.sentence


def test_two_readings_that_disagree_put_the_verdict_in_doubt_and_no_use_is_confident():
    class Torn(ReadingJudge):
        def second_reading(self, uses, *_):
            return np.where(uses["year"] < 1900, 0.03, 0.97)

    said = found(turning(first="figurative"), judge=Torn())
    assert "in doubt" in str(said) and "earliest figurative" not in set(said.examples["kind"])
    assert "in doubt" not in str(found(turning(), judge=Torn()))
