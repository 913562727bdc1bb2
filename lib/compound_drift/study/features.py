"""The feature table, and how it is made from a corpus and a list of compounds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from compound_drift.base.cache import Piece
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.settings import GRANULARITIES, Slice
from compound_drift.base.wording import and_list
from compound_drift.study import feature_table as table
from compound_drift.study.approaches import coverage, registry
from compound_drift.study.approaches.approach import Approach
from compound_drift.study.approaches.plan import ROWS, Plan
from compound_drift.study.approaches.similarity import STATIC_PAIRS, SUMMED_PAIRS
from compound_drift.study.approaches.transformers.encoders import pick_device
from compound_drift.study.approaches.transformers.features import Transformer
from compound_drift.study.setup import Setup
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.compounds.ratings import Ratings
from compound_drift.text.corpus.build import build_store
from compound_drift.text.language import get_language

SIDE_TABLES = ("slices", "occurrences", "neighbours", "topics", "topic_graphs", "models", "judged_uses")
# An approach gives those of these that its text allows; only a transformer has the second lot.
VECTORS = ("comp", "modif", "head", *STATIC_PAIRS, *SUMMED_PAIRS, "comp-ADD", "comp-MULT", "comp-COMB")
IN_SENTENCES = ("comp-cont", "modif-cont", "head-cont", "cont-ADD", "cont-MULT", "cont-COMB")
NEIGHBOUR_COLUMNS = ["compound", "vectors", "rank", "neighbour", "similarity", "approach", "slice"]


class Publication(NamedTuple):
    """What was published with some features, and whether the study at hand still has the same settings."""

    classes: pd.DataFrame
    controls: pd.DataFrame
    same_classes: bool
    same_folds: bool
    checksums: dict[str, str]


@dataclass(frozen=True)
class Features:
    """A feature table and its side tables. Each part is computed or read when it is first asked for."""

    pieces: Mapping[str, Callable[[], Piece]]  # by approach: gives its rows, finished
    side_tables: Mapping[str, Callable[[], pd.DataFrame]]
    skipped: dict[str, str]  # what is left out, and why
    plan: Plan | None = None  # with the corpus, if they are made from it
    publication: Publication | None = None

    @property
    def approaches(self) -> list[Approach]:
        return [registry.named(name) for name in self.pieces]

    @property
    def transformers(self) -> list[Transformer]:
        return [approach for approach in self.approaches if isinstance(approach, Transformer)]

    def table(self, approaches: Iterable[str] | None = None) -> pd.DataFrame:
        """Of some approaches or of all. One that the study lacks has no rows."""
        wanted = set(self.pieces if approaches is None else approaches)
        return read_rows(finished() for name, finished in self.pieces.items() if name in wanted)

    def rows(self, settings: Iterable[Mapping[str, str]]) -> pd.DataFrame:
        """The rows of some settings, each given by as many columns as it takes, in that order.

        A name that matches nothing is an error. A gap, such as an approach that the study does not run or a slice in
        which a compound has no value, gives no rows.
        """
        settings = list(settings)
        if unknown := {column for setting in settings for column in setting} - {*table.NAMES, "slice"}:
            raise StudyError(f"A setting has no {min(unknown)!r}; it has {', '.join(table.NAMES)} and slice.")
        rows = self.table(each for setting in settings for each in self.pieces if setting.get("approach", each) == each)
        parts = [table.matching(rows, **setting) for setting in settings]
        for setting, part in zip(settings, parts, strict=True):
            if part.empty:
                self._refuse_unknown(setting, rows)
        return table.concat(parts)

    def _refuse_unknown(self, setting: Mapping[str, str], rows: pd.DataFrame) -> None:
        counts, approach = self.side_table("occurrences"), setting.get("approach")
        # What a study may lack for want of text, or because it does not ask for it.
        possible: dict[str, Iterable] = {
            "approach": [*self.pieces, *self.skipped, *(each.name for each in registry.APPROACHES)],
            "granularity": GRANULARITIES,
            "estimate": ("within", "across"),
            "vectors": VECTORS + IN_SENTENCES * any(each.name == approach for each in self.transformers),
            "compound": counts["compound"],
            "slice": counts["slice"],
        }
        for column in (name for name in table.COLUMNS if name in setting):
            value, choices = setting[column], list(dict.fromkeys(possible.get(column, ())))
            if len(rows) and column in ("similarity", "vectors", "param"):
                choices = list(rows[column].unique()) + choices * (value in choices)
            if choices and value not in choices:
                whose = f" for {approach}" if approach and column != "approach" else ""
                offered = [repr(choice) for choice in (self.pieces if column == "approach" else choices)]
                raise StudyError(f"The study has no {column} {value!r}{whose}; it has {and_list(offered, 20)}.")
            rows = table.matching(rows, **{column: value})

    def to_compute(self) -> list[Approach]:
        """Those whose features are not in the cache."""
        plan = self.plan
        return [each for each in self.approaches if plan and not plan.gathered(each.name, each.pieces(plan)).is_whole()]

    def side_table(self, name: str) -> pd.DataFrame:
        """One of SIDE_TABLES. It is empty if no approach gives it."""
        absent = pd.DataFrame(columns=NEIGHBOUR_COLUMNS if name == "neighbours" else None)
        return self.side_tables[name]() if name in self.side_tables else absent


def read_rows(pieces: Iterable[Piece]) -> pd.DataFrame:
    """The rows of some finished pieces."""
    return table.concat(table.read_features(piece.folder / ROWS) for piece in pieces)


def say_skipped(skipped: Mapping[str, str]) -> None:
    """Give a notice for each thing that is left out."""
    for what, why in skipped.items():
        notice(f"Left out: {what}, because {why}.")


def _finished(approach: Approach, plan: Plan) -> Piece:
    gathered = plan.gathered(approach.name, approach.pieces(plan))
    if not gathered.is_whole():
        approach.prepare(plan)
        plan.workers.finish([gathered])
    return gathered


def extract(plan: Plan) -> Features:
    """The features of a plan's study. Of two approaches that give one side table, the later one does."""
    approaches = registry.in_study(plan.study)
    skipped = {each.name: why for each in approaches if (why := each.unsuited(plan.study))}
    approaches = [approach for approach in approaches if approach.name not in skipped]
    side: dict[str, Callable[[Plan], pd.DataFrame]] = {"slices": coverage.slices, "occurrences": coverage.occurrences}
    side |= {name: make for approach in approaches for name, make in approach.side_tables().items()}
    pieces = {approach.name: partial(_finished, approach, plan) for approach in approaches}
    return Features(pieces, {name: cache(partial(make, plan)) for name, make in side.items()}, skipped, plan)


def features_from_corpus(setup: Setup, listed: Ratings) -> Features:
    """Refuses whatever can be refused, and then reads the corpus."""
    study, corpus, workers = setup.study, setup.study.corpus, setup.workers
    if not (corpus.path or corpus.package):
        raise StudyError(f"The {study.name} study needs its corpus for this: name it with --corpus.")
    if corpus.path and not corpus.path.exists():
        raise StudyError(f"{corpus.path}: no such corpus.")
    if not any(approach.classified for approach in registry.in_study(study)):
        raise StudyError(f"The {study.name} study has no approach to score. Add a table such as [frequency].")
    by_authors = study.matching.rules == "authors"
    if by_authors and not (language := get_language(corpus.language)).written_open:
        raise StudyError(
            f'`rules = "authors"` under [matching] counts no closed spelling, so it does not suit {language.name}.'
        )
    if Transformer.table in study.tables:
        if setup.options.device != "auto" and not workers.scheduler:
            pick_device(setup.options.device)
        Transformer.describe_models(study, setup.cache, workers)
    store = build_store(corpus, Slice(study.slices.start, study.slices.end), setup.cache, workers)
    store = replace(store, mend_lemmas=study.matching.mend_lemmas)
    joined = JoinedCorpus(store, listed.targets, study.slices, study.seed, by_authors=by_authors)
    features = extract(Plan(study, joined, setup.cache, workers, setup.options.device, models=setup.models))
    say_skipped(features.skipped)
    return features
