"""Topics: blocks of context words in one graph a granularity, so that they are comparable across slices."""

import importlib.util
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt
from scipy.sparse import csr_array, vstack

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Slice, Table
from compound_drift.study.approaches.cooccurrence.counting import Counter, ppmi
from compound_drift.text.compounds.joining import ROLES, JoinedCorpus

VERSION = 1
FIT_VERSION = 2
NODES = (*ROLES, "preposition")
# The 2025 paper's second and third levels have 83 and 9 topics on coarse slices, and 103 and 20 on fine ones.
BROADER_SIZES = (92, 13)


class Topics(Table):
    max_edges: PositiveInt = 1_000_000
    min_context_count: PositiveInt = 1


def available() -> bool:
    """Whether graph-tool is installed."""
    return importlib.util.find_spec("graph_tool") is not None


class Graph(NamedTuple):
    nodes: np.ndarray  # for each edge
    contexts: np.ndarray
    counts: np.ndarray
    words: np.ndarray  # for each context, its number in the vocabulary

    @classmethod
    def load(cls, folder: Path) -> "Graph":
        with np.load(folder / "graph.npz") as stored:
            return cls(*(stored[name] for name in cls._fields))


def shares(degrees: np.ndarray, total: int) -> np.ndarray:
    """Spend `total` edges evenly. What a node with few contexts cannot use goes to the others."""
    if degrees.sum() <= total:
        return degrees
    low, high = 0, int(degrees.max())
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if np.minimum(degrees, middle).sum() <= total else (low, middle)
    allowed = np.minimum(degrees, low)
    hungriest = np.argsort(-degrees, kind="stable")[: total - allowed.sum()]
    allowed[hungriest] += 1
    return allowed


def strongest_edges(counts: csr_array, weights: csr_array, total: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and counts of each row's share of cells: those with the highest count × weight."""
    degrees = np.diff(counts.indptr)
    allowed = shares(degrees, total)
    kept = [np.arange(0)]
    for row in np.flatnonzero(allowed):
        of_row = slice(counts.indptr[row], counts.indptr[row + 1])
        ranked = np.lexsort((counts.indices[of_row], -counts.data[of_row] * weights.data[of_row]))
        kept.append(of_row.start + ranked[: allowed[row]])
    cells = np.concatenate(kept)
    return np.repeat(np.arange(len(degrees)), allowed), counts.indices[cells], counts.data[cells]


def build_graph(
    folder: Path, corpus: JoinedCorpus, spans: Sequence[Slice], frequencies: np.ndarray, settings: Topics, window: int
) -> None:
    vocabulary, targets = corpus.vocabulary, len(corpus.targets)
    contexts = vocabulary.in_order(vocabulary.is_content & (frequencies >= settings.min_context_count))
    # A constituent that several targets share is one node.
    identities = np.concatenate([*(vocabulary.roles[role] for role in ROLES), len(vocabulary) + np.arange(targets)])
    _, distinct = np.unique(identities, return_index=True)
    counts, weights = [], []
    for span in spans:
        joined = corpus.joined(span)
        profiles = Counter(joined, contexts, len(vocabulary), window).around_targets(vocabulary)
        counts.append(vstack([profiles[node] for node in NODES], format="csr")[distinct])
        counts[-1].eliminate_zeros()
        counts[-1].sort_indices()
        weights.append(ppmi(counts[-1], corpus.frequencies(joined.words)[contexts], smoothing=1))
    rows, columns, multiplicities = strongest_edges(
        vstack(counts, format="csr"), vstack(weights, format="csr"), settings.max_edges
    )
    used_columns, edges_to = np.unique(columns, return_inverse=True)
    graph = Graph(np.unique(rows, return_inverse=True)[1], edges_to, multiplicities, contexts[used_columns])
    np.savez(folder / "graph.npz", **graph._asdict())


def fit(folder: Path, graph: Path, seed: int) -> None:
    """Write blocks.npy, the whole hierarchy: level, context -> topic."""
    if not len(Graph.load(graph).counts):
        np.save(folder / "blocks.npy", np.empty((0, 0), int))
        return
    program = Path(__file__).with_name("block_model.py")
    # -P keeps the program's neighbours, such as transformers.py, from shadowing libraries.
    command = [sys.executable, "-P", str(program), str(graph / "graph.npz"), str(folder / "blocks.npy"), str(seed)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        cause = finished.stderr.strip().splitlines()[-1:] or [f"exit status {finished.returncode}"]
        raise StudyError(f"graph-tool failed to fit the topics ({cause[0]}). If memory ran out, lower max_edges.")


def three_levels(hierarchy: np.ndarray) -> list[np.ndarray]:
    """The lowest level, and the broader ones whose sizes are nearest to the paper's, by their ratio.

    The paper's levels each have a tenth of the last one's topics or fewer. Ours have about half, so the first three
    would all be narrow.
    """
    levels = list(hierarchy[:1])
    for size in BROADER_SIZES:
        if broader := [level for level in hierarchy if 0 < level.max() < levels[-1].max()]:
            levels.append(min(broader, key=lambda level: abs(np.log((level.max() + 1) / size))))
    return levels


def topic_counts(counts: csr_array, blocks: np.ndarray) -> csr_array:
    """Counts by context, summed by topic."""
    return csr_array(counts @ csr_array((np.ones(len(blocks)), (np.arange(len(blocks)), blocks))))
