"""TEI, plain and word-tagged."""

import json
import re
from pathlib import Path

import pytest
from corpus_files import Text, listed, sentence, stored, texts_of, write_files

from compound_drift.base.messages import StudyError

SAMPLES = Path(__file__).resolve().parents[2] / "shared/formats"
PRINTED = "<bibl><date>1854</date></bibl>"


def tei(body, source=PRINTED, profile="", name=""):
    return (
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0" {name}><teiHeader><fileDesc><titleStmt><title>Ore</title>'
        "<author>Anon</author></titleStmt><publicationStmt><date when='2021'/></publicationStmt>"
        f"<sourceDesc>{source}</sourceDesc></fileDesc><profileDesc>{profile}</profileDesc></teiHeader>"
        f"<text><body>{body}</body></text></TEI>"
    )


def read(tmp_path, content, name="a.xml"):
    return listed(write_files(tmp_path, {name: content}))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<head>Gold</head><p>Mine\n   <hi>sha</hi>fts.</p>", "Gold\n\nMine shafts."),
        ("<p>gold<note><p>A note.</p></note> <pb/><fw>HEAD 3</fw><!-- x -->\nmine</p>", "gold mine"),
        (
            "<p>gold<lb/>mine, mi-\n<lb break='no'/> ne, bed<g ref='char:EOLhyphen'/>room</p>",
            "gold mine, mine, bedroom",
        ),
        ("<p>mari¬<lb/>\ngold</p>", "mari-\ngold"),
        ("<p>gold <gap>\n<desc>1 word</desc></gap> mine</p>", "gold … mine"),
        ("<p><choice>\n<orig>golde</orig>\n<reg>gold</reg></choice> <del>tin</del> mine</p>", "gold mine"),
        ("<sp><speaker>A</speaker><l>One</l>\n<l>two<stage>Exit</stage></l></sp>", "A\n\nOne\ntwo Exit"),
        ("<div type='titlepage'><p>London</p></div><p><w>gold</w><w pos='n1'>mine</w><pc>.</pc></p>", "gold mine."),
        ("<p><w join='right'>gold</w>\n<pc join='right'>-</pc>\n<w>mine</w> <w join='left'>s</w></p>", "gold-mines"),
        ("<p><w>a</w><w join='right'>mari</w><w>gold</w><w>bed</w></p>", "a marigold bed"),
        ("<p><app><rdgGrp><rdg>tin</rdg> <rdg>lead</rdg></rdgGrp><rdg>salt</rdg></app> mine</p>", "tin mine"),
        ("<p><app><rdg>tin</rdg><rdgGrp><rdg>golde</rdg><lem>gold</lem></rdgGrp></app> mine</p>", "gold mine"),
    ],
)
def test_only_the_works_words_are_text(tmp_path, body, text):
    assert read(tmp_path, tei(body))[0].text == text


@pytest.mark.parametrize(
    ("source", "profile"),
    [
        (
            "<bibl type='printSource'><date>1890</date></bibl><bibl type='firstEdition'><date>1854/1855</date></bibl>",
            "",
        ),
        ("<biblFull><publicationStmt><date>M.DCCC.LIV. [1854]</date></publicationStmt></biblFull>", ""),
        ("<bibl><author>A, <date>1801-1870</date></author><date notBefore='1854-02'>undated</date></bibl>", ""),
        ("<bibl><date>1920</date></bibl>", "<creation><date when='1854'/></creation>"),
        (
            "<bibl type='digitalSource'><date>2005</date></bibl>",
            "<settingDesc><setting><date>1854</date></setting></settingDesc>",
        ),
        ("<bibl><date notAfter='1854'>undated</date></bibl>", ""),
        ("<bibl><date notAfter='1860'>about 1854</date></bibl>", ""),
        ("<bibl><date from-iso='1854-02' to-iso='1856'/></bibl>", ""),
        (f"<listPerson><person><birth><date when='1771'/></birth></person></listPerson>{PRINTED}", ""),
        ("<bibl><date>1854</date><relatedItem><bibl><date>1611</date></bibl></relatedItem></bibl>", ""),
        (f"<bibl><date>1920</date><relatedItem type='original'>{PRINTED}</relatedItem></bibl>", ""),
        ("<bibl type='firstEdition'><author>A, <date>1801</date></author><date>1854</date></bibl>", ""),
        ("<bibl><title>The Rising of <date>1745</date></title><date>1854</date></bibl>", ""),
        ("<bibl><note>Set in <date>1745</date></note><date>1854</date></bibl>", ""),
        ("<bibl><note>First published in <date>1854</date></note><date>1920</date></bibl>", ""),
        (f"<listEvent><event><p><date>1815</date></p></event></listEvent>{PRINTED}", ""),
        (f"<listOrg><org><date>1694</date></org></listOrg><p><date type='birth'>1801</date></p>{PRINTED}", ""),
    ],
)
def test_the_works_date_and_not_the_files(tmp_path, source, profile):
    [text] = read(tmp_path, tei("<p>Ore.</p>", source, profile), "1999.xml")
    assert (text.year, json.loads(text.fields)) == (1854, {"title": "Ore", "author": "Anon"})


def test_a_corpuss_header_says_what_its_works_leave_unsaid(tmp_path):
    header = "<teiHeader><fileDesc><sourceDesc>{}</sourceDesc></fileDesc><profileDesc>{}</profileDesc></teiHeader>"
    works = tei("<p>Ore.</p>", "") + tei("<p>Tin.</p>", "<bibl><date>1901</date></bibl>")
    corpus = f"<teiCorpus xmlns='http://www.tei-c.org/ns/1.0'>{header}{works}</teiCorpus>"
    texts = read(tmp_path, corpus.format(PRINTED, "<langUsage><language ident='en'/></langUsage>"))
    assert [(text.year, json.loads(text.fields)["language"]) for text in texts] == [(1854, "en"), (1901, "en")]
    with pytest.raises(StudyError, match="a.xml@1: the text has no date"):
        read(tmp_path, corpus.format("<bibl><date from='1850' to='1910'/></bibl>", ""))


def test_a_transcription_by_pages_is_read_and_a_file_with_no_text_is_named(tmp_path, capsys):
    lines = "<zone><line>A gold</line><line>mine, a mari-</line><line>gold.</line></zone><zone>Ore</zone>"
    write_files(tmp_path, {"b.xml": re.sub("<text>.*</text>", "<facsimile/>", tei(""))})
    [text] = read(tmp_path, re.sub("<text>.*</text>", f"<sourceDoc><surface>{lines}</surface></sourceDoc>", tei("")))
    assert text.text == "A gold mine, a mari-\ngold.\n\nOre"
    assert re.search("neither <text> nor <sourceDoc> .*b.xml", capsys.readouterr().err)


def test_a_genre_is_told_from_other_keywords(tmp_path):
    classes = "<textClass><keywords><term>Mining</term><term type='genre'>Sermon</term></keywords></textClass>"
    fields = json.loads(read(tmp_path, tei("<p>Ore.</p>", profile=classes))[0].fields)
    assert (fields["genre"], fields["keywords"]) == ("Sermon", "Mining")


def test_plain_texts_beside_their_tei_count_once(tmp_path, capsys):
    read(tmp_path, tei("<p>Ore.</p>"), "xml/1854.xml")
    assert [text.id for text in read(tmp_path, "Ore.", "txt/1854.txt")] == ["txt/1854.txt"]
    assert "left out as not txt text: xml/1854.xml" in capsys.readouterr().err


def test_an_undated_work_needs_a_table(tmp_path):
    with pytest.raises(StudyError, match="a.xml: the text has no date"):
        read(tmp_path, tei("<p>Ore.</p>", "", name="xml:id='E1'"))
    assert read(tmp_path, "xml:id,year\nE1,1854", "metadata.csv")[0].year == 1854


def test_entities_open_no_file_and_do_not_multiply(tmp_path, capsys):
    (tmp_path / "private.txt").write_text("private")
    declared = f'<!ENTITY out SYSTEM "{(tmp_path / "private.txt").as_uri()}"><!ENTITY e0 "gold">'
    declared += "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(3))
    content = f'<!DOCTYPE TEI SYSTEM "absent.dtd" [{declared}]>' + tei("<p>&e0; &out; &e3; caf&eacute; &lt;</p>")
    assert read(tmp_path, content)[0].text == "gold café <"
    assert "&out;" in capsys.readouterr().err


def test_broken_xml_is_named_and_other_xml_left_out(tmp_path, capsys):
    with pytest.raises(StudyError, match="a.xml: not well-formed XML .*line 2"):
        read(tmp_path, tei("\n<p>Ore."))
    write_files(tmp_path, {"persons.xml": "<listPerson/>"})
    assert len(read(tmp_path, tei("<p>Café.</p>").encode("utf-16"))) == 1
    assert "persons.xml" in capsys.readouterr().err


@pytest.mark.parametrize("tag", ["pos='{}'", "msd='UPosTag={}|Number=Sing'", "ana='#{}'"])
def test_a_corpus_of_tagged_works_keeps_its_tags(tmp_path, tag):
    noun, verb = tag.format("NOUN"), tag.format("VERB")
    first = f"<p><s><hi><w {verb}>Gold</w></hi><w {noun} lemma='mine|my'>mi<lb break='no'/>nes</w><pc>.</pc></s>"
    first += f"<note><w {noun}>note</w></note><s><w {noun}>B&amp;B</w></s></p>"
    works = tei(first) + tei(f"<p><w {noun}>Ore</w>, &amp;</p>", "<bibl><date>1901</date></bibl>", name="xml:id='b'")
    store = stored(write_files(tmp_path, {"all.xml": f"<teiCorpus><teiHeader/>{works}</teiCorpus>"}), tmp_path)
    assert list(texts_of(store)) == [
        Text(1854, [sentence("Gold/V mines/N/mine ."), sentence("B&B/N")]),
        Text(1901, [sentence("Ore/N , &")]),
    ]
    assert store.documents["id"].tolist() == ["all.xml@1", "b"]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real samples are not in ../shared")
@pytest.mark.parametrize(
    ("folder", "pattern", "counts"),
    [
        ("tei-eltec", "drawing[- ]?room|coffee[- ]?shop", {1887: 8, 1901: 6}),
        ("tei-eltec-deu/level1", "Dienstmädchen", {1897: 4, 1913: 1}),
        ("tei-ecco-tcp", "bed[- ]?room|malt[- ]?liquor", {1772: 4, 1775: 2}),
        ("txt-with-table", "school[- ]?house|sample[- ]?case|gutenberg", {1858: 2, 1915: 4}),
    ],
)
def test_real_samples(folder, pattern, counts):
    found = {text.year: len(re.findall(pattern, text.text, re.I)) for text in listed(SAMPLES / folder)}
    assert counts.items() <= found.items()
