"""A study's compound in its sentences: whether and when it turned figurative, and the uses that show it."""

from collections.abc import Mapping

import pandas as pd

from compound_drift.approaches.plan import Plan
from compound_drift.history.answer import Answer
from compound_drift.history.evidence import is_other
from compound_drift.history.labels import Label
from compound_drift.study.histories import answer_of

COLUMNS = ["kind", "year", "document", "before", "match", "after", "literalness"]
SHOWN = 3
LONGEST_SIDE = 250  # characters


def history_of(plan: Plan, compound: str, labels: Mapping[str, Label] | None = None) -> Answer:
    """One compound's answer, with those of the labels that are its own."""
    # One file holds the labels of all the compounds that were ever explored.
    known = {use: label for use, label in (labels or {}).items() if label.compound == compound}
    return answer_of(plan, [compound], known, rate=True)


def sentences(uses: pd.DataFrame, cosines: pd.DataFrame | None = None) -> pd.DataFrame:
    """Of a compound's uses, the earliest and the two ends of a ranking: the judge's, or that of some `use_cosines`."""
    uses = uses.assign(literalness=1 - uses.get("figurative", float("nan"))).sort_values("year", kind="stable")
    ranked, middle = uses[~is_other(uses)] if "other" in uses else uses, 0.5
    if cosines is not None:
        ranked = uses.merge(cosines, on=["compound", "slice", "position"]).assign(
            literalness=lambda rows: rows["cont-COMB"]
        )
        middle = ranked["literalness"].median()
    ranked = ranked.sort_values("literalness", kind="stable")
    shown = [
        uses.head(SHOWN).assign(kind="earliest"),
        ranked[ranked["literalness"] >= middle][::-1].head(SHOWN).assign(kind="most literal"),
        ranked[ranked["literalness"] < middle].head(SHOWN).assign(kind="least literal"),
    ]
    quoted = pd.concat(shown, ignore_index=True)[COLUMNS]
    return quoted.assign(
        before=[t if len(t) <= LONGEST_SIDE else "… " + t[-LONGEST_SIDE:].split(" ", 1)[-1] for t in quoted["before"]],
        after=[t if len(t) <= LONGEST_SIDE else t[:LONGEST_SIDE].rsplit(" ", 1)[0] + " …" for t in quoted["after"]],
    )
