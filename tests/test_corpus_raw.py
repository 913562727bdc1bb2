"""Raw text: its readers, its dates and its taggers."""

import bz2
import csv
import datetime
import json
import lzma
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from corpus_files import RAW_FORMATS, Text, sentence, stored, texts_of, write_corpus
from hypothesis import given, settings
from hypothesis import strategies as st

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Corpus
from compound_drift.text.corpus import raw
from compound_drift.text.corpus.dates import Dating
from compound_drift.text.corpus.documents import Describer
from compound_drift.text.corpus.files import Source
from compound_drift.text.corpus.texts import read_documents, state_of_the_union
from compound_drift.text.language import tagger

TEXTS = [
    Text(
        1854, [sentence("The coal/N mines/N/mine have failed/V/fail ."), sentence('" London/P is//be very/R old/J !')]
    ),
    Text(1901, [sentence("A spoon/N @ @ fell/V/fall , in the café/N .")]),
]


def documents(path, kind=None, **keys):
    source = Source(path, None, path.name, 0)
    return list(read_documents([source], kind or source.stem_and_suffix[1][1:], Describer(Corpus(**keys))))


def json_lines(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", RAW_FORMATS)
def test_every_raw_format_gives_the_tagged_text(tmp_path, name):
    assert list(texts_of(stored(write_corpus(tmp_path, TEXTS, name), tmp_path))) == TEXTS


@pytest.mark.parametrize(("suffix", "module"), [("bz2", bz2), ("XZ", lzma)])
def test_compressed_files(tmp_path, suffix, module):
    path = tmp_path / f"a.JSONL.{suffix}"
    path.write_bytes(module.compress('\ufeff{"Year": "1854", "Text": "gold", "ID": 0}\r\n\r\n'.encode()))
    assert documents(path) == [("0", 1854, "gold", "{}", b"")]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(1500, 2030), st.text('ab ,;"\n\t\\é\u2028').map(str.strip)), min_size=1, max_size=4),
    st.sampled_from(["jsonl", "csv", "parquet"]),
)
def test_any_rows_are_read_as_they_were_written(rows, kind):
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder) / f"a.{kind}", pd.DataFrame(rows, columns=["year", "text"])
        if kind == "jsonl":
            table.to_json(path, orient="records", lines=True, force_ascii=False)
        elif kind == "csv":
            table.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)
        else:
            table.to_parquet(path)
        assert [document[1:3] for document in documents(path)] == rows


def test_an_unclosed_quotation_mark_in_tsv_is_text(tmp_path):
    texts = ['"A gold mine', "the gold mine", 'our gold mine"']
    (tmp_path / "a.tsv").write_text("year\ttext\n" + "".join(f"1854\t{text}\n" for text in texts))
    assert [document.text for document in documents(tmp_path / "a.tsv")] == texts


def test_texts_that_pandas_takes_for_missing_survive(tmp_path):
    (tmp_path / "a.csv").write_text("year,text\n1854,null\n1854,nan\n1854,None\n1854,NA\n1854,\n")
    assert [document.text for document in documents(tmp_path / "a.csv")] == ["null", "nan", "None", "NA", ""]


def test_named_columns_and_encoding(tmp_path):
    (tmp_path / "a.dat").write_bytes("Ref;Full Text;Printed\nx1;Łódź;2.5.1854\n".encode("iso8859-2"))
    keys = {"text_column": "full text", "date_column": "Printed", "id_column": "ref", "encoding": "iso8859-2"}
    store = stored(tmp_path / "a.dat", tmp_path, format="csv", **keys)
    assert store.documents[["id", "year"]].values.tolist() == [["x1", 1854]]
    assert "Łódź" in set(store.types["form"])


def test_parquet_dates_and_missing_values(tmp_path):
    dates = [datetime.date(1854, 5, 2), datetime.date(1901, 1, 1)]
    pd.DataFrame({"year": [None, 1900.0], "date": dates, "text": ["gold", None]}).to_parquet(tmp_path / "a.parquet")
    assert [document[1:3] for document in documents(tmp_path / "a.parquet")] == [(1854, "gold"), (1900, "")]


def test_characters_that_cannot_be_stored_become_spaces(tmp_path):
    path = json_lines(tmp_path / "a.jsonl", {"year": 1854, "text": "gold\0mine\ud83d"})
    assert documents(path)[0].text == "gold mine "


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"year": 1854, "text": "a"}\n{"text": "b"}\n', "line 2: the text has no date"),
        ("a.jsonl", b'{"year": null, "text": "a"}\n', "line 1: the text has no date"),
        ("a.jsonl", b'{"year": 1854, "body": "a"}\n', "line 1: there is no column 'text', only year, body"),
        ("a.jsonl", b'{"year": 1854, "text": ["a", "b"]}\n', "line 1: 'text' holds list data"),
        ("a.jsonl", b'\n{"year": 1854, "text": "a\n', "line 2: not JSON"),
        ("a.jsonl", b'[{"year": 1854, "text": "a"}]\n', "line 1: not a JSON object"),
        ("a.jsonl", b'\n\n{"year": 1854, "text": "caf\xe9"}\n', "line 3: not valid utf-8"),
        ("a.csv", b"date,text\n1854,a\n5/2/54,b\n", "line 3: the date '5/2/54' has no four-digit year"),
        ("a.csv.gz", b"year,text\n", "a broken file or archive"),
        ("a.parquet", b"PAR1 cut short", "a broken Parquet file"),
        ("walden.txt", b"I went to the woods.", "the text has no date"),
    ],
)
def test_faults_are_named_before_any_tagging(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StudyError, match=f"{name}.*{message}"):
        stored(tmp_path / name, tmp_path)
    assert not (tmp_path / "cache" / "tagging").exists()


@pytest.mark.parametrize(
    "date",
    [1854, 1854.0, " 1854 ", "1,854", "1 854,00", "1854-08-09", "09/08/1854", "9.8.1854", "August 9, 1854", "18540809"]
    + ["1854-08-09T23:30:00.1234+1000", "Wed, 09 Aug 1854 12:00:00 -1100", "c. 1854", "[1854?]", "1854-08"],
)
def test_dates_as_people_spell_them(date):
    assert Dating().of_value(date, "here") == 1854


@pytest.mark.parametrize(
    "date", [54, "180912", "9-Aug-54", "'54", "1854-1861", "n.d.", "", None, 45123, float("nan"), True, -1854]
)
def test_ambiguous_dates_are_refused(date):
    with pytest.raises(StudyError, match="^here: "):
        Dating().of_value(date, "here")


@pytest.mark.parametrize(
    ("name", "year", "remarked"),
    [
        ("1854_walden.txt", 1854, False),
        ("1854/0001.txt", 1854, False),
        ("1850/Walden (1854).txt.gz", 1854, False),
        ("1850s.zip/walden-1854-08-09.txt", 1854, False),
        ("fic_1854_1999.txt", 1854, False),
        ("1949/1984.txt", 1949, True),
        ("1949_1984.txt", 1949, True),
        ("1850s/walden.txt", 1850, True),
        ("pg12345.txt", None, False),
    ],
)
def test_years_in_names(name, year, remarked):
    dating = Dating()
    assert dating.of_name(Source(Path(name), None, name, 0)) == year
    assert bool(dating.remarks) == remarked


def test_after_a_crash_only_unfinished_parts_are_tagged(tmp_path, monkeypatch):
    path = json_lines(tmp_path / "a.jsonl", *({"year": 1854, "text": text} for text in ("one", "two", "three")))
    real, tagged = tagger.tag_texts, []

    def tag_texts(folder, texts, *tagging):
        tagged.extend(texts)
        if len(tagged) == 2:
            raise KeyboardInterrupt
        real(folder, texts, *tagging)

    monkeypatch.setattr(raw, "PART_CHARACTERS", 1)
    monkeypatch.setattr(tagger, "tag_texts", tag_texts)
    with pytest.raises(KeyboardInterrupt):
        stored(path, tmp_path)
    assert [text.sentences[0][0].form for text in texts_of(stored(path, tmp_path))] == ["one", "two", "three"]
    assert tagged == ["one", "two", "two", "three"]


def test_an_overlong_raw_sentence_is_split(tmp_path):
    store = stored(json_lines(tmp_path / "a.jsonl", {"year": 1854, "text": "of " * 10_000 + "ore " * 20}), tmp_path)
    lengths = [len(tokens) for tokens in next(texts_of(store)).sentences]
    assert (sum(lengths), max(lengths), store.documents["split_sentences"].sum()) == (10_020, 5000, 1)


def test_an_overlong_paragraph_is_cut_between_sentences(monkeypatch):
    monkeypatch.setattr(tagger, "LONGEST_PARAGRAPH", 12)
    whole = "One. A gold mine and abcdefghijklmnop\n\n\nEnd"
    pieces = [whole[start:stop].strip() for start, stop in tagger.passages(whole)]
    assert pieces == ["One.", "A gold", "mine and", "abcdefghijkl", "mnop", "End"]


def test_a_spacy_model_in_place_of_hanta(tmp_path):
    import spacy

    path = json_lines(tmp_path / "a.jsonl", {"year": 1854, "text": "Die Minen fielen. Ja"})
    with pytest.raises(StudyError, match="'de_absent_sm'.* is neither installed nor"):
        stored(path, tmp_path, spacy_model="de_absent_sm")
    pipeline = spacy.blank("xx")
    pipeline.to_disk(tmp_path / "model")
    with pytest.raises(StudyError, match="does not tag"):
        stored(path, tmp_path, spacy_model=str(tmp_path / "model"))
    pipeline.add_pipe("attribute_ruler").add([[{"ORTH": "Minen"}]], {"POS": "NOUN", "LEMMA": "Mine"})
    pipeline.to_disk(tmp_path / "model")
    store = stored(path, tmp_path, spacy_model=str(tmp_path / "model"))
    assert list(texts_of(store)) == [Text(1854, [sentence("Die Minen/N/mine fielen ."), sentence("Ja")])]
    assert stored(path, tmp_path).key != store.key


def test_the_state_of_the_union_addresses():
    addresses = list(state_of_the_union())
    assert addresses[0][:2] == ("1790-Washington-1", 1790)
    assert len({address.id for address in addresses}) == len(addresses) > 200
