"""Which of many compounds changed, with the false discovery rate controlled."""

from collections.abc import Mapping, Sequence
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
    TURNED,
    Change,
    best_split_loglik,
    cuts,
    find_change,
)
from compound_drift.meaning.judge.protocol import ErrorRates, Judge, Judgements
from compound_drift.meaning.judged import JudgedUses
from compound_drift.meaning.labels import Label
from compound_drift.meaning.models import Models
from compound_drift.meaning.shares import slice_width
from compound_drift.text.compounds.names import Target
from compound_drift.text.compounds.search import Found
from compound_drift.text.language import get_language
from compound_drift.text.question import OpenCorpus

FALSE_DISCOVERIES = 0.05
FIRST_LOOK, SECOND_LOOK = 20, 120  # uses of each compound
LEAST_OF_EACH_KIND = 1.5  # uses in the first look, for a second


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

    second_look: frozenset[str]  # only these can get a change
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

    One that was screened out, or whose change is too small to matter, counts with p = 1. Raising a p-value keeps it
    valid, whereas dropping compounds by how they look would not keep the rate.
    """
    p = [change.p if change.matters else 1.0 for change in changes.values()]
    q = pd.Series(np.atleast_1d(false_discovery_control(p)), list(changes))
    decided = {
        compound: change.decided(q[compound] <= FALSE_DISCOVERIES and change.p <= LEVEL)
        for compound, change in changes.items()
    }
    return decided, q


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
    uses = uses.assign(turn=sampling.turns(uses, slice_width(corpus_sizes["year"]), in_groups))
    uses["round"] = uses["turn"] >= FIRST_LOOK

    sample = uses[~uses["round"]]
    judgements = judge(sample, cache, jobs)
    likeliest = promising(sample.assign(label="", figurative=judgements.figurative, other=judgements.other))
    costs = uses["compound"].value_counts().clip(upper=SECOND_LOOK)[likeliest]
    second_look = frozenset(costs.index[costs.cumsum() <= scope.budget])
    if second_look:
        more = uses[uses["compound"].isin(second_look) & (uses["turn"] < SECOND_LOOK)]
        seen_once = ~sample["compound"].isin(second_look).to_numpy()
        looks = zip(judge(more, cache, jobs), judgements, strict=True)
        judgements = Judgements(*(np.concatenate([second, first[seen_once]]) for second, first in looks))
        sample = pd.concat([more, sample[seen_once]])
    uses = pd.concat([sample, uses.drop(sample.index)], ignore_index=True)
    left_out = len(testable) - len(looked_at)
    return Screened(uses, judgements, looked_at, corpus_sizes, language, judge.errors, second_look, left_out)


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
    found = corpus.search(compounds)
    work: dict = {"language": corpus.language, "cache": corpus.cache, "jobs": corpus.jobs}
    return found, screen(found.uses, found.corpus_sizes, models.judge, by, scope, **work)


def discoveries(
    screened: Screened, labels: Mapping[str, Label] | None = None, by: str | None = None, with_examples: bool = True
) -> Answer:
    """The verdicts on screened compounds, the clearest change first. Nothing is searched or judged."""
    uses = screened.with_labels(labels or {})
    errors, shuffles = screened.errors or ErrorRates(), shuffles_for(len(screened.compounds))
    changes = {}
    for compound, own_uses in uses.groupby("compound"):
        change = find_change(evidence.documents(evidence.counted(own_uses)), errors, shuffles)
        changes[compound] = change if compound in screened.second_look else replace(change, matters=False)
    changes, q = benjamini_hochberg(changes)
    changed = [compound for compound, change in changes.items() if change.verdict in TURNED]
    changed.sort(key=lambda compound: -changes[compound].least_size)
    order = changed + list(q.drop(changed).sort_values(kind="stable").index)

    uses = uses.assign(stage=TO_LABEL, rank=uses["turn"])
    found = tabulate(replace(screened, compounds=order), uses, by, changes, changed if with_examples else ())
    left_out = f" ({screened.left_out:,} rarer ones were not)" if screened.left_out else ""
    summary = (
        f"Of the {plural(len(order), 'compound')} that were looked at{left_out}, {len(changed):,} changed, at a false "
        f"discovery rate of {FALSE_DISCOVERIES:.0%}. That rate is of changes that chance made; it does not cover a "
        "shift of genre or topic that misleads the judge."
    )
    return replace(found, verdicts=found.verdicts.assign(q=q[order].to_numpy()), notes=(summary, *found.notes))
