"""What a study's front page says: what was studied, the answer, one figure and the main limit."""

import importlib.metadata
import shlex

import pandas as pd

from compound_drift.base.feature_table import matching
from compound_drift.base.study import BUILT_IN, study_file
from compound_drift.papers import claims, comparisons
from compound_drift.report import finding_plots, names
from compound_drift.report.exhibits import Exhibit, Exhibits
from compound_drift.report.names import counted, listed
from compound_drift.report.site import Front, Histories
from compound_drift.study import results
from compound_drift.study.histories import histories
from compound_drift.study.samples import example, uses_of
from compound_drift.study.scoring import Scoring

QUESTION = "Does a compound's history tell how literal it is today?"
COMBINED, SEARCHED = "combined predictor", "best of the 2025 paper's measures"
# The predictor's design was chosen on these studies' compounds.
DESIGNED_ON = ("demo", "open")


def _text(scoring: Scoring) -> str:
    read = scoring.features.side_table("slices").query("granularity == 'fine' and tokens > 0")
    tokens, corpus = read["tokens"].sum(), scoring.setup.study.corpus
    size = f"{tokens / 1e6:,.1f} million tokens" if tokens >= 1e6 else counted(tokens, "token")
    named = "the State of the Union addresses" if corpus.package else "its corpus"
    if corpus.path and scoring.features.plan:
        named = f"the texts in “{corpus.path.name}”"
    years = f"{read['slice'].min()} to {read['last_year'].max()}"
    return f"{named} ({size} in {counted(read['documents'].sum(), 'document')}, {years})"


def scores_in_short(best: pd.DataFrame, combined: dict[str, float] | None) -> pd.DataFrame:
    """`name`, `accuracy`, `low` and `high` on new compounds, from one rating's best settings and its predictor."""
    whole = best["approach"] == names.WHOLE_GRID
    best = best.assign(name=best["approach"].map(names.approach_in_words).mask(whole, SEARCHED), whole=whole)
    best = best.sort_values(["whole", "corrected"], ascending=False)
    rows = [(row.name, row.corrected, row.low, row.high) for row in best.itertuples()]
    together = [(COMBINED, *(combined[f"accuracy{end}"] for end in ("", "_low", "_high")))] if combined else []
    return pd.DataFrame(together + rows, columns=["name", "accuracy", "low", "high"]).dropna()


def prediction_in_words(top: pd.Series, combined: dict[str, float] | None, size: int) -> tuple[bool, str]:
    """Whether a prediction beats chance, and how well it does, from the best setting and the predictor."""
    beats_chance = top["low"] > 0.5 or bool(combined and combined["accuracy_low"] > 0.5)
    measure = "of the 2025 paper's measures" if top["approach"] == names.WHOLE_GRID else "measure"
    rated = "" if top["rating"] == "compound" else f" in their {top['rating']}"
    text = (
        f"Asked whether a compound is among the {size} least or the {size} most literal{rated}, the best {measure} "
        f"can be expected to be right for {top['corrected']:.0%} of new compounds (95% interval "
        f"{top['low']:.0%} to {top['high']:.0%}), where guessing gets 50%."
    )
    if combined:
        text += (
            f" A model that combines the measures is right for {combined['accuracy']:.0%} "
            f"({combined['accuracy_low']:.0%} to {combined['accuracy_high']:.0%})."
        )
    return beats_chance, text


def past_in_words(verdicts: pd.DataFrame) -> tuple[bool, str]:
    """Whether the earlier slices add anything, and how much. The last alone is no history."""
    for row in matching(verdicts, claim=comparisons.HISTORY, paper=2025).dropna(subset="estimate").itertuples():
        change = f"{100 * row.estimate:+.1f} points, {100 * row.low:+.1f} to {100 * row.high:+.1f}"
        said = {claims.HOLDS: "does better than", claims.FAILS: "does no better than"}
        verb = said.get(row.verdict, "is not shown to do better than")
        return (
            row.verdict == claims.HOLDS,
            f"For the average measure, the whole history {verb} the last slice ({change}).",
        )
    return False, ""


def verdict_in_words(beats_chance: bool, past_adds: bool) -> str:
    """The answer to QUESTION."""
    if not beats_chance:
        return "This study does not show that it does."
    return "Yes, better than chance." if past_adds else "Its use does, but its past is not shown to add to its present."


def _rated(scoring: Scoring, exhibits: Exhibits) -> tuple[str, str, Exhibit | None]:
    rating = scoring.task.rating
    best = matching(scoring.best, rating=rating).dropna(subset="corrected")
    if best.empty:
        return "This study cannot tell.", "None of its measures has values for enough compounds.", None
    whole = matching(best, approach=names.WHOLE_GRID)
    top = whole.iloc[0] if len(whole) else best.loc[best["accuracy"].idxmax()]
    fitted = scoring.predictors.get(("full", rating))
    combined = fitted.figures if fitted and fitted.figures["candidates"] else None
    past_adds, past = past_in_words(scoring.verdicts)
    beats_chance, answer = prediction_in_words(top, combined, (scoring.task.classes[f"class_{rating}"] == "low").sum())
    caption = (
        f"How often a new compound is put in the right class of the {rating} rating, with 95% intervals. "
        "In blue is each approach's best setting, corrected for the search within that approach."
    )
    plot = finding_plots.in_short(scores_in_short(best, combined), [COMBINED, SEARCHED])
    return (
        verdict_in_words(beats_chance, past_adds),
        f"{answer} {past}",
        exhibits.figure(plot, "summary", caption) if plot else None,
    )


def _unrated(scoring: Scoring, told: Histories) -> tuple[str, str]:
    uses = uses_of(scoring)
    found, absent = uses[uses > 0], list(uses.index[uses == 0])
    some = "" if len(uses) == 1 else f"{len(found):,} of the {len(uses):,} " if absent else "the "
    subject = "The compound" if len(uses) == 1 else names.capitalised(f"{some}compounds")
    verdict = f"{subject} {'occurs' if len(found) == 1 else 'occur'}, with {counted(found.sum(), 'use')} in all."
    parts = [f"The commonest is {found.index[0]}, with {counted(found.iloc[0], 'use')}."] * (len(found) > 1)
    parts += [f"Not found: {listed(absent, 5)}."] * bool(absent)
    if told.told:
        turned = [f"{name} {each['change']}" for name, each in told.told.items() if each["change"]]
        among = "" if len(told.told) == len(found) else f" of the {len(told.told)} that are shown"
        none = f"No change between literal and figurative use can be dated for any{among}."
        parts += [f"By the judge of single uses, {listed(turned, 4)}." if turned else none]
    return verdict, " ".join(parts)


def _limit(scoring: Scoring) -> str:
    study, uses = scoring.setup.study, uses_of(scoring)
    slices = len(scoring.features.side_table("slices").query("granularity == 'fine' and tokens > 0"))
    median = counted(round(uses[uses > 0].median()), "use")
    parts = [
        study.corpus.note
        or f"This is one corpus, in which the median compound has {median} over {counted(slices, 'slice')}. "
        "A value from a handful of uses is noisy, and a change of genre can pass for a change of meaning."
    ]
    if not scoring.task.ratings:
        return " ".join([*parts, "Without ratings, no measure is tested against how literal the compounds are."])
    parts += ["The ratings are a model's, not people's."] * ("model-labelled" in study.targets.labels)
    if scoring.predictors and not all(approach.classified for approach in scoring.features.approaches):
        parts += ["The combined model also has guesses from the compound's words, which owe nothing to its history."]
    if scoring.predictors and study.name in DESIGNED_ON:
        parts += ["The combined model's design was chosen on these compounds, so its score is optimistic."]
    return " ".join(parts)


def commands(scoring: Scoring) -> dict[str, str]:
    """By what they do, for a compound that the study has, and with the run's flags."""
    options, study = scoring.setup.options, scoring.setup.study
    named = options.study if options.study in BUILT_IN else str(study_file(options.study))
    language = ["--language", options.language] if options.language else []
    flags = ["--study", named, *["--corpus", str(study.corpus.path)] * bool(options.corpus), *language]
    flags += [part for path in study.targets.path if options.ratings for part in ("--ratings", str(path))]
    compound = example(scoring)
    found = {"For one compound's measures, neighbours and sentences": ["trace", compound, *flags]}
    if scoring.features.plan:
        corpus = str(study.corpus.path) if options.corpus else named
        found["For all its uses, with a sheet on which to label them"] = ["history", corpus, compound, *language]
    return {purpose: shlex.join(["compound-drift", *words]) for purpose, words in found.items()}


def front_page(scoring: Scoring, exhibits: Exhibits) -> Front:
    """Also saves the front page's own tables and plots."""
    study, rated, told = scoring.setup.study, bool(scoring.task.ratings), histories(scoring, exhibits)
    compounds = list(scoring.task.classes["compound"])
    studied = f"The study “{study.name}” follows {counted(len(compounds), 'noun compound')} through {_text(scoring)}"
    if rated:
        labels = study.targets.labels or "ratings"
        title, (verdict, answer, figure) = QUESTION, _rated(scoring, exhibits)
        studied += f", and sets what it measures against {labels} of how literal each is today."
    else:
        subject = listed(compounds) if len(compounds) <= 3 else counted(len(compounds), "compound")
        title, (verdict, answer), figure = f"{names.capitalised(subject)} through time", _unrated(scoring, told), None
        studied += f": {listed(compounds)}." if len(compounds) > 1 else "."
    return Front(
        name=study.name,
        source=scoring.setup.source_line,
        title=title,
        studied=studied,
        verdict=verdict,
        answer=answer,
        figure=figure,
        limit=_limit(scoring),
        rated=rated,
        histories=told,
        approaches=list(scoring.features.pieces),
        left_out=results.left_out(scoring),
        commands=commands(scoring),
        version=importlib.metadata.version("compound-drift"),
    )
