"""Features from transformers, at every layer, type-level and token-level."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.approaches.plan import ROWS, Approach, Comparison, Plan
from compound_drift.approaches.similarity import as_values, cosines, paired
from compound_drift.approaches.transformers import encoders
from compound_drift.approaches.transformers import encoding as transformers
from compound_drift.approaches.transformers.encoders import Checkpoint
from compound_drift.approaches.transformers.encoding import PAIRS, VECTORS, Encoded
from compound_drift.base import feature_table as table
from compound_drift.base.cache import Piece
from compound_drift.base.study import Slice, Study
from compound_drift.base.workers import Workers
from compound_drift.compounds.joining import ROLES, JoinedCorpus

VERSION = 1


class Totals(NamedTuple):
    """Some fine slices added up, with a row for every target."""

    counts: np.ndarray
    sums: np.ndarray
    unit_sums: np.ndarray
    mean_cosines: np.ndarray


def add_up(folders: Sequence[Path], targets: int) -> Totals:
    parts = [Encoded.load(folder) for folder in folders]
    counts = np.zeros(targets)
    sums, unit_sums = (np.zeros((targets, *array.shape[1:])) for array in (parts[0].sums, parts[0].unit_sums))
    cosine_sums, cosine_counts = np.zeros((2, targets, *parts[0].cosines.shape[1:]))
    for folder, part in zip(folders, parts, strict=True):
        counts[part.targets] += part.counts
        sums[part.targets] += part.sums
        unit_sums[part.targets] += part.unit_sums
        owners = pd.read_parquet(folder / "occurrences.parquet")["target"].to_numpy()
        np.add.at(cosine_sums, owners, np.nan_to_num(part.cosines))
        np.add.at(cosine_counts, owners, np.isfinite(part.cosines))
    with np.errstate(invalid="ignore"):
        return Totals(counts, sums, unit_sums, cosine_sums / cosine_counts)


def contextual_values(first: Totals, second: Totals | None = None) -> table.Values:
    """Within one slice or across two."""
    if second is None:
        by_type = paired({name: first.sums[:, :, i] for i, name in enumerate(VECTORS)}, PAIRS)
        by_token = {pair: first.mean_cosines[:, :, i] for i, pair in enumerate(PAIRS)}
    else:
        by_type = {role: cosines(first.sums[:, :, i], second.sums[:, :, i]) for i, role in enumerate(ROLES)}
        # The mean cosine over all pairs of occurrences is the dot product of the two means of unit vectors.
        products = np.einsum("tlrd,tlrd->rtl", first.unit_sums, second.unit_sums)
        with np.errstate(invalid="ignore"):
            by_token = dict(zip(ROLES, products / (first.counts * second.counts)[:, None], strict=True))
    values: table.Values = {}
    for similarity, by_vectors in (("cos-type", by_type), ("cos-token", by_token)):
        for layer in range(first.sums.shape[1]):
            values |= as_values({name: each[:, layer] for name, each in by_vectors.items()}, similarity, f"l{layer}")
    return values


def _write(folder: Path, corpus: JoinedCorpus, comparisons: list[Comparison], slices: dict[Slice, Path]) -> None:
    rows, earlier = [], None
    for comparison in filter(lambda comparison: comparison.within, comparisons):
        (span,) = comparison.spans
        totals = add_up([slices[fine] for fine in corpus.slices.inside(span)], len(corpus.targets))
        rows.append(comparison.rows(contextual_values(totals), "", corpus.names))
        if earlier:
            across = comparison._replace(spans=(earlier[0], span))
            rows.append(across.rows(contextual_values(earlier[1], totals), "", corpus.names))
        earlier = span, totals
    table.write_parquet(table.concat(rows), folder / ROWS)


def checkpoints(study: Study) -> dict[str, Checkpoint]:
    settings = study.transformers
    if not settings:
        return {}
    return {name: Checkpoint.named(name, settings.tokenizers.get(name), study.folder) for name in settings.models}


def encodings(plan: Plan, name: str) -> dict[Slice, Piece]:
    settings, checkpoint = plan.study.transformers, checkpoints(plan.study)[name]
    assert settings
    sample = settings.max_occurrences and (settings.max_occurrences, plan.study.seed)
    options = (settings.max_subwords, settings.last_layer, settings.half_precision)
    key = (transformers.VERSION, checkpoint.key, sample, *options)
    return {
        span: plan.piece("encoding", (key, span), transformers.encode_slice, span, checkpoint, settings, plan.device)
        for span in plan.study.slices.of("fine")
    }


def _encode_on_gpu(device: str, pieces: list[Piece], workers: Workers) -> None:
    """Local processes would only fight over one GPU's memory, so they take turns."""
    if not workers.scheduler and encoders.pick_device(device) != "cpu":
        replace(workers, jobs=1).finish(pieces)


def approaches(plan: Plan) -> list[Approach]:
    found = []
    for name in checkpoints(plan.study):
        encoded = encodings(plan, name)
        folders, needs = {span: piece.folder for span, piece in encoded.items()}, list(encoded.values())
        pieces = []
        for granularity in plan.granularities:
            comparisons = [comparison for comparison in plan.comparisons() if comparison.granularity == granularity]
            key = (VERSION, comparisons)
            pieces.append(plan.piece("transformer features", key, _write, comparisons, folders, needs=needs))
        found.append(Approach(name, pieces, partial(_encode_on_gpu, plan.device, needs)))
    return found
