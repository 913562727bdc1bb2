"""A compound with its constituents and its spellings, however it was typed."""

from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

from compound_drift.text.language.tags import HYPHENS

CLOSED_LENGTHS = range(6, 81)
# The log probabilities given to a word that the tagger's model never saw, and to a part that no lexicon has.
RARE, UNKNOWN = -14.0, -30.0


class Compound(NamedTuple):
    """All but the name is in lower case, with straight apostrophes."""

    name: str
    # As the compound spells them: "cat's" and "paw".
    modifier: str
    head: str
    # As words of their own: "cat" and "paw".
    lemmas: tuple[str, str]
    modifiers: frozenset[str]
    heads: frozenset[str]

    @property
    def wholes(self) -> frozenset[str]:
        """Its spellings as one token."""
        links = ("", " ", *HYPHENS)
        return frozenset(first + link + last for first in self.modifiers for link in links for last in self.heads)


def likeliest_cut(word: str, first: Callable[[str], float], last: Callable[[str], float]) -> int | None:
    """Where a closed compound parts. `first` and `last` give a modifier's and a head's log probability."""

    def cuts() -> Iterator[tuple[float, int]]:
        for cut in range(2, len(word) - 1):
            scores, lengths = (first(word[:cut]), last(word[cut:])), (cut, len(word) - cut)
            unknown = [length for score, length in zip(scores, lengths, strict=True) if score <= UNKNOWN]
            # Any word can be cut into scraps, so a short part counts against a cut, and an unknown one must be long.
            if min(scores) > -inf and (not unknown or (len(unknown) == 1 and unknown[0] > 3 and min(lengths) > 2)):
                yield sum(scores) + {2: RARE, 3: -2}.get(min(lengths), 0), cut

    return max(cuts(), default=(0, None))[1] if len(word) in CLOSED_LENGTHS else None
