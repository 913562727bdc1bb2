"""The evidence on the question, without any text: judged uses of rated compounds, and the compounds' classes."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative import judge, sample
from compound_drift.approaches.figurative.counting import units
from compound_drift.base.cache import Cache, replacing
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.outputs import Outputs
from compound_drift.base.study import HOME
from compound_drift.compounds.ratings import Ratings
from compound_drift.history.groups import group_of

FORMAT_VERSION = 1
PUBLISHED = HOME / "data" / "origins"
FILES = ("uses.parquet", "classes.parquet")
OPAQUE, MIDDLE, LITERAL = THIRDS = ("opaque", "middle", "literal")
MOST_A_DECADE = 10
LETTERS = 30  # on each side of a use, which tell that two corpora have the same passage


class Record(NamedTuple):
    """`uses`: corpus, compound, use, year, document, genre, figurative, other, shared. `classes`: see `classes_of`."""

    uses: pd.DataFrame
    classes: pd.DataFrame

    def save(self, outputs: Outputs) -> None:
        """Write what `load` reads."""
        for name, table in zip(FILES, self, strict=True):
            table.attrs = {"format_version": FORMAT_VERSION}
            with replacing(outputs.claim(name)) as partial:
                table.to_parquet(partial, index=False, compression="zstd", compression_level=19)

    @classmethod
    def load(cls, folder: Path = PUBLISHED) -> "Record":
        """By default, the published one of the open and the public corpus."""
        try:
            tables = [pd.read_parquet(folder / name) for name in FILES]
            versions = [table.attrs.pop("format_version") for table in tables]
        except (OSError, ValueError, KeyError) as error:
            raise StudyError(f"{folder} does not hold the {' and '.join(FILES)} that `origins` writes.") from error
        if max(versions) > FORMAT_VERSION:
            raise StudyError(f"{folder} was written by a later release; upgrade compound-drift.")
        return cls(*tables)


def thirds(ratings: pd.Series) -> pd.Series:
    """The lowest third of some compounds, the highest third and the rest. Ties go by the alphabet."""
    ranked, size = ratings.dropna().sort_index().sort_values(kind="stable"), ratings.count() // 3
    return pd.Series(np.repeat(THIRDS, [size, len(ranked) - 2 * size, size]), ranked.index, str)


def classes_of(listed: Ratings) -> pd.DataFrame:
    """Each rated `compound`, its `third` by the compound rating, and its `noun_third` among the noun-noun ones."""
    ratings = listed.table["compound_mean"]
    if ratings.count() < len(THIRDS):
        raise StudyError(f"Thirds need a `compound_mean` for 3 compounds or more, and {ratings.count()} have one.")
    third = thirds(ratings)
    ends = ratings.groupby(third).agg(["min", "max"])
    if (highest := ends.at[OPAQUE, "max"]) == ends.at[LITERAL, "min"]:
        raise StudyError(f"So many compounds are rated {highest:g} that the opaque and the literal third share it.")
    if tied := sorted({highest, ends.at[LITERAL, "min"]} & set(ends.loc[MIDDLE])):
        at = " and ".join(f"{rating:g}" for rating in tied)
        notice(f"A third ends among compounds with the same rating, {at}. The alphabet decides between them.")
    nouns = ratings[[target.noun_noun for target in listed.targets]]
    return pd.DataFrame({"third": third, "noun_third": thirds(nouns)}).fillna("").sort_index().reset_index()


def _passages(uses: pd.DataFrame) -> pd.Series:
    def letters(*columns: str) -> pd.Series:
        return (uses[columns[0]] + uses[columns[1]]).str.lower().str.replace("[^a-z]", "", regex=True)

    return letters("left", "before").str[-LETTERS:] + uses["compound"] + letters("after", "right").str[:LETTERS]


def judged_uses(found: Mapping[str, pd.DataFrame], genres: Mapping[str, str], cache: Cache, jobs: int) -> pd.DataFrame:
    """A sample of each corpus's table of uses, judged. `genres` names each corpus's field for the genre.

    A document is `shared` if another of the corpora has one of its uses, sampled or not.
    """
    passages, parts = {name: _passages(uses) for name, uses in found.items()}, []
    for name, uses in found.items():
        elsewhere = {passage for other in found if other != name for passage in passages[other]}
        shared = passages[name].isin(elsewhere).groupby(units(uses)).transform("any")
        uses = sample.drawn(uses.assign(shared=shared), uses["year"] // 10, MOST_A_DECADE)
        judged = judge.judge_uses(uses, cache, jobs)
        described = {"corpus": name, "document": units(uses), "genre": group_of(uses["fields"], genres[name])}
        parts.append(uses.assign(**described, figurative=judged.figurative.round(3), other=judged.other.round(3)))
    columns = ["corpus", "compound", "use", "year", "document", "genre", "figurative", "other", "shared"]
    return pd.concat(parts, ignore_index=True)[columns]
