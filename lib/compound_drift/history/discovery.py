"""Which of many compounds changed, with the false discovery rate controlled."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from compound_drift.approaches.figurative.judge import judge_uses
from compound_drift.base.cache import Cache
from compound_drift.base.messages import StudyError
from compound_drift.history import evidence, groups, sampling, shares, verdicts
from compound_drift.history.answer import Answer, judge_errors, tell
from compound_drift.history.change import LEAST_TO_DENY, LEVEL, TURNED, Change, best_fit, cuts, find_change

FALSE_DISCOVERIES = 0.05
MOST_COMPOUNDS = 1_500
FIRST_LOOK, SECOND_LOOK = 20, 120  # uses of each compound
SECOND_BUDGET = 10_000  # uses in all
LEAST_OF_EACH_KIND = 1.5  # uses in the first look, for a second


class TooSmall(StudyError):
    def __str__(self) -> str:
        return (
            f"No compound of this corpus is in {LEAST_TO_DENY} documents of several years, which a change needs to "
            "show. `history` tells what there is of any compound."
        )


def as_written(uses: pd.DataFrame) -> pd.Series:
    """Each use's compound, closed if the corpus mostly has it so: "newspaper", not "news paper"."""
    is_closed = uses["match"].str.isalpha().groupby(uses["compound"]).transform("mean") > 0.5
    return uses["compound"].mask(is_closed, uses["compound"].str.replace(" ", ""))


def worth_a_look(uses: pd.DataFrame) -> list[str]:
    """The compounds that have documents enough, the best attested first. This is blind to how they are used."""
    years = uses.assign(unit=evidence.units(uses)).drop_duplicates(["compound", "unit"]).groupby("compound")["year"]
    sizes = {name: len(its) for name, its in years if len(its) >= LEAST_TO_DENY and len(cuts(np.sort(its)))}
    return sorted(sizes, key=lambda name: -sizes[name])


def promising(judged: pd.DataFrame) -> list[str]:
    """The compounds that show both kinds of use, first those that a change fits best."""
    gains = {}
    for name, uses in evidence.counted(judged).groupby("compound"):
        if min(uses["score"].sum(), (1 - uses["score"]).sum()) >= LEAST_OF_EACH_KIND:
            documents = evidence.documents(uses)
            scores, places = documents["score"].to_numpy(), cuts(documents["year"].to_numpy(), 1)
            unchanged = np.full(len(scores), scores.mean())
            gains[name] = best_fit(scores, places) - best_fit(unchanged, places) if len(places) else 0
    return sorted(gains, key=lambda name: -gains[name])


def control(changes: dict[str, Change]) -> tuple[dict[str, Change], pd.Series]:
    """Benjamini and Hochberg's verdicts and q-values, over all the compounds that were looked at.

    One that was screened out, or whose change is too small to matter, counts with p = 1. Raising a p-value keeps it
    valid, whereas dropping compounds by how they look would not keep the rate.
    """
    p = [change.p if change.matters else 1.0 for change in changes.values()]
    q = pd.Series(np.atleast_1d(false_discovery_control(p)), list(changes))
    return {name: its.decided(q[name] <= FALSE_DISCOVERIES and its.p <= LEVEL) for name, its in changes.items()}, q


def shuffles_for(looked_at: int) -> int:
    """Enough that a single change among so many compounds can still be discovered."""
    return max(2_000, round(2 * looked_at / FALSE_DISCOVERIES))


def _look(uses: pd.DataFrame, cache: Cache | None, jobs: int) -> tuple[pd.DataFrame, np.ndarray]:
    judged = judge_uses(uses, cache, jobs)
    return uses.assign(figurative=judged.figurative, other=judged.other), judged.vectors


def discover(
    uses: pd.DataFrame,
    words: pd.DataFrame,
    cache: Cache | None = None,
    jobs: int = 1,
    by: str | None = None,
    *,
    most: int | None = MOST_COMPOUNDS,
    budget: int = SECOND_BUDGET,
    with_examples: bool = True,
) -> Answer:
    """The verdicts on the compounds in a table of uses that could show a change, the clearest change first.

    The `most` best attested are looked at, and those that get a second look have `budget` judged uses in all.
    """
    uses = uses.reset_index(drop=True)
    uses["compound"] = as_written(uses)
    by = by if by is None else groups.field_named(by, words["fields"])
    testable = worth_a_look(uses)
    if not testable:
        raise TooSmall
    looked_at = testable[:most]
    uses = uses[uses["compound"].isin(looked_at)].assign(label="")
    width = shares.slice_width(words["year"])
    uses["place"] = sampling.turns(uses, width, groups.group_of(uses["fields"], by) if by else None)
    uses["round"] = uses["place"] >= FIRST_LOOK
    judged, _ = _look(uses[~uses["round"]], cache, jobs)
    costs = uses["compound"].value_counts().clip(upper=SECOND_LOOK)[promising(judged)]
    kept, vectors = set(costs.index[costs.cumsum() <= budget]), None
    if kept:
        again, vectors = _look(uses[uses["compound"].isin(kept) & (uses["place"] < SECOND_LOOK)], cache, jobs)
        judged = pd.concat([again, judged[~judged["compound"].isin(kept)]])
    uses = pd.concat([judged, uses.drop(judged.index)], ignore_index=True)

    errors, shuffles = judge_errors(), shuffles_for(len(looked_at))
    changes = {}
    for name, its in uses.groupby("compound"):
        change = find_change(evidence.documents(evidence.counted(its)), errors, shuffles)
        changes[name] = change if name in kept else replace(change, matters=False)
    changes, q = control(changes)
    changed = sorted((name for name in changes if changes[name].verdict in TURNED), key=lambda n: -changes[n].at_least)
    order = changed + list(q.drop(changed).sort_values(kind="stable").index)
    told = tell(uses, words, order, by, vectors=vectors, changes=changes, quoted=changed if with_examples else ())
    left_out = len(testable) - len(looked_at)
    summary = (
        f"Of the {verdicts.several(len(looked_at), 'compound')} that were looked at"
        + f" ({left_out:,} rarer ones were not)" * bool(left_out)
        + f", {len(changed):,} changed, at a false discovery rate of {FALSE_DISCOVERIES:.0%}. That rate is of changes "
        "that chance made; it does not cover a shift of genre or topic that misleads the judge."
    )
    return replace(told, verdicts=told.verdicts.assign(q=q[order].to_numpy()), notes=(summary, *told.notes))
