"""Gather one compound's history from a study, whether the study lists it or not."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.base.feature_table import is_transformer, matching
from compound_drift.base.messages import StudyError
from compound_drift.base.study import GRANULARITIES
from compound_drift.compounds.names import compound_name
from compound_drift.evaluation import summaries
from compound_drift.evaluation.trends import class_bands, count_intervals, mean_intervals
from compound_drift.pipeline import discovery, quotations
from compound_drift.pipeline.extraction import Extraction
from compound_drift.pipeline.run import Run
from compound_drift.pipeline.scoring import read_rows
from compound_drift.pipeline.stored import StoredFeatures
from compound_drift.report import tables
from compound_drift.report.trace import Trace

FEWEST_OCCURRENCES = 5
# For relatedness by type, the first of these that the compound has.
STATIC = ("ppmi", "cooccurrence", "word2vec-centred", "word2vec", "topics")
# The layer of the 2025 paper's best setting.
LAYER = 1
FREQUENCY = "occurrences per million tokens"
SERIES = ["measure", "method", "slice", "value", "low", "high", "occurrences"]
BANDS = ["measure", "method", "group", "slice", "low", "high"]
FIGURES = [name + end for name in ("accuracy", "spearman") for end in ("", "_low", "_high")]


class Measure(NamedTuple):
    name: str
    setting: dict[str, str]

    @property
    def method(self) -> str:
        return " ".join(self.setting[column] for column in ("approach", "similarity", "vectors", "param")).strip()

    def values(self, features: pd.DataFrame) -> pd.DataFrame:
        rows = matching(features, **self.setting)
        return rows.assign(value=1 - rows["value"]) if self.setting["estimate"] == "across" else rows


def measures(approach: str, granularity: str, layer: int) -> list[Measure]:
    """The rate of change, and relatedness to the modifier and to the head."""
    if is_transformer(approach):
        shared = {"similarity": "cos-token", "param": f"l{layer}"}
        # A transformer's `comp` is made of the constituents, so they are compared with the sentence instead.
        pairs = {"modifier's fit to its sentence": "modif-cont", "head's fit to its sentence": "head-cont"}
    else:
        shared = {"similarity": "cos", "param": "h0" if approach == "topics" else ""}
        pairs = {"relatedness to the modifier": "comp-modif", "relatedness to the head": "comp-head"}
    shared |= {"approach": approach, "granularity": granularity}
    within = [Measure(name, shared | {"estimate": "within", "vectors": pair}) for name, pair in pairs.items()]
    return [Measure("rate of change (1 − cosine)", shared | {"estimate": "across", "vectors": "comp"}), *within]


def resolve(run: Run, typed: str) -> str:
    """The listed compound that has this spelling, closed or plural ones too, or else the name in the singular."""
    names = {name.replace(" ", ""): name for name in run.classes["compound"]}
    for target in run.listed.targets if run.listed and not run.stored else ():
        names |= {"".join(spelling): target.name for spelling in target.spellings}
    if listed := names.get(typed.strip().lower()) or names.get((name := compound_name(typed)).replace(" ", "")):
        return listed
    if not run.stored:
        vocabulary = discovery.for_other_targets(run, [name]).plan.corpus.vocabulary
        lemma = vocabulary.lemmas.get(vocabulary.roles["head"][0], "")
        name = f"{name.split(' ')[0]} {lemma}" if lemma.isalpha() else name
    return names.get(name.replace(" ", ""), name)


@dataclass(frozen=True)
class _Tracer:
    run: Run
    name: str
    granularity: str

    @cached_property
    def listed(self) -> bool:
        return self.name in set(self.run.classes["compound"])

    @cached_property
    def source(self) -> Extraction | StoredFeatures:
        return self.run.source if self.listed else discovery.for_other_targets(self.run, [self.name])

    def side_table(self, name: str) -> pd.DataFrame:
        return self.run.side_table(name) if self.listed else self.source.side_table(name)

    def features(self, approaches: list[str]) -> pd.DataFrame:
        return matching(read_rows(self.source.pieces(approaches).values()), compound=self.name)

    @cached_property
    def sizes(self) -> pd.Series:
        return matching(self.run.side_table("slices"), granularity=self.granularity).set_index("slice")["tokens"]

    @cached_property
    def counts(self) -> pd.Series:
        own = matching(self.side_table("occurrences"), granularity=self.granularity, compound=self.name)
        return own.set_index("slice")["occurrences"]

    def frequency(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        millions = self.sizes[self.sizes > 0] / 1e6
        counts = self.counts[millions.index]
        low, high = count_intervals(counts.to_numpy())
        rates = pd.DataFrame({"value": counts / millions, "low": low / millions, "high": high / millions})
        every = matching(self.run.side_table("occurrences"), granularity=self.granularity)
        bands = class_bands(
            every.assign(value=every["occurrences"] / every["slice"].map(millions)), self.run.classes, self.run.rating
        )
        named = {"measure": FREQUENCY, "method": "frequency"}
        return rates.assign(occurrences=counts).reset_index().assign(**named), bands.assign(**named)

    def series(self, measure: Measure, own: pd.DataFrame, cosines: pd.DataFrame | None) -> pd.DataFrame:
        rows, counts = measure.values(own).set_index("slice")[["value"]], self.counts
        if is_transformer(measure.setting["approach"]):
            counts = self._encoded()
        if measure.setting["estimate"] == "across":
            counts = np.minimum(counts, counts.shift())
        elif cosines is not None:
            cosines = cosines.assign(slice=self._slice_of(cosines["first"]))
            intervals = mean_intervals(cosines, ["slice"], measure.setting["vectors"]).set_index("slice")
            rows = rows.join(intervals[["low", "high"]].clip(-1, 1))
        return rows.join(counts.rename("occurrences")).reset_index().assign(measure=measure.name, method=measure.method)

    def _slice_of(self, years: pd.Series) -> np.ndarray:
        return self.counts.index[self.counts.index.searchsorted(years, side="right") - 1].to_numpy()

    def _encoded(self) -> pd.Series:
        """The occurrences in each slice that a transformer has seen."""
        fine = matching(self.side_table("occurrences"), granularity="fine", compound=self.name)
        most = self.run.study.transformers and self.run.study.transformers.max_occurrences
        return fine["occurrences"].clip(upper=most).groupby(self._slice_of(fine["slice"])).sum().rename_axis("slice")

    @cached_property
    def summarised(self) -> pd.DataFrame:
        return summaries.summarise(self.features(self.source.names))

    @cached_property
    def prediction(self) -> pd.DataFrame:
        run, rows = self.run, []
        for (version, rating), fitted in run.predictors.items() if self.counts.sum() >= FEWEST_OCCURRENCES else ():
            if version != ("full" if self.listed else "portable"):
                continue
            if len(held_out := matching(fitted.held_out, compound=self.name)):
                predicted, called = held_out["predicted"].mean(), held_out["predicted_class"].mode()[0]
            elif self.summarised.dropna(how="all").empty:
                continue
            else:
                predicted = fitted.model.predict(self.summarised)[0]
                called = fitted.model.classify(predicted).item()
            rated = run.ratings[f"{rating}_mean"].get(self.name, np.nan) if run.ratings is not None else np.nan
            rows.append((rating, predicted, called, rated, *(fitted.figures[name] for name in FIGURES)))
        return pd.DataFrame(rows, columns=["rating", "predicted", "predicted_class", "rated", *FIGURES])

    def notes(self) -> list[str]:
        run, total, notes = self.run, self.counts.sum(), []
        if total < FEWEST_OCCURRENCES:
            notes.append(
                f"Too few occurrences to predict anything: {total}, where at least {FEWEST_OCCURRENCES} are needed."
            )
        elif not run.predictors:
            notes.append("Nothing is predicted, because the run has no ratings, or too few, to learn from.")
        elif self.prediction.empty:
            notes.append("Nothing is predicted, because the predictor's approaches have no value for this compound.")
        if not self.listed:
            retrained = [name for name in run.approaches if name not in self.source.names]
            left_out = f" Left out, since they would need retraining: {', '.join(retrained)}." if retrained else ""
            notes.append(f"The study does not list this compound.{left_out}")
        if run.stored:
            notes.append("Sentences and the transformer's intervals are left out, because the corpus is not here.")
        elif not run.transformers:
            notes.append("The most and the least literal sentences are left out, because the study has no transformer.")
        else:
            notes.append("Sentences are ranked by how well the constituents fit them, a rough guide to their sense.")
        return notes + [run.study.corpus.note] * bool(run.study.corpus.note)


def _shown_approaches(run: Run, available: list[str], approach: str | None, layer: int) -> list[str]:
    if approach is None:
        static, contextual = [name for name in STATIC if name in available], list(filter(is_transformer, available))
        chosen = static[:1] + contextual[:1]
    elif approach in available and (approach in STATIC or is_transformer(approach)):
        chosen = [approach]
    else:
        usable = [name for name in available if name in STATIC or is_transformer(name)]
        raise StudyError(f"This compound cannot be traced by {approach}; there are {', '.join(usable) or 'none'}.")
    for model in filter(is_transformer, chosen):
        if not 0 <= layer <= (deepest := last_layer(run, model)):
            raise StudyError(f"There is no layer {layer}: {model} has layers 0 to {deepest} in this study.")
    return chosen


def last_layer(run: Run, model: str) -> int:
    layers = int(run.side_table("models").set_index("approach")["layers"][model])
    kept = run.study.transformers.last_layer if run.study.transformers else None
    return layers if kept is None else min(layers, kept)


def trace(
    run: Run, typed: str, approach: str | None = None, layer: int | None = None, granularity: str = "fine"
) -> Trace:
    if granularity not in GRANULARITIES:
        raise StudyError(f"There is no granularity {granularity!r}; there are {', '.join(GRANULARITIES)}.")
    if len(typed.split()) > 2:
        compound_name(typed)  # refuses, before the corpus is read
    run = run.for_trajectories
    tracer = _Tracer(run, resolve(run, typed), granularity)
    name = tracer.name
    if run.stored and not tracer.listed or not tracer.counts.sum():
        near = ", ".join(other for other in discovery.near_compounds(run, name) if other != name)
        years = f"does not occur in the corpus between {run.study.slices.start} and {run.study.slices.end}"
        cause = (
            "is not in the published features, and the corpus is not here"
            if run.stored and not tracer.listed
            else years
        )
        raise StudyError(f"{name!r} {cause}." + f" Near it: {near}." * bool(near))

    layer = min([LAYER, *(last_layer(run, model) for model in run.transformers)]) if layer is None else layer
    shown = _shown_approaches(run, tracer.source.names, approach, layer)
    series, bands = ([part] for part in tracer.frequency())
    own, everyone, cosines = tracer.features(shown), run.features(shown), None
    for each in shown:
        if is_transformer(each) and isinstance(tracer.source, Extraction):
            cosines = quotations.occurrence_cosines(tracer.source, name, each, layer)
        # One rate of change is enough.
        for measure in measures(each, granularity, layer)[0 if each == shown[0] else 1 :]:
            series.append(tracer.series(measure, own, cosines))
            bands.append(
                class_bands(measure.values(everyone), run.classes, run.rating).assign(
                    measure=measure.name, method=measure.method
                )
            )

    return Trace(
        name,
        run.source_line,
        tracer.counts.reset_index(),
        pd.concat(series, ignore_index=True).reindex(columns=SERIES),
        pd.concat(bands, ignore_index=True).reindex(columns=BANDS),
        tables.neighbours(tracer.side_table("neighbours"), name),
        quotations.sentences(tracer.source, name, cosines)
        if isinstance(tracer.source, Extraction)
        else pd.DataFrame(columns=quotations.COLUMNS),
        tracer.prediction,
        tuple(tracer.notes()),
    )
