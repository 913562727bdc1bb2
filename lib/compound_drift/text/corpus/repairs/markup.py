"""Markup in running text: HTML's tags and entities, and a tagger's tags."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from lxml.html import defs

from compound_drift.text.corpus.repairs.edits import Edit
from compound_drift.text.language import LANGUAGES
from compound_drift.text.language.tags import WordClass

# `h` is COHA's heading.
BLOCKS = (defs.block_tags - {"del", "ins"}) | {"h", "html", "body", "title", "option", "main", "figure", "figcaption"}
BLOCKS |= {"article", "section", "aside", "header", "footer"}
# These may stand inside a word. `s` is left out, since concordancers mark sentences with it.
INLINE = (defs.font_style_tags | defs.phrase_tags | {"a", "span", "font", "sub", "sup", "q", "ins", "del"}) - {"s"}
INLINE |= {"mark", "wbr", "time", "bdi", "hi", "emph", "emphasis", "inline", "phrase"}
KNOWN = defs.tags | BLOCKS | INLINE
# Attributes need a value somewhere, so that "a <b and c> d" is no tag.
_TAG = r"<(?P<closes>/?)(?P<name>[a-z][\w:.-]*)(?:\s[^<>=]*=(?:\"[^\"<]*\"|[^<>])*+|\s*/?| no(?:wrap|shade))>"
# A search for an end stops at the next start, so that starts with no end take linear time.
_NOT_TEXT = (
    r"<!--(?:(?!<!--).)*?-->|<!\[?(?!CDATA)[a-z][^<>]*>|<\?xml[^<>]*>"
    # A <head> that starts with words is TEI's heading.
    r"|<(?P<hidden>script|style|head(?=[^<>]*>\s*<(?!hi\b))|nav|noscript|svg)(?:\s[^<>]*)?(?<!/)>"
    r"(?:(?!<(?P=hidden)[\s>]).)*?</(?P=hidden)\s*>"
    r"|<(?P<mark>span|a|sup)\s(?=[^<>]*?(?:pagenum|pagebreak|noteref))[^<>]*+(?<!/)>.{0,300}?</(?P=mark)>"
    # A footnote's link, and the word tags of the BNC's SGML.
    r"|<sup>\s*<a\s[^<>]*>[^<>]{1,4}</a>\s*</sup>|<a\s[^<>]*><sup>[^<>]{1,4}</sup></a>|(?-i:<[wc] [A-Z][A-Z\d$-]+>)"
)
_MARKUP = re.compile(rf"{_NOT_TEXT}|{_TAG}", re.IGNORECASE | re.DOTALL)
# Texts that were escaped twice have &amp;nbsp;.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#39(?!\d)|#[xX][\da-fA-F]{1,6};|\w+;|nbsp)")
# The share of a text's tokens that have a tag if the text is tagged. A header may have none.
TAGGED_SHARE = 0.6
_WORD_TAG = r"(?:[A-Za-z][A-Za-z0-9$+*@%:|-]{0,14}|-[LR][RSC]B-|[^\w\s/]{1,3}(?:-[a-zA-Z-]{2,5})?)"


def html_tags(text: str) -> Iterator[Edit]:
    """A block ends a paragraph. A text whose only tags are such as <laughter> is no HTML."""
    found = list(_MARKUP.finditer(text)) if "<" in text else []
    if any(not tag["name"] or tag["closes"] or tag["name"].lower() in KNOWN for tag in found):
        for tag in found:
            yield Edit(*tag.span(), _in_place_of(tag))


def _in_place_of(tag: re.Match[str]) -> str:
    name = (tag["name"] or "").lower()
    if name == "br":
        # A line break in the source beside it would make a blank line.
        return "" if tag.string.startswith(("\n", "\r"), tag.end()) and not _follows_break(tag) else "\n"
    if name in BLOCKS:
        return "\n\n"
    return "" if name in INLINE or not (name or tag["hidden"]) else " "


def _follows_break(tag: re.Match[str]) -> bool:
    return bool(re.search(r"(?i)<br\s*/?>$", tag.string[max(tag.start() - 6, 0) : tag.start()]))


def html_entities(text: str) -> Iterator[Edit]:
    for entity in _ENTITY.finditer(text) if "&" in text else ():
        if entity[1] in html5 or entity[1].startswith("#"):
            yield Edit(*entity.span(), html.unescape(f"&{entity[1]}").replace("\xa0", " "))


def without_word_tags(text: str) -> str | None:
    """The words alone of gold_NN, gold/NN or mines_NNS_mine. None if most words have no such tag.

    >>> without_word_tags("A_DT gold_NN -_HYPH mine_NN ._.")
    'A gold-mine .'
    """
    for mark in "_/|\\":
        if mark not in text or text.count(mark) < TAGGED_SHARE * text.count(" "):
            continue
        sign, tokens = re.escape(mark), text.split()
        # The tag may have a lemma after it, or before it.
        cell = rf"{sign}[^\s{sign}]+"
        for ending in (rf"{sign}({_WORD_TAG}){cell}", rf"{cell}{sign}({_WORD_TAG})", rf"{sign}({_WORD_TAG})"):
            pattern = re.compile(rf"(?<=\S){ending}(?!\S)")
            tags = pattern.findall(text)
            if len(tags) >= max(TAGGED_SHARE * len(tokens), 2) and 5 * sum(map(_is_tag, tags[:200])) >= len(tags[:200]):
                # A hyphen that is a token of its own would be taken for a dash.
                stretches = re.split(rf" -{sign}(?:HYPH|PUNCT)\S* ", text)
                return "-".join(pattern.sub("", stretch) for stretch in stretches)
    return None


def _is_tag(tag: str) -> bool:
    """Whether it is a content word's. N and NS are the Penn historical corpora's, and SUBST is the BNC's."""
    classes = {language.tag_class(tag) for language in LANGUAGES.values()}
    return tag in ("N", "NS", "SUBST") or classes != {WordClass.OTHER}
