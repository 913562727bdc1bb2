"""Texts as libraries, archives and other programs hand them out. All are invented."""

import io
import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from corpus_files import Text, counts, listed, sentence, stored, texts_of, write_corpus, write_files

from compound_drift.base.messages import StudyError
from compound_drift.text.corpus import editions
from compound_drift.text.question import open_corpus

RECORDS = [{"year": 1884, "text": "Red tape."}, {"year": 1902, "text": "A café."}]
READ = [(1884, "Red tape."), (1902, "A café.")]
SOURCES = "textID\t# words\tgenre\tyear\n7\t3\tFIC\t1854\n8\t3\tMAG\t1859\n"


def read(tmp_path, files, **keys):
    return [(text.year, text.text) for text in listed(write_files(tmp_path, files), **keys)]


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def alto(*blocks, margin=""):
    def block(lines):
        return "<TextBlock>" + "".join(f"<TextLine>{line}</TextLine>" for line in lines) + "</TextBlock>"

    page = f"<TopMargin>{block([margin])}</TopMargin><PrintSpace>{''.join(map(block, blocks))}</PrintSpace>"
    return f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout><Page>{page}</Page></Layout></alto>'


def strings(text):
    return "<SP/>".join(f'<String CONTENT="{word}"/>' for word in text.split())


def test_alto_beside_its_mets(tmp_path):
    part = '<String CONTENT="{}" SUBS_TYPE="HypPart{}" SUBS_CONTENT="railway"/>'.format
    first = [strings("By") + part("rail", 1) + '<HYP CONTENT="-"/>', part("way,", 2) + strings("a gold")]
    second = [strings("mine. A mari") + '<HYP CONTENT="¬"/>', strings("gold.")]
    files = {"1887/03/05/ocr.xml": alto(first, second, [strings("Mine")], margin=strings("THE GOLD MINE"))}
    files["1887/03/05/mets.xml"] = "<mets:mets xmlns:mets='m'><title>The Gold Mine</title></mets:mets>"
    assert read(tmp_path, files) == [(1887, "By railway,\na gold\nmine. A mari-\ngold.\n\nMine")]


def test_page_xml_has_each_word_once(tmp_path):
    said = "<TextEquiv><Unicode>{}</Unicode></TextEquiv>".format
    region = f"<TextRegion><TextLine><Word>{said('gold')}</Word>{said('gold mine')}</TextLine>{said('gold mine')}"
    assert read(tmp_path, {"1790.xml": f"<PcGts><Page>{region}</TextRegion></Page></PcGts>"}) == [(1790, "gold mine")]


def test_hansard_counts_the_latest_version_of_a_day(tmp_path, capsys):
    day = '<!DOCTYPE publicwhip [<!ENTITY pound "&#163;">]><publicwhip latest="{}"><major-heading>Gold</major-heading>'
    day += '<speech speakername="Red Tape"><p>Mine is <phrase>red</phrase> <i>tape</i>.</p><p>&pound;{}</p></speech>'
    files = {f"debates1935-05-14{v}.xml": day.format(latest, v) + "</publicwhip>" for v, latest in ("a0", "b1")}
    files = {name: text.replace('"0"', '"no"').replace('"1"', '"yes"') for name, text in files.items()}
    assert read(tmp_path, files) == [(1935, "Gold\n\nMine is red tape.\n\n£b")]
    assert "later version" in capsys.readouterr().err


def test_xml_is_dated_by_its_elements(tmp_path):
    sitting = '<housecommons><date format="{0}-05-14">Tuesday</date><p>Red <col>12</col>tape in {0}.</p></housecommons>'
    files = {
        "S5CV0301P0.xml": f"<hansard>{sitting.format(1935)}{sitting.format(1936)}</hansard>",
        "reps.xml": "<hansard><session.header><date>1901-05-09</date></session.header><para>No ore.</para></hansard>",
        "talks.xml": "<all date='2020'><talk id='a' year='1850' by='X'>One</talk><talk year='1860'>Two</talk></all>",
    }
    assert read(tmp_path, files) == [
        (1935, "Red tape in 1935."),
        (1936, "Red tape in 1936."),
        (1901, "No ore."),
        (1850, "One"),
        (1860, "Two"),
    ]
    assert [(text.id, text.fields) for text in listed(tmp_path / "corpus")][3] == ("a", '{"by": "X"}')


def epub(date="2011-04-02", **more):
    items = '<item id="b" href="text/two%20b.xhtml"/><item id="a" href="../one.html"/>'
    items += '<item id="n" href="nav.xhtml" properties="nav"/>'
    spine = '<itemref idref="n"/><itemref idref="a"/><itemref idref="b"/>'
    said = f'<metadata xmlns:dc="dc"><dc:title>Ore</dc:title><dc:date>{date}</dc:date></metadata>'
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": f"<package>{said}<manifest>{items}</manifest><spine>{spine}</spine></package>",
        "book/text/two b.xhtml": "<html><head><title>Gold Mine</title></head><body><p>Two&mdash;café</p></body></html>",
        "one.html": '<?xml version="1.0"?><html><body><h1>One</h1><p><span>G</span>old <i>mine</i></p></body></html>',
        "book/nav.xhtml": "<ol><li>Gold Mine</li></ol>",
    }
    return zipped(files | more)


def test_epub(tmp_path):
    text = "One\n\nGold mine\n\nTwo—café"
    files = {"1893_tale.epub": epub(), "old.zip": zipped({"tale.epub": epub("1850")})}
    assert read(tmp_path, files) == [(1893, text), (1850, text)]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("tale.epub", epub(), "has no date"),
        ("1850.epub", epub(**{"META-INF/encryption.xml": '<a URI="one.html"/>'}), "encrypted"),
        ("1850.epub", epub()[:200], "1850.epub: a broken file"),
        ("1850.docx", epub(), "not a Word document"),
        ("a.json", '[\n{"year": 1850, "text": "a"},\n{"year" 1}]', "a.json, line 3: not JSON"),
        ("a.json", '["a", "b"]', "row 1: not a JSON object"),
        ("a.tar", b"x" * 2000, "a.tar: a broken file"),
        ("coha_db_1850s.txt", "7\t1\t55\n7\t2\t912\n" * 9, "database edition.*wlp"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, name, data, message):
    with pytest.raises(StudyError, match=message):
        read(tmp_path, {name: data})


def docx(body):
    link = '<Relationship Type="http://a/relationships/officeDocument" Target="/word/document2.xml"/>'
    document = (
        f'<w:document xmlns:w="w"><w:body>{body.replace("<", "<w:").replace("<w:/", "</w:")}</w:body></w:document>'
    )
    return zipped({"_rels/.rels": f"<Relationships>{link}</Relationships>", "word/document2.xml": document})


def test_word_with_tracked_changes_fields_and_tables(tmp_path):
    body = "<p><pPr><tabs><tab/></tabs></pPr><r><t>A go</t></r><ins><r><t>ld</t></r></ins><del><r><delText>x</delText>"
    body += (
        "</r></del><r><noBreakHyphen/><instrText>XE red tape</instrText></r><hyperlink><r><t>mine</t></r></hyperlink>"
    )
    body += "</p><tbl><tr><tc><p><r><t>red</t></r></p></tc><tc><p><r><t>tape</t><tab/><t>2</t></r></p></tc></tr></tbl>"
    assert read(tmp_path, {"1871.docx": docx(body), "~$1871.docx": "lock"}) == [(1871, "A gold-mine\n\nred\n\ntape\t2")]


def test_beside_plain_texts_only_dated_books_of_their_own_are_read(tmp_path, capsys):
    files = {
        f"{name}.docx": docx(f"<p><r><t>{name}</t></r></p>") for name in ("1850_a", "1860_b", "listed", "codebook")
    }
    files |= {"1850_a.txt": "Plain.", "index.html": "<p>Index</p>", "metadata.csv": "file,year\nlisted.docx,1870"}
    assert read(tmp_path, files) == [(1850, "Plain."), (1860, "1860_b"), (1870, "listed")]
    assert "left out as not txt text: 1850_a.docx, codebook.docx, index.html." in capsys.readouterr().err


def test_tables_of_contents_and_repeated_chapters_are_no_text(tmp_path):
    entry = "<p><pPr><pStyle val='TOC1'/></pPr><r><t>Ore</t></r></p>"
    book = epub_of(["toc.html", "a.html", "a.html"], {"toc.html": "Ore", "a.html": "<p>red\n\n tape</p>"})
    files = {"1850.docx": docx(f"{entry}<p><r><t>Gold</t></r></p>"), "1860.epub": book}
    assert sorted(read(tmp_path, files)) == [(1850, "Gold"), (1860, "red\n tape")]


def epub_of(spine, chapters):
    items = "".join(f'<item id="{name}" href="{name}"/><itemref idref="{name}"/>' for name in spine)
    return epub(**{"book/a.opf": f"<package>{items}</package>"}, **{f"book/{k}": v for k, v in chapters.items()})


def test_a_chapter_of_any_ending_counts_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(editions, "MAX_ROW", 5000)
    with pytest.raises(StudyError, match="longer than the limit"):
        read(tmp_path, {"1850.epub": epub_of(["a.bin"], {"a.bin": "ore " * 2000})})


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_that_unpacks_too_far_is_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("compound_drift.text.corpus.files.SMALL_ARCHIVE", 1000)
    archive = shutil.make_archive(tmp_path / "a", kind, write_files(tmp_path, {"1850.txt": "a" * 1_000_000}))
    with pytest.raises(StudyError, match="200 times its size"):
        stored(Path(archive), tmp_path)


def test_xml_with_cdata_speakers_and_a_named_date(tmp_path):
    speech = "<speech><speaker>Mr. Gold</speaker>Mine<para><inline>red</inline> <inline>tape</inline></para></speech>"
    files = {
        "1935.xml": "<a><![CDATA[Ore.]]></a>",
        "b.xml": f'<a><b><item Name="Date">May 3, 2006</item></b>{speech}</a>',
    }
    first, second = read(tmp_path, files)
    assert first == (1935, "Ore.") and second[0] == 2006 and second[1].endswith("Mr. Gold\n\nMine\n\nred tape")


@pytest.mark.parametrize(
    "source",
    [
        "<bibl><publisher>Murray, founded <date>1768</date></publisher><date>1850</date></bibl>",
        "<bibl><publisher>Murray, <date>1850</date></publisher></bibl>",
        "<msDesc><physDesc><date>1790</date></physDesc><origDate>1850</origDate></msDesc>",
        "<bibl><date>1850</date></bibl><listBibl type='references'><bibl><date>1790</date></bibl></listBibl>",
        "<bibl type='digitalSource'><date>2001</date><bibl type='originalSource'><date>1850</date></bibl></bibl>",
    ],
)
def test_dates_in_a_tei_header_that_are_not_the_works(tmp_path, source):
    work = f"<TEI><teiHeader><sourceDesc>{source}</sourceDesc></teiHeader><text><p>Ore</p></text></TEI>"
    assert read(tmp_path, {"a.xml": work}) == [(1850, "Ore")]


def test_older_german_spellings(tmp_path):
    corpus = write_files(tmp_path, {"1788.txt": "Die Schiffahrt, der Gränzstein, ein Sprüchwort und das Jrrlicht."})
    compounds = ["Schifffahrt", "Grenzstein", "Sprichwort", "Irrlicht"]
    assert len(open_corpus(corpus, "de", tmp_path / "cache", jobs=1).search(compounds).uses) == 4


def test_web_pages(tmp_path):
    assert read(tmp_path, {"1850.htm": "<title>A</title><p>Caf\xe9</p>".encode("cp1252")}) == [(1850, "A\n\nCafé")]


def test_every_worksheet_with_the_header_is_read(tmp_path, capsys):
    book = openpyxl.Workbook()
    book.active.append(["Year", "Remark"])
    for year, text in [*READ, (1910, "a_x000D_\nb"), (1920, "a" * 32_767)]:
        book.create_sheet(str(year)).append(["Year", "Text"])
        book[str(year)].append([year, text])
    book.save(data := io.BytesIO())
    assert read(tmp_path, {"a.xlsx": data.getvalue()})[:3] == [*READ, (1910, "a\nb")]
    said = capsys.readouterr().err
    assert "left out: 'Sheet'" in said and "1920, line 2: a cell is as long as Excel allows" in said


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
        json.dumps(RECORDS, ensure_ascii=False).encode("utf-8-sig"),
        "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
        json.dumps({"count": 2, "response": {"docs": RECORDS}}, indent=1),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps([{"year": [year], "text": [text]} for year, text in READ]),
        json.dumps([{"meta": {"year": year}, "text": text} for year, text in READ]),
        json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
        *(pd.DataFrame(RECORDS).to_json(orient=orient) for orient in ("columns", "index", "split", "table")),
    ],
)
def test_json(tmp_path, content):
    assert read(tmp_path, {"a.json": content}) == READ


def test_a_text_may_be_a_list_of_paragraphs(tmp_path):
    assert read(tmp_path, {"a.json": '[{"year": 1850, "text": ["A b.", "C."]}]'}) == [(1850, "A b.\n\nC.")]


def test_a_json_file_for_each_text(tmp_path):
    assert read(tmp_path, {f"{n}.json": json.dumps(record, indent=2) for n, record in enumerate(RECORDS)}) == READ


@pytest.mark.parametrize(
    "table",
    [
        "corpus,x\nquery,red tape\ndoc.year,Left,KWIC,Right\n1884,It is,red tape,. So",
        "File\tLeft Context\tHit\tRight Context\n1884_a.txt\tIt is \tred tape\t. So",
        "Text;Date;Context before;Query item;Context after\nA Tale;1884-01-02;It is;red tape;. So",
        "year,lhs,target,rhs\n1884,It is,red tape,. So",
        '"","docname","pre","keyword","post"\n"1","1884-Arthur","It is","red tape",". So"',
    ],
)
def test_concordances(tmp_path, table):
    assert read(tmp_path, {"a.txt" if "\t" in table else "a.csv": table}) == [(1884, "It is red tape. So")]


@pytest.mark.parametrize("order", [(1, 2, 3), (2, 3, 1)])
def test_two_hits_in_one_passage_count_twice_and_not_four_times(tmp_path, order):
    lines = ["year,left,node,right", "1884,we are all so tired of,red tape,and of more red tape at the docks"]
    lines += ["1884,so tired of red tape and of more,red tape,at the docks of London", "1884,we cut the,red tape,"]
    lines[1:] = [lines[number] for number in order]
    assert counts(write_files(tmp_path, {"a.csv": "\n".join(lines)}), "red tape") == {"red tape": {1880: 3}}


def test_the_internet_archives_names(tmp_path):
    table = "title,identifier,date\nA,report1871unit,1902-01-01T00:00:00Z\nB,tales00smit,1856"
    files = {"search.csv": table, "report1871unit_djvu.txt": "One", "tales00smit/Tales of 1745_djvu.txt": "Two"}
    files["tales00smit/tales00smit_meta.xml"] = "<metadata><title>Tales</title></metadata>"
    files["report1871unit.epub"] = epub()
    assert read(tmp_path, files) == [(1902, "One"), (1856, "Two")]
    assert listed(tmp_path / "corpus")[0].fields == '{"title": "A"}'


def test_the_internet_archives_record_outranks_a_number_in_the_name(tmp_path):
    record = "<metadata><publicdate>2009-01-01</publicdate><date>1902</date></metadata>"
    assert read(tmp_path, {"report1871_djvu.txt": "One", "report1871_meta.xml": record}) == [(1902, "One")]


def test_hathitrusts_downloads_and_data_sets(tmp_path):
    files = {"metadata.csv": "id,year\nmdp.39015012345678,1850\nloc.ark:/13960/t1,1860"}
    files["mdp-39015012345678-1699999999.txt"] = "A"
    files["loc/pairtree_root/ar/k+/ark+=13960=t1.zip"] = zipped({"a/00000001.txt": "red", "a/00000002.txt": "tape"})
    assert sorted(read(tmp_path, files)) == [(1850, "A"), (1860, "red\ntape")]


def test_hathitrusts_names_and_volumes_of_pages(tmp_path):
    ids = ["uc2.ark:/13960/t0ab1", "miun.aaa1234.0001.001", "uc1.$b12345", "mdp.39015012345678"]
    table = "id\thtid\trights_date_used\n" + "".join(f"{n}\t{name}\t185{n}\n" for n, name in enumerate(ids))
    pages = {f"39015012345678/0000000{n}.txt": f"THE MINE {n}\n{words}\n" for n, words in enumerate(("red", "tape"), 1)}
    files = {"uc2.ark+=13960=t0ab1.txt": "A", "miun.aaa1234,0001,001.txt": "B", "uc1.$b12345.txt": "C"}
    files |= {"mdp.39015012345678.zip": zipped(pages), "metadata.tsv": table}
    assert sorted(read(tmp_path, files)) == [(1850, "A"), (1851, "B"), (1852, "C"), (1853, "red\ntape\n")]


@pytest.mark.parametrize("ending", ["tar", "tar.gz", "tgz"])
def test_a_tar_of_zips_is_read_unless_it_has_been_unpacked(tmp_path, ending, capsys):
    texts = [Text(year, [sentence("Gold/N mines/N/mine .")]) for year in (1854, 1901)]
    folder, tar = write_corpus(tmp_path, texts, "coha-zip"), tmp_path / f"coha-wlp.{ending}"
    with tarfile.open(tar, "w" if ending == "tar" else "w:gz") as archive:
        archive.add(folder, "./wlp")
    assert list(texts_of(stored(tar, tmp_path))) == texts
    tar.rename(folder / tar.name)
    assert list(texts_of(stored(folder, tmp_path))) == texts and tar.name in capsys.readouterr().err


@pytest.mark.parametrize("folders", [("wlp/", "db/", "text/"), ("", "", "")])
def test_of_cohas_three_editions_the_tagged_one_is_read(tmp_path, folders, capsys):
    editions = {"wlp": "7\t1\tgold\tgold\tnn1\n", "db": "7\t1\t55\n", "text": "@@7 gold and more gold here\n"}
    files = {f"{folder}{name}_1850s.txt": rows for folder, (name, rows) in zip(folders, editions.items(), strict=True)}
    store = stored(write_files(tmp_path, files | {"sources.txt": SOURCES}), tmp_path)
    assert list(texts_of(store)) == [Text(1854, [sentence("gold/N")])] and "db_1850s.txt" in capsys.readouterr().err


def test_cohas_plain_edition_is_dated_by_its_sources(tmp_path):
    lines = "\r\n@@7 A caf\xe9 , a gold @ @ mine . <p> No more .\r\n@@8 The gold mine .\r\n".encode("cp1252")
    corpus = write_files(tmp_path, {"text_1850s.txt": lines, "sources.txt": SOURCES})
    assert [(text.id, text.year, json.loads(text.fields)["genre"], text.text[:6]) for text in listed(corpus)] == [
        ("7", 1854, "FIC", "A café"),
        ("8", 1859, "MAG", "The go"),
    ]
    assert counts(corpus, "gold mine") == {"gold mine": {1850: 1}}
    with pytest.raises(StudyError, match="text 9 has no date: it is not in"):
        read(tmp_path, {"text_1860s.txt": "@@9 One more text here ."})


def test_an_unknown_format_is_named(tmp_path):
    with pytest.raises(StudyError, match="no format 'pdf'. Choose from coha"):
        read(tmp_path, {"1850.txt": "A"}, format="pdf")
