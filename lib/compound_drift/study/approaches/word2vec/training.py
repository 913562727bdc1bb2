"""word2vec, one model a slice, and the alignment of two models."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt
from scipy.linalg import orthogonal_procrustes

from compound_drift.base.settings import Slice
from compound_drift.study.approaches.neighbours import WithNeighbours
from compound_drift.text.compounds.joining import BREAK, JoinedCorpus

VERSION = 1
# gensim silently leaves the rest of a longer sentence untrained.
LONGEST_SENTENCE = 10_000


class Word2Vec(WithNeighbours):
    runs: PositiveInt = 5
    window: PositiveInt = 10
    dimensions: PositiveInt = 100
    min_count: PositiveInt = 1
    epochs: PositiveInt = 5


class Embedding(NamedTuple):
    words: np.ndarray  # numbers in the vocabulary, in alphabetical order
    vectors: np.ndarray

    @classmethod
    def load(cls, folder: Path) -> "Embedding":
        return cls(np.load(folder / "words.npy"), np.load(folder / "vectors.npy"))

    def centred(self) -> "Embedding":
        return self._replace(vectors=self.vectors - self.vectors.mean(axis=0)) if len(self.words) else self

    def unit(self) -> np.ndarray:
        lengths = np.linalg.norm(self.vectors, axis=1, keepdims=True)
        return self.vectors / np.where(lengths > 0, lengths, 1)


class Sentences:
    """Joined text as gensim reads it, any number of times, with each word's number as its spelling."""

    def __init__(self, words: np.ndarray) -> None:
        self.words = words
        self.stops = np.flatnonzero(words == BREAK)
        self.spellings = np.array([str(word) for word in range(words.max(initial=0) + 1)], object)

    def __iter__(self) -> Iterator[list[str]]:
        start = 0
        for stop in map(int, self.stops):
            for first in range(start, stop, LONGEST_SENTENCE):
                yield self.spellings[self.words[first : min(stop, first + LONGEST_SENTENCE)]].tolist()
            start = stop + 1


def embed(words: np.ndarray, settings: Word2Vec, seed: int) -> Embedding:
    """Skip-gram with negative sampling, in gensim's order of words. One worker, as more would make it unrepeatable."""
    import gensim

    model = gensim.models.Word2Vec(
        sg=1,
        window=settings.window,
        vector_size=settings.dimensions,
        min_count=settings.min_count,
        epochs=settings.epochs,
        seed=seed,
        workers=1,
    )
    sentences = Sentences(words)
    model.build_vocab(sentences)
    if len(model.wv):
        model.train(sentences, total_examples=model.corpus_count, epochs=model.epochs)
    return Embedding(np.array(model.wv.index_to_key, np.int32), model.wv.vectors)


def train(folder: Path, corpus: JoinedCorpus, span: Slice, settings: Word2Vec, seed: int) -> None:
    """Save one slice's `Embedding`."""
    vocabulary = corpus.vocabulary
    embedding = embed(corpus.joined(span).words, settings, seed)
    row_of = np.full(len(vocabulary), -1)
    row_of[embedding.words] = np.arange(len(embedding.words))
    row_of[vocabulary.filler] = -1
    words = vocabulary.in_order(row_of >= 0)
    np.save(folder / "words.npy", words.astype(np.int32))
    np.save(folder / "vectors.npy", embedding.vectors[row_of[words]])


def align(earlier: Embedding, later: Embedding) -> Embedding:
    """`later`, rotated onto `earlier` by orthogonal Procrustes on their shared words at unit length."""
    _, in_earlier, in_later = np.intersect1d(earlier.words, later.words, return_indices=True)
    if not len(in_earlier):
        return later
    rotation, _ = orthogonal_procrustes(later.unit()[in_later].astype(float), earlier.unit()[in_earlier].astype(float))
    return later._replace(vectors=later.vectors @ rotation.astype(later.vectors.dtype))
