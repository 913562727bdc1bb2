"""COHA, CCOHA, VRT and CoNLL-U, and the store that they give."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from corpus_files import TAGGED_FORMATS, Text, Token, sentence, stored, texts_of, write_corpus
from hypothesis import given, settings
from hypothesis import strategies as st

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Slice
from compound_drift.text.corpus import lines, merge, survey, tagged
from compound_drift.text.language import get_language
from compound_drift.text.language.tags import WordClass

TEXTS = [
    Text(1871, [sentence("A silver/N @ @ @ spoon/N fell/V/fall ."), sentence("null/N nan/N None/P NA/P")]),
    Text(1854, [sentence('" The Gold/N mines/N/mine failed/V/fail badly/R !'), sentence("Café/N & old/J < Ωmega/P ?")]),
    Text(1871, [sentence("# 1 was//be gold/N - mine/N _ .")]),
    Text(1858, [sentence("Later/R .")]),
]
EOS = "<eos>\t<eos>\t<eos>\n"


def by_year(texts):
    return sorted((text for text in texts if text.sentences), key=lambda text: text.year)


def read(tmp_path, name, content, **keys):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(texts_of(stored(tmp_path / name, tmp_path, **keys)))


def text(year, *sentences):
    return Text(year, [sentence(written) for written in sentences])


def conllu(*rows):
    return "".join("\t".join((row.split() + ["_"] * 10)[:10]) + "\n" for row in rows) + "\n"


def test_every_tagged_format_gives_the_same_store(tmp_path):
    stores = [stored(write_corpus(tmp_path, TEXTS, name), tmp_path) for name in TAGGED_FORMATS]
    for store in stores:
        assert list(texts_of(store)) == by_year(TEXTS)
    assert len({store.key for store in stores}) == 1


def test_tables_of_the_store(tmp_path):
    store = stored(write_corpus(tmp_path, TEXTS, "conllu"), tmp_path)
    columns = ["id", "year", "decade", "start", "stop", "tokens", "redactions"]
    assert store.documents[columns].values.tolist() == [
        ["1000001", 1854, 1850, 0, 15, 13, 0],
        ["1000003", 1858, 1850, 15, 18, 2, 0],
        ["1000000", 1871, 1870, 0, 14, 9, 3],
        ["1000002", 1871, 1870, 14, 23, 8, 0],
    ]
    tokens = {token for text in TEXTS for tokens in text.sentences for token in tokens} | {Token("", "", 0)}
    assert store.types[["word_class", "lemma", "form"]].values.tolist() == sorted(list(t[::-1]) for t in tokens)
    assert store.words.values.tolist() == sorted(map(list, {token[1:] for token in tokens}))
    assert (store.words.iloc[store.types["word"]].values == store.types[["lemma", "word_class"]].values).all()
    assert store.text(Slice(1860, 1869)).size == 0


def test_the_digest_of_a_text_never_changes(tmp_path):
    """Every later stage is cached under it."""
    assert stored(write_corpus(tmp_path, TEXTS, "vrt"), tmp_path).summary["digest"][:16] == "7ac391194044a91a"


def test_lemmas_that_pandas_takes_for_missing_survive(tmp_path):
    store = stored(write_corpus(tmp_path, TEXTS, "ccoha"), tmp_path)
    assert {"null", "nan", "None", "NA"} <= set(store.types["form"])
    assert {"null", "nan", "none", "na"} <= set(store.words["lemma"])


@pytest.mark.parametrize("name", ["ccoha-zip", "coha-5", "vrt-gz", "conllu"])
def test_cutting_into_parts_blocks_and_batches_changes_nothing(tmp_path, monkeypatch, name):
    monkeypatch.setattr(survey, "PART_BYTES", 100)
    monkeypatch.setattr(lines, "LONGEST_LINE", 64)
    monkeypatch.setattr(tagged, "BATCH_BYTES", 150)
    monkeypatch.setattr(merge, "TYPES_AT_ONCE", 16)
    assert list(texts_of(stored(write_corpus(tmp_path, TEXTS, name), tmp_path))) == by_year(TEXTS)
    assert len(list((tmp_path / "cache" / "reading").glob("*/tokens.npy"))) > 1


WORDS = st.builds(
    lambda form, lemma, word_class: Token(form, lemma.lower(), word_class),
    st.from_regex(r"[#\"'<]?[a-cA-Cé9Ж][a-c&,\u2028 -]{0,2}[a-c]", fullmatch=True),
    st.text("xyzé", min_size=1, max_size=2),
    st.sampled_from(list(WordClass)[WordClass.NOUN :]),
)
SIGNS = st.sampled_from(sentence('@ , " # < > & _ -'))
SENTENCES = st.builds(
    list.__add__, st.lists(WORDS | SIGNS, min_size=1, max_size=5), st.sampled_from(["", ".", "?"]).map(sentence)
)
CORPORA = st.lists(st.builds(Text, st.integers(1848, 1861), st.lists(SENTENCES, max_size=3)), min_size=1, max_size=4)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(CORPORA.filter(by_year), st.sampled_from(TAGGED_FORMATS))
def test_any_text_is_read_as_it_was_written(texts, name):
    with tempfile.TemporaryDirectory() as folder:
        assert list(texts_of(stored(write_corpus(Path(folder), texts, name), Path(folder)))) == by_year(texts)


PIECES = [b"\t", b"\t", b"\n", b"\r\n", b"\0", b"\xe9", b" ", b"1", b"#", b"<s>", b"<eos>", b"@", b"gold", b"NN", b"."]
STARTS = {
    "fic_1854_1.txt": b"@@1\t##\tfo\n" + b"gold\tgold\tnn1\n" * 9,
    "wlp_1854.txt": b"7\t1\tgold\tgold\tnn1\n" * 9,
    "a.vrt": b'<text year="1854">\n' + b"gold\tNN\tgold\tgolde\n" * 9,
    "1854.conllu": conllu("1 gold gold NOUN").encode(),
}


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(STARTS)), st.lists(st.sampled_from(PIECES), min_size=5, max_size=40))
def test_any_bytes_give_a_sound_store_or_a_message(name, pieces):
    with tempfile.TemporaryDirectory() as folder:
        try:
            texts = read(Path(folder), name, STARTS[name] + b"".join(pieces))
        except StudyError as error:
            assert f"{name}, line" in str(error)
            return
    assert texts[0].sentences[0][0] == Token("gold", "gold", WordClass.NOUN)
    for tokens in (tokens for text in texts for tokens in text.sentences):
        assert tokens
        assert all(form and lemma and not set(form + lemma) & set("\0\r\n\t") for form, lemma, _ in tokens)


@pytest.mark.parametrize(
    ("word_class", "tags"),
    [
        (WordClass.NOUN, "nn1 nn2 nn1@_vv0 nn121 nn1_<sub> nnt1 nnu nd1 NN0 NN1-VVB NN NNS NOUN"),
        (WordClass.PROPER_NOUN, "np1 npd1 npm2 NP0 NP NPS NNP NNPS PROPN"),
        (WordClass.VERB, "vv0 vvgk vvd_<sub> VVB VVP VB VBD VBZ VERB"),
        (WordClass.ADJECTIVE, "jj jj_nn1 jjr% jk AJ0 AJS JJS ADJ"),
        (WordClass.ADVERB, "rr rr21 rrqv rgt rp rt rex AV0 AVP AVQ RB RBR RP WRB ADV"),
        (WordClass.OTHER, "null vbdz vbr vm vhd vdz xx at1 zz1 prp <nul> VM0 XX0 MD VHZ IN CD AUX NUM _"),
    ],
)
def test_tagsets_map_to_the_same_classes(word_class, tags):
    words = pa.array(["word"] * len(tags.split()))
    assert set(get_language().word_classes(words, words, pa.array(tags.split()))) == {word_class}


def test_auxiliaries_and_negation_are_no_content_words():
    lemmas, tags = ["be", "have", "do", "was", "not", "n't", "being"], ["VBD", "VERB", "VBZ", "VBD", "RB", "RB", "NN"]
    classes = get_language().word_classes(pa.array(lemmas), pa.array(lemmas), pa.array(tags))
    assert classes.tolist() == [WordClass.OTHER] * 6 + [WordClass.NOUN]


def test_a_named_tagset_stands_alone(tmp_path):
    rows = '<text year="1854">\nart\tVBP\tart\nfell\tVVD\tfall\n'
    assert read(tmp_path, "a.vrt", rows, tagset="treetagger") == [text(1854, "art fell/V/fall")]
    assert read(tmp_path, "a.vrt", rows, tagset="penn") == [text(1854, "art/V fell//fall")]


def test_ccoha_with_its_marks_and_a_redaction(tmp_path):
    """The gap stays in the text, as tokens that are no words. The last sentence lacks its <eos>."""
    rows = (
        "@@9001\t##\tfo\r\nMr\tmr\tnnb\n.\t.\ty\nGold\t<temp>\tnn1_jj@\n<nul>\t<nul>\tfo\n<p>\t<p>\tnull\n"
        f"Café\tcafé\t<nul>\n{EOS}{EOS}a\ta\tat1\nsilver\tsilver\tnn1\n" + "@\t<nul>\tii\n" * 10 + "spoon\tspoon\tnn1"
    )
    assert read(tmp_path, "fic_1854_9001.txt", rows) == [
        text(1854, "Mr/N . Gold/N", "Café", "a silver/N" + " @" * 10 + " spoon/N")
    ]


def test_coha_with_bad_bytes(tmp_path, capsys):
    rows = (
        b"@@77\t##\tfo\nCaf\xe9\tcaf\xe9\tnn1\r\n\x00\tp12\tfo\r\nowners\t\x00\tNN2 \t\r\nx\x81\tx\t\r\n.\t.\ty\r\n"
        b"txt\r\nA\x85\ta\tat1\r\n&amp;\t&amp;\tcc\r\n<P>\t<p>\tnull\r\nend\tend\tnn1\r\nq!\tq!\tq!\r\nq!\tq!\tq!\r\n"
    )
    assert read(tmp_path, "fic_1854_77.txt", rows) == [text(1854, "Café/N owners/N x\ufffd//x .", "A…//a &", "end/N")]
    assert "left out 4 rows" in capsys.readouterr().err


def test_coha_texts_in_one_file_are_dated_by_the_sources_table(tmp_path):
    (tmp_path / "list.csv").write_text("COHA texts\n\ntextID;Year;title\n7.0;1854;A\n8;1901;B\n")
    rows = "@@8\t##\tfo\ngold\tgold\tnn1\n@@7\t##\tfo\nmine\tmine\tnn1\n"
    assert read(tmp_path, "a.txt", rows, metadata=tmp_path / "list.csv") == [text(1854, "mine/N"), text(1901, "gold/N")]
    with pytest.raises(StudyError, match=r"a.txt, line 5: text 9 has no date: it is not in .*list.csv"):
        read(tmp_path, "a.txt", rows + "@@9\t##\tfo\n", metadata=tmp_path / "list.csv")
    with pytest.raises(StudyError, match="a.txt, line 1: the text has no date. Set `metadata`"):
        read(tmp_path, "a.txt", rows)


def test_five_columns_in_a_file_named_for_its_text(tmp_path):
    rows = "textID\tID\tword\tlemma\tPoS\n9\t1\t@@9\t\t\n9\t2\tgold\tgold\tnn1\n9\t3\n9\t4\tmines\tmine\tnn2\n"
    assert read(tmp_path, "mag_1854_9.txt", rows) == [text(1854, "gold/N mines/N/mine")]


def test_coha_rows_with_blank_tags(tmp_path):
    assert read(tmp_path, "mag_1854_9.txt", "@@9\t\t\nGold\t\t\n") == [text(1854, "Gold")]


@pytest.mark.parametrize(
    ("top", "row", "keys"),
    [
        ("", "Mines\tNNS\tMine" + "\t0.5" * 17, {}),
        ("", "Mines\tmine\tNNS", {}),
        ("<!-- #vrt positional-attributes: word ref lemma pos -->\n", "Mines\t1\tmine\tNNS", {}),
        ("\ufeff", "1\tNNS\tx\tMines\tmine", {"columns": ["n", "POS", "x", "word", "lemma"]}),
    ],
)
def test_vrt_columns(tmp_path, top, row, keys):
    rows = f'{top}<text id=\'t\' Year="1784">\r\n<s n="1">\r\n{row}\r\n<page/>\r\n\r\n{row}\r\n</s>\r\n</text>\r\n'
    assert read(tmp_path, "a.vrt", rows, **keys) == [text(1784, "Mines/N/mine Mines/N/mine")]


def test_vrt_without_sentence_marks_or_lemmas(tmp_path):
    rows = '<text made="2 May 1784">\nGolde\tNN\t<unknown>\n.\tSENT\t.\n&lt;\tSYM\t&lt;\n12\tCD\t@card@\n</text>'
    assert read(tmp_path, "a.vrt", rows, date_column="made") == [text(1784, "Golde/N .", "< 12")]


@pytest.mark.parametrize(
    "top", ['<doc year="1784">\n<text>', '<text>\n<doc year="1784">', '<text year="1784">\n<doc n="1">']
)
def test_vrt_is_dated_by_text_or_by_doc(tmp_path, top):
    assert read(tmp_path, "a.vrt", f"{top}\ngold\tNN\tgold\n") == [text(1784, "gold/N")]


def test_conllu_dates_and_rows_that_are_no_tokens(tmp_path):
    gold = conllu("1 Gold _ NOUN")
    rows = (
        "\ufeff# global.columns = ID FORM\n# newdoc id = a\n# meta::dateCollected = 2020-01-01\n"
        "# meta::dateCreated = 1871-05-02\n"
        + conllu("1-2 don't", "1 do do AUX", "2 n't not PART", "2.1 go go VERB", "3 . . PUNCT", "4 go go VERB")
        + f"{gold}# newdoc\n# year: 1880\n{gold}# year = 1890\n{gold}# date = 1895\n# newdoc id = c\n{gold}"
        + f"# newdoc id = undated\n{gold.rstrip()}"
    )
    assert read(tmp_path, "news_1900.conllu", rows) == [
        text(1871, "do n't//not . go/V", "Gold/N"),
        *(text(year, "Gold/N") for year in (1880, 1890, 1895, 1900)),
    ]


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("a.conllu", "# year = 1854\n" + conllu("1 a") + "# newdoc\n" + conllu("1 a"), "line 4: the text has no date"),
        ("a.conllu", "# year = 1854\n1 gold gold NOUN\n", "line 2: not a CoNLL-U row"),
        ("a.conllu", "# year = 1854\n" + conllu("1 a") + "1\tgold\n", "line 4: not a CoNLL-U row"),
        ("a.vrt", '<text year="1854">\na\tNN\ta\n<text year="3/4/54">\n', "line 3: the date '3/4/54' has no four"),
        ("a.vrt", b'<text year="1854">\na\tNN\ta\ncaf\xe9\tNN\ta\n', "line 3: not valid UTF-8. Set `encoding`"),
        ("a.vrt", '<text year="1854">\na\tNN\ta\n'.encode("utf-16"), "cannot be read as UTF-16"),
        ("a.vrt", '<text year="1854">\ngold\nmine\n', "its rows have 1 column"),
        ("a.vrt", '<text year="1854">\ra\tNN\ta\r</text>\r', "its lines end in CR alone"),
        ("fic_1854_1.txt", "@@1;##;fo\n" + "gold;gold;nn1\n" * 3, "its rows have 1 column"),
        ("fic_1854_1.txt", "nn1\tgold\tgold\n" * 3, "its columns are not those of the format coha"),
        ("fic_1854_1.txt", "gold\tgold\tnn1\tchecked\n" * 3, "its columns are not those"),
        ("fic_1854_1.txt", '"gold"\t"gold"\t"nn1"\n' * 3, "its cells are quoted"),
    ],
)
def test_faults_are_named(tmp_path, name, rows, message):
    with pytest.raises(StudyError, match=f"{name}.*{message}"):
        read(tmp_path, name, rows)


@pytest.mark.parametrize(
    ("top", "rows"),
    [
        ("", "Mines\tNNS\tmine-n\nx-a\tNN\tx-a-n\n|\tSYM\t|-x"),
        ("<!-- #vrt positional-attributes: word lempos tag -->\n", "Mines\tmine-n\tNNS\nx-a\tx-a-n\tNN\n|\t|-x\tSYM"),
        ("", "Mines\tNNS\t|mine|mining|\nx-a\tNN\t|\n|\tSYM\t|"),
        (
            f"<!-- #vrt info: {'long ' * 2000}\t. -->\n<!-- #vrt positional-attributes: word lemma/ pos/ posorig -->\n",
            "Mines\t|mine:0.9|\t|nn2|vvz|\tnn2_vvz\nx-a\tx-a\t|nn1|\tnn1\n|\t|\t|y|\ty",
        ),
        ("<!-- Positional attributes: ref word lemma pos -->\n", "1\tMines\tmine\tNNS\n2\tx-a\tx-a\tNN\n3\t|\t|\tSYM"),
    ],
    ids=["lempos", "declared lempos", "sets", "Kielipankki", "older Kielipankki"],
)
def test_lemmas_as_sketch_engine_and_korp_write_them(tmp_path, top, rows):
    assert read(tmp_path, "a.vrt", f'{top}<text year="1854">\n{rows}\n') == [text(1854, "Mines/N/mine x-a/N |")]


@pytest.mark.parametrize(
    "tags",
    [
        '<text datefrom="18540809" dateto="18550101"> A <text date="" datefrom="19010101"> B',
        '<corpus date="2020"> <speech date="1854-03-06"> A </speech> <speech date="1901"> B',
        '<text id="a"> <u when="1854"> A </u> </text> <text id="b"> B <u when="1901">',
        '<issue year="1854"> <text id="a"> A </text> </issue> <issue year="1901"> <text id="b"> B',
        '<text year="1854"> <ne date="1066"> A </ne> <text year="1901"> B',
    ],
)
def test_vrt_is_dated_by_other_attributes_and_elements(tmp_path, tags):
    rows = tags.replace("> ", ">\n").replace(" <", "\n<").replace("A", "A\tNN\ta").replace("B", "B\tNN\tb")
    assert read(tmp_path, "a.vrt", rows + "\n") == [text(1854, "A/N"), text(1901, "B/N")]


@pytest.mark.parametrize(
    "columns", ["ID FORM UPOS LEMMA", "FORM LEMMA XPOS", "LEMMA ID UPOS XPOS FORM PARSEME:MWE", "FORM ID LEMMA UPOS"]
)
def test_conllu_plus(tmp_path, columns):
    tokens = [
        {"ID": "1", "FORM": "Mines", "LEMMA": "mine", "UPOS": "NOUN", "XPOS": "NNS"},
        {"ID": "2", "FORM": "#", "LEMMA": "#", "UPOS": "SYM", "XPOS": "SYM"},
    ]
    rows = "".join("\t".join(token.get(column, "*") for column in columns.split()) + "\n" for token in tokens)
    content = f"# global.columns = {columns}\r\n# year = 1854\n{rows}\n# text = Mines\n{rows}"
    assert read(tmp_path, "a.conllup", content) == [text(1854, "Mines/N/mine #", "Mines/N/mine #")]


def test_a_named_encoding(tmp_path):
    rows = '<text year="1854">\nŁódź\tNP\tŁódź\n'.encode("iso8859-2")
    assert read(tmp_path, "a.vrt", rows, encoding="iso8859-2") == [text(1854, "Łódź/P")]


def test_an_overlong_sentence_is_split_beside_a_compound(tmp_path, capsys):
    long = sentence("the " * 4998 + "gold/N - mine/N " + "of " * 5000 + "ore/N " * 5002)
    texts = [Text(1854, [sentence("the " * 5000)]), Text(1855, [sentence("a ."), long]), text(1856, "b")]
    store = stored(write_corpus(tmp_path, texts, "ccoha"), tmp_path)
    first, second, third = texts_of(store)
    assert (first, third) == (texts[0], texts[2])
    assert [len(tokens) for tokens in second.sentences] == [2, 4997, 5000, 5000, 6]
    assert sum(second.sentences[1:], []) == long
    assert np.array_equal(store.documents["split_sentences"], [0, 1, 0])
    assert "split 1 sentence of over 5,000 tokens" in capsys.readouterr().err
