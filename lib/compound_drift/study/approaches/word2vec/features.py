"""Features from word2vec, plain and centred, averaged over runs."""

import importlib.metadata
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.base.cache import Piece
from compound_drift.base.settings import Slice, Study
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.approach import Approach, Setting, SideTables
from compound_drift.study.approaches.neighbours import K, Space, nearest_by_slice, nearest_words, neighbour_values
from compound_drift.study.approaches.plan import ROWS, Comparison, Plan
from compound_drift.study.approaches.similarity import as_values, cosines, paired
from compound_drift.study.approaches.word2vec import training
from compound_drift.study.approaches.word2vec.training import Embedding, Word2Vec
from compound_drift.text.compounds.joining import ROLES, JoinedCorpus, Vocabulary

VERSION = 1
GENSIM = importlib.metadata.version("gensim")


def trained(plan: Plan, span: Slice, run: int) -> Piece:
    """One run's model of one slice."""
    settings = plan.study.table(SkipGram.table, Word2Vec)
    seed = zlib.crc32(f"{plan.study.seed}/{run}".encode())
    key = (training.VERSION, GENSIM, span, settings.model_dump(exclude={"runs", "neighbours"}), seed)
    return plan.piece("word2vec", key, training.train, span, settings, seed)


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
        second = _target_vectors(training.align(*embeddings), vocabulary)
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


class CentredSkipGram(Approach):
    label, table, model, portable = "centred word2vec", "word2vec_centred", "word2vec", False
    about = "word2vec's vectors, less the slice's mean vector."
    centred = True

    def pieces(self, plan: Plan) -> list[Piece]:
        settings = plan.study.table(SkipGram.table, Word2Vec)
        options, pieces = (() if self.centred else settings.neighbours, self.centred), []
        for comparison in plan.comparisons():
            runs = [[trained(plan, span, run) for span in comparison.spans] for run in range(settings.runs)]
            key, folders = (VERSION, comparison, *options), [[piece.folder for piece in run] for run in runs]
            stage = f"{self.name} features"
            pieces.append(plan.piece(stage, key, _write, comparison, folders, *options, needs=sum(runs, [])))
        return pieces

    def dimensions(self, study: Study, setting: Setting, side_table: Callable[[str], pd.DataFrame]) -> list[int]:
        return [study.table(SkipGram.table, Word2Vec).dimensions]

    def lean(self, study: Study, setting: Setting, altered: bool) -> Study:
        fewer = {"runs": 1, "neighbours": ()} if setting["similarity"] == "cos" else {"runs": 1}
        return study.model_copy(update={SkipGram.table: study.table(SkipGram.table, Word2Vec).model_copy(update=fewer)})


class SkipGram(CentredSkipGram):
    label, table, settings, papers, param = "word2vec", "word2vec", Word2Vec, frozenset([2025]), K
    about = "Short vectors, trained on each slice to predict a word's contexts."
    centred = False

    def _nearest(self, plan: Plan) -> pd.DataFrame:
        models = [trained(plan, span, 0) for span in plan.study.slices.of("coarse")]
        pieces = [plan.piece("word2vec neighbours", VERSION, _write_nearest, m.folder, needs=[m]) for m in models]
        return nearest_by_slice(plan, self.name, pieces)

    def side_tables(self) -> SideTables:
        return {"neighbours": self._nearest}
