"""Which of many compounds changed, with the false discovery rate controlled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from compound_drift.base.cache import Cache
from compound_drift.base.messages import StudyError
from compound_drift.base.wording import plural
from compound_drift.meaning import evidence, groups, sampling
from compound_drift.meaning.answer import TO_LABEL, Answer, tabulate
from compound_drift.meaning.change import (
    LEAST_FOR_NO_CHANGE,
    LEVEL,
    NOT_TESTED,
    TURNED,
    Change,
    best_split_loglik,
    cuts,
)
from compound_drift.meaning.confounders import EXPLAINED
from compound_drift.meaning.judge.protocol import ErrorRates, Judge, Judgements
from compound_drift.meaning.judged import JudgedUses, compounds_in_doubt
from compound_drift.meaning.labels import NO_LABELS, Labels
from compound_drift.meaning.models import Models
from compound_drift.meaning.shares import slice_width
from compound_drift.meaning.verdicts import change_in
from compound_drift.text.compounds.names import Target
from compound_drift.text.compounds.search import Found
from compound_drift.text.language import get_language
from compound_drift.text.question import OpenCorpus

FALSE_DISCOVERIES = 0.05
FIRST_LOOK, SECOND_LOOK = 20, 120  # uses of each compound
LEAST_OF_EACH_KIND = 1.5  # uses in the first look, for a second
# Why a compound is not tested.
SCREENED_OUT, OVER_BUDGET = "a first look found nearly all uses of one kind", "likelier changes used up the budget"


class Scope(NamedTuple):
    """How much of a corpus is looked at."""

    candidates: int = 1_500  # of the corpus's own compounds
    lasting: bool = False  # whether those span the most decades, or are the commonest
    most: int | None = 1_500  # compounds that get a first look
    budget: int = 10_000  # uses in all, for the second look


USUAL_SCOPE = Scope()


class TooSmall(StudyError):
    def __str__(self) -> str:
        return (
            f"No compound of this corpus is in {LEAST_FOR_NO_CHANGE} documents of several years, which a change needs "
            "to show. `history` tells what there is of any compound."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Screened(JudgedUses):
    """A few judged uses of many compounds, and more of the promising ones."""

    untested: dict[str, str]  # why some compounds got no second look
    left_out: int  # how many rarer compounds were not looked at


def as_written(uses: pd.DataFrame) -> pd.Series:
    """Each use's compound, closed if the corpus mostly has it so: "newspaper", not "news paper"."""
    is_closed = uses["match"].str.isalpha().groupby(uses["compound"]).transform("mean") > 0.5
    return uses["compound"].mask(is_closed, uses["compound"].str.replace(" ", ""))


def worth_a_look(uses: pd.DataFrame) -> list[str]:
    """The compounds that have documents enough, the best attested first. This is blind to how they are used."""
    documents = uses.assign(unit=evidence.units(uses)).drop_duplicates(["compound", "unit"])
    sizes = {
        compound: len(years)
        for compound, years in documents.groupby("compound")["year"]
        if len(years) >= LEAST_FOR_NO_CHANGE and len(cuts(np.sort(years)))
    }
    return sorted(sizes, key=lambda compound: -sizes[compound])


def promising(judged: pd.DataFrame) -> list[str]:
    """The compounds that show both kinds of use, first those that a change fits best."""
    gains = {}
    for compound, uses in evidence.counted(judged).groupby("compound"):
        if min(uses["score"].sum(), (1 - uses["score"]).sum()) < LEAST_OF_EACH_KIND:
            continue
        documents = evidence.documents(uses)
        scores, places = documents["score"].to_numpy(), cuts(documents["year"].to_numpy(), 1)
        unchanged = np.full(len(scores), scores.mean())
        gains[compound] = best_split_loglik(scores, places) - best_split_loglik(unchanged, places) if len(places) else 0
    return sorted(gains, key=lambda compound: -gains[compound])


def benjamini_hochberg(changes: dict[str, Change]) -> tuple[dict[str, Change], pd.Series]:
    """The verdicts at the false discovery rate, and the q-values, over all the compounds that were looked at.

    One that was not tested, or whose change is too small to matter, counts with p = 1. Raising a p-value keeps it
    valid, whereas dropping compounds by how they look would not keep the rate.
    """
    p = [change.p if change.p <= 1 and not change.objection else 1.0 for change in changes.values()]
    q = pd.Series(np.atleast_1d(false_discovery_control(p)), list(changes))
    decided = {
        compound: change.decided(q[compound] <= FALSE_DISCOVERIES and change.p <= LEVEL)
        for compound, change in changes.items()
        if change.verdict != NOT_TESTED
    }
    return changes | decided, q


def shuffles_for(looked_at: int) -> int:
    """Enough that a single change among so many compounds can still be discovered."""
    return max(2_000, round(2 * looked_at / FALSE_DISCOVERIES))


def screen(
    uses: pd.DataFrame,
    corpus_sizes: pd.DataFrame,
    judge: Judge,
    by: str | None = None,
    scope: Scope = USUAL_SCOPE,
    *,
    language: str = "en",
    cache: Cache | None = None,
    jobs: int = 1,
) -> Screened:
    """Judge a few uses of the best attested compounds, and then more of the promising ones.

    With `by`, that field's groups take turns in the sample.
    """
    uses = uses.reset_index(drop=True)
    uses["compound"] = as_written(uses)
    by = by if by is None else groups.field_named(by, corpus_sizes["fields"])
    if not (testable := worth_a_look(uses)):
        raise TooSmall
    looked_at = testable[: scope.most]
    uses = uses[uses["compound"].isin(looked_at)]
    in_groups = groups.group_of(uses["fields"], by) if by else None
    turns = sampling.turns(uses, width := slice_width(corpus_sizes["year"]))
    uses = uses.assign(turn=sampling.turns(uses, width, in_groups) if by else turns, drawn=turns < sampling.CHECKED)
    uses["round"] = uses["turn"] >= FIRST_LOOK

    sample = uses[~uses["round"]]
    judgements = judge(sample, cache, jobs)
    likeliest = promising(sample.assign(label="", figurative=judgements.figurative, other=judgements.other))
    sizes = uses["compound"].value_counts()
    costs = sizes.clip(upper=SECOND_LOOK)[likeliest]
    second_look = frozenset(costs.index[costs.cumsum() <= scope.budget])
    if second_look:
        more = uses[uses["compound"].isin(second_look) & (uses["turn"] < SECOND_LOOK)]
        seen_once = ~sample["compound"].isin(second_look).to_numpy()
        looks = zip(judge(more, cache, jobs), judgements, strict=True)
        judgements = Judgements(*(np.concatenate([second, first[seen_once]]) for second, first in looks))
        sample = pd.concat([more, sample[seen_once]])
    uses = pd.concat([sample, uses.drop(sample.index)], ignore_index=True)
    untested = {
        compound: OVER_BUDGET if compound in costs else SCREENED_OUT
        for compound in looked_at
        if compound not in second_look and sizes[compound] > FIRST_LOOK
    }
    doubted, left_out = compounds_in_doubt(sample, judgements, judge, cache, jobs), len(testable) - len(looked_at)
    return Screened(uses, judgements, looked_at, corpus_sizes, language, judge.errors, doubted, untested, left_out)


def screen_corpus(
    corpus: OpenCorpus, models: Models, by: str | None = None, listed: Sequence[Target] = (), scope: Scope = USUAL_SCOPE
) -> tuple[Found, Screened]:
    """Search for some `listed` compounds and for the corpus's own, and screen them."""
    models.require_judge(corpus.language)
    language = get_language(corpus.language)
    known = {spelling.lemmas for target in listed for spelling in target.compounds(language)}
    candidates = corpus.candidates(scope.candidates, scope.lasting)
    compounds: list[str | Target] = [
        *listed,
        *(name for name in candidates if language.compound(name).lemmas not in known),
    ]
    if not compounds:
        raise TooSmall
    found = corpus.search(compounds, to_judge=True)
    work: dict = {"language": corpus.language, "cache": corpus.cache, "jobs": corpus.jobs}
    return found, screen(found.uses, found.corpus_sizes, models.judge, by, scope, **work)


def discoveries(
    screened: Screened, labels: Labels = NO_LABELS, by: str | None = None, with_examples: bool = True
) -> Answer:
    """The verdicts on screened compounds, the clearest change first. Nothing is searched or judged."""
    placed = screened.placed(labels)
    uses = screened.with_labels(placed.label)
    errors, shuffles = screened.errors or ErrorRates(), shuffles_for(len(screened.compounds))
    changes = {}
    for compound, own_uses in uses.groupby("compound"):
        if compound in screened.untested and not own_uses["checked"].any():
            changes[compound] = Change(NOT_TESTED, reason=screened.untested[compound])
        else:
            changes[compound] = change_in(own_uses, errors, screened.width, shuffles)
    changes, q = benjamini_hochberg(changes)
    changed = [compound for compound, change in changes.items() if change.verdict in TURNED]
    changed.sort(key=lambda compound: -changes[compound].least_size)
    order = changed + list(q.drop(changed).sort_values(kind="stable").index)

    uses = uses.assign(stage=TO_LABEL, rank=uses["turn"])
    found = tabulate(replace(screened, compounds=order), uses, placed, by, changes, changed if with_examples else ())
    table = found.verdicts.assign(q=q[order].to_numpy())
    table = table.sort_values("verdict", key=lambda verdict: ~verdict.isin(TURNED), kind="stable", ignore_index=True)
    return replace(found, verdicts=table, notes=(_summary(table, screened.left_out), *found.notes))


def _summary(verdicts: pd.DataFrame, left_out: int) -> str:
    counts = verdicts["verdict"].value_counts().reindex([*TURNED, EXPLAINED, NOT_TESTED], fill_value=0)
    rarer = f" ({left_out:,} rarer ones were not)" if left_out else ""
    return (
        f"Of the {plural(len(verdicts), 'compound')} that were looked at{rarer}, {counts[list(TURNED)].sum():,} "
        f"changed, at a false discovery rate of {FALSE_DISCOVERIES:.0%}. A field of the documents explains "
        f"{counts[EXPLAINED]:,} more, and {counts[NOT_TESTED]:,} were not tested. The rate is of changes that chance "
        "made; it does not cover a shift of topic that misleads the judge."
    )
