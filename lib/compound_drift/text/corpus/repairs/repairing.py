"""All the repairs, in their order."""

from collections.abc import Callable, Iterable

from compound_drift.base.decoding import Remark
from compound_drift.text.corpus.documents import Document
from compound_drift.text.corpus.repairs.edits import Edit, edited, packed
from compound_drift.text.corpus.repairs.letters import long_s, mojibake
from compound_drift.text.corpus.repairs.markup import html_entities, html_tags, without_word_tags
from compound_drift.text.corpus.repairs.pages import running_heads
from compound_drift.text.language import Language

SHOWN = 40  # characters of an example
HTML = "HTML's tags are left out and its entities read"
HEADS = "Running heads and page numbers are left out"


def repaired(document: Document, language: Language, remark: Remark) -> Document:
    """A sound text comes back as it is. Each kind of repair is remarked on, with an example."""
    text = document.text
    rounds: list[list[Edit]] = []
    # This is not recorded: it would take an edit for every word, and no compound is found among such tags.
    if words := without_word_tags(text):
        remark("word tags", f"Tags such as gold_NN are left out and the words tagged anew, as in {document.id}.")
        text = words
    repairs: list[tuple[Callable[[str], Iterable[Edit]], str]] = [
        (html_tags, HTML),
        (html_entities, HTML),
        (html_tags, HTML),  # those that were escaped, as in a news feed
        (mojibake, "UTF-8 that was saved in another encoding is restored"),
        (running_heads, HEADS),
        (lambda text: running_heads(text) if rounds else (), HEADS),  # a page's foot, which stood above a head
        (lambda text: long_s(text, document.year, language), "The long s that OCR read as f is restored"),
    ]
    for repair, what in repairs:
        if edits := list(repair(text)):
            text, undoing = edited(text, edits)
            if undoing:
                rounds.append(undoing)
            if example := next((" ".join(old.split()) for _, _, old in undoing if old.strip()), None):
                remark(what, f"{what}, as {example[:SHOWN]!r} in {document.id}.")
    return document if text is document.text else document._replace(text=text, repairs=packed(rounds))
