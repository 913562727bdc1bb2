"""A use's sentence, cut to be quoted."""

import re
from typing import NamedTuple

WORDS = 22  # on each side of the compound
LETTERS_A_WORD = 12  # at most, on average, so that text without spaces is cut too


class Excerpt(NamedTuple):
    before: str
    match: str
    after: str


def excerpt(before: str, match: str, after: str, words: int = WORDS) -> Excerpt:
    """Some words on each side of a match, with white space made single and a mark where text was cut.

    >>> excerpt("They sank the old ", "gold mine", " in the hills.", 2)
    Excerpt(before='… the old ', match='gold mine', after=' in the …')
    """
    before, match, after = (re.sub(r"\s+", " ", text) for text in (before, match, after))
    near_before = " ".join(before.split(" ")[-words - 1 :])
    near_after = " ".join(after.split(" ")[: words + 1])
    # Only a word longer than any real one is cut in the middle.
    longest = LETTERS_A_WORD * words + 20
    near_before, near_after = near_before[-longest:], near_after[:longest]
    return Excerpt(
        before if near_before == before else f"… {near_before}",
        match,
        after if near_after == after else f"{near_after} …",
    )
