"""What every source's reader gives, and the tidying that they share."""

import re
from typing import NamedTuple

# In a longer paragraph, a search would tokenise pages to find one sentence.
USUAL_PARAGRAPH = 2000
_SENTENCE_AT_LINE_END = re.compile(r"\n(?:(?<=[a-z]{3}[.?!]\n)|(?<=[.?!][\"”'’]\n))(?=[ \t]*[A-Z\"“‘'])")


class Text(NamedTuple):
    """One document of a repository. With no `genre` it has its collection's; with a `fault`, it is left out."""

    name: str
    year: int | None
    text: str
    author: str = ""
    genre: str = ""
    fault: str = ""


def decoded(content: bytes, encoding: str = "utf-8-sig") -> str:
    """With Unix's line ends."""
    return content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def tidied(text: str) -> str:
    """With a blank line between paragraphs, also where the source has only begun a new line."""
    text = "\n".join(line.strip() for line in text.replace("\0", "").split("\n")).strip()
    if len(text) > USUAL_PARAGRAPH * (1 + text.count("\n\n")):
        text = _SENTENCE_AT_LINE_END.sub("\n\n", text)
    return re.sub("\n\n\n+", "\n\n", text)
