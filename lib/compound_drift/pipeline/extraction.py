"""From a corpus and a list of compounds to the feature table."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from compound_drift.approaches import dispersion
from compound_drift.approaches.cooccurrence import features as counts
from compound_drift.approaches.plan import Approach, Comparison, Plan
from compound_drift.approaches.topics import features as topical
from compound_drift.approaches.topics import graph as topics
from compound_drift.approaches.transformers import encoders
from compound_drift.approaches.transformers import features as contextual
from compound_drift.approaches.word2vec import features as embeddings
from compound_drift.base.cache import Cache, Piece
from compound_drift.base.messages import StudyError
from compound_drift.base.study import GRANULARITIES, Study
from compound_drift.base.workers import Workers

# A study's table -> what it runs. This is also the order in which results are shown.
APPROACHES: dict[str, Callable[[Plan], list[Approach]]] = {
    "frequency": dispersion.frequency,
    "productivity": dispersion.productivity,
    "cooccurrence": counts.cooccurrence,
    "word2vec": embeddings.plain,
    "topics": topical.approach,
    "transformers": contextual.approaches,
    "ppmi": counts.weighted,
    "word2vec_centred": embeddings.centred,
}


def skipped_approaches(study: Study) -> dict[str, str]:
    if study.topics and not topics.available():
        return {"topics": "graph-tool is not installed (it comes from conda-forge, not from pip)"}
    return {}


def describe_models(study: Study, cache: Cache, workers: Workers) -> pd.DataFrame:
    """Load each transformer once, so that all that cannot be loaded are named before the long work."""
    described, faults = [], []
    for name, checkpoint in contextual.checkpoints(study).items():
        piece = cache.piece("model check", checkpoint.key, encoders.describe, checkpoint)
        try:
            workers.finish([piece])
        except StudyError as error:
            faults.append(str(error))
            continue
        source = Path(checkpoint.weights)
        hub_name = source.name if source.is_absolute() else checkpoint.weights
        described.append(
            {"approach": name, "hub_name": hub_name} | json.loads((piece.folder / "model.json").read_text())
        )
    if faults:
        raise StudyError("\n".join(dict.fromkeys(faults)))
    return pd.DataFrame(described)


@dataclass(frozen=True)
class Extraction:
    """The feature table's pieces, and the side tables that only the corpus can give."""

    plan: Plan
    workers: Workers

    @cached_property
    def approaches(self) -> list[Approach]:
        study, skipped = self.plan.study, skipped_approaches(self.plan.study)
        chosen = [make for table, make in APPROACHES.items() if getattr(study, table) and table not in skipped]
        return [approach for make in chosen for approach in make(self.plan)]

    @property
    def names(self) -> list[str]:
        return [approach.name for approach in self.approaches]

    def pieces(self, names: Iterable[str]) -> dict[str, Piece]:
        """These approaches' rows, finished."""
        wanted = [approach for approach in self.approaches if approach.name in set(names)]
        pieces = {approach.name: approach.gathered(self.plan.cache) for approach in wanted}
        for approach in wanted:
            if approach.prepare and not pieces[approach.name].is_whole():
                approach.prepare(self.workers)
        self.workers.finish(pieces.values())
        return pieces

    def retained(self) -> list[str]:
        """The targets that occur in two successive slices at both granularities."""
        occurrences, kept = self.occurrences(), set(self.plan.corpus.names)
        for granularity in GRANULARITIES:
            own = occurrences[occurrences["granularity"] == granularity]
            attested = own.pivot(index="compound", columns="slice", values="occurrences") > 0
            kept &= set(attested.index[(attested & attested.shift(axis=1, fill_value=False)).any(axis=1)])
        return sorted(kept)

    def _counted(self) -> Iterable[tuple[Comparison, np.ndarray, np.ndarray]]:
        self.workers.finish(self.plan.censuses.values())
        for comparison in self.plan.comparisons(across=False):
            census, _ = self.plan.census(*comparison.spans)
            yield comparison, census.frequencies(len(self.plan.corpus.vocabulary)), census.total("paraphrases")

    def occurrences(self) -> pd.DataFrame:
        corpus = self.plan.corpus
        return pd.concat(
            pd.DataFrame(
                {
                    "granularity": comparison.granularity,
                    "slice": comparison.spans[0].first,
                    "compound": corpus.names,
                    "occurrences": frequencies[corpus.vocabulary.roles["comp"]],
                    "paraphrases": paraphrases,
                }
            )
            for comparison, frequencies, paraphrases in self._counted()
        ).reset_index(drop=True)

    def slices(self) -> pd.DataFrame:
        """What was read into each slice and left out of it. Granularity `outside` is text beyond the study's years."""
        corpus, years = self.plan.corpus, self.plan.study.slices
        documents = corpus.store.documents

        def row(granularity: str, first: int, last: int, contexts: int | np.integer) -> dict:
            own = documents[documents["year"].between(first, last)]
            sums = own[["tokens", "redactions", "dropped_rows", "split_sentences"]].sum().astype(int).to_dict()
            place = {"granularity": granularity, "slice": first, "last_year": last}
            return place | {"documents": len(own), **sums, "contexts": contexts}

        rows = [
            row(comparison.granularity, *comparison.spans[0], np.count_nonzero(counts[corpus.vocabulary.is_content]))
            for comparison, counts, _ in self._counted()
        ]
        beyond = [(documents["year"].min(), years.start - 1), (years.end + 1, documents["year"].max())]
        return pd.DataFrame(rows + [row("outside", first, last, 0) for first, last in beyond if first <= last])

    def neighbours(self) -> pd.DataFrame:
        """The nearest words in each coarse slice: by word2vec if the study has it, or else by counts."""
        study, spans = self.plan.study, self.plan.study.slices.of("coarse")
        if study.word2vec:
            approach, pieces = "word2vec", [embeddings.nearest(self.plan, span) for span in spans]
        elif study.cooccurrence:
            every = counts.neighbour_pieces(self.plan)
            approach, pieces = "cooccurrence", [every[Comparison("coarse", (span,))] for span in spans]
        else:
            return pd.DataFrame(columns=["compound", "vectors", "rank", "neighbour", "similarity", "approach", "slice"])
        self.workers.finish(pieces)
        tables = [pd.read_parquet(piece.folder / "neighbours.parquet") for piece in pieces]
        found = [table.assign(approach=approach, slice=span.first) for table, span in zip(tables, spans, strict=True)]
        return pd.concat([table for table in found if len(table)] or found, ignore_index=True)

    def topics(self) -> pd.DataFrame:
        pieces = [piece for approach in self.approaches if approach.name == "topics" for piece in approach.pieces]
        self.pieces(["topics"])
        self.workers.finish(pieces)
        tables = [pd.read_parquet(piece.folder / "topics.parquet") for piece in pieces]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def topic_graphs(self) -> pd.DataFrame:
        return topical.graph_sizes(self.plan, self.workers) if "topics" in self.names else pd.DataFrame()

    def models(self) -> pd.DataFrame:
        return describe_models(self.plan.study, self.plan.cache, self.workers)

    def side_table(self, name: str) -> pd.DataFrame:
        return getattr(self, name)()
