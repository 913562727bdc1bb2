"""A store of only those sentences of raw text that a question needs, which spares tagging the rest."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from ahocorasick_rs import BytesAhoCorasick, Implementation
from numpy.typing import ArrayLike

from compound_drift.base.cache import Cache, digest
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.settings import Corpus
from compound_drift.base.wording import plural
from compound_drift.base.workers import Workers
from compound_drift.text.corpus.build import Surveyed, build_store, identify, surveyed
from compound_drift.text.corpus.formats import TAGGED
from compound_drift.text.corpus.merge import write_store
from compound_drift.text.corpus.parts import read_table
from compound_drift.text.corpus.raw import Tagging, gathered, tag_into
from compound_drift.text.corpus.store import Store
from compound_drift.text.language.spelling import skeleton
from compound_drift.text.language.tags import WordClass

VERSION = 2
# Listings in one piece of work, each of a quarter of a million words.
LISTINGS = 8
WORDS, EMPTY = "running_words.parquet", "empty_texts.txt"


@dataclass(frozen=True)
class Sieve:
    """Lets through text whose `skeleton` holds one of some keys or, with no keys, one paragraph in `every`."""

    keys: tuple[bytes, ...] = ()
    every: int = 1

    @cached_property
    def _automaton(self) -> BytesAhoCorasick | None:
        # A compound in another script has an empty skeleton, which any text holds.
        return BytesAhoCorasick(self.keys, implementation=Implementation.DFA) if self.keys and all(self.keys) else None

    def may_match(self, text: str) -> bool:
        """For a document, a paragraph or a sentence."""
        return self._automaton is None or self.passes(skeleton(text))

    def passes(self, letters: bytes) -> bool:
        """The same for a text's skeleton."""
        return self._automaton is None or bool(self._automaton.find_matches_as_indexes(letters))

    def wants_paragraph(self, text: str) -> bool:
        """The draw depends on the paragraph alone."""
        return self.may_match(text) and (self.every == 1 or zlib.crc32(text.encode()) % self.every == 0)


class Sifted(NamedTuple):
    """A store, and the running words of the whole corpus by `year` and `fields`."""

    store: Store
    corpus_sizes: pd.DataFrame


def sifted(settings: Corpus, cache: Cache, workers: Workers, keys: Sequence[bytes] = (), most_bytes: int = 0) -> Sifted:
    """The sentences that may hold one of `keys`, or a sample of about `most_bytes`. A tagged corpus comes whole."""
    tagging, key = identify(settings, cache)
    name = str(settings.path or settings.package)
    search_key = (VERSION, key, digest([each.hex() for each in keys]), most_bytes)
    stored = cache.piece("search", search_key, _merge)
    if not stored.is_whole():
        found = surveyed(settings, key, None, cache, workers)
        if found.format in TAGGED:
            store = build_store(settings, None, cache, workers)
            return Sifted(store, running_words(store))
        listings = [listing for listing, _ in found.listings]
        size = sum(pq.read_metadata(listing).row_group(0).total_byte_size for listing in listings) if most_bytes else 0
        sieve = Sieve(tuple(keys), 1 + size // (most_bytes or 1))
        groups = [listings[first : first + LISTINGS] for first in range(0, len(listings), LISTINGS)]
        pieces = []
        for group in groups:
            reduced = cache.piece(
                "skeletons", (VERSION, [each.parent.name + each.name for each in group]), _reduce, group
            )
            arguments = (group, reduced.folder, sieve, tagging)
            pieces.append(cache.piece("sifting", search_key, _sift, *arguments, needs=(reduced,)))
        workers.finish(pieces)
        workers.finish(
            [cache.piece("search", search_key, _merge, [piece.folder for piece in pieces], found, tagging, name)]
        )
    store, words = Store(stored.folder), read_table(stored.folder / WORDS).to_pandas()
    if not words["words"].any():
        raise StudyError(f"{name}: the corpus holds no text.")
    for remark in store.summary["remarks"]:
        notice(remark)
    return Sifted(store, words)


def _reduce(folder: Path, listings: Sequence[Path]) -> None:
    """Each text's skeleton and running words. They are half of a search's work, and the same for every compound."""
    for number, listing in enumerate(listings):
        texts = read_table(listing, ["text"])["text"]
        table = pa.table({"skeleton": list(map(skeleton, texts.to_pylist())), "words": _words_in(texts)})
        pq.write_table(
            table, folder / f"{number}.parquet", compression="lz4", use_dictionary=False, write_statistics=False
        )


def _sift(folder: Path, listings: Sequence[Path], reduced: Path, sieve: Sieve, tagging: Tagging) -> None:
    passed, described, words = [], [], []
    for number, listing in enumerate(listings):
        table, skeletons = read_table(listing), read_table(reduced / f"{number}.parquet")
        passed.append(table.filter(pa.array(map(sieve.passes, skeletons["skeleton"].to_pylist()), pa.bool_())))
        described.append(table.select(["year", "fields"]))
        words.append(skeletons["words"].to_numpy())
    table = pa.concat_tables(passed)
    lengths = tag_into(folder, table["text"].to_pylist(), tagging, sieve.wants_paragraph, sieve.may_match)
    pq.write_table(table.filter(pa.array(lengths > 0)), folder / "listing.parquet", write_statistics=False)
    sizes = np.concatenate(words)
    _by_year(pa.concat_tables(described).to_pandas(), sizes).to_parquet(folder / WORDS, index=False)
    (folder / EMPTY).write_text(str(np.count_nonzero(sizes == 0)))


def _words_in(texts: pa.ChunkedArray) -> np.ndarray:
    """Runs of bytes between spaces, counted without making a string of each."""
    ended = pc.binary_join_element_wise(texts.cast(pa.string()), "", " ").combine_chunks()
    _, offsets, data = ended.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(ended) + 1)
    is_space = np.frombuffer(data, np.uint8, bounds[-1]) <= ord(" ")
    return np.diff(np.searchsorted(np.flatnonzero(is_space[1:] > is_space[:-1]), bounds))


def _merge(folder: Path, sifted: Sequence[Path], found: Surveyed, tagging: Tagging, name: str) -> None:
    parts = [partial(gathered, each / "listing.parquet", [each], tagging) for each in sifted]
    empty = sum(int((each / EMPTY).read_text()) for each in sifted)
    remarks = [f"{name}: left out {plural(empty, 'empty text')}."] if empty else []
    write_store(folder, parts, found.remarks + remarks, tagging.language.code)
    sizes = pd.concat(read_table(each / WORDS).to_pandas() for each in sifted)
    _by_year(sizes, sizes["words"].to_numpy()).to_parquet(folder / WORDS, index=False)


def _by_year(documents: pd.DataFrame, words: ArrayLike) -> pd.DataFrame:
    sizes = pd.DataFrame({"year": documents["year"], "fields": documents.get("fields", "{}"), "words": words})
    return sizes.groupby(["year", "fields"], as_index=False).sum()


def running_words(store: Store) -> pd.DataFrame:
    """year, fields, words: how many a whole store has, without punctuation."""
    is_word = store.types["word_class"].to_numpy() > WordClass.PUNCTUATION
    sizes = []
    for text in map(store.text, store.decades()):
        words = np.add.reduceat(is_word[text.tokens], np.r_[0, text.stops[:-1]], dtype=np.int64)
        sizes.append(_by_year(text.documents, words))
    return pd.concat(sizes, ignore_index=True)
