"""Numbers and lists in a sentence."""

from collections.abc import Sequence


def plural(count: int, noun: str) -> str:
    """A count with its noun.

    >>> plural(1, "use"), plural(1200, "use")
    ('1 use', '1,200 uses')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def and_list(items: Sequence[str], most: int = 12) -> str:
    """All the items, or the first so many and how many more.

    >>> and_list(["a", "b", "c"]), and_list(["a", "b", "c", "d"], 2)
    ('a, b and c', 'a, b and 2 more')
    """
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def capitalised(text: str) -> str:
    """For the start of a title or a sentence. The rest keeps its case."""
    return text[:1].upper() + text[1:]


def sentences(*parts: str | None) -> str:
    """The parts that say something, as one paragraph."""
    return " ".join(part for part in parts if part)
