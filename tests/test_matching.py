from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from corpus_files import sentence
from hypothesis import given, settings
from hypothesis import strategies as st

from compound_drift.base.settings import Slice
from compound_drift.study.approaches.census import noun_pairs
from compound_drift.text.compounds.joining import BREAK
from compound_drift.text.compounds.matching import Matcher
from compound_drift.text.compounds.names import Target
from compound_drift.text.language import get_language
from compound_drift.text.language.tags import WordClass

SPAN = Slice(1900, 1909)
NOUNS = (WordClass.NOUN, WordClass.PROPER_NOUN)


def matched(tokens, targets):
    types = pd.DataFrame([("", "", 0), *tokens], columns=["form", "lemma", "word_class"])
    found = Matcher(types, targets, get_language(), raw=False).occurrences(np.r_[1 : len(types), 0])
    return [(targets[target].name, position, length) for target, position, length in found.to_numpy().tolist()]


def spelled(corpus):
    lemmas = corpus.vocabulary.lemmas
    return " ".join("|" if word == BREAK else lemmas[word] for word in corpus.joined(SPAN).words)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a Gold/J MINES/N/mine", [("gold mine", 1, 2)]),
        ("gold/N - mine/N", [("gold mine", 0, 3)]),
        ("gold-mines/N/gold-mine Goldmine/P", [("gold mine", 0, 1), ("gold mine", 1, 1)]),
        ("gold-mine/J gold/N mine", []),
        ("gold/N , mine/N gold/N @ mine/N", []),
        ("loved/V/love songs/N/song", []),
        ("swimming/V/swim pools/N/pool", [("swimming pool", 0, 2)]),
        ("contact/N lenses/N/lens", [("contact lenses", 0, 2)]),
        ("health/N insurance/N company/N", [("health insurance", 0, 2), ("insurance company", 1, 2)]),
        ("life/N insurance/N company/N", [("insurance company", 1, 2)]),
        ("labor/N unions/N/union", [("labour union", 0, 2)]),
    ],
)
def test_what_counts_as_an_occurrence(text, expected):
    names = ["gold mine", "love song", "swimming pool", "contact lenses", "health insurance", "insurance company"]
    assert matched(sentence(text), [*map(Target, names), Target("labour union", ("labor union",))]) == expected


def by_plain_loop(tokens, names):
    def spells(token, word):
        return token.form.lower() == word or (token.word_class in NOUNS and token.lemma == word)

    found = []
    for name in names:
        (modifier, head), free = name.split(), 0
        for at in range(len(tokens)):
            end = at + 1 + (at + 1 < len(tokens) and tokens[at + 1].form == "-")
            if tokens[at].word_class in NOUNS and any(spells(tokens[at], modifier + link + head) for link in ("", "-")):
                end = at
            elif not (end < len(tokens) and spells(tokens[at], modifier) and spells(tokens[end], head)):
                continue
            if tokens[end].word_class in NOUNS and at >= free:
                found.append((name, at, end - at + 1))
                free = end + 1
    return sorted(found)


TOKENS = sentence("a/N A/J as/N/a as/V/a b/N B/P bs/N/b b/V c/N - , @ ab/N a-b/N ab/J bcs/N/bc")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(TOKENS), min_size=4))
def test_matcher_agrees_with_a_plain_loop(tokens):
    names = ["a b", "a bs", "b c", "c c"]
    assert sorted(matched(tokens, list(map(Target, names)))) == by_plain_loop(tokens, names)


def test_joining_drops_punctuation_and_stops_at_sentence_ends_and_redactions(corpus_of):
    text = "A gold/N - mine/N , gold/N | mine/N a silver/N" + " @" * 10 + " spoon/N"
    corpus = corpus_of({1900: [text]}, "gold mine", "silver spoon")
    assert spelled(corpus) == "a gold_mine gold | mine a silver" + " |" * 10 + " spoon |"
    assert corpus.store.text(SPAN).size == 10


def test_compounds_that_overlap_are_a_word_each(corpus_of):
    text = "a life/N - insurance/N company/N in hard/J times/N/time , times/N/time of life/N | company/N of insurance/N"
    corpus = corpus_of({1900: [text]}, "life insurance", "insurance company", "hard time", "hard times")
    joined = "a life_insurance insurance_company in hard_times hard_time time of life | company of insurance |"
    assert spelled(corpus) == joined
    assert corpus.joined(SPAN).paraphrases.values.tolist() == [[1, 10, 13]]
    sentences = corpus.lemmatised(corpus.uses())
    assert [" ".join(words[at : at + 2]) for words, at in sentences] == corpus.uses()["compound"].tolist()
    assert {words[:5] for words, _ in sentences} == {("a", "life", "insurance", "company", "in")}


ING = (
    "silver/N linings/N/line , gold/N mining/N/mine , gold-mining/N/gold-mine , gold/N Mines/N/mine , silver/N line/N"
    "| human/J being/N/be , Singing/N/sing bird/N | line/N line/N lining/N/line lining/N mine/N be/N sing/N bird/N"
)


def test_a_noun_in_ing_is_a_word_of_its_own(corpus_of):
    corpus = corpus_of({1900: [ING]}, "silver lining", "silver line", "gold mine", "human being", "singing bird")
    assert corpus.uses()["match"].tolist() == [
        "silver linings",
        "gold Mines",
        "silver line",
        "human being",
        "Singing bird",
    ]
    roles, lemmas = corpus.vocabulary.roles, corpus.vocabulary.lemmas
    assert lemmas[roles["head"]].tolist() == ["lining", "line", "mine", "being", "bird"]
    assert lemmas[roles["modif"][-1]] == "singing"
    assert corpus.frequencies(corpus.joined(SPAN).words)[roles["head"]].tolist() == [2, 2, 1, 0, 1]
    store = corpus.store
    assert (store.words.iloc[store.types["word"]].values == store.types[["lemma", "word_class"]].values).all()
    assert not store.words.duplicated().any()


def test_the_authors_rules_can_take_the_corpus_lemmas_as_they_are(corpus_of):
    corpus = corpus_of({1900: [ING]}, "silver lining", "gold mine", by_authors=True)
    assert corpus.uses()["match"].tolist() == ["silver linings", "gold Mines"]
    corpus = replace(corpus, store=replace(corpus.store, mend_lemmas=False))
    assert corpus.uses()["match"].tolist() == ["gold mining", "gold-mining", "gold Mines"]
    assert corpus.vocabulary.lemmas[corpus.vocabulary.roles["head"]].tolist() == ["lining", "mine"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Gold/N mines/N/mine , gold-mines/N/gold-mine", "gold_mine gold_mine"),
        ("gold/J mine/N , gold/N Mine/P , gold-mine/P", "gold mine gold mine gold-mine"),
        ("goldmine/N , gold/N - mine/N", "goldmine gold mine"),
        ("contact/N lenses/N/lens", "contact lens"),
        ("gold/N mine/N owner/N", "gold_mine mine_owner"),
        ("deep/J @ @ gold/N @ mine/N , old/J", "deep gold mine old"),
    ],
)
def test_the_authors_rules(corpus_of, text, expected):
    corpus = corpus_of({1900: [text]}, "gold mine", "mine owner", "contact lenses", by_authors=True)
    assert spelled(corpus) == f"{expected} |"


def test_by_the_authors_rules_a_transformers_sentence_runs_across_a_redaction(corpus_of):
    corpus = corpus_of({1900: ["we @ @ dug/V/dig a gold/N mine/N @ there"]}, "gold mine")
    assert corpus.lemmatised(corpus.uses()) == [(("dig", "a", "gold", "mine"), 2)]
    theirs = replace(corpus, by_authors=True)
    assert theirs.lemmatised(theirs.uses()) == [(("we", "dig", "a", "gold", "mine", "there"), 3)]
    assert theirs.key != corpus.key and theirs.uses()["use"].equals(corpus.uses()["use"])


def test_a_constituent_is_the_lemma_that_the_corpus_uses(corpus_of):
    targets = ("contact lenses", Target("labour union", ("labor union",)), "sacred cow")
    corpus = corpus_of({1900: ["contact/N lenses/N/lens labor/N labor/N labour/N union/V sacred/J cow/N"]}, *targets)
    roles, lemmas = corpus.vocabulary.roles, corpus.vocabulary.lemmas
    assert [lemmas.get(word) for word in roles["modif"]] == ["contact", "labor", "sacred"]
    assert [lemmas.get(word) for word in roles["head"]] == ["lens", None, "cow"]


def test_paraphrases_are_two_nouns_around_a_preposition(corpus_of):
    text = (
        ", changes/N/change in the climate/N | change/N of climate/N | change/V of climate/N | change/N by climate/N"
        "| change/N of the warm/J climate/N | change/N of climate/N change/N | change/N of"
    )
    corpus = corpus_of({1900: [text]}, "climate change")
    joined, lemmas = corpus.joined(SPAN), corpus.vocabulary.lemmas
    spans = [" ".join(lemmas[joined.words[start:stop]]) for _, start, stop in joined.paraphrases.to_numpy()]
    assert spans == ["change in the climate", "change of climate"]


def test_productivity_counts_pairs_with_no_third_noun(corpus_of):
    text = "gold/N mine/N , gold/N mines/N/mine and gold/N ring/N | gold/N bar/N stool/N | gold/N Coast/P"
    corpus = corpus_of({1900: [text]}, "gold mine")
    lemmas = corpus.vocabulary.lemmas
    pairs = [(lemmas[m], lemmas[h], n) for m, h, n in noun_pairs(corpus.store.text(SPAN)).to_numpy()]
    assert pairs == [("gold", "mine", 2), ("gold", "ring", 1)]


def test_control_counts_constituents_only_in_documents_without_their_compound(corpus_of):
    corpus = corpus_of({1900: ["gold/N mine/N and gold/N ore/N", "gold/N and mine/N"]}, "gold mine", apart=True)
    assert spelled(corpus) == "gold_mine and _ ore | gold and mine |"


def test_control_keeps_equally_many_occurrences_or_none(corpus_of):
    corpus = corpus_of({1900: ["gold/N mine/N , " * 5 + "love/N song/N"]}, "gold mine", "love song", equal=2)
    assert sorted(spelled(corpus).split()) == ["_"] * 4 + ["gold_mine"] * 2 + ["|"]


def test_control_shuffles_documents_inside_the_study_only(corpus_of):
    store = corpus_of({year: [f"w{year}"] for year in [1800, *range(1900, 1920)]}, "a b").store
    shuffled = store.shuffled(0, Slice(1900, 1919))
    early, late, outside = (
        set(store.types["form"][shuffled.text(Slice(first, first + 9)).tokens]) - {""} for first in (1900, 1910, 1800)
    )
    assert len(early) == len(late) == 10 and not early & late and outside == {"w1800"}
    assert early != {f"w{year}" for year in range(1900, 1910)}
