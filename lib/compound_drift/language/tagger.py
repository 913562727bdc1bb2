"""Raw text to tagged sentences: spaCy's sentencizer and HanTa, or a spaCy model."""

import importlib.metadata
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.base.cache import Cache, digest
from compound_drift.base.messages import StudyError
from compound_drift.corpus.files import checksums, corpus_files

# Raise this when tagging changes, so that cached parts are tagged again.
VERSION = 1
# HanTa's analysis of a word is quadratic in its length, and no English word is this long.
LONGEST_WORD = 45
# HanTa's scores underflow in very long sentences, so it sees them in stretches.
LONGEST_STRETCH = 1000
# HanTa knows only straight quotes, and takes curly ones for unknown words.
STRAIGHT = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "—": "-", "–": "-"})
# spaCy holds a whole paragraph in memory, and a model's parser needs much memory for each character.
LONGEST_PARAGRAPH = 250_000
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


class Model(NamedTuple):
    """A spaCy model: the name of its package or folder, and what tells it from other versions."""

    name: str
    identity: str


def find_model(name: str, cache: Cache) -> Model:
    """Without importing spaCy, which takes seconds."""
    folder = Path(name).expanduser()
    if (folder / "config.cfg").is_file():
        return Model(str(folder.resolve()), digest(checksums(corpus_files(folder), folder, cache)))
    try:
        return Model(name, f"{name} {importlib.metadata.version(name)}")
    except (importlib.metadata.PackageNotFoundError, ValueError) as error:
        raise StudyError(
            f"The spaCy model {name!r} (`spacy_model` under [corpus]) is neither installed nor a model's folder. "
            f"Install it, as with `python -m spacy download en_core_web_sm`."
        ) from error


class Spacy:
    def __init__(self, model: Model) -> None:
        import spacy

        try:
            self.pipeline = spacy.load(model.name, exclude=["ner"])
        except (OSError, ValueError, ImportError, AttributeError, TypeError) as error:
            raise StudyError(f"The spaCy model {model.name!r} cannot be loaded: {error}") from error
        if not self.pipeline("One. Two.").has_annotation("SENT_START"):
            self.pipeline.add_pipe("sentencizer", first=True)
        if not {"tagger", "morphologizer", "attribute_ruler"} & set(self.pipeline.pipe_factories.values()):
            raise StudyError(f"The spaCy model {model.name!r} does not tag parts of speech.")

    def sentences(self, paragraph: str) -> Iterator[list[Token]]:
        for sentence in self.pipeline(paragraph).sents:
            yield [(token.text, (token.lemma_ or token.text).lower(), token.pos_ or token.tag_) for token in sentence]


@lru_cache(2)
def load_tagger(model: Model | None) -> Hanta | Spacy:
    return Spacy(model) if model else Hanta()


def paragraphs(text: str) -> Iterator[str]:
    """An overlong paragraph is cut after a full stop, or failing that at a space."""
    for block in PARAGRAPH_BREAK.split(text):
        paragraph, start = " ".join(block.split()), 0
        while len(paragraph) - start > LONGEST_PARAGRAPH:
            limit = start + LONGEST_PARAGRAPH
            stop = paragraph.rfind(". ", start, limit) + 2
            stop = stop if stop > start + 1 else paragraph.rfind(" ", start, limit) + 1 or limit
            yield paragraph[start:stop].rstrip()
            start = stop + (paragraph[stop] == " ")
        if paragraph[start:]:
            yield paragraph[start:]


def tag_texts(folder: Path, texts: list[str], model: Model | None = None) -> None:
    """Write the texts as one array of (form, lemma, tag) types, in which 0 ends a sentence, with each text's end."""
    types = {SENTENCE_END: 0}
    tokens: list[int] = []
    stops = []
    for text in texts:
        for paragraph in paragraphs(text):
            for sentence in load_tagger(model).sentences(paragraph):
                tokens += [types.setdefault(token, len(types)) for token in sentence]
                tokens.append(0)
        stops.append(len(tokens))
    np.save(folder / "tokens.npy", np.array(tokens, np.int32))
    pd.DataFrame(list(types), columns=["form", "lemma", "tag"]).to_parquet(folder / "types.parquet")
    (folder / "stops.json").write_text(json.dumps(stops))
