"""Wrong letters: UTF-8 that was read in another encoding, and the long s that OCR read as f."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from compound_drift.text.corpus.repairs.edits import Edit
from compound_drift.text.language import Language

# How the UTF-8 of accents and punctuation starts in Windows-1252 or Latin-1, in Mac Roman and in a DOS console;
# and Windows' quotes and dashes read as Latin-1. A Portuguese word in capitals may end in Ã.
_FIRST_BYTES = "ÂÃÅâï‚¬√Γ├┬\x91\x92\x93\x94\x96\x97"
_GARBLED = re.compile(
    rf"[{_FIRST_BYTES}](?!(?<=[A-ZÇ]Ã)(?: |[”’»](?!\w)))"
    r"(?:(?<![‚¬Γ├┬])[^\0-\x7f]|(?<=[ÂÃ]) |(?<=‚)Ä|(?<=Γ)Ç|(?<=[├┬])[^\0-\x7f─┬┐┤]|(?<=¬)[†£´ª∞≠ß©Ω]|(?<=[\x91-\x97]))"
)
# A no-break space may have become a plain one since.
_ODD_RUN = re.compile(r"[^\0-\x7f]+(?:(?<=[ÂÃ]) |(?<=â€)\?)?")
# Windows-1252 lacks the last byte of ”, which is then lost.
_LOST_QUOTE = re.compile("â€[?\ufffd]?$")

# English print gave up the long s by this year.
LAST_LONG_S = 1820
# An older text of fewer characters may have none of the signs, and is looked at all the same.
SHORT_TEXT = 300
# Common words as OCR misreads them, and starts that no word has. The pattern starts with f, so `re` can skip ahead.
_SIGNS = re.compile(
    r"f(?:(?<!\w.)(?:(?:uch|ome|aid|ich|ehr|elbft)\b|(?:ch|[hkmnpqt])[aeiouyr][a-z]*\b)"
    r"|t\b(?:(?<=[mM][uo]ft)|(?<= ift)|(?<=firft))|e\b(?:(?<=th[eo]fe)|(?<=[hH]oufe)|(?<=caufe)))"
)
# The share of the words with an s before their end that have f for it, if OCR is the cause; and if only one word has.
MISREAD_SHARE, LONE_SHARE = 0.05, 0.3
LEAST_PART, MOST_FS, LONGEST_WORD = 3, 5, 50
# The lexicons have these, but with an s they are far likelier in old print.
_RATHER_S = {"fo", "fun", "funs", "funny", "fide", "cafe", "cafes", "fake", "fend", "fending", "weft", "feeing", "funk"}
_RATHER_S |= {"fink", "finks", "finking", "fettle", "fettled"}
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_WORD = re.compile(r"[^\W\d_]+(?:[-¬\xad][^\S\n]*+\n\s*+[^\W\d_]+)?")
# German's auf- would become aus-.
_INNER_F = re.compile(r"f(?<!^[aA]uf(?!te))(?=[\w¬\xad]|-\s)")
_INNER_S = re.compile(r"[sſ][^\W\d_]")
_IMPOSSIBLE_F = re.compile(r"^f(?=[chkmnpqtw][a-zäöü]{2})|f(?=ch|h$)")


def mojibake(text: str) -> Iterator[Edit]:
    """ "catâ€™s" is "cat’s". Each run of odd characters is judged alone, since a text may be garbled in part."""
    if not text.isascii() and any(letter in text for letter in _FIRST_BYTES) and _GARBLED.search(text):
        runs = (run for run in _ODD_RUN.finditer(text) if _GARBLED.search(text, run.start(), run.end() + 1))
        yield from (Edit(*run.span(), _ungarbled(run[0])) for run in runs)


@lru_cache(1 << 12)
def _ungarbled(run: str) -> str:
    from ftfy import fix_encoding

    # ftfy judges by the letters around a run.
    fixed = fix_encoding(f"a{_LOST_QUOTE.sub('â€' + chr(0x9D), run)}a")[1:-1]
    if fixed == run and run[0] in "√¬Γ├┬":  # ftfy does not tell these from so few letters
        fixed = run.encode("mac_roman" if run[0] in "√¬" else "cp437", "replace").decode(errors="replace")
        return run if "\ufffd" in fixed or "?" in fixed else fixed
    return run if fixed == run else fixed.replace("\xa0", " ")


def long_s(text: str, year: int, language: Language) -> Iterator[Edit]:
    """ "filver fpoon" is "silver spoon", in a text that has many such words. A word that exists, as "fail", stays."""
    is_old = year <= LAST_LONG_S
    signs = {sign[0] for sign in _SIGNS.finditer(text)}
    if len(signs) < (2 if not is_old else 1 if len(text) > SHORT_TEXT else 0):
        return
    words = Counter(_WORD.findall(text))
    mended = {word: new for word in words if (new := _with_s(word, language))}
    misread = [words[word] for word in mended if word.lower() not in _RATHER_S]
    sound = sum(count for word, count in words.items() if _INNER_S.search(word))
    least_share = MISREAD_SHARE if signs or len(misread) > 1 else LONE_SHARE
    if misread and sum(misread) >= least_share * (sum(misread) + sound):
        yield from (Edit(*word.span(), mended[word[0]]) for word in _WORD.finditer(text) if word[0] in mended)


@lru_cache(1 << 18)
def _with_s(word: str, language: Language) -> str | None:
    """The known word that an unknown one is with s for some of its fs. A capital or last f was never a long s."""
    word = word.translate(_LIGATURES)
    pieces = _INNER_F.split(word)
    if word.lower() in _RATHER_S:
        return "s".join(pieces) if len(pieces) > 1 else None
    if not 1 < len(pieces) <= MOST_FS + 1 or not LEAST_PART <= len(word) <= LONGEST_WORD or _is_known(word, language):
        return None
    spellings = ["".join(map(str.__add__, pieces, (*each, ""))) for each in product("sf", repeat=len(pieces) - 1)]
    # "foreft" is "forest" rather than "sorest".
    spellings.sort(key=lambda spelling: (spelling[0] == "s", spelling.count("f")))
    if known := next((spelling for spelling in spellings if _is_known(spelling, language)), None):
        return known
    compounds = [spelling for spelling in spellings if _is_compound(spelling, word, language)]
    found = compounds[0] if compounds and word not in compounds else _IMPOSSIBLE_F.sub("s", word)
    return found if found != word else None


def _is_known(word: str, language: Language) -> bool:
    return language.knows(re.sub(r"\W", "", word.lower()))


def _is_compound(spelling: str, word: str, language: Language) -> bool:
    """Whether a spelling of a word is two known ones. The first ends in a round s, if in any."""
    cuts = (cut for cut in range(LEAST_PART, len(word) - LEAST_PART + 1) if spelling[cut - 1] == word[cut - 1])
    halves = ((spelling[:cut].lower(), spelling[cut:].lower()) for cut in cuts)
    return any(all(half not in _RATHER_S and _is_known(half, language) for half in pair) for pair in halves)
