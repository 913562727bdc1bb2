"""Word classes, and the tags that map to them."""

from enum import IntEnum


class WordClass(IntEnum):
    """These numbers are part of the token store's format."""

    SENTENCE_END = 0
    REDACTION = 1
    PUNCTUATION = 2
    NOUN = 3
    VERB = 4
    ADJECTIVE = 5
    ADVERB = 6
    PROPER_NOUN = 7
    OTHER = 8


CONTENT = (WordClass.NOUN, WordClass.VERB, WordClass.ADJECTIVE, WordClass.ADVERB)


def word_class(form: str, lemma: str, tag: str) -> WordClass:
    if form == "@":
        return WordClass.REDACTION
    if not any(map(str.isalnum, form)):
        return WordClass.PUNCTUATION
    prefixes = {
        "NN": WordClass.NOUN,
        "NP": WordClass.PROPER_NOUN,
        "VV": WordClass.VERB,
        "AJ": WordClass.ADJECTIVE,
        "AV": WordClass.ADVERB,
    }
    return prefixes.get(tag[:2], WordClass.OTHER)
