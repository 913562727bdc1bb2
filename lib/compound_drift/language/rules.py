"""What the rest of the package may ask of a language."""

import importlib.metadata
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from compound_drift.language.tags import TAGGED_CLASSES, WordClass

# Raise this when tokenising or tagging changes, so that cached parts are tagged again.
VERSION = 2


@dataclass(frozen=True)
class Language:
    """One subclass a language. It has no state, so it can be hashed and sent to a worker."""

    code: ClassVar[str]
    name: ClassVar[str]
    hanta_model: ClassVar[str]
    # A study's default transformer.
    encoder: ClassVar[str]
    # A paraphrase is the head, a preposition, perhaps a determiner, and the modifier.
    prepositions: ClassVar[tuple[str, ...]]
    determiners: ClassVar[tuple[str, ...]]
    # A pattern for each of TAGGED_CLASSES. "hanta" is for our own tags; the others are tried in order.
    tagsets: ClassVar[dict[str, tuple[str, ...]]]
    # Lemmas that some tagsets put in a content class and others do not.
    not_content: ClassVar[dict[WordClass, frozenset[str]]]

    @property
    def version(self) -> str:
        """All that decides the tags of a text, for cache keys."""
        return f"{self.code} {VERSION}, {_libraries()}"

    def tag_class(self, tag: str, tagset: str | None = None) -> WordClass:
        """The class of a tag, in the named tagset or in the first that has it."""
        return _tag_class(self, tag, tagset)

    def word_classes(self, forms: pa.Array, lemmas: pa.Array, tags: pa.Array, tagset: str | None = None) -> np.ndarray:
        """The class of each type. The empty form ends a sentence."""
        distinct = tags.dictionary_encode()
        of_tag = np.array([self.tag_class(tag, tagset) for tag in distinct.dictionary.to_pylist()], np.int8)
        classes = of_tag[distinct.indices.to_numpy()]
        if tagset != "hanta":
            for word_class, words in self.not_content.items():
                classes[(classes == word_class) & np.asarray(pc.is_in(lemmas, pa.array(list(words))))] = WordClass.OTHER
        # Most forms are plain words, which need no regular expression.
        odd = np.flatnonzero(~np.asarray(pc.utf8_is_alnum(forms)))
        forms = forms.take(odd)
        classes[odd[~np.asarray(pc.match_substring_regex(forms, r"[\pL\pN]"))]] = WordClass.PUNCTUATION
        classes[odd[np.asarray(pc.equal(forms, "@"))]] = WordClass.REDACTION
        classes[odd[np.asarray(pc.equal(forms, ""))]] = WordClass.SENTENCE_END
        return classes


@cache
def _libraries() -> str:
    return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("HanTa", "spacy"))


@lru_cache(1 << 12)
def _tag_class(language: Language, tag: str, tagset: str | None) -> WordClass:
    # CLAWS adds other candidates (jj_nn1, NN1-VVB), marks of rarity (@, %) and ditto numbers (rr21) to a tag.
    tag = re.sub(r"[_-].*|[@%]", "", tag.strip().lower())
    tag = re.sub(r"\d\d$", "", tag)
    for name in [tagset] if tagset else [name for name in language.tagsets if name != "hanta"]:
        for word_class, pattern in zip(TAGGED_CLASSES, language.tagsets[name], strict=True):
            if re.fullmatch(pattern, tag):
                return word_class
    return WordClass.OTHER
