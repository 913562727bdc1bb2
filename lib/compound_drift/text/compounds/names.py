"""A compound, however it was typed."""

from typing import NamedTuple

from compound_drift.text.language import Language, get_language
from compound_drift.text.language.compound import Compound


class Target(NamedTuple):
    """A compound's name, such as "labour union", and its other spellings."""

    name: str
    others: tuple[str, ...] = ()
    # Whether its list says that the modifier is a noun. If not, the corpus decides.
    noun_noun: bool = False

    @property
    def spellings(self) -> list[list[str]]:
        """The one or two words of each spelling, as it was typed."""
        return [spelling.split(" ") for spelling in (self.name, *self.others)]

    def compounds(self, language: Language) -> list[Compound]:
        """Each spelling with its constituents and their forms, the name first."""
        return [language.compound(spelling) for spelling in (self.name, *self.others)]


def compound_name(typed: str, place: str = "", language: str = "en") -> str:
    """ "Gold-Mine" and "gold_mine" are "gold mine". `place` starts the message when what is typed is no compound."""
    return get_language(language).compound(typed, place).name
