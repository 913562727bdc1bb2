"""Print and transcription mended, with the way back to the source."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compound_drift.text.language import get_language
from compound_drift.text.language.spelling import skeleton
from compound_drift.text.language.tagger import load_tagger

LINE = "We had walked the whole of that long afternoon to see the"


def sentences(text, code="en"):
    return list(load_tagger(get_language(code)).sentences(text))


def shown(text, code="en"):
    return " | ".join(" ".join(sentence.forms) for sentence in sentences(text, code))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("a water wh-\neel, a fox-\nglove", "a water wheel , a foxglove"),
        ("wind-  \r\n  mill, WIND-\nMILL, wind‐\nmill, wind-\n\nmill", "windmill , WINDMILL , windmill , windmill"),
        ("wind¬\nmill, wind¬mill, wind=\nmill, wind\xad\nmill", "windmill , windmill , windmill , windmill"),
        ("the tin mine-\nowner, Anglo-\nSaxon, cat's-\npaw", "the tin mine - owner , Anglo - Saxon , cat 's - paw"),
        ("mashed po- tatoes, tin- and lead-mines", "mashed potatoes , tin - and lead - mines"),
        ("ſea ſhell, ﬁg leaﬂet, manœuvre, ＴＥＡ", "sea shell , fig leaflet , manoeuvre , TEA"),
        ("te\xada\u200b cu\u2060p, e\u0301clair", "tea cup , éclair"),
        ("tea[12] cup[a], tea² cup†, tea* cup(3), tea{4} cup^5", "tea cup , tea cup , tea cup , tea cup"),
        ("tea[^1] cup[Footnote 2], tea[1,2] cup§, §4, [50,000]", "tea cup , tea cup , § 4 , [ 50,000 ]"),
        ("crow`s nest, crow‘s nest, crow′s nest, crow 's nest", " , ".join(["crow 's nest"] * 4)),
        ("tea [Pg 12] cup.[3] Next.⁴ One", "tea cup . | Next . | One"),
        ("9 m², (3), f(3), 2*3, g[o]ld", "9 m² , ( 3 ) , f ( 3 ) , 2 * 3 , g [ o ] ld"),
        ("_tea_ cup, *tea* **cup**, _tea_-cup, _tea cup._", "tea cup , tea cup , tea - cup , tea cup ."),
        ("tea_cup, tea _ cup, tea ____ cup", "tea_cup , tea _ cup , tea ____ cup"),
        ("tea - cup, tea -cup, tea--cup, tea -\ncup, tea-cup", "tea — cup , " * 4 + "tea - cup"),
        ("cup,--and cup;—the cup:-a cup!---O", "cup , — and cup ; — the cup : — a cup ! — | O"),
        ("crow’s nest, crows’ nest, isn’t, ‘so’", "crow 's nest , crows ' nest , is n't , ‘ so ’"),
        ("Mr. J. Hay of the U.S. paid 1,200.50. I cannot.", "Mr. J. Hay of the U.S. paid 1,200.50 . | I can not ."),
        ("I cannot mail a.b@c.org or tea.pdf.The end", "I can not mail a.b@c.org or tea.pdf . | The end"),
        ('"Why?" he said. "Go." (So I did.) O\'Neil', '" Why ? " he said . | " Go . " | ( So I did . ) | O\'Neil'),
    ],
)
def test_english_as_printed(text, tokens):
    assert shown(text) == tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("die Wind-\nmühle, Wind⸗\nmu\u0364hle, Wind-\nMühle", "die Windmühle , Windmühle , Wind-Mühle"),
        ("Wind-\nund Wassermühlen", "Wind- und Wassermühlen"),
        ("Am 3. Mai kam Dr. Roth z. B. heim. »Geht's?« fragte er.", None),
    ],
)
def test_german_as_printed(text, tokens):
    assert shown(text, "de") == (tokens or "Am 3. Mai kam Dr. Roth z. B. heim . | » Geht 's ? « fragte er .")


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (f"{LINE}\n\nmill.", 1),
        (f"{LINE}\r\n\r\nmill.", 1),
        (f"{LINE}\n\nand {LINE}\n\nand {LINE}\n\nMill.", 1),
        (f"THE WALK\n\n{LINE}\n\nand {LINE}\n\nand {LINE}\n\nmill.", 2),
        (f"{LINE}\n\nand {LINE}\n\nand {LINE}\n\n\n\nMill.", 2),
        (f"{LINE}\n\nMill", 2),
        ("Water\n\nmill", 2),
        (f"{LINE}\n\n{LINE}\n\n{LINE}\n\n{LINE}", 4),
    ],
)
def test_a_blank_line_ends_a_sentence_unless_lines_are_wrapped_around_it(text, count):
    assert len(sentences(text)) == count


def test_a_token_is_quoted_as_the_source_wrote_it():
    text = "Go.\n\nA _ﬁne_ cafe\u0301[1] wh-\n  eel--ſo"
    _, found = sentences(text)
    quoted = [text[start:end] for start, end in zip(found.starts, found.ends, strict=True)]
    assert quoted == ["A", "ﬁne", "cafe\u0301", "wh-\n  eel", "--", "ſo"]


PIECES = ["tea", "cup", "A", " ", " ", "\n", "-", "_", "*", "[1]", "²", "ſ", "ﬁ", "œ", "\u0301", "\xad", "’s", ".", "¬"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_tokens_are_in_order_and_keep_the_letters_of_their_source(text):
    tokens = [token for found in sentences(text) for token in zip(*found[:3], strict=True)]
    assert skeleton("".join(form for form, _, _ in tokens)) == skeleton(text)
    assert all(0 <= start < end <= len(text) for _, start, end in tokens)
    assert [start for _, start, _ in tokens] == sorted(start for _, start, _ in tokens)
    assert all(skeleton(form) in skeleton(text[start:end]) for form, start, end in tokens)


@pytest.mark.parametrize("mark", "!=_*-.~#")
def test_a_rule_is_one_token(mark):
    assert sum(len(found.forms) for found in sentences(f"tea {mark * 20_000} cup")) == 3
