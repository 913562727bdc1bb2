"""Word classes, and the tags that map to them."""

import re
from enum import IntEnum
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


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

_CLASSES = (WordClass.NOUN, WordClass.PROPER_NOUN, WordClass.VERB, WordClass.ADJECTIVE, WordClass.ADVERB)
_PATTERNS = {
    "hanta": ("nn.*", "np.*", "vv.*", "aj.*", "av.*"),
    "claws": (
        "nn[012]?|nn[ab]|nn[lotu][12]?|nd1",
        "np[012]?|np[dm][12]",
        "vv[0bdginz]|vv[gn]k",
        "jj[rt]?|jk|aj[0cs]",
        "r[alpt]|r[rg]([rt]|qv?)?|rex|rpk|av[0pq]",
    ),
    "penn": ("nns?", "nnps?", "vb[dgnpz]?", "jj[rs]?", "rb[rs]?|rp|wrb"),
    "treetagger": ("nns?", "nps?", "vv[dgnpz]?", "jj[rs]?", "rb[rs]?|rp|wrb"),
    "universal": ("noun", "propn", "verb", "adj", "adv"),
}
# Penn and Universal tags do not set these apart, as CLAWS does. With them left to the word, no two
# tagsets disagree on a tag, so that a corpus need not say which one it has.
_AUXILIARIES = "be am is are was were been being 'm 's 're do does did done doing have has had having 've 'd"
NOT_CONTENT = {WordClass.VERB: frozenset(_AUXILIARIES.split()), WordClass.ADVERB: frozenset(["not", "n't", "n’t"])}


@lru_cache(1 << 12)
def tag_class(tag: str, tagset: str | None = None) -> WordClass:
    """CLAWS adds other candidates (jj_nn1, NN1-VVB), marks of rarity (@, %) and ditto numbers (rr21) to a tag."""
    tag = re.sub(r"[_-].*|[@%]", "", tag.strip().lower())
    tag = re.sub(r"\d\d$", "", tag)
    for name in [tagset] if tagset else ["claws", "penn", "treetagger", "universal"]:
        for word_class, pattern in zip(_CLASSES, _PATTERNS[name], strict=True):
            if re.fullmatch(pattern, tag):
                return word_class
    return WordClass.OTHER


def word_classes(forms: pa.Array, lemmas: pa.Array, tags: pa.Array, tagset: str | None = None) -> np.ndarray:
    """The class of each type. The empty form ends a sentence."""
    distinct = tags.dictionary_encode()
    of_tag = np.array([tag_class(tag, tagset) for tag in distinct.dictionary.to_pylist()], np.int8)
    classes = of_tag[distinct.indices.to_numpy()]
    if tagset != "hanta":
        for word_class, words in NOT_CONTENT.items():
            classes[(classes == word_class) & np.asarray(pc.is_in(lemmas, pa.array(list(words))))] = WordClass.OTHER
    # Most forms are plain words, which need no regular expression.
    odd = np.flatnonzero(~np.asarray(pc.utf8_is_alnum(forms)))
    forms = forms.take(odd)
    classes[odd[~np.asarray(pc.match_substring_regex(forms, r"[\pL\pN]"))]] = WordClass.PUNCTUATION
    classes[odd[np.asarray(pc.equal(forms, "@"))]] = WordClass.REDACTION
    classes[odd[np.asarray(pc.equal(forms, ""))]] = WordClass.SENTENCE_END
    return classes
