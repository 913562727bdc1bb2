"""Tokenising and tagging raw text."""

import pickle
import random

import numpy as np
import pytest
from HanTa.HanoverTagger import HanoverTagger

from compound_drift.base.messages import StudyError
from compound_drift.text.language import get_language, hanta
from compound_drift.text.language.tagger import Model, load_tagger, tag_texts

ENGLISH = get_language("en")
TEXT = "  The  mine\tfailed.\r\nIt's shut.\n\n\nA gold-mine paid. Mine did not."


def test_a_language_is_got_by_its_code():
    assert pickle.loads(pickle.dumps(ENGLISH)) == ENGLISH
    assert "HanTa 1." in ENGLISH.version and "lemminflect 0." in ENGLISH.version
    with pytest.raises(StudyError, match="no language 'xx'.*English"):
        get_language("xx")


def test_tokens_know_their_place_in_the_source():
    first, second, *_ = load_tagger(ENGLISH).sentences(TEXT)
    assert first[:3] == (["The", "mine", "failed", "."], [2, 7, 12, 18], [5, 11, 18, 19])
    assert second[:3] == (["It", "'s", "shut", "."], [21, 23, 26, 30], [23, 25, 30, 31])


def test_chosen_paragraphs_get_the_tokens_of_the_whole():
    tagger = load_tagger(ENGLISH)
    chosen = list(tagger.sentences(TEXT, lambda paragraph: "gold" in paragraph))
    assert chosen == list(tagger.sentences(TEXT))[2:]
    assert tagger.tag(chosen[0])[-2] == ("paid", "pay", "VVD")


def test_stored_spans_lie_in_their_own_text(tmp_path):
    tag_texts(tmp_path, ["Go on", " No"], ENGLISH)
    assert np.load(tmp_path / "spans.npy").tolist() == [[0, 2], [3, 5], [5, 5], [1, 3], [3, 3]]


@pytest.mark.parametrize("model", ["morphmodel_en.pgz", "morphmodel_ger.pgz"])
def test_the_compiled_searches_give_hantas_own_tags_and_lemmas(model, monkeypatch):
    monkeypatch.setattr(hanta, "MOST_WORDS", 50)
    ours, theirs, rng = hanta.SentenceTagger(model), HanoverTagger(model), random.Random(0)
    common = list(theirs.cache)[:3000]
    unknown = [rng.choice(common) + rng.choice(["", "s", "en", "qx"]) + rng.choice(common) for _ in range(60)]
    for _ in range(60):
        words = rng.choices(common, k=rng.randrange(12)) + rng.choices([*unknown, "x" * 30, "漢", "7q"], k=2)
        words = [rng.choice([word, word.title()]).translate(hanta.STRAIGHT) for word in rng.sample(words, len(words))]
        assert ours.tag(words) == [(form, lemma.lower(), tag) for form, lemma, tag in theirs.tag_sent(words)]


def test_a_spacy_model_gets_mended_text_and_short_tokens(tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("attribute_ruler").add([[{"ORTH": "wheel"}]], {"POS": "NOUN"})
    pipeline.to_disk(tmp_path)
    tagger, text = load_tagger(ENGLISH, Model(str(tmp_path), "blank")), "\n A  wh-\neel,--so\n\n \n\n" + "x" * 250
    first, second = tagger.sentences(text)
    assert first[:3] == (["A", "wheel", ",", "—", "so"], [2, 5, 12, 13, 15], [3, 12, 13, 15, 17])
    assert tagger.tag(first)[1] == ("wheel", "wheel", "NOUN")
    assert [end - start for start, end in zip(second.starts, second.ends, strict=True)] == [100, 100, 50]
