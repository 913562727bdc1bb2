"""What an approach says about itself. Everything else asks this object, and never looks at its name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from compound_drift.base.cache import Piece
from compound_drift.base.settings import Study, Table
from compound_drift.study.approaches.plan import Plan
from compound_drift.study.feature_table import Signal

SideTables = Mapping[str, Callable[[Plan], pd.DataFrame]]
Setting = Mapping[str, str]
SUMMARISED_PAIRS = ("comp-modif", "comp-head", "modif-head", "comp-preposition", "modif-cont", "head-cont")


class Param(NamedTuple):
    """What the column `param` counts, and the letter before its number."""

    meaning: str
    letter: str

    def text(self, number: int) -> str:
        """As the feature table spells it."""
        return f"{self.letter}{number}"

    def number(self, text: str) -> int:
        """The inverse of `text`."""
        return int(text.removeprefix(self.letter))


@dataclass(frozen=True)
class Approach:
    """A subclass gives `label`, `table` and `pieces`. The rest suits cosines that the papers do not have."""

    name: str  # in the feature table's column `approach`

    label = ""  # for readers
    about = ""  # a sentence for the report's glossary
    table = ""  # in the study file
    settings = Table  # the keys of that table
    family = "static"
    papers = frozenset[int]()  # the years of those whose grids have it
    param = Param("", "")
    portable = True  # whether it takes a new compound without retraining
    model = ""  # what `retrain` under [controls] calls it; without one, only the study's best gets controls
    separable = True  # whether a constituent can be counted apart from its compound
    classified = True  # whether its settings are scored one by one, or only serve the predictor

    def pieces(self, plan: Plan) -> list[Piece]:
        """The pieces of work, each of which writes ROWS."""
        raise NotImplementedError

    def members(self, study: Study) -> list["Approach"]:
        """What the study's table runs, which may be several approaches."""
        return [self]

    def unsuited(self, study: Study) -> str:
        """Why it cannot run on this machine or read this study's text, if it cannot."""
        return ""

    def prepare(self, plan: Plan) -> None:
        """Runs before any of the pieces is built."""

    def side_tables(self) -> SideTables:
        """What it can give for reading, besides features."""
        return {}

    def dimensions(self, study: Study, setting: Setting, side_table: Callable[[str], pd.DataFrame]) -> list[int]:
        """The length of the vectors behind a setting: one number, or one for each slice."""
        return [1]

    def lean(self, study: Study, setting: Setting, altered: bool) -> Study:
        """The cheapest study that gives one setting, on the corpus as it is or `altered` by a control."""
        return study

    def signal(self, setting: Setting, settings: pd.DataFrame) -> Signal | None:
        """What the predictor averages one of its `settings` into, or None if that is no candidate."""
        # Counts and word2vec are steadier on coarse slices.
        if setting["granularity"] != "coarse" or setting["similarity"] == "nn-cos":
            return None
        if setting["similarity"] == "nn-share":
            return self._signal(f"{self.name} neighbours", setting, portable=False)
        return self._signal(self.name, setting, self.portable)

    def _signal(self, source: str, setting: Setting, portable: bool) -> Signal | None:
        if setting["estimate"] == "across":
            return Signal(source, f"{setting['vectors']} across time", portable)
        return Signal(source, setting["vectors"], portable) if setting["vectors"] in SUMMARISED_PAIRS else None
