"""Features from word2vec, plain and centred, averaged over runs."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.approaches.neighbours import Space, nearest_words, neighbour_values
from compound_drift.approaches.plan import ROWS, Approach, Comparison, Plan
from compound_drift.approaches.similarity import as_values, cosines, paired
from compound_drift.approaches.word2vec import training as word2vec
from compound_drift.approaches.word2vec.training import Embedding
from compound_drift.base import feature_table as table
from compound_drift.base.cache import Piece
from compound_drift.base.study import Slice, Word2Vec
from compound_drift.compounds.joining import ROLES, JoinedCorpus, Vocabulary

VERSION = 1


def model(plan: Plan, span: Slice, run: int) -> Piece:
    settings = plan.study.word2vec or Word2Vec()
    seed = zlib.crc32(f"{plan.study.seed}/{run}".encode())
    key = (word2vec.VERSION, span, settings.model_dump(exclude={"runs", "neighbours"}), seed)
    return plan.piece("word2vec", key, word2vec.train, span, settings, seed)


def _target_vectors(embedding: Embedding, vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    """All zeros for a word that the slice lacks, which makes its cosines missing."""
    found = {}
    for role, words in vocabulary.roles.items():
        rows = pd.Index(embedding.words).get_indexer(words)
        found[role] = np.zeros((len(words), embedding.vectors.shape[1]))
        found[role][rows >= 0] = embedding.vectors[rows[rows >= 0]]
    return found


def _run_values(embeddings: Sequence[Embedding], vocabulary: Vocabulary, ks: Sequence[int]) -> table.Values:
    first = _target_vectors(embeddings[0], vocabulary)
    if len(embeddings) == 1:
        values = paired(first)
    else:
        second = _target_vectors(word2vec.align(*embeddings), vocabulary)
        values = {role: cosines(first[role], second[role]) for role in ROLES}
    spaces = [Space(*embedding, len(vocabulary)) for embedding in embeddings]
    return as_values(values) | neighbour_values(spaces, vocabulary.roles, ks)


def _write(
    folder: Path, corpus: JoinedCorpus, comparison: Comparison, runs: list[list[Path]], ks: Sequence[int], centre: bool
) -> None:
    results = []
    for models in runs:
        embeddings = [Embedding.load(model).centred() if centre else Embedding.load(model) for model in models]
        results.append(_run_values(embeddings, corpus.vocabulary, ks))
    values = {name: pd.DataFrame([run[name] for run in results]).mean().to_numpy(np.float32) for name in results[0]}
    table.write_parquet(comparison.rows(values, "", corpus.names), folder / ROWS)


def _write_nearest(folder: Path, corpus: JoinedCorpus, model: Path) -> None:
    space = Space(*Embedding.load(model), len(corpus.vocabulary))
    nearest_words(space, corpus.vocabulary).to_parquet(folder / "neighbours.parquet")


def nearest(plan: Plan, span: Slice) -> Piece:
    """The first run's neighbours, for reading."""
    first = model(plan, span, 0)
    return plan.piece("word2vec neighbours", VERSION, _write_nearest, first.folder, needs=[first])


def _approach(plan: Plan, name: str, centre: bool) -> list[Approach]:
    settings = plan.study.word2vec or Word2Vec()
    ks = () if centre else settings.neighbours
    pieces = []
    for comparison in plan.comparisons():
        runs = [[model(plan, span, run) for span in comparison.spans] for run in range(settings.runs)]
        folders = [[piece.folder for piece in run] for run in runs]
        key = (VERSION, comparison, ks, centre)
        pieces.append(plan.piece(f"{name} features", key, _write, comparison, folders, ks, centre, needs=sum(runs, [])))
    return [Approach(name, pieces)]


def plain(plan: Plan) -> list[Approach]:
    return _approach(plan, "word2vec", centre=False)


def centred(plan: Plan) -> list[Approach]:
    return _approach(plan, "word2vec-centred", centre=True)
