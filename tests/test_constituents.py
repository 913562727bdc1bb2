"""Compounds that are not two nouns side by side, in a study."""

import json

import pandas as pd
import pytest
from corpus_files import stored
from typer.testing import CliRunner

from compound_drift.base.settings import Slice, Slices
from compound_drift.cli import app
from compound_drift.study.approaches.census import Census, take
from compound_drift.study.approaches.dispersion import family_sizes
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.compounds.names import Target
from compound_drift.text.language.tags import WordClass

SPAN = Slice(1900, 1909)


def constituents(corpus):
    roles, lemmas, classes = corpus.vocabulary.roles, corpus.vocabulary.lemmas, corpus.vocabulary.classes
    return [(lemmas.get(m), classes[m], lemmas.get(h)) for m, h in zip(roles["modif"], roles["head"], strict=True)]


def families(corpus, folder):
    take(folder, corpus, SPAN)
    return {role: sizes.tolist() for role, sizes in family_sizes(corpus, Census([folder])).items()}


def test_possessive_and_closed_spellings_in_a_tagged_corpus(corpus_of):
    text = "a cat/N 's paw/N , cat/N ’s - paws/N/paw , cats-paw/N catspaw/N , cat/N paw/N | scape/N goat/N scapegoats/N"
    corpus = corpus_of({1900: [text]}, "cat's paw", "scapegoat")
    uses = corpus.uses()
    assert uses["match"].tolist() == ["cat's paw", "cat’s-paws", "cats-paw", "catspaw", "scape goat", "scapegoats"]
    assert constituents(corpus) == [("cat", WordClass.NOUN, "paw"), ("scape", WordClass.NOUN, "goat")]
    words = corpus.vocabulary.lemmas[corpus.joined(SPAN).words[:7]].tolist()
    assert words == ["a", *["cat's_paw"] * 4, "cat", "paw"]
    assert corpus.lemmatised(uses[:1])[0] == (("a", *("cat", "paw") * 5), 1)


def test_a_modifier_is_an_adjective_where_the_corpus_says_so_and_the_list_does_not_object(corpus_of, tmp_path):
    text = "red/J tape/N , red/J wine/N , red/J wines/N/wine , red/J wax/N seal/N , red/N , gold/J mine/N , gold/N"
    corpus = corpus_of({1900: [text]}, "red tape", "gold mine")
    assert constituents(corpus) == [("red", WordClass.ADJECTIVE, "tape"), ("gold", WordClass.NOUN, "mine")]
    assert families(corpus, tmp_path) == {"modif": [2, 0], "head": [0, 0]}
    assert constituents(corpus_of({1900: [text]}, Target("red tape", noun_noun=True)))[0][1] == WordClass.NOUN


def test_german_constituents_and_their_families(tmp_path):
    text = "Die Sünde ist alt. Der Bock sieht die Sündenböcke, den Sündenfall, einen Ziegenbock und einen Rehbock."
    (tmp_path / "a.jsonl").write_text(json.dumps({"year": 1900, "text": text}))
    corpus = JoinedCorpus(stored(tmp_path / "a.jsonl", tmp_path, language="de"), (Target("Sündenbock"),), Slices())
    assert constituents(corpus) == [("sünde", WordClass.NOUN, "bock")]
    assert corpus.vocabulary.constituents == [("sünde", "bock")]
    assert families(corpus, tmp_path) == {"modif": [2], "head": [3]}


@pytest.mark.parametrize("compound", ["red tape", "cat's paw", "scapegoat"])
def test_every_kind_gets_features_for_its_constituents(tmp_path, compound):
    folder = tmp_path
    text = (
        "The old clerk cut red tape. The old clerk drank red wine. The old clerk cut the tape. The old cat drank wine. "
        "The old clerk cut a paw. The old clerk was a cat's paw. The old clerk saw a goat. The old clerk saw a scape. "
        "The old clerk saw a scapegoat."
    )
    (folder / "a.jsonl").write_text(json.dumps({"year": 1900, "text": text}))
    (folder / "list.txt").write_text(compound)
    tables = "[frequency]\n[cooccurrence]\nmin_context_count = 1\nstop_contexts = 0\nneighbours = [3]\n"
    (folder / "study.toml").write_text(f'[corpus]\npath = "a.jsonl"\n[targets]\npath = "list.txt"\n{tables}')
    result = CliRunner().invoke(app, ["features", str(folder), "--out", str(folder / "out"), "--jobs", "1"])
    assert result.exit_code == 0, result.exception
    rows = pd.read_parquet(folder / "out" / "features.parquet").query("granularity == 'fine' and slice == 1900")
    assert set(rows["compound"]) == {compound}
    assert (rows.query("approach == 'frequency'")["value"] > 0).tolist() == [True] * 3
    assert rows.query("similarity == 'nn-cos' and vectors == 'comp-modif'")["value"].item() > 0
