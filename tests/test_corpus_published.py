"""Corpora as they are published: fields, tables of metadata, wrappers, duplicates and machines' dates."""

import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus_files import Text, counts, listed, sentence, stored, texts_of, write_corpus, write_files

from compound_drift.base import messages
from compound_drift.base.messages import StudyError
from compound_drift.text.corpus.dates import Dating
from compound_drift.text.corpus.files import Source

LONG = (
    "The ferry left at six with forty sheep and a piano on board, and came back at noon without the piano or its owner."
)
ROW = "gold\tNN\tgold\n"
CONLLU = "1\tgold\tgold\tNOUN\t_\t_\t_\t_\t_\t_\n\n"


def described(tmp_path, files, **keys):
    return [(text.id, text.year, json.loads(text.fields)) for text in listed(write_files(tmp_path, files), **keys)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"ID": "t", "year": 1854, "Genre": "café", "No": 3.0, "gap": null, "text": "Ore."}'),
        ("a.csv", "id;Year;Genre;No;gap;text\nt;1854;café;3;;Ore."),
        ("genre=caf%C3%A9/year=1854/a.jsonl", '{"id": "t", "no": 3, "text": "Ore."}'),
        ("a.vrt", f'<text id="t" year="1854" genre="caf&#233;" no="3" gap="">\n{ROW}'),
        (
            "a.vrt",
            f'<corpus n="x">\n<doc year="1854" no="3">\n<text id="u">\n{ROW}'.replace(
                "<doc", '<doc id="t" genre="café"'
            ),
        ),
        (
            "a.conllu",
            f"# newdoc id = t\n# meta::genre = café\n# year = 1854\n# no = 3\n# who = A\n{CONLLU}# who = B\n{CONLLU}",
        ),
    ],
)
def test_fields_reach_the_store(tmp_path, name, content):
    documents = stored(write_files(tmp_path, {name: content}), tmp_path).documents
    assert documents[["id", "year"]].values.tolist() == [["t", 1854]]
    assert json.loads(documents["fields"][0]) == {"genre": "café", "no": "3"}


def test_a_partition_outranks_the_names_below_it(tmp_path):
    corpus = write_files(tmp_path, {"date=1854-08-09/batch/1987.txt": "", "year=1871/month=5/1987.txt": ""})
    assert [text.year for text in listed(corpus)] == [1854, 1871]
    assert [text.year for text in listed(corpus / "year=1871/month=5")] == [1871]


@pytest.mark.parametrize("inside", ["", "a.txt"])
def test_the_cache_tells_apart_partitions_with_the_same_files(tmp_path, inside):
    corpus = write_files(tmp_path, {"year=1854/a.txt": "Ore.", "year=1871/a.txt": "Ore."})
    assert [listed(corpus / f"year={year}" / inside)[0].year for year in (1854, 1871)] == [1854, 1871]


def test_nul_in_a_field_is_a_space(tmp_path):
    row = json.dumps({"id": "t", "year": 1854, "text": "Ore.", "title": "A\0B\ud800", "gap": "\0"})
    assert described(tmp_path, {"a.jsonl": row}) == [("t", 1854, {"title": "A B"})]


def lemmas_of(tmp_path, files):
    return [token.lemma for token in next(texts_of(stored(write_files(tmp_path, files), tmp_path))).sentences[0]]


def test_no_break_spaces_in_the_columns_of_conllu_plus(tmp_path):
    columns = "# global.columns = ID FORM UPOS LEMMA".replace(" ", "\xa0")
    assert lemmas_of(tmp_path, {"1854.conllu": f"{columns}\n1\tmines\tNOUN\tmine\n\n"}) == ["mine"]


@pytest.mark.parametrize("lemma", ["leaf|leave", "|leaf|leave|", "|leaf:0.9|", "leaf-n", "leaf-NN", "leaf_SUBST"])
def test_a_lemma_with_alternatives_or_its_class(tmp_path, lemma):
    assert lemmas_of(tmp_path, {"1854.vrt": f"<text>\nleaves\tNNS\t{lemma}\n</text>\n"}) == ["leaf"]


@pytest.mark.parametrize("attribute", ['issue_date="09.08.1854"', 'text_year="1854"', 'dateto="18541231"'])
def test_other_attributes_that_date_a_text(tmp_path, attribute):
    assert described(tmp_path, {"a.vrt": f'<text id="t" {attribute}>\n{ROW}'}) == [("t", 1854, {})]


def test_a_date_that_a_text_mentions_is_not_its_own(tmp_path):
    text = f'<text id="t">\n{ROW}<date when="1776">\n{ROW}</date>\n{ROW}</text>\n'
    assert described(tmp_path, {"1854.vrt": text}) == [("t", 1854, {})]


def test_nested_and_long_fields(tmp_path):
    row = {"year": 1854, "text": "", "meta": {"Party": "Whig"}, "tags": ["a", "b"], "vector": [0.5], "html": "x" * 900}
    assert described(tmp_path, {"a.jsonl": json.dumps(row)}) == [
        ("a.jsonl, line 1", 1854, {"meta_party": "Whig", "tags": "a; b", "html": "x" * 500})
    ]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("metadata.csv", "filename,year,genre\nwalden.txt,1854,essay\nemma_1999.txt,1815,novel"),
        ("Metadata.TSV", "My books\n\nGenre\tID\tDate\nessay\tWALDEN\t9.8.1854\nnovel\temma_1999\t1815.0"),
        (
            "metadata.csv",
            "Book;genre;Publication year\nC:\\corpus\\texts\\walden.txt;essay;1854\n./emma_1999.txt;novel;1815",
        ),
        ("books.csv", "file,date,genre\ntexts/walden,1854,essay\nemma_1999,1815,novel\nabsent,n.d.,"),
    ],
)
def test_a_table_dates_the_files_beside_it(tmp_path, name, table):
    assert described(tmp_path, {name: table, "texts/walden.txt": "Ice.", "texts/emma_1999.txt": "Tea."}) == [
        ("texts/emma_1999.txt", 1815, {"genre": "novel"}),
        ("texts/walden.txt", 1854, {"genre": "essay"}),
    ]


def test_a_named_workbook_gives_fields_to_rows_and_a_change_to_it_is_noticed(tmp_path):
    corpus = write_files(tmp_path, {"a.vrt": f'<text id="007">\n{ROW}<text id="8" year="1901">\n{ROW}'})
    for year in (1854, 1855):
        book = openpyxl.Workbook()
        for row in (["id", "printed", "party"], [7, datetime.date(year, 1, 2), "Whig"], [8, 1901, None]):
            book.active.append(row)
        book.save(tmp_path / "list.xlsx")
        documents = stored(corpus, tmp_path, metadata=tmp_path / "list.xlsx", date_column="printed").documents
        assert documents["year"].tolist() == [year, 1901]
    assert json.loads(documents["fields"][0]) == {"party": "Whig"}


def test_files_of_one_name_are_told_apart_by_folder(tmp_path):
    files = {"a/1.txt": "", "b/1.txt": "", "metadata.csv": "path,year\nb/1.txt,1901\na/1.txt,1854"}
    assert [year for _, year, _ in described(tmp_path, files)] == [1854, 1901]
    with pytest.raises(StudyError, match="text c/1.txt has no date: it is not in .*metadata.csv"):
        described(tmp_path, files | {"c/1.txt": ""})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,year\na.txt,1854\nA,1855", "line 3: a.txt is listed otherwise on line 2"),
        ("file,year\na.txt,9/8/54", "metadata.csv, line 2: the date '9/8/54'"),
        ("file,when\na.txt,1854", "metadata.csv, line 2 gives none in a column `year`"),
        ("file,year\na.txt,1854,x", "metadata.csv, line 2: 3 cells"),
    ],
)
def test_faults_of_a_table_are_named(tmp_path, table, message):
    with pytest.raises(StudyError, match=message):
        described(tmp_path, {"a.txt": "", "metadata.csv": table})


@pytest.mark.parametrize(
    ("table", "year", "said"),
    [("size\n3", 1854, "is not used"), ("file,year\nb,1901", 1854, "does not list"), ("id,year\n1854,1901", 1901, "")],
)
def test_a_table_outranks_a_name_but_is_not_needed(tmp_path, capsys, table, year, said):
    assert described(tmp_path, {"1854.txt": "", "metadata.csv": table}) == [("1854.txt", year, {})]
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(("name", "top"), [("wlp.txt", "7\t1\t"), ("fic_1854_7.txt", "")])
def test_cohas_sources_file(tmp_path, name, top):
    table = 'textID\t # words \tgenre\tyear\ttitle\tauthor\tFIXED\r\n7\t1\tFIC\t1854\t"Ore\tAnon\r\n'
    files = {name: f"{top}gold\tgold\tnn1\n" * 3, "shared/coha_sources.utf8.txt": table, "shared/coha_lexicon.txt": "x"}
    [(_, year, fields)] = described(tmp_path, files)
    assert (year, fields["genre"].lower(), fields["title"], fields["author"]) == (1854, "fic", '"Ore', "Anon")


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("*** START OF THE PROJECT GUTENBERG EBOOK ICE ***", "*** END OF THE PROJECT GUTENBERG EBOOK ICE ***"),
        (
            "***START OF THIS PROJECT GUTENBERG EBOOK A LONG\nTITLE***\n\n\nProduced by A. Reader and\nothers\n",
            "End of Project Gutenberg's Ice\n\n***END OF THIS PROJECT GUTENBERG EBOOK***",
        ),
        (
            "***\xa0START\xa0OF THE PROJECT\xa0GUTENBERG EBOOK ***",
            "***\xa0END\xa0OF THE PROJECT\xa0GUTENBERG EBOOK ***",
        ),
        ("*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*", "End of the Project Gutenberg Etext"),
    ],
)
@pytest.mark.parametrize("name", ["1854_ice.txt", "1854.jsonl"])
def test_gutenbergs_wrapper_is_left_out(tmp_path, capsys, above, below, name):
    book = f"\ufeffA Project Gutenberg book.\n\n{above}\n\nThe pond froze.\n\n{below}\nA licence.".replace("\n", "\r\n")
    [text] = listed(write_files(tmp_path, {name: book if name.endswith("txt") else json.dumps({"text": book})}))
    assert text.text == "The pond froze."
    assert "licence are left out" in capsys.readouterr().err


def test_joined_books_and_mere_mentions_of_gutenberg(tmp_path):
    book = (
        "Title: Ice\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n{}\n*** END OF THE PROJECT GUTENBERG EBOOK X ***\n"
    )
    files = {"1854_ice.txt": book.format("One.") + book.format("Two."), "1990.txt": "I like Project Gutenberg."}
    texts = listed(write_files(tmp_path, files))
    assert [text.text for text in texts] == ["One.\n\nTwo.", "I like Project Gutenberg."]
    assert json.loads(texts[0].fields) == {"title": "Ice"}


@pytest.mark.parametrize(
    "name", ["pg1952.txt", "1952-0.txt", "1952-h.txt", "1952.txt", "1952/1952-8.txt", "epub/1952/pg1952.txt"]
)
@pytest.mark.parametrize("header", ["", "Release date: May 1, 1999 [eBook #1952]\n"])
def test_a_catalogue_number_is_no_year(tmp_path, name, header):
    book = f"{header}*** START OF THE PROJECT GUTENBERG EBOOK ICE ***\nIce."
    with pytest.raises(StudyError, match="1952.*has no date.*catalogue"):
        described(tmp_path, {name: book})
    assert described(tmp_path, {"metadata.csv": "id,year\n1952,1892"})[0][1] == 1892


@pytest.mark.parametrize(
    ("name", "year"),
    [
        ("PG1952_text.txt", None),
        ("1892_pg1952.txt", 1892),
        ("part-1999.parquet", None),
        ("dt=1854-08-09/hour=3/data_1987.parquet", 1854),
        ("decade=1850/00000-1987-c000.parquet", 1850),
        ("decade=1850/1854_walden.txt", 1854),
        ("1854/part-0-0a1b2c3d-1987-4d2a-b6f0-5e8d3c7a9b4f.parquet", 1854),
        ("ab1987cd0123456789abcdef-0.parquet", None),
    ],
)
def test_serial_numbers_in_names_are_no_years(name, year):
    assert Dating().of_name(Source(Path(name), None, name, 0)) == year


@pytest.mark.parametrize("body", ["The gold\n<page n='2'/>\nmine &amp; ore.", "The_DT gold_NN mine_NN &_CC ore._NN"])
def test_clmets_header(tmp_path, body):
    header = "<id>9</id>\n<period>1780-1850</period>\n<year>1796-1801</year>\n<genre>Letters</genre>\n<notes/>\n"
    [text] = listed(write_files(tmp_path, {"CLMET3_1_2_9.txt": f"{header}\n<text>\n<p>{body}</p>\n</text>\n"}))
    assert (text.year, text.text) == (1796, "The gold mine & ore.")
    assert json.loads(text.fields) == {"period": "1780-1850", "genre": "Letters"}


def test_duplicates_are_named_on_every_run_and_the_earliest_is_kept(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("compound_drift.text.corpus.survey.PART_BYTES", 1)
    files = {"1854_a.txt": LONG, "1855_b.txt": LONG.replace("six", "ten"), "1856_c.txt": "No.", "1857_d.txt": "No."}
    corpus = write_files(tmp_path, files)
    with zipfile.ZipFile(corpus / "more.zip", "w") as archive:
        archive.writestr("1801_e.txt", LONG.upper().replace(" ", "\r\n"))
    for _ in range(2):
        messages.said.clear()
        assert stored(corpus, tmp_path).documents["year"].tolist() == [1801, 1855, 1856, 1857]
        assert "counted: more.zip/1801_e.txt (1801) = 1854_a.txt (1854)." in capsys.readouterr().err


def test_duplicates_among_tagged_texts(tmp_path, capsys):
    texts = [Text(1854, [sentence(written)]) for written in (LONG, LONG.replace("six", "ten"), "No", "No", LONG)]
    assert list(texts_of(stored(write_corpus(tmp_path, texts, "vrt"), tmp_path))) == texts[:-1]
    assert "counted: 1000000 (1854) = 1000004 (1854)." in capsys.readouterr().err


def test_tagged_texts_that_differ_in_one_word_of_many_are_both_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("compound_drift.text.corpus.survey.PART_BYTES", 1)
    long = " ".join([LONG] * 20)
    texts = [Text(1850 + n, [sentence(each)]) for n, each in enumerate((long, long.replace("ferry", "boat", 1), long))]
    assert list(texts_of(stored(write_corpus(tmp_path, texts, "vrt"), tmp_path))) == texts[:2]


def test_a_search_counts_a_copy_once(tmp_path):
    rows = [{"year": year, "text": f"{LONG} It was a gold mine."} for year in (1901, 1854, 1854)]
    rows.append({"year": 1870, "text": "A gold mine."})
    corpus = write_files(tmp_path, {"a.jsonl": "\n".join(map(json.dumps, rows))})
    assert counts(corpus, "gold mine") == {"gold mine": {1850: 1, 1870: 1}}


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("first", ["1854-08-09", "1970-01-01", "2004-05-02 10:30"])
def test_time_since_1970(tmp_path, unit, first):
    dates = pd.to_datetime([first, "1790-01-08", "1970-03-01", "1969-12-31", "2020-01-01"], format="mixed")
    counts = dates.as_unit(unit).astype("int64")
    lines = "\n".join(json.dumps({"date": count, "text": ""}) for count in counts.tolist())
    assert [year for _, year, _ in described(tmp_path, {"a.jsonl": lines})] == dates.year.tolist()


@pytest.mark.parametrize("date", [2854, "2854-08-09", 9999, "5854-08-09", 185, 0, datetime.date(1, 1, 1), 10**25])
def test_impossible_years_are_refused(date):
    with pytest.raises(StudyError, match="^here: .*(impossible|no four-digit)"):
        Dating().of_value(date, "here")


def test_dates_in_two_units_are_refused(tmp_path):
    with pytest.raises(StudyError, match="line 3: the date 1083456000000 is not in the unit"):
        described(tmp_path, {"a.csv": "date,text\n1083456001,a\n1083456000000,b"})


def test_numbers_that_are_not_time_since_1970():
    assert Dating().of_value(-3641587200000, "here", "year") == 1854
    dating = Dating()
    assert dating.of_value("18540809123000", "here", "date") == 1854
    for slip in (18541309, 45123, 28540809):
        with pytest.raises(StudyError, match=str(slip)):
            dating.of_value(slip, "here", "date")
    assert dating.of_value(1054, "here") == 1054 and "here is dated 1054" in dating.remarks["early"]


@pytest.mark.parametrize("kind", ["int96", "D", "M", "Q", "Y"])
def test_parquets_old_timestamps_and_periods(tmp_path, kind):
    dates, path = (
        [datetime.datetime(1665, 3, 6), datetime.datetime(1975, 8, 9)],
        write_files(tmp_path, {}) / "a.parquet",
    )
    if kind == "int96":
        pq.write_table(pa.table({"date": dates, "text": ["", ""]}), path, flavor="spark", store_schema=False)
    else:
        pd.DataFrame({"date": [pd.Period(date, kind) for date in dates], "text": ""}).to_parquet(path)
    assert [text.year for text in listed(path)] == [1665, 1975]
