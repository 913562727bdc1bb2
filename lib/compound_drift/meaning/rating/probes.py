"""Two linear probes that guess the three ratings, one from a compound's words and one from its uses.

They are trained on model-labelled ratings. Each is also stored as trained without each of FOLDS parts of those, so that
any compound can be guessed by probes that have not seen it.
"""

import zlib
from collections.abc import Iterable, Sequence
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
from compound_drift.text.language import get_language

SHIPPED = Path(__file__).with_name("shipped")
PROBES, TAUGHT = "probes.safetensors", "taught.txt"
FORMAT_VERSION = 3
FOLDS = 10
WORDS, USES = ([f"{probe}_{rating}" for rating in RATINGS] for probe in ("words", "uses"))
MOST_USES, MOST_OF_A_DOCUMENT = 20, 3


class OtherJudge(StudyError):
    """The probes learnt from another judge's vectors."""


def folds_of(compounds: Iterable[str]) -> np.ndarray:
    """Each compound's fold. It goes by the two initials, which gray area, grey-areas and greyarea share."""
    initials = (modifier[:1] + head[:1] for modifier, head in map(get_language("en").constituents, compounds))
    return np.array([zlib.crc32(pair.encode()) % FOLDS for pair in initials], int)


@dataclass(frozen=True)
class Probes:
    """The shipped probes, or those that notebooks/models/rating.ipynb wrote."""

    folder: Path = SHIPPED
    held_out: bool = False  # whether each compound is guessed by the probes that were trained without its fold

    @property
    def key(self) -> tuple[str, str, bool]:
        """All that decides their guesses, but the judge and the text."""
        return ENCODER.revision, file_digest(self.folder / PROBES), self.held_out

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
        guesses = self.apply("words", word_vectors(tuple(compounds)), compounds)
        return pd.DataFrame(guesses, pd.Index(compounds, name="compound"), WORDS)

    def from_uses(self, uses: pd.DataFrame, vectors: np.ndarray, judge: Judge) -> pd.DataFrame:
        """Judged uses with their USES, less names and false matches. `vectors` are the judge's, row for row."""
        self.check(judge)
        # The second half of a vector is the mask's, which adds nothing here.
        guesses = self.apply("uses", vectors[:, :WIDTH], list(uses["compound"]))
        uses = uses.assign(**dict(zip(USES, guesses.T, strict=True)))
        return uses[~is_other(uses)]

    def apply(self, probe: str, vectors: np.ndarray, compounds: Sequence[str]) -> np.ndarray:
        """The three guesses of the probe `words` or `uses` for each vector. `compounds` go row for row."""
        weights = load_file(self.folder / PROBES)

        def guesses(name: str, rows: np.ndarray) -> np.ndarray:
            weight = weights[f"{name}.weight"]
            return rows[:, : weight.shape[1]].astype(float) @ weight.T + weights[f"{name}.bias"]

        if not self.held_out:
            return guesses(probe, vectors)
        if f"{probe}.0.weight" not in weights:
            raise StudyError(
                f"The probes in {self.folder} are of an earlier release, and cannot hold a study's compounds out. "
                "Train them again with notebooks/models/rating.ipynb."
            )
        found, folds = np.empty((len(vectors), len(RATINGS))), folds_of(compounds)
        for fold in range(FOLDS):
            found[folds == fold] = guesses(f"{probe}.{fold}", vectors[folds == fold])
        return found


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
