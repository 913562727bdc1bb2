"""Raw text to tagged sentences: spaCy's sentencizer and HanTa, or a spaCy model."""

import importlib.metadata
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.base.cache import digest
from compound_drift.base.messages import StudyError
from compound_drift.language.rules import Language
from compound_drift.language.tags import Token

# spaCy holds a whole paragraph in memory, and a model's parser needs much memory for each character.
LONGEST_PARAGRAPH = 250_000
PARAGRAPH_BREAK = re.compile(r"\n\s*\n")

SENTENCE_END: Token = ("", "", "")


class Sentence(NamedTuple):
    """Tokens, with their offsets in the source text."""

    forms: list[str]
    starts: list[int]
    ends: list[int]
    # From a tagger that cannot tokenise without tagging.
    tagged: list[Token] | None = None


class Tagger(ABC):
    """Tokenising and tagging are separate steps, so that a search can tag only the sentences that it needs."""

    tagset: str | None = None

    def sentences(self, text: str, wanted: Callable[[str], bool] | None = None) -> Iterator[Sentence]:
        """The sentences of a text, or of those paragraphs that are `wanted`."""
        cursor = 0
        for paragraph in paragraphs(text):
            split = self._split(paragraph) if not wanted or wanted(paragraph) else None
            for forms, tagged in split or [(paragraph.split(), None)]:
                starts = []
                for form in forms:
                    starts.append(text.index(form, cursor))
                    cursor = starts[-1] + len(form)
                if split:
                    yield Sentence(forms, starts, [at + len(f) for at, f in zip(starts, forms, strict=True)], tagged)

    @abstractmethod
    def _split(self, paragraph: str) -> Iterator[tuple[list[str], list[Token] | None]]: ...

    @abstractmethod
    def tag(self, sentence: Sentence) -> list[Token]:
        """Form, lemma and tag of each token. They depend on this sentence alone."""


class Hanta(Tagger):
    """HanTa, with each word analysed once instead of at every use: the same tags, over twice as fast."""

    tagset = "hanta"

    def __init__(self, language: Language) -> None:
        import spacy

        from compound_drift.language.hanta import SentenceTagger

        self.splitter = spacy.blank(language.code)
        self.splitter.add_pipe("sentencizer")
        self.splitter.max_length = 1 << 30
        self.tagger = SentenceTagger(language.hanta_model)

    def _split(self, paragraph: str) -> Iterator[tuple[list[str], None]]:
        for sentence in self.splitter(paragraph).sents:
            yield [token.text for token in sentence], None

    def tag(self, sentence: Sentence) -> list[Token]:
        return self.tagger.tag(sentence.forms)


class Model(NamedTuple):
    """A spaCy model: the name of its package or folder, and what tells it from other versions."""

    name: str
    identity: str


def find_model(name: str, checksums: Callable[[Path], dict[str, str]]) -> Model:
    """Find a spaCy model without importing spaCy, which takes seconds. `checksums` gives those of a folder's files."""
    folder = Path(name).expanduser()
    if (folder / "config.cfg").is_file():
        return Model(str(folder.resolve()), digest(checksums(folder)))
    try:
        return Model(name, f"{name} {importlib.metadata.version(name)}")
    except (importlib.metadata.PackageNotFoundError, ValueError) as error:
        raise StudyError(
            f"The spaCy model {name!r} (`spacy_model` under [corpus]) is neither installed nor a model's folder. "
            f"Install it, as with `python -m spacy download en_core_web_sm`."
        ) from error


class Spacy(Tagger):
    """A user's spaCy model, which finds sentences and tags in one pass."""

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

    def _split(self, paragraph: str) -> Iterator[tuple[list[str], list[Token]]]:
        for words in self.pipeline(paragraph).sents:
            tagged = [(word.text, (word.lemma_ or word.text).lower(), word.pos_ or word.tag_) for word in words]
            yield [word.text for word in words], tagged

    def tag(self, sentence: Sentence) -> list[Token]:
        return sentence.tagged or []


@lru_cache(2)
def load_tagger(language: Language, model: Model | None = None) -> Tagger:
    """The language's own tagger, or the spaCy model. A process loads each once."""
    return Spacy(model) if model else Hanta(language)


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


def tag_texts(folder: Path, texts: list[str], language: Language, model: Model | None = None) -> None:
    """Write the texts as one array of (form, lemma, tag) types, in which 0 ends a sentence.

    With it go each text's end in that array, and each token's start and end in its text.
    """
    tagger, types = load_tagger(language, model), {SENTENCE_END: 0}
    tokens: list[int] = []
    starts: list[int] = []
    ends: list[int] = []
    stops = []
    for text in texts:
        for sentence in tagger.sentences(text):
            tokens += [types.setdefault(token, len(types)) for token in tagger.tag(sentence)] + [0]
            starts += sentence.starts + sentence.ends[-1:]
            ends += sentence.ends + sentence.ends[-1:]
        stops.append(len(tokens))
    np.save(folder / "tokens.npy", np.array(tokens, np.int32))
    np.save(folder / "spans.npy", np.array([starts, ends], np.int32).T)
    pd.DataFrame(list(types), columns=["form", "lemma", "tag"]).to_parquet(folder / "types.parquet")
    (folder / "stops.json").write_text(json.dumps(stops))
