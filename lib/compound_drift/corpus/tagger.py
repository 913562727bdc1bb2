"""Raw text to tagged sentences: spaCy's sentencizer and HanTa."""

import json
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# Raise this when tagging changes, so that cached parts are tagged again.
VERSION = 1
# HanTa's analysis of a word is quadratic in its length, and no English word is this long.
LONGEST_WORD = 45
# HanTa's scores underflow in very long sentences, so it sees them in stretches.
LONGEST_STRETCH = 1000
# HanTa knows only straight quotes, and takes curly ones for unknown words.
STRAIGHT = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "—": "-", "–": "-"})
PARAGRAPH_BREAK = re.compile(r"\n\s*\n")

Token = tuple[str, str, str]
SENTENCE_END: Token = ("", "", "")


class Hanta:
    """HanTa, with each word analysed once instead of at every use: the same tags, over twice as fast."""

    def __init__(self) -> None:
        import spacy
        from HanTa.HanoverTagger import HanoverTagger

        self.splitter = spacy.blank("en")
        self.splitter.add_pipe("sentencizer")
        self.splitter.max_length = 1 << 30
        self.tagger = HanoverTagger("morphmodel_en.pgz")
        self.tagger._tag_word = lru_cache(1 << 19)(self.tagger._tag_word)
        self.tagger._analyze = lru_cache(1 << 19)(self.tagger._analyze)

    def sentences(self, paragraph: str) -> Iterator[list[Token]]:
        for sentence in self.splitter(paragraph).sents:
            forms = [token.text for token in sentence]
            stretches = (forms[start : start + LONGEST_STRETCH] for start in range(0, len(forms), LONGEST_STRETCH))
            yield [token for stretch in stretches for token in self._tag(stretch)]

    def _tag(self, forms: list[str]) -> Iterator[Token]:
        tagged = self.tagger.tag_sent([form[:LONGEST_WORD].translate(STRAIGHT) for form in forms])
        for form, (_, lemma, tag) in zip(forms, tagged, strict=True):
            yield form, (lemma if lemma and len(form) <= LONGEST_WORD else form).lower(), tag


@cache
def _tagger() -> Any:
    return Hanta()


def tag_texts(folder: Path, texts: list[str]) -> None:
    """Write the texts as one array of (form, lemma, tag) types, in which 0 ends a sentence, with each text's end."""
    types = {SENTENCE_END: 0}
    tokens: list[int] = []
    stops = []
    for text in texts:
        for paragraph in PARAGRAPH_BREAK.split(text):
            for sentence in _tagger().sentences(" ".join(paragraph.split())):
                tokens += [types.setdefault(token, len(types)) for token in sentence]
                tokens.append(0)
        stops.append(len(tokens))
    np.save(folder / "tokens.npy", np.array(tokens, np.int32))
    pd.DataFrame(list(types), columns=["form", "lemma", "tag"]).to_parquet(folder / "types.parquet")
    (folder / "stops.json").write_text(json.dumps(stops))
