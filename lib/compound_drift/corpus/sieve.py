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
import pyarrow.parquet as pq
from ahocorasick_rs import BytesAhoCorasick, Implementation
from numpy.typing import ArrayLike

from compound_drift.base.cache import Cache, digest
from compound_drift.base.messages import notice
from compound_drift.base.study import Corpus
from compound_drift.base.workers import Workers
from compound_drift.corpus.build import Surveyed, build_store, identify, surveyed
from compound_drift.corpus.formats import TAGGED
from compound_drift.corpus.merge import write_store
from compound_drift.corpus.parts import read_table
from compound_drift.corpus.raw import Tagging, gathered, tag_into
from compound_drift.corpus.store import Store
from compound_drift.language.spelling import skeleton
from compound_drift.language.tags import WordClass

VERSION = 1
# Listings in one piece of work, each of a quarter of a million words.
LISTINGS = 8
WORDS = "running_words.parquet"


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
        return self._automaton is None or bool(self._automaton.find_matches_as_indexes(skeleton(text)))

    def wants_paragraph(self, text: str) -> bool:
        """The draw depends on the paragraph alone."""
        return self.may_match(text) and (self.every == 1 or zlib.crc32(text.encode()) % self.every == 0)


class Sifted(NamedTuple):
    """A store, and the running words of the whole corpus by `year` and `fields`."""

    store: Store
    words: pd.DataFrame


def sifted(settings: Corpus, cache: Cache, workers: Workers, keys: Sequence[bytes] = (), most_bytes: int = 0) -> Sifted:
    """The sentences that may hold one of `keys`, or a sample of about `most_bytes`. A tagged corpus comes whole."""
    tagging, key = identify(settings, cache)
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
        pieces = [
            cache.piece("sifting", (search_key, n), _sift, group, sieve, tagging) for n, group in enumerate(groups)
        ]
        workers.finish(pieces)
        workers.finish([cache.piece("search", search_key, _merge, [piece.folder for piece in pieces], found, tagging)])
    store, words = Store(stored.folder), read_table(stored.folder / WORDS).to_pandas()
    for remark in store.summary["remarks"]:
        notice(remark)
    return Sifted(store, words)


def _sift(folder: Path, listings: Sequence[Path], sieve: Sieve, tagging: Tagging) -> None:
    passed, sizes = [], []
    for listing in listings:
        table = read_table(listing)
        texts = table["text"].to_pylist()
        passed.append(table.filter(pa.array(map(sieve.may_match, texts), pa.bool_())))
        sizes.append(_by_year(table.drop_columns("text").to_pandas(), [len(text.split()) for text in texts]))
    table = pa.concat_tables(passed)
    lengths = tag_into(folder, table["text"].to_pylist(), tagging, sieve.wants_paragraph, sieve.may_match)
    pq.write_table(table.filter(pa.array(lengths > 0)), folder / "listing.parquet", write_statistics=False)
    pd.concat(sizes).to_parquet(folder / WORDS, index=False)


def _merge(folder: Path, sifted: Sequence[Path], found: Surveyed, tagging: Tagging) -> None:
    parts = [partial(gathered, each / "listing.parquet", [each], tagging) for each in sifted]
    write_store(folder, parts, found.remarks, tagging.language.code)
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
