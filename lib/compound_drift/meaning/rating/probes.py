"""Two linear probes that guess the three ratings, one from a compound's words and one from its uses.

They are trained on model-labelled ratings of compounds that people have not rated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open
from safetensors.numpy import load_file, save

from compound_drift.base.cache import digest, file_digest
from compound_drift.base.messages import StudyError
from compound_drift.base.settings import RATINGS
from compound_drift.meaning.evidence import is_other, units
from compound_drift.meaning.judge.protocol import Judge
from compound_drift.meaning.judge.trained import DESCRIPTION, TrainedJudge
from compound_drift.meaning.rating.words import ENCODER, WIDTH, word_vectors

SHIPPED = Path(__file__).with_name("shipped")
PROBES, TAUGHT = "probes.safetensors", "taught.txt"
FORMAT_VERSION = 2
WORDS, USES = ([f"{probe}_{rating}" for rating in RATINGS] for probe in ("words", "uses"))
MOST_USES, MOST_OF_A_DOCUMENT = 20, 3


class OtherJudge(StudyError):
    """The probes learnt from another judge's vectors."""


@dataclass(frozen=True)
class Probes:
    """The shipped probes, or those that notebooks/models/rating.ipynb wrote."""

    folder: Path = SHIPPED

    @property
    def key(self) -> tuple[str, str]:
        """All that decides their guesses, but the judge and the text."""
        return ENCODER.revision, file_digest(self.folder / PROBES)

    def taught(self) -> list[str]:
        """The compounds that they were trained on."""
        return (self.folder / TAUGHT).read_text(encoding="utf-8").splitlines()

    def check(self, judge: Judge) -> None:
        """Refuse any judge but the one whose vectors they learnt from. Another's would give plausible nonsense."""
        with safe_open(self.folder / PROBES, "np") as file:
            noted = file.metadata()
        if int(noted["version"]) > FORMAT_VERSION:
            raise StudyError(f"{self.folder} holds probes of a later release; upgrade compound-drift.")
        made_for = noted.get("judge")
        # Version 1 did not name its judge, which was the one installed with it.
        if made_for is None and (self.folder / DESCRIPTION).is_file():
            made_for = digest(TrainedJudge(self.folder).key)
        if made_for != digest(dict(judge.key)):
            raise OtherJudge(
                "The rating's probes were made for another judge. Train them for this one with "
                "notebooks/models/rating.ipynb."
            )

    def from_words(self, compounds: Sequence[str]) -> pd.DataFrame:
        """WORDS, by compound."""
        guesses = self._applied("words", word_vectors(tuple(compounds)))
        return pd.DataFrame(guesses, pd.Index(compounds, name="compound"), WORDS)

    def from_uses(self, uses: pd.DataFrame, vectors: np.ndarray, judge: Judge) -> pd.DataFrame:
        """Judged uses with their USES, less names and false matches. `vectors` are the judge's, row for row."""
        self.check(judge)
        # The second half of a vector is the mask's, which adds nothing here.
        guesses = self._applied("uses", vectors[:, :WIDTH])
        uses = uses.assign(**dict(zip(USES, guesses.T, strict=True)))
        return uses[~is_other(uses)]

    def _applied(self, probe: str, vectors: np.ndarray) -> np.ndarray:
        weights = load_file(self.folder / PROBES)
        return vectors.astype(float) @ weights[f"{probe}.weight"].T + weights[f"{probe}.bias"]


def as_stored(weights: dict[str, np.ndarray], judge: Judge) -> bytes:
    """The content of PROBES, for weights that were learnt from this judge's vectors."""
    return save(weights, {"version": str(FORMAT_VERSION), "judge": digest(dict(judge.key))})


def latest(uses: pd.DataFrame, most: int = MOST_USES) -> pd.DataFrame:
    """Each compound's latest uses, and few of any one document, since the ratings to predict are of today."""
    uses = uses.sort_values(["year", "use"], ascending=[False, True])
    return uses.groupby([uses["compound"], units(uses)]).head(MOST_OF_A_DOCUMENT).groupby("compound").head(most)


def inputs(words: pd.DataFrame, uses: pd.DataFrame, most: int = MOST_USES) -> pd.DataFrame:
    """`from_words`, with the means of `from_uses` over the latest `uses`, from `first_year` to `last_year`."""
    groups = latest(uses, most).groupby("compound")
    counts = groups["year"].agg(uses="size", first_year="min", last_year="max")
    return words.join(groups[USES].mean()).join(counts).fillna({"uses": 0}).astype({"uses": int})
