"""Compounds found in a corpus, with no study around them. Of raw text, only the sentences that may match are tagged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from compound_drift.base.cache import Cache, cache_root
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.study import BUILT_IN, Corpus, Slice, read_study
from compound_drift.base.workers import Workers
from compound_drift.compounds.collocations import frequent_compounds
from compound_drift.compounds.matching import PLACE, Matcher, Spellings
from compound_drift.compounds.names import Target
from compound_drift.compounds.uses import COLUMNS, table_of_uses
from compound_drift.corpus.public.stored import public_corpus
from compound_drift.corpus.sieve import sifted
from compound_drift.corpus.store import Store
from compound_drift.language import Language, get_language

# Candidates are sought in about six million words of raw text, drawn from the whole corpus.
SAMPLE_BYTES = 36_000_000
EXAMPLE_WORDS = 5


@dataclass(frozen=True, eq=False)
class Found:
    """What a search found. Sentences are quoted only when `uses` is asked for."""

    targets: list[Target]
    # year, fields, words: the running words of the whole corpus.
    words: pd.DataFrame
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
        table["example"] = list(map(_example, table["before"], table["match"], table["after"]))
        table = table.groupby(["compound", "reason"], as_index=False).agg({"count": "sum", "example": "first"})
        return table.sort_values(["compound", "count"], ascending=[True, False], ignore_index=True)

    def notes(self) -> list[str]:
        """`missed`, as a sentence a row."""
        return [
            f"{compound}: not counted {'once' if count == 1 else f'{count:,} times'}, because {reason}: {example!r}"
            for compound, reason, count, example in self.missed.to_numpy()
        ]


def _example(before: str, match: str, after: str) -> str:
    words = len(before.split()) - EXAMPLE_WORDS
    start = before.split(maxsplit=words)[-1] if words > 0 else before
    return " ".join((start + match + after).split()[: 2 * EXAMPLE_WORDS + 2])[:200]


def corpus_of(argument: str | Path, language: str | None = None) -> Corpus:
    """The settings for what a user gave as a corpus: a file, a folder, a study file or its name, or `public`."""
    path = Path(argument).expanduser()
    is_study = path.suffix.lower() == ".toml" or (path / "study.toml").is_file()
    if is_study or (str(argument) in BUILT_IN and not path.exists()):
        corpus = read_study(argument).corpus
    elif str(argument) == "public" and not path.exists():
        corpus = public_corpus(cache_root())
    else:
        corpus = Corpus(path=path.resolve())
    return corpus.model_copy(update={"language": get_language(language.lower()).code}) if language else corpus


def search(corpus: Corpus, compounds: Sequence[str | Target], cache: Cache, jobs: int | None = None) -> Found:
    """The uses of some compounds in all the corpus's years, with the counts and ids that a study gives them."""
    language = get_language(corpus.language)
    listed = {target.name: target for target in compounds if isinstance(target, Target)}
    names = _names([typed.name if isinstance(typed, Target) else typed for typed in compounds], language)
    targets = [listed.get(name, Target(name)) for name in names]
    keys = Spellings(targets, language, raw=True).skeletons()
    store, words = sifted(corpus, cache, Workers(jobs), keys=keys)
    return Found(targets, words, store)


def _names(compounds: Sequence[str], language: Language) -> list[str]:
    if not compounds:
        raise StudyError('Name at least one compound, such as "gold mine".')
    names: dict[tuple[str, str], str] = {}
    for compound in map(language.compound, compounds):
        if (name := names.setdefault((compound.modifier, compound.head), compound.name)) != compound.name:
            notice(f"{compound.name!r} is a spelling of {name!r}, and is counted under that name.")
    return list(names.values())


def candidates(
    corpus: Corpus, cache: Cache, jobs: int | None = None, most: int = 1500, lasting: bool = False
) -> list[str]:
    """The corpus's own compounds, as `frequent_compounds` ranks them. Raw text of over SAMPLE_BYTES is sampled."""
    return frequent_compounds(sifted(corpus, cache, Workers(jobs), most_bytes=SAMPLE_BYTES).store, most, lasting)
