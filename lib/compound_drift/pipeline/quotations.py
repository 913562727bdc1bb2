"""A compound's occurrences as dated sentences, and what a transformer made of each."""

import numpy as np
import pandas as pd

from compound_drift.approaches.similarity import with_composites
from compound_drift.approaches.transformers import features as contextual
from compound_drift.approaches.transformers.encoding import PAIRS, Encoded
from compound_drift.base.feature_table import matching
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


def sentences(extraction: Extraction, compound: str, cosines: pd.DataFrame | None = None) -> pd.DataFrame:
    """The earliest and, given `occurrence_cosines`, those whose constituents fit their context best and worst."""
    uses = matching(extraction.plan.corpus.uses(), compound=compound)
    shown = [uses.head(SHOWN).assign(kind="earliest", literalness=np.nan)]
    if cosines is not None:
        scores = cosines.rename(columns={"first": "slice", "cont-COMB": "literalness"}).dropna(subset="literalness")
        ranked = uses.merge(scores, on=["slice", "position"]).sort_values("literalness", kind="stable")
        each = min(SHOWN, len(ranked) // 2)
        shown += [ranked[::-1].head(each).assign(kind="most literal"), ranked.head(each).assign(kind="least literal")]
    quoted = pd.concat(shown, ignore_index=True)[COLUMNS]
    return quoted.assign(
        before=[t if len(t) <= LONGEST_SIDE else "… " + t[-LONGEST_SIDE:].split(" ", 1)[-1] for t in quoted["before"]],
        after=[t if len(t) <= LONGEST_SIDE else t[:LONGEST_SIDE].rsplit(" ", 1)[0] + " …" for t in quoted["after"]],
    )
