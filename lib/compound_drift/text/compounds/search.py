"""Compounds found in a corpus, with no study around them. Of raw text, only the sentences that may match are tagged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from compound_drift.base.cache import Cache
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.settings import Corpus, Slice
from compound_drift.base.workers import Workers
from compound_drift.text.compounds.excerpts import excerpt
from compound_drift.text.compounds.matching import PLACE, Matcher, Spellings
from compound_drift.text.compounds.names import Target
from compound_drift.text.compounds.uses import COLUMNS, table_of_uses
from compound_drift.text.corpus.sieve import sifted
from compound_drift.text.corpus.store import Store
from compound_drift.text.language import Language, get_language

# Candidates are sought in about six million words of raw text, drawn from the whole corpus.
SAMPLE_BYTES = 36_000_000
EXAMPLE_WORDS = 5


@dataclass(frozen=True, eq=False)
class Found:
    """What a search found. Sentences are quoted only when `uses` is asked for."""

    targets: list[Target]
    # year, fields, words: the running words of the whole corpus.
    corpus_sizes: pd.DataFrame
    store: Store

    @property
    def names(self) -> list[str]:
        """The compounds as the table of uses spells them."""
        return [target.name for target in self.targets]

    @cached_property
    def _sightings(self) -> list[tuple[Slice, pd.DataFrame]]:
        store = self.store
        matcher = Matcher(store.types, self.targets, store.language, store.has_source)
        return [(span, matcher.sightings(store.text(span).tokens)) for span in store.decades() or [Slice(0, 0)]]

    @cached_property
    def uses(self) -> pd.DataFrame:
        """The table of uses, by year."""
        tables = [
            table_of_uses(self.store.text(span), found.loc[found["reason"] == "", PLACE], self.names)[COLUMNS]
            for span, found in self._sightings
        ]
        return pd.concat(tables, ignore_index=True)

    @property
    def counts(self) -> list[tuple[str, int, int]]:
        """Compound, decade and number of uses, sorted, without the zeros."""
        return sorted(
            (self.names[target], span.first, count)
            for span, found in self._sightings
            for target, count in found.loc[found["reason"] == "", "target"].value_counts().items()
        )

    @cached_property
    def missed(self) -> pd.DataFrame:
        """compound, reason, count, example: where a compound's words stand side by side and are not counted."""
        tables = []
        for span, found in self._sightings:
            found = found[found["reason"] != ""]
            firsts = found.assign(count=found.groupby(["target", "reason"])["position"].transform("size"))
            tables.append(
                table_of_uses(self.store.text(span), firsts.drop_duplicates(["target", "reason"]), self.names)
            )
        table = pd.concat(tables, ignore_index=True)
        table["example"] = [
            "".join(excerpt(before, match, after, EXAMPLE_WORDS)).strip()
            for before, match, after in table[["before", "match", "after"]].to_numpy()
        ]
        table = table.groupby(["compound", "reason"], as_index=False).agg({"count": "sum", "example": "first"})
        return table.sort_values(["compound", "count"], ascending=[True, False], ignore_index=True)

    def notes(self) -> list[str]:
        """`missed`, as a sentence a row."""
        return [
            f"{compound}: not counted {'once' if count == 1 else f'{count:,} times'}, because {reason}: {example!r}"
            for compound, reason, count, example in self.missed.to_numpy()
        ]


def search(corpus: Corpus, compounds: Sequence[str | Target], cache: Cache, jobs: int | None = None) -> Found:
    """The uses of some compounds in all the corpus's years, with the counts and ids that a study gives them."""
    language = get_language(corpus.language)
    listed = {target.name: target for target in compounds if isinstance(target, Target)}
    names = _names([typed.name if isinstance(typed, Target) else typed for typed in compounds], language)
    targets = [listed.get(name, Target(name)) for name in names]
    keys = Spellings(targets, language, raw=True).skeletons()
    store, corpus_sizes = sifted(corpus, cache, Workers(jobs), keys=keys)
    return Found(targets, corpus_sizes, store)


def _names(compounds: Sequence[str], language: Language) -> list[str]:
    if not compounds:
        raise StudyError('Name at least one compound, such as "gold mine".')
    names: dict[tuple[str, str], str] = {}
    for compound in map(language.compound, compounds):
        if (name := names.setdefault((compound.modifier, compound.head), compound.name)) != compound.name:
            notice(f"{compound.name!r} is a spelling of {name!r}, and is counted under that name.")
    return list(names.values())


def sample(corpus: Corpus, cache: Cache, jobs: int | None = None) -> Store:
    """Text in which to seek the corpus's own compounds: all of it, but no more than SAMPLE_BYTES of raw text."""
    return sifted(corpus, cache, Workers(jobs), most_bytes=SAMPLE_BYTES).store
