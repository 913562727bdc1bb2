"""Gather one compound's history from a study, whether the study lists it or not."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from more_itertools import unique_everseen

from compound_drift.approaches.approach import Approach
from compound_drift.approaches.transformers.encoding import Transformers
from compound_drift.approaches.transformers.features import Transformer
from compound_drift.base.feature_table import matching
from compound_drift.base.messages import StudyError
from compound_drift.base.study import GRANULARITIES
from compound_drift.compounds.names import compound_name
from compound_drift.evaluation.trends import class_bands, count_intervals, mean_intervals
from compound_drift.history.labels import Label
from compound_drift.report import names, tables
from compound_drift.report.trace import Trace, page_name
from compound_drift.study.features import Features
from compound_drift.study.results import prepare_folder
from compound_drift.study.scoring import Scoring, scoring_of
from compound_drift.study.setup import Setup
from compound_drift.traces import quotations, unlisted
from compound_drift.traces.prediction import COLUMNS, FEWEST_OCCURRENCES, predictions

# The layer of the 2025 paper's best setting.
LAYER = 1
FREQUENCY = "occurrences per million tokens"
SERIES = ["measure", "method", "slice", "value", "low", "high", "occurrences"]
BANDS = ["measure", "method", "group", "slice", "low", "high"]


class Measure(NamedTuple):
    name: str
    setting: dict[str, str]

    @property
    def method(self) -> str:
        return " ".join(self.setting[column] for column in ("approach", "similarity", "vectors", "param")).strip()

    def values(self, features: pd.DataFrame) -> pd.DataFrame:
        rows = matching(features, **self.setting)
        return rows.assign(value=1 - rows["value"]) if self.setting["estimate"] == "across" else rows


@dataclass(frozen=True)
class _Tracer:
    scoring: Scoring
    name: str
    granularity: str

    @cached_property
    def listed(self) -> bool:
        return self.name in set(self.scoring.task.classes["compound"])

    @cached_property
    def features(self) -> Features:
        features = self.scoring.features
        return features if self.listed or not features.plan else unlisted.with_compounds(features.plan, [self.name])

    def _occurrences(self, granularity: str) -> pd.DataFrame:
        return matching(self.features.side_table("occurrences"), granularity=granularity)

    @cached_property
    def counts(self) -> pd.Series:
        return matching(self._occurrences(self.granularity), compound=self.name).set_index("slice")["occurrences"]

    def bands(self, rows: pd.DataFrame) -> pd.DataFrame:
        return class_bands(rows, self.scoring.task.classes, self.scoring.task.rating)

    def frequency(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        sizes = matching(self.scoring.features.side_table("slices"), granularity=self.granularity).query("tokens > 0")
        millions, every = sizes.set_index("slice")["tokens"] / 1e6, self._occurrences(self.granularity)
        counts, named = self.counts[millions.index], {"measure": FREQUENCY, "method": "frequency"}
        low, high = count_intervals(counts.to_numpy())
        rates = pd.DataFrame({"value": counts / millions, "low": low / millions, "high": high / millions})
        bands = self.bands(every.assign(value=every["occurrences"] / every["slice"].map(millions)))
        return rates.assign(occurrences=counts).reset_index().assign(**named), bands.assign(**named)

    def series(
        self, approach: Approach, measure: Measure, rows: pd.DataFrame, cosines: pd.DataFrame | None
    ) -> pd.DataFrame:
        rows = matching(rows, compound=self.name).set_index("slice")[["value"]]
        counts = self._encoded() if isinstance(approach, Transformer) else self.counts
        if measure.setting["estimate"] == "across":
            counts = np.minimum(counts, counts.shift())
        elif cosines is not None:
            cosines = cosines.assign(slice=self._slice_of(cosines["slice"]))
            intervals = mean_intervals(cosines, ["slice"], measure.setting["vectors"]).set_index("slice")
            rows = rows.join(intervals[["low", "high"]].clip(-1, 1))
        return rows.join(counts.rename("occurrences")).reset_index()

    def _slice_of(self, years: pd.Series) -> np.ndarray:
        return self.counts.index[self.counts.index.searchsorted(years, side="right") - 1].to_numpy()

    def _encoded(self) -> pd.Series:
        """The occurrences in each slice that a transformer has seen."""
        fine = matching(self._occurrences("fine"), compound=self.name)
        most = self.scoring.setup.study.table(Transformer.table, Transformers).max_occurrences
        return fine["occurrences"].clip(upper=most).groupby(self._slice_of(fine["slice"])).sum().rename_axis("slice")

    @cached_property
    def prediction(self) -> pd.DataFrame:
        enough = self.counts.sum() >= FEWEST_OCCURRENCES
        return predictions(self.scoring, self.features, self.name) if enough else pd.DataFrame(columns=COLUMNS)

    def neighbours(self) -> pd.DataFrame:
        """With the `years` of each coarse slice in which the compound occurs."""
        study = self.scoring.setup.study
        table = tables.neighbours(self.features.side_table("neighbours"), self.name, study.corpus.language)
        attested = set(matching(self._occurrences("fine"), compound=self.name).query("occurrences > 0")["slice"])
        spans = {
            span.first: [fine for fine in study.slices.inside(span) if fine.first in attested]
            for span in study.slices.of("coarse")
        }
        return table.assign(years=[f"{spans[first][0].first} to {spans[first][-1].last}" for first in table["slice"]])

    def notes(self) -> list[str]:
        features, note, total, notes = (
            self.scoring.features,
            self.scoring.setup.study.corpus.note,
            self.counts.sum(),
            [],
        )
        if total < FEWEST_OCCURRENCES:
            notes.append(
                f"Too few occurrences for the study's predictor: {total}, where it needs {FEWEST_OCCURRENCES}."
            )
        elif not self.scoring.predictors:
            notes.append("Nothing is predicted by the study, which has no ratings, or too few, to learn from.")
        elif self.prediction.empty:
            notes.append("Nothing is predicted by the study, whose approaches have no value for this compound.")
        if not self.listed:
            retrained = [approach.name for approach in features.approaches if not approach.portable]
            left_out = f" Left out, since they would need retraining: {', '.join(retrained)}." if retrained else ""
            notes.append(f"The study does not list this compound.{left_out}")
        if not features.plan:
            notes.append(
                "Whether it turned figurative, its sentences and the transformer's intervals are left out, "
                "because the corpus is not here."
            )
        return notes + [note] * bool(note)


def traceable(features: Features) -> list[Approach]:
    """The approaches that a trace can draw."""
    return [approach for approach in features.approaches if approach.measures(0)]


def last_layers(scoring: Scoring) -> dict[str, int]:
    """The deepest layer that the study keeps of each transformer."""
    study, features = scoring.setup.study, scoring.features
    return {model.name: model.last_layer(study, features.side_table("models")) for model in features.transformers}


def _shown(features: Features, wanted: str | None) -> list[Approach]:
    usable = traceable(features)
    if wanted is None:
        ranked = sorted(
            (approach for approach in usable if approach.portable),
            key=lambda approach: (isinstance(approach, Transformer), approach.trace_rank),
        )
        return list(unique_everseen(ranked, key=lambda approach: approach.family))
    if chosen := [approach for approach in usable if approach.name == wanted]:
        return chosen
    there = ", ".join(approach.name for approach in usable) or "none"
    raise StudyError(f"This compound cannot be traced by {wanted}; there are {there}.")


def _noise_note(features: Features, shown: list[Approach], wanted: str | None) -> list[str]:
    """A model that is trained on each slice is too noisy for one compound's curve to be shown unasked."""
    why = "trained anew on each slice, and on little text one compound's values move a lot with the seed or the list"
    trained = [approach for approach in traceable(features) if not approach.portable]
    if wanted:
        return [f"Read the curves of {wanted} with care: it is {why}."] * (shown[0] in trained)
    listed = ", ".join(approach.label for approach in trained)
    return [f"The curves of {listed} are left out unless asked for: each is {why}."] * bool(trained)


def trace(
    scoring: Scoring,
    typed: str,
    approach: str | None = None,
    layer: int | str | None = None,
    granularity: str = "fine",
    labels: Mapping[str, Label] | None = None,
) -> Trace:
    """By one approach, or by the first of each family."""
    if granularity not in GRANULARITIES:
        raise StudyError(f"There is no granularity {granularity!r}; there are {', '.join(GRANULARITIES)}.")
    tracer = _Tracer(scoring, unlisted.resolve(scoring, typed), granularity)
    name, plan, years = tracer.name, tracer.features.plan, scoring.setup.study.slices
    if not tracer.counts.sum():
        near = ", ".join(
            other
            for other in unlisted.near_compounds(scoring.features, name, scoring.setup.study.corpus.language)
            if other != name
        )
        cause = f"does not occur in the corpus between {years.start} and {years.end}"
        cause = cause if plan or tracer.listed else "is not in the published features, and the corpus is not here"
        raise StudyError(f"{name!r} {cause}." + f" Near it: {near}." * bool(near))

    deepest, shown = last_layers(scoring), _shown(tracer.features, approach)
    try:
        layer = min([LAYER, *deepest.values()]) if layer is None else Transformer.param.number(str(layer))
    except ValueError:
        raise StudyError(f"There is no layer {layer!r}; give a number, such as 1.") from None
    series, bands = ([part] for part in tracer.frequency())
    cosines, titles = None, {"frequency": "Frequency"}
    for each in shown:
        if not 0 <= layer <= deepest.get(each.name, layer) and each.name in deepest:
            raise StudyError(
                f"There is no layer {layer}: {each.name} has layers 0 to {deepest[each.name]} in this study."
            )
        features = matching(tracer.features.table([each.name]), granularity=granularity)
        if isinstance(each, Transformer) and plan:
            cosines = each.use_cosines(plan, name, layer)
        # One rate of change is enough.
        for title, setting in list(each.measures(layer).items())[0 if each == shown[0] else 1 :]:
            measure = Measure(title, setting | {"approach": each.name})
            rows, named = measure.values(features), {"measure": title, "method": measure.method}
            details = names.details_in_words(measure.setting)
            titles[measure.method] = f"By {names.approach_in_words(each.name)}: {details}"
            series.append(tracer.series(each, measure, rows, cosines).assign(**named))
            bands.append(tracer.bands(rows).assign(**named))

    told, quoted, notes = None, pd.DataFrame(columns=quotations.COLUMNS), tracer.notes()
    if plan:
        try:
            told = quotations.history_of(plan, name, labels)
        except StudyError as error:
            notes.append(f"Whether it turned figurative is left out. {error}")
        quoted = quotations.sentences(told.uses if told else matching(plan.corpus.uses(), compound=name))
    return Trace(
        name,
        scoring.setup.source_line,
        tracer.counts.reset_index(),
        pd.concat(series, ignore_index=True).reindex(columns=SERIES),
        pd.concat(bands, ignore_index=True).reindex(columns=BANDS),
        tracer.neighbours(),
        quoted,
        tracer.prediction,
        (*notes, *_noise_note(tracer.features, shown, approach)),
        told,
        titles,
    )


def write_trace(setup: Setup, typed: str) -> tuple[Trace, Path]:
    """A trace, and its page under the run's folder."""
    if len(typed.split()) > 2:
        compound_name(typed, language=setup.study.corpus.language)  # refuses, before the corpus is read
    outputs = prepare_folder(setup, [])
    traced = trace(scoring_of(setup, need_classes=False), typed)
    return traced, traced.save(outputs.claim(f"traces/{page_name(traced.compound)}").parent)
