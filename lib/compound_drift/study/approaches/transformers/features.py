"""Features from transformers, at every layer, type-level and token-level."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.base.cache import Cache, Piece
from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Slice, Study
from compound_drift.base.workers import Workers
from compound_drift.study import feature_table as table
from compound_drift.study.approaches.approach import Approach, Param, Setting, SideTables
from compound_drift.study.approaches.plan import ROWS, Comparison, Plan
from compound_drift.study.approaches.similarity import as_values, cosines, paired, with_composites
from compound_drift.study.approaches.transformers import encoders, sample
from compound_drift.study.approaches.transformers.encoders import Checkpoint
from compound_drift.study.approaches.transformers.encoding import PAIRS, VECTORS, Encoded, Transformers
from compound_drift.study.approaches.transformers.sample import Encodings
from compound_drift.study.feature_table import Signal
from compound_drift.text.compounds.joining import ROLES, JoinedCorpus
from compound_drift.text.language import get_language

VERSION = 2
LAYER = Param("layer", "l")


class Totals(NamedTuple):
    """Some fine slices added up, with a row for every target."""

    counts: np.ndarray
    sums: np.ndarray
    unit_sums: np.ndarray
    mean_cosines: np.ndarray


def add_up(encoded: Encoded, span: Slice) -> tuple[np.ndarray, ...]:
    """One compound's row of `Totals`. Its uses must be in the order of their slices."""
    inside = (encoded.slices >= span.first) & (encoded.slices <= span.last)
    values = encoded.cosines[np.repeat(inside, encoded.counts)]
    sums = (array[inside].sum(0, float) for array in (encoded.counts, encoded.sums, encoded.unit_sums))
    with np.errstate(invalid="ignore"):
        return *sums, np.nansum(values, 0, float) / np.isfinite(values).sum(0)


def totals(folders: Sequence[Path], span: Slice) -> Totals:
    """Of some compounds' encodings, in a span."""
    return Totals(*map(np.array, zip(*(add_up(Encoded.load(folder), span) for folder in folders), strict=True)))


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
            param = LAYER.text(layer)
            values |= as_values({name: each[:, layer] for name, each in by_vectors.items()}, similarity, param)
    return values


def _write(folder: Path, corpus: JoinedCorpus, comparisons: list[Comparison], encodings: Encodings) -> None:
    rows, earlier, pieces = [], None, encodings.pieces()
    names, folders = list(pieces), [piece.folder for piece in pieces.values()]
    for comparison in (comparison for comparison in comparisons if comparison.within and names):
        (span,) = comparison.spans
        now = totals(folders, span)
        rows.append(comparison.rows(contextual_values(now), "", names))
        if earlier:
            across = comparison._replace(spans=(earlier[0], span))
            rows.append(across.rows(contextual_values(earlier[1], now), "", names))
        earlier = span, now
    table.write_parquet(table.concat(rows), folder / ROWS)


class Transformer(Approach):
    """One model, under the name that the study file gives it."""

    label, table, settings, model = "a transformer", "transformers", Transformers, "transformers"
    about = "A kind of pretrained model that gives a word a vector in each sentence."
    family, papers, param = "transformers", frozenset([2025]), LAYER
    separable = False  # its constituents come from the compound's own sentences

    def members(self, study: Study) -> list[Approach]:
        return [Transformer(name) for name in self._models(study)]

    @classmethod
    def _models(cls, study: Study) -> list[str]:
        settings = study.table(cls.table, Transformers)
        named = "models" in settings.model_fields_set
        return list(dict.fromkeys(settings.models)) if named else [get_language(study.corpus.language).encoder]

    def checkpoint(self, study: Study) -> Checkpoint:
        """Where its weights and its tokenizer come from."""
        return Checkpoint.named(
            self.name, study.table(self.table, Transformers).tokenizers.get(self.name), study.folder
        )

    @classmethod
    def describe_models(cls, study: Study, cache: Cache, workers: Workers) -> pd.DataFrame:
        """Load each of a study's models once, so that all that cannot be loaded are named before the long work."""
        described, faults = [], []
        for name in cls._models(study):
            checkpoint = cls(name).checkpoint(study)
            try:
                workers.finish(
                    [piece := cache.piece("model check", checkpoint.key(cache), encoders.describe, checkpoint)]
                )
            except StudyError as error:
                faults.append(str(error))
                continue
            source = Path(checkpoint.weights)
            names = {"approach": name, "hub_name": source.name if source.is_absolute() else checkpoint.weights}
            described.append(names | json.loads((piece.folder / "model.json").read_text()))
        if faults:
            raise StudyError("\n".join(dict.fromkeys(faults)))
        return pd.DataFrame(described)

    def side_tables(self) -> SideTables:
        return {"models": lambda plan: self.describe_models(plan.study, plan.cache, plan.workers)}

    def dimensions(self, study: Study, setting: Setting, side_table: Callable[[str], pd.DataFrame]) -> list[int]:
        return table.matching(side_table("models"), approach=self.name)["dimensions"].tolist()

    def last_layer(self, study: Study, models: pd.DataFrame) -> int:
        """The deepest that the study keeps, given its side table `models`."""
        layers, kept = (
            int(models.set_index("approach")["layers"][self.name]),
            study.table(self.table, Transformers).last_layer,
        )
        return layers if kept is None else min(layers, kept)

    def check_layer(self, study: Study, models: pd.DataFrame, layer: int) -> None:
        """Refuse a layer that the study does not keep."""
        if layer not in range((last := self.last_layer(study, models)) + 1):
            raise StudyError(f"There is no layer {layer!r}: {self.name} has layers 0 to {last} in this study.")

    def encodings(self, plan: Plan) -> Encodings:
        """The uses that it reads, and where their vectors are kept."""
        return sample.encodings(plan, self.checkpoint(plan.study), plan.study.table(self.table, Transformers))

    def prepare(self, plan: Plan) -> None:
        encodings = self.encodings(plan)
        plan.workers.finish(encodings.samples)
        workers = plan.workers
        if not workers.scheduler and (device := encoders.pick_device(plan.device)) != "cpu":
            workers = replace(workers, jobs=min(workers.cores, encoders.gpus_of(device)))
        workers.finish(encodings.pieces().values())

    def pieces(self, plan: Plan) -> list[Piece]:
        encodings, pieces = self.encodings(plan), []
        for granularity in plan.granularities:
            comparisons = [comparison for comparison in plan.comparisons() if comparison.granularity == granularity]
            key, needs = (VERSION, comparisons, encodings.key), encodings.samples
            pieces.append(plan.piece("transformer features", key, _write, comparisons, encodings, needs=needs))
        return pieces

    def use_cosines(self, plan: Plan, compound: str, layer: int) -> pd.DataFrame:
        """A compound's encoded uses: `slice` and `position` as in the table of uses, `words`, and each pairing."""
        encodings = self.encodings(plan)
        plan.workers.finish(encodings.samples)
        plan.workers.finish([piece := encodings.pieces(compound)[compound]])
        values = with_composites(dict(zip(PAIRS, Encoded.load(piece.folder).cosines[:, layer].T, strict=True)))
        return encodings.uses(compound).assign(**values)

    def lean(self, study: Study, setting: Setting, altered: bool) -> Study:
        return study.with_(self.table, last_layer=LAYER.number(setting["param"])) if altered else study

    def signal(self, setting: Setting, settings: pd.DataFrame) -> Signal | None:
        layer, deepest = LAYER.number(setting["param"]), max(map(LAYER.number, settings["param"].unique()))
        if setting["granularity"] != "fine" or setting["similarity"] != "cos-token" or (layer == 0 and deepest > 0):
            return None
        depth = "early" if layer <= max(1, deepest / 6) else "middle" if layer <= deepest * 2 / 3 else "late"
        return self._signal(f"{self.name} {depth} layers", setting, portable=True)
