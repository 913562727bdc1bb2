"""The histories of a study's sample compounds, from its table of uses."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from compound_drift.approaches.plan import Plan
from compound_drift.base.feature_table import matching
from compound_drift.base.messages import StudyError, notice
from compound_drift.corpus.sieve import running_words
from compound_drift.history.answer import JUDGED_LANGUAGES, Answer, answer
from compound_drift.history.labels import Label
from compound_drift.report import history_plots
from compound_drift.report.cells import shown
from compound_drift.report.exhibits import Exhibits
from compound_drift.report.site import Histories
from compound_drift.study.samples import examples
from compound_drift.study.scoring import Scoring

QUOTED_WORDS = 25
COLUMNS = ["compound", "uses", "verdict", "year", "year_low", "year_high", "share_before", "share_after", "share"]


def answer_of(
    plan: Plan, compounds: Sequence[str], labels: Mapping[str, Label] | None = None, rate: bool = False
) -> Answer:
    """What `history` answers, from a study's table of uses and for its years."""
    years, language = plan.study.slices, plan.study.corpus.language
    words = running_words(plan.corpus.store).query(f"{years.start} <= year <= {years.end}")
    uses = plan.corpus.uses()
    return answer(
        uses, words, compounds, labels, language=language, cache=plan.cache, jobs=plan.workers.cores, rate=rate
    )


def _left_out(why: str) -> Histories:
    return Histories([f"The histories of literal and figurative use are left out, because {why}."])


def _quoted(use: dict[str, Any]) -> dict[str, str]:
    before, after = shown(use["before"]).split(" "), shown(use["after"]).split(" ")
    return {name: shown(use[name]) for name in ("year", "kind", "match", "document")} | {
        "before": "… " * (len(before) > QUOTED_WORDS) + " ".join(before[-QUOTED_WORDS:]),
        "after": " ".join(after[:QUOTED_WORDS]) + " …" * (len(after) > QUOTED_WORDS),
    }


def _told(found: Answer, verdict: Any) -> dict[str, Any]:
    uses = matching(found.examples, compound=verdict.compound)
    # One literal and one figurative.
    quoted = uses[~uses["kind"].map(lambda kind: kind.split()[-1]).duplicated()].sort_values("year")
    return {
        "sentence": verdict.sentence,
        "change": f"{verdict.verdict} around {verdict.year}" if pd.notna(verdict.year) else "",
        "uses": list(map(_quoted, quoted.to_dict("records"))),
    }


def histories(scoring: Scoring, exhibits: Exhibits) -> Histories:
    """Saves their plot and their table, or says why there are none."""
    setup, plan, compounds = scoring.setup, scoring.features.plan, examples(scoring)
    if not setup.study.report.histories:
        return _left_out("the study has `histories = false` under [report]")
    if not plan:
        return _left_out("they need the corpus's sentences, and the corpus is not here")
    if setup.study.corpus.language not in JUDGED_LANGUAGES:
        return _left_out("the judge has not been measured on this language. `history` tells them from your own labels")
    try:
        found = answer_of(plan, compounds)
    except StudyError as error:
        # The judge's model may be out of reach, which should not cost a finished study its report.
        left_out = _left_out(f"the judge could not run: {str(error).rstrip('.')}")
        notice(left_out.notes[0])
        return left_out
    plot = history_plots.overview(found.verdicts, found.shares)
    assert plot is not None  # a run has stopped by now if it finds no compound
    shown_there = [
        exhibits.figure(plot, "histories", "The share of each compound's uses that are judged figurative, over time."),
        exhibits.table(found.verdicts[COLUMNS], "histories", "Each compound's verdict, date and shares.", show=False),
    ]
    return Histories(found.notes, shown_there, {row.compound: _told(found, row) for row in found.verdicts.itertuples()})
