"""Features from topics, and the topics' top words."""

from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.approaches.census import Census
from compound_drift.approaches.cooccurrence.features import window
from compound_drift.approaches.plan import ROWS, Approach, Comparison, Plan
from compound_drift.approaches.similarity import as_values, cosines, paired_counts
from compound_drift.approaches.topics import graph as topics
from compound_drift.base import feature_table as table
from compound_drift.base.cache import Piece
from compound_drift.base.messages import notice
from compound_drift.base.study import Slice, Topics
from compound_drift.base.workers import Workers
from compound_drift.compounds.joining import ROLES, JoinedCorpus

VERSION = 1
TOP_WORDS = 8


def _write_graph(
    folder: Path, corpus: JoinedCorpus, spans: list[Slice], census: Census, settings: Topics, reach: int
) -> None:
    topics.build_graph(folder, corpus, spans, census.frequencies(len(corpus.vocabulary)), settings, reach)


def _write(folder: Path, corpus: JoinedCorpus, comparisons: list[Comparison], graph_folder: Path, model: Path) -> None:
    graph, spans = topics.Graph.load(graph_folder), [c.spans[0] for c in comparisons if c.within]
    weight = np.bincount(graph.contexts, graph.counts)
    rows, described = [], []
    for level, blocks in enumerate(np.load(model / "blocks.npy")):
        for topic in range(blocks.max() + 1):
            members = np.flatnonzero(blocks == topic)
            top = graph.words[members[np.argsort(-weight[members], kind="stable")[:TOP_WORDS]]]
            words = ", ".join(corpus.vocabulary.lemmas.iloc[top])
            described.append((f"h{level}", topic, len(members), int(weight[members].sum()), words))
        if blocks.max() == 0:
            continue
        counts = topics.topic_counts(graph, blocks)
        for comparison in comparisons:
            nodes = [graph.node_of[spans.index(span)] for span in comparison.spans]
            vectors = [{name: counts[own] for name, own in zip(topics.NODES, each, strict=True)} for each in nodes]
            if comparison.within:
                values = paired_counts(vectors[0])
            else:
                values = {role: cosines(vectors[0][role], vectors[1][role]) for role in ROLES}
            rows.append(comparison.rows(as_values(values, param=f"h{level}"), "", corpus.names))
    table.write_parquet(table.concat(rows), folder / ROWS)
    words_table = pd.DataFrame(described, columns=["param", "topic", "contexts", "edges", "top_words"])
    words_table.assign(granularity=comparisons[0].granularity).to_parquet(folder / "topics.parquet")


def graphs(plan: Plan) -> dict[str, Piece]:
    settings, reach = plan.study.topics or Topics(), window(plan.study)
    census, needs = plan.census()
    pieces = {}
    for granularity in plan.granularities:
        spans = plan.study.slices.of(granularity)
        key = (topics.VERSION, spans, settings.model_dump(), reach)
        pieces[granularity] = plan.piece("topic graph", key, _write_graph, spans, census, settings, reach, needs=needs)
    return pieces


def graph_sizes(plan: Plan, workers: Workers) -> pd.DataFrame:
    pieces = graphs(plan)
    workers.finish(pieces.values())
    loaded = {granularity: topics.Graph.load(piece.folder) for granularity, piece in pieces.items()}
    sizes = [(name, len(np.unique(g.nodes)), len(g.words), len(g.counts), g.counts.sum()) for name, g in loaded.items()]
    return pd.DataFrame(sizes, columns=["granularity", "target_nodes", "context_nodes", "edges", "cooccurrences"])


def approach(plan: Plan) -> list[Approach]:
    def announce(workers: Workers) -> None:
        for size in graph_sizes(plan, workers).itertuples():
            notice(
                f"The {size.granularity} topic graph has {size.target_nodes:,} target nodes, "
                f"{size.context_nodes:,} context words and {size.edges:,} edges."
            )

    pieces, seed = [], plan.study.seed
    for granularity, graph in graphs(plan).items():
        model = plan.cache.piece("topics", (topics.VERSION, seed), topics.fit, graph.folder, seed, needs=(graph,))
        comparisons = [comparison for comparison in plan.comparisons() if comparison.granularity == granularity]
        arguments = (comparisons, graph.folder, model.folder)
        pieces.append(plan.piece("topic features", (VERSION, granularity), _write, *arguments, needs=[graph, model]))
    return [Approach("topics", pieces, announce)]
