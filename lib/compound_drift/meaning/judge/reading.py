"""What the encoder makes of each use on its own, cached by model and text."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from compound_drift.base import messages
from compound_drift.base.cache import Cache
from compound_drift.meaning import hub
from compound_drift.meaning.judge.windows import COMPOUND, MASK, Passage, windows

if TYPE_CHECKING:
    from compound_drift.meaning.judge.network import Network

VERSION = 1  # of the windows and the network, which decide what the cache holds
CHUNK = 192
FULL_LAYERS = 5  # in a judge that is trained now
_loading = Lock()


@lru_cache(1)
def load(adapters: Path | None, digest: str = "") -> "Network":
    """The English encoder with these adapters or, given none, the multilingual one. `digest` tells a rewritten file."""
    from safetensors.torch import load_file

    from compound_drift.meaning.judge.network import LAYERS, Network, fastest_type

    if adapters is None:
        return Network(hub.MULTILINGUAL, LAYERS, fastest_type())
    weights = load_file(adapters)
    # The adapters begin where the layers that read the whole window end, and earlier judges had fewer of those.
    full_layers = min(int(name.split(".")[0]) for name in weights if name.endswith(".a"))
    network = Network(hub.ENGLISH, full_layers, fastest_type())
    network.merge(weights)
    return network


def encode(network: "Network", texts: Sequence[Passage]) -> np.ndarray:
    """For each passage, the compound's vector in its context and, beside it, that of a mask in its place."""
    import torch

    from compound_drift.meaning.judge.network import batches, views

    laid, vectors = windows(texts, network.tokenizer), []
    with torch.inference_mode():
        for batch in map(laid.take, batches(len(texts))):
            roles = torch.from_numpy(batch.roles)
            vectors.append(views(network.focus(network.read(batch), roles), roles, (COMPOUND, MASK)))
    return torch.cat(vectors).numpy().astype(np.float16)


def read(
    texts: Sequence[Passage],
    groups: Sequence[np.ndarray],
    adapters: Path | None,
    digest: str,
    cache: Cache | None,
    jobs: int,
) -> np.ndarray:
    """`encode` on `jobs` threads, which share one copy of the weights.

    No chunk spans two of the `groups` of rows, so a compound is found in the cache whichever others are asked for.
    """
    chunks = [rows[start : start + CHUNK] for rows in groups for start in range(0, len(rows), CHUNK)]
    model = hub.MULTILINGUAL if adapters is None else hub.ENGLISH
    asked = [[texts[row] for row in rows] for rows in chunks]

    def compute(chunk: list[Passage]) -> np.ndarray:
        with _loading:
            network = load(adapters, digest)
        return encode(network, chunk)

    def store(folder: Path, chunk: list[Passage]) -> None:
        np.save(folder / "vectors.npy", compute(chunk))

    if cache is None:
        found = _side_by_side(compute, asked, jobs)
    else:
        pieces = [cache.piece("judge", (VERSION, model.revision, digest, chunk), store, chunk) for chunk in asked]
        _side_by_side(lambda piece: piece.finish(), [piece for piece in pieces if not piece.is_whole()], jobs)
        found = [np.load(piece.folder / "vectors.npy") for piece in pieces]
    vectors = np.empty((len(texts), found[0].shape[1]), np.float16)
    for rows, block in zip(chunks, found, strict=True):
        vectors[rows] = block
    return vectors


def _side_by_side(work: Callable, items: list, jobs: int) -> list:
    if not items:  # and torch need not be imported
        return []
    import torch

    # One thread a chunk, so that sums run in one order whatever the number of jobs.
    threads = torch.get_num_threads()
    with ThreadPoolExecutor(jobs, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        try:
            done = pool.map(work, items)
            return list(tqdm(done, "judge", len(items), unit="piece", mininterval=1, delay=2, disable=messages.quiet))
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)
