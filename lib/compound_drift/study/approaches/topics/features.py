"""Features from topics, and the topics' top words."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.base.cache import Piece
from compound_drift.base.messages import notice
from compound_drift.base.settings import Slice, Study
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.approach import Approach, Param, Setting, SideTables
from compound_drift.study.approaches.census import Census
from compound_drift.study.approaches.cooccurrence.counting import Counter
from compound_drift.study.approaches.cooccurrence.features import window
from compound_drift.study.approaches.plan import ROWS, Comparison, Plan
from compound_drift.study.approaches.similarity import as_values, cosines, paired_counts
from compound_drift.study.approaches.topics import graph as topics
from compound_drift.study.approaches.topics.graph import Topics
from compound_drift.text.compounds.joining import ROLES, JoinedCorpus

VERSION = 2
TOP_WORDS = 8
LEVEL = Param("level", "h")


def _write_graph(
    folder: Path, corpus: JoinedCorpus, spans: list[Slice], census: Census, settings: Topics, reach: int
) -> None:
    topics.build_graph(folder, corpus, spans, census.frequencies(len(corpus.vocabulary)), settings, reach)


def _write(
    folder: Path, corpus: JoinedCorpus, comparisons: list[Comparison], graph_folder: Path, model: Path, reach: int
) -> None:
    graph, vocabulary = topics.Graph.load(graph_folder), corpus.vocabulary
    # The cap on edges is for the fit alone. A target's few edges would seldom share a topic with another's.
    counts = {
        span: Counter(corpus.joined(span), graph.words, len(vocabulary), reach).around_targets(vocabulary)
        for span in {span for comparison in comparisons for span in comparison.spans}
    }
    weight = np.bincount(graph.contexts, graph.counts)
    rows, described = [], []
    for level, blocks in enumerate(topics.three_levels(np.load(model / "blocks.npy"))):
        for topic in range(blocks.max() + 1):
            members = np.flatnonzero(blocks == topic)
            top = graph.words[members[np.argsort(-weight[members], kind="stable")[:TOP_WORDS]]]
            words = ", ".join(vocabulary.lemmas.iloc[top])
            described.append((LEVEL.text(level), topic, len(members), int(weight[members].sum()), words))
        if blocks.max() == 0:
            continue
        vectors = {
            span: {node: topics.topic_counts(of_span[node], blocks) for node in topics.NODES}
            for span, of_span in counts.items()
        }
        for comparison in comparisons:
            first, last = vectors[comparison.spans[0]], vectors[comparison.spans[-1]]
            if comparison.within:
                values = paired_counts(first)
            else:
                values = {role: cosines(first[role], last[role]) for role in ROLES}
            rows.append(comparison.rows(as_values(values, param=LEVEL.text(level)), "", corpus.names))
    table.write_parquet(table.concat(rows), folder / ROWS)
    words_table = pd.DataFrame(described, columns=["param", "topic", "contexts", "edges", "top_words"])
    words_table.assign(granularity=comparisons[0].granularity).to_parquet(folder / "topics.parquet")


def _graphs(plan: Plan) -> dict[str, Piece]:
    settings, reach = plan.study.table(TopicModel.table, Topics), window(plan.study)
    census, needs = plan.census()
    pieces = {}
    for granularity in plan.granularities:
        spans = plan.study.slices.of(granularity)
        key = (topics.VERSION, spans, settings.model_dump(), reach)
        pieces[granularity] = plan.piece("topic graph", key, _write_graph, spans, census, settings, reach, needs=needs)
    return pieces


def _graph_sizes(plan: Plan) -> pd.DataFrame:
    pieces = _graphs(plan)
    plan.workers.finish(pieces.values())
    loaded = {granularity: topics.Graph.load(piece.folder) for granularity, piece in pieces.items()}
    sizes = [(name, len(np.unique(g.nodes)), len(g.words), len(g.counts), g.counts.sum()) for name, g in loaded.items()]
    return pd.DataFrame(sizes, columns=["granularity", "target_nodes", "context_nodes", "edges", "cooccurrences"])


class TopicModel(Approach):
    label, table, settings, model = "topics", "topics", Topics, "topics"
    about = "A vector of how a word's contexts are spread over groups of words that go together."
    papers, param, portable = frozenset([2024, 2025]), LEVEL, False

    def unsuited(self, study: Study) -> str:
        return "" if topics.available() else "graph-tool is not installed (it comes from conda-forge, not from pip)"

    def prepare(self, plan: Plan) -> None:
        for size in _graph_sizes(plan).itertuples():
            notice(
                f"The {size.granularity} topic graph has {size.target_nodes:,} target nodes, "
                f"{size.context_nodes:,} context words and {size.edges:,} edges."
            )

    def pieces(self, plan: Plan) -> list[Piece]:
        pieces, seed = [], plan.study.seed
        for name, graph in _graphs(plan).items():
            key = (topics.FIT_VERSION, seed)
            model = plan.cache.piece("topics", key, topics.fit, graph.folder, seed, needs=(graph,))
            comparisons = [each for each in plan.comparisons() if each.granularity == name]
            arguments = (comparisons, graph.folder, model.folder, window(plan.study))
            pieces.append(plan.piece("topic features", (VERSION, name), _write, *arguments, needs=[graph, model]))
        return pieces

    def _top_words(self, plan: Plan) -> pd.DataFrame:
        plan.workers.finish(pieces := self.pieces(plan))
        return pd.concat([pd.read_parquet(piece.folder / "topics.parquet") for piece in pieces], ignore_index=True)

    def dimensions(self, study: Study, setting: Setting, side_table: Callable[[str], pd.DataFrame]) -> list[int]:
        return [len(table.matching(side_table("topics"), granularity=setting["granularity"], param=setting["param"]))]

    def side_tables(self) -> SideTables:
        return {"topics": self._top_words, "topic_graphs": _graph_sizes}
