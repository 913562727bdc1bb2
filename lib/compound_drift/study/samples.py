"""Which compounds a study's pages show."""

import difflib

import pandas as pd

from compound_drift.base.messages import StudyError, notice
from compound_drift.base.settings import Slice
from compound_drift.base.wording import and_list
from compound_drift.study.feature_table import matching
from compound_drift.study.scoring import Scoring
from compound_drift.text.compounds.names import compound_name

# Without ratings the report is about the compounds themselves, and shows as many as one plot can tell apart.
MOST_SHOWN = 12
WORKED_USES = 20


def _counts(scoring: Scoring, granularity: str = "fine") -> pd.DataFrame:
    counts = matching(scoring.features.side_table("occurrences"), granularity=granularity)
    return counts[counts["compound"].isin(scoring.task.classes["compound"])]


def uses_of(scoring: Scoring) -> pd.Series:
    """How often each listed compound occurs, the commonest first."""
    uses = _counts(scoring).groupby("compound")["occurrences"].sum()
    return uses.reindex(scoring.task.classes["compound"], fill_value=0).sort_values(ascending=False, kind="stable")


def require_uses(scoring: Scoring) -> None:
    """Stop a study that has nothing to measure."""
    if not (uses := uses_of(scoring)).any():
        years = scoring.setup.study.slices
        raise StudyError(
            f"No listed compound occurs in the corpus from {years.start} to {years.end}: "
            f"{and_list(list(uses.index), 5)}. Check the spelling, the language, and the years under [slices]."
        )


def listed_compound(scoring: Scoring, typed: str) -> str:
    """The study's name for a compound that it lists and finds, however that is typed."""
    study, uses = scoring.setup.study, uses_of(scoring)
    name = typed if typed in uses else compound_name(typed, language=study.corpus.language)
    found = list(uses.index[uses > 0])
    name = next((each for each in uses.index if each.replace(" ", "") == name.replace(" ", "")), name)
    if name in found:
        return name
    why = f"{name!r} does not occur in" if name in uses else f"{name!r} is not among the compounds of"
    others = difflib.get_close_matches(name, found, 5) or found[:5]
    raise StudyError(f"{why} the {study.name} study, which has {and_list(others)}. `history` follows any compound.")


def examples(scoring: Scoring) -> list[str]:
    """The study's choice of compounds; or else the best attested of each class; or without classes, all."""
    task, chosen = scoring.task, []
    for typed in scoring.setup.study.report.examples:
        try:
            chosen.append(listed_compound(scoring, typed))
        except StudyError as error:
            notice(f"Left out of `report.examples`: {error}")
    if chosen or not task.ratings:
        uses = uses_of(scoring)
        return list(dict.fromkeys(chosen)) or list(uses.index[uses > 0][:MOST_SHOWN])
    slices = _counts(scoring).query("occurrences > 0").groupby("compound").size()
    ranked = slices.sort_values(ascending=False, kind="stable").index
    classes = task.classes.set_index("compound")[f"class_{task.rating}"][ranked]
    return [name for group in ("high", "low") for name in ranked[classes == group][:2]]


def example(scoring: Scoring) -> str:
    """The compound for worked steps and commands: of the classes' samples one of the low, or else the commonest."""
    shown = examples(scoring)
    return shown[-1] if scoring.task.ratings else uses_of(scoring)[shown].idxmax()


def worked_example(scoring: Scoring, typed: str, granularity: str) -> tuple[str, Slice]:
    """A compound, and a slice in which it has enough uses to mean something and few enough to read."""
    compound = listed_compound(scoring, typed)
    counts = matching(_counts(scoring, granularity), compound=compound).set_index("slice")["occurrences"]
    first = (counts[counts > 0] - WORKED_USES).abs().idxmin()
    return compound, next(span for span in scoring.setup.study.slices.of(granularity) if span.first == first)
