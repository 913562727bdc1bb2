"""TEI XML: a work's date and fields from its header, and its text as paragraphs or as tagged words."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from compound_drift.base.decoding import MAX_ROW, Remark
from compound_drift.base.messages import StudyError
from compound_drift.base.sheets import column_name
from compound_drift.text.corpus.files import Source, readable

Element = Any  # of lxml
ROOT = re.compile(rb"<(\w+:)?(TEI|TEI\.2|teiCorpus|teiCorpus\.2)[\s>]")
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
NOT_TEXT = {"teiHeader", "note", "fw", "figDesc", "desc", "del", "titlePage", "index", "formula", "linkGrp", "spanGrp"}
NOT_TEXT |= {"interpGrp", "binaryObject", "surplus", "metamark"}
NOT_TEXT_DIVISIONS = {"titlepage", "title_page", "contents", "table_of_contents", "toc", "index", "notes", "footnotes"}
BLOCKS = {"p", "ab", "head", "lg", "sp", "speaker", "item", "cell", "u", "trailer", "closer", "opener", "argument"}
BLOCKS |= {"byline", "dateline", "salute", "signed", "epigraph", "castItem", "figure", "label", "text", "body"}
BLOCKS |= {"front", "back", "list", "table", "div", *(f"div{level}" for level in range(8))}
# Of alternatives, one is text: the editor's, since it is spelt as a compound is typed.
CHOSEN = ("reg", "corr", "expan", "lem")
# Where the work's date may stand, best first; the earliest of a group counts. publicationStmt dates the file.
_SOURCE = "//sourceDesc//date[not(ancestor::author or ancestor::editor or ancestor::*[@type='digitalSource'])]"
DATES = (
    ".//bibl[@type='firstEdition']//date | .//date[@type='firstPublication']",
    f".{_SOURCE} | .//creation//date | .//origDate | .//correspAction[@type='sent']/date",
    "../standOff//event[@type='print' or @type='premiere' or @type='written'] | .//setting/date",
    "../text/front//docDate | ../text/front//docImprint//date",
)
FIELDS = {
    "title": "fileDesc/titleStmt/title",
    "author": "fileDesc/titleStmt/author",
    "genre": ".//textClass//*[contains(concat(@type, @scheme), 'genre')][normalize-space()]",
    "keywords": ".//textClass//term | .//textClass/classCode",
    "language": ".//langUsage/language/@ident",
    "place": ".//sourceDesc//pubPlace",
}
# Marks in a text that is being put together, which XML cannot hold.
BREAK, LINE, JOIN, VERSE = "\x01", "\x02", "\x03", "\x04"


class Work(NamedTuple):
    """One <TEI> element. `text` is good only until the next is read."""

    id: str | None
    date: str
    fields: dict[str, str]
    text: list[Element]
    is_one_of_several: bool


def works(source: Source, remark: Remark) -> Iterator[Work]:
    """The works of a file, of which a <teiCorpus> has several. Nothing outside the file is opened."""
    from lxml import etree

    parser = etree.XMLPullParser(
        tag=("{*}TEI", "{*}TEI.2"), resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    size = 0
    try:
        with source.reading() as file:
            while block := file.read(1 << 16):
                if (size := size + len(block)) > MAX_ROW:
                    raise StudyError(f"{source}: longer than the limit of {MAX_ROW:,} bytes for one text. Split it.")
                parser.feed(block)
                for _, tei in parser.read_events():
                    _make_plain(tei, source, remark)
                    if tei.find("text") is not None:
                        yield _work(tei)
                    tei.clear()
                    size = 0
        parser.close()
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            with readable(source):
                raise MemoryError from error
        raise StudyError(f"{source}: not well-formed XML ({error.msg}).") from error


def _make_plain(tei: Element, source: Source, remark: Remark) -> None:
    """Drop namespaces, and make each entity an element that holds its characters."""
    subset = tei.getroottree().docinfo.internalDTD
    declared = {entity.name: entity.content for entity in subset.iterentities()} if subset is not None else {}
    for node in list(tei.iter()):
        if isinstance(node.tag, str):
            node.tag = node.tag.rpartition("}")[2]
            continue
        stand_in = tei.makeelement("seg")
        stand_in.text, stand_in.tail = html.unescape(declared.get(node.name) or node.text), node.tail
        if re.search(r"&[\w.:-]+;|<", stand_in.text) and node.name != "lt":
            remark("entity", f"Entities that are external, nested or unknown are left out, as {node.text} in {source}.")
            stand_in.text = " "
        node.getparent().replace(node, stand_in)


def _work(tei: Element) -> Work:
    name, header = tei.get(XML_ID) or tei.get("id"), tei.find("teiHeader")
    if header is None:
        return Work(name, "", {}, tei.findall("text"), tei.getparent() is not None)
    fields = {key: _words(found[0]).rstrip(" :,") for key, path in FIELDS.items() if (found := header.xpath(path))}
    # ELTeC's classes of text, such as authorGender.
    fields |= {column_name(node.tag): node.get("key") for node in header.xpath(".//textDesc/*[@key]")}
    date = ""
    for path in DATES:
        spelt = (_date(node) for node in header.xpath(path))
        if years := [(year[0], text) for text in spelt if (year := re.search(r"(?<!\d)[12]\d{3}(?!\d)", text))]:
            date = min(years)[1]
            break
    return Work(name, date, fields, tei.findall("text"), tei.getparent() is not None)


def _date(node: Element) -> str:
    return next(filter(None, map(node.get, ("when", "when-iso", "value", "from", "notBefore"))), None) or _words(node)


def _words(node: Element | str) -> str:
    if isinstance(node, str):
        return str(node)
    return " ".join(" ".join(node.xpath(".//text()[not(parent::idno)]")).split())


def _children(node: Element) -> list[Element]:
    if node.tag in ("choice", "app"):
        return sorted(node, key=lambda child: child.tag not in CHOSEN)[:1]
    return list(node)


def _is_text(node: Element) -> bool:
    kind = node.get("type", "") if node.tag.startswith("div") else ""
    return node.tag not in NOT_TEXT and kind.lower() not in NOT_TEXT_DIVISIONS


def plain_text(work: Work) -> str:
    """Paragraphs with a blank line between them. Lines end where verse does, and after a hyphen at a line's end."""
    text = "".join(piece for node in work.text for piece in _pieces(node))
    text = re.sub(r"[ \t\r\n]+", " ", text)
    text = re.sub(rf"[-¬\xad]? ?{JOIN}[ {JOIN}{LINE}]*", "", text)
    text = re.sub(rf" ?{BREAK}[ {BREAK}{LINE}{VERSE}]*", "\n\n", text)
    text = re.sub(rf"[-¬] ?{LINE}[ {LINE}]*", "-\n", text)
    text = re.sub(rf" ?{VERSE}[ {LINE}{VERSE}]*", "\n", text)
    return re.sub(rf" ?{LINE}[ {LINE}]*", " ", text).strip()


def _pieces(node: Element) -> Iterator[str]:
    tag = node.tag
    if not _is_text(node):
        yield " " if tag == "note" else ""
    elif tag in ("lb", "pb", "cb"):
        yield JOIN if node.get("break") == "no" else LINE
    elif tag == "g" and "EOL" in node.get("ref", ""):  # the Text Creation Partnership's hyphen at a line's end
        yield JOIN
    elif tag == "gap":  # the words on its two sides are not neighbours
        yield "…"
    else:
        alternatives = tag in ("choice", "app")
        if tag in BLOCKS:
            yield BREAK
        elif tag in ("w", "s", "stage", "space"):  # tagged editions have no spaces between these
            yield "" if node.get("join") in ("left", "both") else " "
        yield "" if alternatives else node.text or ""
        for child in _children(node):
            yield from _pieces(child)
            yield "" if alternatives else child.tail or ""
        yield BREAK if tag in BLOCKS else VERSE if tag == "l" else " " if tag == "stage" else ""


def vertical(work: Work) -> bytes:
    """The tagged words as VRT: word, tag and lemma."""
    return "".join(line for node in work.text for line in _lines(node)).encode()


def _lines(node: Element) -> Iterator[str]:
    if not _is_text(node):
        return
    tag = tag_of(node.attrib)
    # A contraction may be a word around words that have the tags.
    if node.tag in ("w", "pc", "c") and (tag or node.find("w") is None):
        form = re.sub(rf"[-¬]?\s*[{JOIN}{LINE}][\s{JOIN}{LINE}]*", "", "".join(_pieces(node))).strip()
        lemma = node.get("lemma") or node.get("hw") or ""
        cells = (form or node.get("norm", ""), tag or "_", lemma.split("|")[0])
        if cells[0]:
            yield "\t".join(html.escape(" ".join(cell.split()), quote=False) for cell in cells) + "\n"
    elif node.tag == "gap":
        yield "…\t_\t…\n"
    else:
        mark = "<s>\n" if node.tag == "s" else "<p>\n" if node.tag in BLOCKS else ""
        yield mark
        yield from _untagged(node.text)
        for child in _children(node):
            yield from _lines(child)
            yield from _untagged(child.tail)
        yield mark


def _untagged(text: str | None) -> Iterator[str]:
    """Some editions leave punctuation outside the words. Without it, "gold, mine" would be a compound."""
    return (f"{html.escape(form)}\t_\t\n" for form in re.findall(r"\w+|\S", text or ""))


def tag_of(attributes: Any) -> str:
    """A word's part of speech, wherever its corpus puts it."""
    if universal := re.match(r"UPosTag=(\w+)", attributes.get("msd", "")):  # ParlaMint
        return universal[1]
    return next(filter(None, map(attributes.get, ("c5", "pos", "type", "ana"))), "").lstrip("#")
