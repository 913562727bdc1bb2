"""A compound, however it was typed."""

import re
import unicodedata
from typing import NamedTuple

from compound_drift.base.messages import StudyError


class Target(NamedTuple):
    """A compound's name, such as "labour union", and its other spellings."""

    name: str
    others: tuple[str, ...] = ()

    @property
    def spellings(self) -> list[list[str]]:
        """Modifier and head of each spelling."""
        return [spelling.split(" ") for spelling in (self.name, *self.others)]


def compound_name(typed: str, place: str = "") -> str:
    """ "Gold-Mine" and "gold_mine" are "gold mine". `place` starts the message when there are not two words."""
    words = re.findall(r"[^\s_\-‐‑–]+", unicodedata.normalize("NFC", typed).lower())
    if len(words) != 2:
        raise StudyError(
            f"{place}{typed.strip()!r} has {len(words)} word{'s' * (len(words) != 1)}, but a compound needs two: "
            "write its modifier and head apart, as in 'corner stone'. Closed spellings in the corpus are found anyway."
        )
    return " ".join(words)
