"""Whether a model was trained on a compound, in any spelling."""

import re
from collections.abc import Iterable

from compound_drift.text.language import get_language
from compound_drift.text.language.spelling import skeleton

# British spellings and American ones. Both sides of a comparison get the same changes, so a needless one does no harm.
AMERICAN = {
    rb"our": b"or",
    rb"(?<=[bt])re": b"er",
    rb"ence": b"ense",
    rb"(?<=[iy])s(?=e|ing|ation)": b"z",
    rb"ll": b"l",
    rb"grey": b"gray",
    rb"cheque": b"check",
    rb"plough": b"plow",
    rb"draught": b"draft",
    rb"mould": b"mold",
    rb"tyre": b"tire",
    rb"programme": b"program",
}


def _letters(name: str) -> bytes:
    letters = skeleton(name)
    for british, american in AMERICAN.items():
        letters = re.sub(british, american, letters)
    return letters


def are_among(compounds: Iterable[str], names: Iterable[str]) -> list[bool]:
    """For each compound, whether it is one of `names`: open or closed, singular or plural, British or American.

    >>> are_among(["gray-areas", "catspaw", "grey goose"], ["grey area", "cat's paw"])
    [True, True, False]
    """
    known = set(map(_letters, names))
    spellings = (get_language("en").compound(name).wholes for name in compounds)
    return [not known.isdisjoint(map(_letters, wholes)) for wholes in spellings]
