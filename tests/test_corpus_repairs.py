"""Texts as scanners, scrapers and wrong encodings leave them. All are invented."""

import json
import re
import textwrap
import time

import numpy as np
import pytest
from corpus_files import counts, found, write_files

from compound_drift.text.corpus import texts
from compound_drift.text.corpus.documents import Document
from compound_drift.text.corpus.repairs.edits import as_written
from compound_drift.text.corpus.repairs.repairing import repaired
from compound_drift.text.language import get_language

STORY = (
    "My uncle kept a shop by the railway station, where he sold rope and candles to the men who went up to the hills, "
    "and he used to say that it was a better gold mine than any that they would find there. Few of them came back "
    "with more than they had taken, and those who did were kept waiting for a year by the red tape of the governor, "
    "who had never seen a pick and did not mean to. So it went on until the winter in which the river left its bed "
    "and took the shop, the candles and the rope down to the sea, after which my uncle went up to the hills himself."
)


def repair(text, year=1900, language="en"):
    document = repaired(Document("a", year, text), get_language(language), lambda *_: None)
    if document.repairs and "_NN" not in text:
        assert as_written(document.text, document.repairs, np.empty((0, 2), int))[0] == text
    return document.text


def words(text, **keys):
    return " ".join(repair(text, **keys).split())


def pages(head, foot=lambda _: "", between="\n\f"):
    lines = textwrap.wrap(STORY, 45)
    bodies = ["\n".join(lines[first : first + 3]) for first in range(0, len(lines), 3)]
    return between.join(f"{head(number)}\n\n{body}\n\n{foot(number)}" for number, body in enumerate(bodies, 12))


@pytest.mark.parametrize("between", ["\n\f", "\f", "\n\n\n"])
@pytest.mark.parametrize(
    "head",
    [
        lambda n: f"THE GOLD MINE.     {n}" if n % 2 else f"{n}     THE GOLD MINE.",
        lambda n: f"Red Tape  {n} " if n % 2 else f"{n}  A  Tale  of  the  Gold  Mine ",
        lambda n: f"{n}\n\nThe Gold Mine",
        lambda n: f"THE GOLD MINE\n[{n}]",
        lambda n: "THE GOLD MINE",
        lambda n: f"THE G0LD MlNE {n}" if n == 14 else f"THE GOLD MINE {n}",
        lambda n: f"A SHORT CHAPTER {n}" if n == 15 else f"THE GOLD MINE {n}",
        lambda n: "The Gold Mine",
        lambda n: f"THE GOLD MINE, Page {n}, MARCH 5, 1887",
        lambda n: f"Digitized by Google\n\n{n} THE GOLD MINE",
        lambda n: f"- {n} -",
        lambda n: f"--- Page {n} ---",
    ],
)
def test_running_heads(head, between):
    text = repair(pages(head, between=between))
    assert " ".join(text.split()) == STORY and "\n\n" not in text.strip()


def test_feet_roman_numbers_and_heads_that_all_differ():
    assert words(pages(lambda _: "Red Tape.")) == STORY
    assert words(pages(lambda n: f"{['A SHOP', 'GOLD MINE', 'RED TAPE', 'THE FLOOD', 'AWAY'][n - 12]} {n}")) == STORY
    assert words(pages(lambda _: "The Gold Mine", lambda n: f"Mining Journal, vol. 3\nPage {n} of 20")) == STORY
    assert words(pages(lambda n: "PREFACE " + ["xii", "xiii", "xiv", "xv", "xvi"][n - 12])) == STORY
    assert words(pages(lambda n: ["xii", "xiii", "xiv", "xv", "xvi"][n - 12] + " PREFACE")) == STORY


@pytest.mark.parametrize(
    "text",
    [
        STORY,
        "".join(f"CHAPTER {n}\n\n{STORY}\n\n" for n in range(1, 6)),
        "".join(f"THE OLD MINER\n{STORY}\n\n" for _ in range(6)),
        "".join(f"{n} gold mine\n" for n in range(1, 9)),
        f"THE GOLD MINE\n\n{STORY}\n\fThey found a gold mine.\n{STORY}\n\fThey found a gold mine.\n{STORY}",
        "If a <b and c> d, then x < y. [Laughter] <applause> AT&T, R&D; &c.; and/or he/she, snake_case.",
        "„Groß“, sagte er – CAFÉ’S, naïve, São Paulo, château, Ångström, √2, ‚Äpfel‘",
        "A “MAÇÃ” and an IRMÃ too, in ΓΑΛΑ",
        "The fame of the fort made him fail, at 6 ft and in Santa Fe; she saw the lifter of these stones.",
    ],
)
@pytest.mark.parametrize("year", [1780, 1900])
def test_sound_text_is_left_as_it_is(text, year):
    assert repair(text, year) == text


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("A_AT1 gold_NN1 mine_NN1 ._.", "A gold mine ."),
        ("The/at gold/nn mine/nn-hl and/or/cc ,/, ''/''", "The gold mine and/or , ''"),
        ("Two_CD_two gold_NN_gold mines_NNS_mine ._SENT_.", "Two gold mines ."),
        ("Two/two/NUM gold/gold/NOUN mines/mine/NOUN", "Two gold mines"),
        ("his_PRP$\ngold_NN\nmine_NN", "his gold mine"),
        ("a_DET gold_NOUN -_PUNCT mine_NOUN", "a gold-mine"),
        (r"a\D gold\N mine\N", "a gold mine"),
        ("<w AT0>A <w NN1>gold <w NN1>mine<c PUN>.", "A gold mine."),
        ("a|DET gold|NOUN mine|NOUN", "a gold mine"),
        ("<s> Die_ART Goldgrube_NN lag_VVFIN still_ADJD ._$. </s>", "Die Goldgrube lag still ."),
    ],
)
def test_inline_tags(text, plain):
    assert words(text) == plain


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<h1>Gold</h1><P>Mine <B>sh</B>afts<br/>fell</P>", "Gold\n\nMine shafts\nfell"),
        ("red<br>\ntape<br><br>\nends", "red\ntape\n\nends"),
        ('a <a href="/gold-mine" title="red > tape">link</a><!-- gold mine -->', "a link"),
        ("<head><title>Gold Mine</title></head><script>if (a < b) gold.mine()</script>Ore", "Ore"),
        ('red <span class="pagenum"><a id="p3">3</a></span>tape', "red tape"),
        ("cat&rsquo;s&nbsp;paw &amp;amp; cat&#x27;s&amp;nbsp;paw &#151; &foo;", "cat’s paw & cat's paw — &foo;"),
        ('mine<a href="#n"><sup>a</sup></a> red<sup><a href="#m">b</a></sup> tape', "mine red tape"),
        ("<td nowrap>cat&#39s<![endif]> paw", "cat's paw"),
        ("<head>Gold mine</head>", "Gold mine"),
        ("&lt;p&gt;a &lt;i&gt;gold&lt;/i&gt; mine&lt;/p&gt;", "a gold mine"),
    ],
)
def test_html(text, plain):
    assert re.sub(r"\n{3,}", "\n\n", repair(text).strip()) == plain


@pytest.mark.parametrize("encodings", [["sloppy-cp1252"], ["latin-1"], ["mac-roman"], ["cp437"], ["sloppy-cp1252"] * 2])
def test_mojibake(encodings):
    import ftfy.bad_codecs  # noqa: F401

    text = garbled = "The cat’s paw—“a gold mine”—cost £5 at the café, für Sündenböcke."
    for encoding in encodings:
        garbled = garbled.encode().decode(encoding)
    assert repair(f"{garbled} A naïve end.") == f"{text} A naïve end."


def test_windows_quotes_read_as_latin_1():
    assert repair("\x93the cat\x92s paw\x94\x97so") == "“the cat’s paw”—so"


@pytest.mark.parametrize(
    "text",
    ["<!--" * 30_000, "<script>" * 30_000, "<span " + "pagenum " * 30_000, "f" + "a" * 90_000, "a-" + "\n" * 90_000],
    ids=lambda text: text[:3],
)
def test_what_never_ends_takes_no_quadratic_time(text):
    repair("fuch fome")
    start = time.process_time()
    assert repair(f"fuch fome {text}").startswith("such some") and time.process_time() - start < 2


def test_mojibake_that_has_lost_a_byte():
    assert repair("â€œredÂ tapeâ€ and â€œgold mineâ€? too") == "“red tape” and “gold mine” too"


@pytest.mark.parametrize(
    ("text", "year", "plain"),
    [
        ("A filver mine.", 1764, "A silver mine."),
        ("The horfe-fhoe of the fea-horfe, in the foreft.", 1790, "The horse-shoe of the sea-horse, in the forest."),
        ("His poffeffion of a ﬁlver glafs, a book-cafe", 1750, "His possession of a silver glass, a book-case"),
        ("Some coffeehoufe fil-\nver for a fun dial", 1750, "Some coffeehouse sil-\nver for a sun dial"),
        ("She muft have fuch a fine fire, if fhe fail", 1905, "She must have such a fine fire, if she fail"),
        ("A filver mine.", 1905, "A filver mine."),
    ],
)
def test_the_long_s(text, year, plain):
    assert repair(text, year) == plain


def test_the_long_s_of_german():
    text = "Die Eifenbahn ift fchon am Aufgang, und das Waffer auch."
    assert repair(text, 1890, "de") == "Die Eisenbahn ist schon am Aufgang, und das Wasser auch."


def test_a_use_keeps_its_id_when_its_text_is_repaired(tmp_path, monkeypatch, capsys):
    rows = [
        "<p>Smith &amp; Co. had a <i>gold mine</i>â€ in the hills, and red&nbsp;tape.</p>",
        "It is faid that fuch a gold mine muft fail.",
        pages(lambda n: f"A TALE {n}"),
    ]
    lines = "\n".join(json.dumps({"year": 1790, "text": text}) for text in rows)
    now = found(write_files(tmp_path, {"now.jsonl": lines}) / "now.jsonl", "gold mine").uses
    assert "as '<p>' in now.jsonl, line 1" in capsys.readouterr().err
    assert now["before"][0] == "Smith & Co. had a " and now["before"][1] == "It is said that such a "
    monkeypatch.setattr(texts, "repaired", lambda document, *_: document)
    then = found(write_files(tmp_path, {"then.jsonl": lines}) / "then.jsonl", "gold mine").uses
    assert "faid" in then["before"][1] and then["use"].tolist() == now["use"].tolist() and len(now) == 3


def test_heads_are_no_uses_and_part_none(tmp_path):
    text = pages(lambda n: f"THE GOLD MINE {n}").replace(" tape", "\n\n\fTHE GOLD MINE 15\n\ntape")
    corpus = write_files(tmp_path, {"1889.txt": text})
    assert counts(corpus, "gold mine", "red tape") == {"gold mine": {1880: 1}, "red tape": {1880: 1}}
