"""Mended text to tokens and sentences, in time that is linear in its length."""

import re
from functools import cache
from itertools import accumulate

from compound_drift.text.language.rules import Language

# A run of one of these, such as a rule or a row of dots, is one token.
_RUNS = "|".join(f"{re.escape(mark)}+" for mark in ".=*_~#+—–")
# Web and mail addresses and the names of files. The bounds keep a failed try short.
_ADDRESS = (
    r"(?:https?://|www\.)\S*[\w/]|\w[\w.+-]{0,60}+@\w[\w.-]*\w|\w++(?:\.[a-z]\w++){2,}"
    r"|\w++\.(?:com|org|net|edu|gov|html?|pdf|docx?|txt|xlsx?|jpg)\b"
)


@cache
def _pattern(language: Language) -> re.Pattern[str]:
    # Nearly every token is plain letters before a space or a comma, so that is tried first. "Cannot" is two.
    return re.compile(
        rf"([A-Za-z]++(?=[ ,\n])(?<!annot)|,|(?:[^\W\d_]\.){{2,}}|{_ADDRESS}|[A-HJ-Z]\.(?=\s)"
        rf"|(?=\w{{1,6}}\.)(?i:{'|'.join(language.abbreviations)})\."
        rf"|{language.word_pattern}|[!?]+|{_RUNS}|\S)"
    )


def tokenise(text: str, language: Language) -> tuple[list[str], list[int], list[int]]:
    """The tokens, their starts and their ends."""
    pieces = _pattern(language).split(text)
    bounds = list(accumulate(map(len, pieces)))
    return pieces[1::2], bounds[:-1:2], bounds[1::2]


def sentence_stops(forms: list[str], starts: list[int], ends: list[int]) -> list[int]:
    """The number of tokens up to the end of each sentence, with the quotes and brackets that close it."""
    stops, size = [], len(forms)
    reached = 0
    for place in [place for place, form in enumerate(forms) if form == "." or form[0] in "!?"]:
        if place < reached:
            continue
        stop = place + 1
        while stop < size and not forms[stop][0].isalnum() and forms[stop] != "@":
            # A mark that is set off from this sentence and set against what follows opens the next one.
            if starts[stop] > ends[stop - 1] and stop + 1 < size and starts[stop + 1] == ends[stop]:
                break
            stop += 1
        reached = stop
        # As in `"Why?" he said` and `example.org`.
        runs_on = stop < size and forms[stop][0].islower()
        if not (runs_on and (starts[stop] == ends[place] or (forms[place] != "." and stop > place + 1))):
            stops.append(stop)
    return stops if stops[-1:] == [size] or not size else [*stops, size]
