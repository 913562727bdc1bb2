"""From a table of uses to all that is said about each compound."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.adapting import adapt, worth_labelling
from compound_drift.approaches.figurative.errors import error_rates
from compound_drift.approaches.figurative.judge import JUDGED_LANGUAGES, judge_uses
from compound_drift.base.cache import Cache
from compound_drift.base.sheets import column_name
from compound_drift.history import examples, groups, rating, sampling, shares, verdicts
from compound_drift.history.change import Change
from compound_drift.history.evidence import FIGURATIVE, LITERAL, OTHER, Errors
from compound_drift.history.labels import Label, label_column
from compound_drift.language import get_language

USE_COLUMNS = ["use", "compound", "year", "before", "match", "after", "label", "figurative", "other", "document"]
ROUND = 10  # the sheet has this many uses of each compound in turn

DATES_NOTE = "A date is this corpus's, not a first attestation."


@dataclass(frozen=True, repr=False)
class Answer:
    """The tables of a history. docs/history.md has their columns."""

    verdicts: pd.DataFrame
    shares: pd.DataFrame
    uses: pd.DataFrame  # those most worth labelling first
    examples: pd.DataFrame
    words: pd.DataFrame
    groups: pd.DataFrame  # a verdict for each compound within each group
    by: str | None
    notes: tuple[str, ...]

    def lines(self) -> pd.Series:
        """For each row of `verdicts`, its sentence and, if ratings were asked for, that about its rating."""
        lines = self.verdicts["sentence"]
        return lines + " " + self.verdicts["rating_sentence"] if "rating_sentence" in self.verdicts else lines

    def __str__(self) -> str:
        return "\n".join(self.lines())

    __repr__ = __str__


def judge_errors() -> Errors:
    rates = error_rates()
    return Errors(rates.false_figurative, rates.false_literal)


def answer(
    uses: pd.DataFrame,
    words: pd.DataFrame,
    compounds: Sequence[str],
    labels: Mapping[str, Label] | None = None,
    by: str | None = None,
    *,
    language: str = "en",
    cache: Cache | None = None,
    jobs: int = 1,
    most: int = sampling.MOST_JUDGED,
    rate: bool = False,
) -> Answer:
    """Judge the compounds' uses, or `most` of each, and tell their histories.

    `uses` is a table of uses, `words` has the running `words` of each `year` (and `fields`, for `by`), and `labels`
    are from `read_labels`. With `rate`, the verdicts have each compound's predicted ratings too.
    """
    uses = uses[uses["compound"].isin(compounds)].reset_index(drop=True)
    if by is not None:
        by = groups.field_named(by, words["fields"])
    uses = uses.assign(label=label_column(labels or {}, uses, compounds), figurative=np.nan, other=np.nan)
    width = shares.slice_width(words["year"])
    # Labelled uses go after the judged ones that are still to label, and before the rest.
    place, vectors = sampling.turns(uses, width) + 2 * len(uses), None
    if language not in JUDGED_LANGUAGES:
        uses["figurative"] = uses["label"].map({LITERAL: 0.0, FIGURATIVE: 1.0}).astype(float)
        uses["other"] = uses["label"].map({LITERAL: 0.0, FIGURATIVE: 0.0, OTHER: 1.0}).astype(float)
    elif len(uses):
        chosen = sampling.sample(uses, width, most).to_numpy()
        order = np.argsort(~chosen, kind="stable")  # so that a judged use's index is its row of `vectors`
        uses, place = uses.iloc[order].reset_index(drop=True), place.iloc[order].reset_index(drop=True)
        sample = uses.head(chosen.sum())
        judged = adapt(judge_uses(sample, cache, jobs, language), sample, sample["label"])
        uses.loc[sample.index, ["figurative", "other"]] = np.column_stack([judged.figurative, judged.other])
        place[sample.index] = worth_labelling(judged, sample) + len(uses) * (sample["label"] != "")
        vectors = judged.vectors
    told = tell(uses.assign(place=place), words, compounds, by, language, vectors)
    if not rate:
        return told
    rated = told.verdicts.join(rating.ratings(uses, vectors, compounds, language))
    return replace(told, verdicts=rated, notes=told.notes + (rating.NOTE,) * int(rated["rating"].notna().any()))


def tell(
    uses: pd.DataFrame,
    words: pd.DataFrame,
    compounds: Sequence[str],
    by: str | None = None,
    language: str = "en",
    vectors: np.ndarray | None = None,
    changes: Mapping[str, Change] | None = None,
    quoted: Collection[str] | None = None,
) -> Answer:
    """The tables, from uses that have `label`, `figurative`, `other` and a `place` in the order of labelling.

    The uses' index gives their rows in `vectors`. `changes` are those that have been decided already. Only the
    compounds in `quoted`, if it is given, get examples and words.
    """
    errors, judged = judge_errors(), language in JUDGED_LANGUAGES
    if by:
        uses, words = (frame.assign(group=groups.group_of(frame["fields"], by)) for frame in (uses, words))
    rows, within = [], []
    shown, near = [pd.DataFrame(columns=examples.EXAMPLE_COLUMNS)], [pd.DataFrame(columns=examples.WORD_COLUMNS)]
    # Parted once, since picking rows of text costs as much as copying the whole table.
    parted = dict(iter(uses.groupby("compound")))
    for compound in compounds:
        its = parted.get(compound, uses.head(0))
        rows.append({"compound": compound} | verdicts.verdict_row(its, errors, (changes or {}).get(compound)))
        for group, part in its.groupby("group") if by else ():
            within.append({"compound": compound, "group": group})
            within[-1] |= verdicts.verdict_row(part.drop(columns="group"), errors)
        if quoted is None or compound in quoted:
            clear = examples.clear_uses(its)
            shown.append(examples.examples(clear, vectors))
            near.append(examples.words_of_kinds(clear, get_language(language)))
    table = verdicts.verdict_table(rows, verdicts.WITHIN_COLUMNS if by else [])
    table["sentence"] = [f"{row['compound']} {verdicts.sentence(row, by, judged)}" for row in table.to_dict("records")]
    by_group = verdicts.verdict_table(within, ["group"])
    return Answer(
        verdicts=table,
        shares=shares.shares(uses, words, list(compounds), errors),
        uses=_sheet(uses, compounds),
        examples=pd.concat(shown, ignore_index=True).infer_objects(),
        words=pd.concat(near, ignore_index=True).infer_objects(),
        groups=by_group[["compound", "group", *verdicts.COLUMNS[1:]]],
        by=by,
        notes=(DATES_NOTE, _judge_note(errors, language)),
    )


def _judge_note(errors: Errors, language: str) -> str:
    if language not in JUDGED_LANGUAGES:
        return (
            f"The judge has not been measured on {get_language(language).name}, so shares come only from your labels. "
            "Label rows of uses.xlsx from the top, and pass it with --labels."
        )
    return (
        f"Unlabelled uses are judged by a model. On held-out, model-labelled uses it takes "
        f"{errors.false_figurative:.0%} of the literal for figurative and {errors.false_literal:.0%} of the figurative "
        "for literal, and it can misread a whole compound, so read the sentences."
    )


def _sheet(uses: pd.DataFrame, compounds: Sequence[str]) -> pd.DataFrame:
    """The uses as the user gets them: in rounds of each compound, with a column for each field."""
    turn = uses.groupby("compound")["place"].rank(method="first") - 1
    uses = uses.iloc[np.lexsort([turn, pd.Index(compounds).get_indexer(uses["compound"]), turn // ROUND])]
    sheet = {name: uses[name] for name in USE_COLUMNS}
    for name, values in groups.field_table(uses["fields"]).items():
        # A field called `label` must not pass for the user's, nor one called `=A1` for a formula.
        while not name[:1].isalnum() or column_name(name) in map(column_name, sheet):
            name = f"document_{name}"
        sheet[name] = values
    return pd.DataFrame(sheet).reset_index(drop=True)
