"""Judged uses: the slow part of a history, from which any labels or grouping give a verdict at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from compound_drift.base.cache import Cache
from compound_drift.meaning import sampling
from compound_drift.meaning.adapting import adapt
from compound_drift.meaning.judge.protocol import FIGURATIVE, LITERAL, OTHER, ErrorRates, Judge, Judgements
from compound_drift.meaning.labels import Label, label_column
from compound_drift.meaning.shares import slice_width


@dataclass(frozen=True, eq=False, repr=False)
class JudgedUses:
    """Some compounds' uses in a corpus, of which the first rows have been judged."""

    uses: pd.DataFrame  # a table of uses, with each one's `turn` in the sampler's queue
    judgements: Judgements  # of the first rows
    compounds: Sequence[str]
    corpus_sizes: pd.DataFrame  # the running `words` of each `year` and set of `fields`
    language: str
    errors: ErrorRates | None  # None if the judge does not know the language

    def with_labels(self, labels: Mapping[str, Label]) -> pd.DataFrame:
        """The uses with `label`, `figurative` and `other`. A label stands, and corrects the judge on like uses."""
        label = label_column(labels, self.uses, self.compounds)
        uses = self.uses.assign(
            label=label,
            figurative=label.map({LITERAL: 0.0, FIGURATIVE: 1.0}).astype(float),
            other=label.map({LITERAL: 0.0, FIGURATIVE: 0.0, OTHER: 1.0}).astype(float),
        )
        sample = uses.head(len(self.judgements.vectors))
        corrected = adapt(self.judgements, sample, sample["label"])
        uses.loc[sample.index, ["figurative", "other"]] = np.column_stack([corrected.figurative, corrected.other])
        return uses


def judge_sample(
    uses: pd.DataFrame,
    corpus_sizes: pd.DataFrame,
    compounds: Sequence[str],
    judge: Judge,
    *,
    labels: Mapping[str, Label] | None = None,
    language: str = "en",
    most: int = sampling.MOST_JUDGED,
    cache: Cache | None = None,
    jobs: int = 1,
) -> JudgedUses:
    """Judge at most `most` of each compound's rows in a table of uses, and on top of those all that have `labels`."""
    uses = uses[uses["compound"].isin(compounds)].reset_index(drop=True)
    is_labelled = label_column(labels or {}, uses, compounds) != ""
    uses["turn"] = sampling.turns(uses, slice_width(corpus_sizes["year"]))
    knows_language = language in judge.languages
    judgements = Judgements.of_none()
    if knows_language and len(uses):
        is_sampled = sampling.is_sampled(uses, most) | is_labelled
        uses = pd.concat([uses[is_sampled], uses[~is_sampled]], ignore_index=True)
        judgements = judge(uses.head(is_sampled.sum()), cache, jobs)
    return JudgedUses(uses, judgements, compounds, corpus_sizes, language, judge.errors if knows_language else None)
