"""A compound's occurrences as dated sentences, and what a transformer made of each."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from compound_drift.approaches.similarity import with_composites
from compound_drift.approaches.transformers import features as contextual
from compound_drift.approaches.transformers.encoding import PAIRS, Encoded
from compound_drift.base.feature_table import matching
from compound_drift.base.study import Slice
from compound_drift.pipeline.extraction import Extraction

COLUMNS = ["kind", "year", "document", "before", "match", "after", "literalness"]
SHOWN = 3
LONGEST_SIDE = 250  # characters


def occurrence_cosines(extraction: Extraction, compound: str, model: str, layer: int) -> pd.DataFrame:
    """A row for each encoded occurrence: its fine slice's years, position, length, and a column for each pairing."""
    target, pieces = extraction.plan.corpus.names.index(compound), contextual.encodings(extraction.plan, model)
    extraction.workers.finish(pieces.values())
    found = []
    for span, piece in pieces.items():
        occurrences = matching(pd.read_parquet(piece.folder / "occurrences.parquet"), target=target)
        cosines = Encoded.load(piece.folder).cosines[occurrences.index, layer]
        values = with_composites(dict(zip(PAIRS, cosines.T, strict=True)))
        found.append(occurrences.assign(first=span.first, last=span.last, **values))
    return pd.concat(found, ignore_index=True)


def _quoted(extraction: Extraction, kind: str, span: Slice, position: int, length: int, literalness: float) -> tuple:
    text = extraction.plan.corpus.store.text(span)
    document = text.documents.iloc[int(text.document_at(np.array(position)))]
    before, match, after = text.quote(position, length)
    before = before if len(before) <= LONGEST_SIDE else "… " + before[-LONGEST_SIDE:].split(" ", 1)[-1]
    after = after if len(after) <= LONGEST_SIDE else after[:LONGEST_SIDE].rsplit(" ", 1)[0] + " …"
    return kind, document["year"], document["id"], before, match, after, literalness


def _in_order(extraction: Extraction, compound: str) -> Iterator[tuple[Slice, int, int]]:
    corpus = extraction.plan.corpus
    for span in corpus.slices.of("fine"):
        found = corpus.vocabulary.matcher.occurrences(corpus.store.text(span).tokens)
        for _, position, length in found[found["target"] == corpus.names.index(compound)].to_numpy():
            yield span, position, length


def sentences(extraction: Extraction, compound: str, cosines: pd.DataFrame | None = None) -> pd.DataFrame:
    """The earliest and, given `occurrence_cosines`, those whose constituents fit their context best and worst."""
    rows = [_quoted(extraction, "earliest", *place, np.nan) for place in islice(_in_order(extraction, compound), SHOWN)]
    if cosines is not None:
        ranked = cosines.dropna(subset="cont-COMB").sort_values("cont-COMB", kind="stable")
        each = min(SHOWN, len(ranked) // 2)
        for kind, own in (("most literal", ranked[::-1].head(each)), ("least literal", ranked.head(each))):
            rows += [
                _quoted(
                    extraction, kind, Slice(row["first"], row["last"]), row["position"], row["length"], row["cont-COMB"]
                )
                for row in own.to_dict("records")
            ]
    return pd.DataFrame(rows, columns=COLUMNS)
