"""The rating that people would give a compound, its modifier and its head, as columns of its verdict and in words."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from compound_drift.approaches.figurative.judge import JUDGED_LANGUAGES
from compound_drift.approaches.rating import model, probes
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.study import RATINGS
from compound_drift.language import get_language

NAMES = dict(zip(RATINGS, ("rating", "rating_modifier", "rating_head"), strict=True))
FIGURES = [name + end for name in NAMES.values() for end in ("", "_low", "_high")]
EVIDENCE = ["rating_uses", "rating_first_year", "rating_last_year"]
COLUMNS = [*FIGURES, *EVIDENCE, "rating_seen", "rating_sentence"]
SEEN = {
    "fitted": " It is one of the compounds on whose human ratings the predictor was fitted.",
    "model-labelled": " The predictor was trained on a model-labelled rating of it.",
    "no": "",
}
NOTE = (
    f"A rating is a model's guess at how literal people would call a compound, from 0 (not at all) to {model.TOP}, "
    f"with a {model.COVERAGE:.0%} interval. It rests on the latest uses here and on what the words mean today, so with "
    "old text it leans towards today's sense."
)


def _seen(compounds: Sequence[str], fitted: Iterable[str]) -> list[str]:
    """Whether training had each compound, in any spelling."""
    taught = (probes.SHIPPED / probes.TAUGHT).read_text(encoding="utf-8").splitlines()
    known = {
        name.replace(" ", ""): how for how, names in (("model-labelled", taught), ("fitted", fitted)) for name in names
    }
    spellings = (sorted(get_language("en").compound(name).wholes) for name in compounds)
    return [next((known[whole] for whole in wholes if whole in known), "no") for wholes in spellings]


def _sentence(row: dict[str, Any]) -> str:
    whole, modifier, head = (
        f"{row[name]:.1f} ({row[f'{name}_low']:.1f} to {row[f'{name}_high']:.1f})" for name in NAMES.values()
    )
    count, first, last = (row[name] for name in EVIDENCE)
    uses = f"{count} use{'s' * (count != 1)} of {first}{f' to {last}' * (first != last)}"
    return (
        f"Predicted rating, from 0 to {model.TOP} (literal), with {model.COVERAGE:.0%} intervals: "
        f"{whole}, modifier {modifier}, head {head}, from {uses}.{SEEN[row['rating_seen']]}"
    )


def _rated(uses: pd.DataFrame) -> pd.DataFrame:
    models, fitted = model.load()
    inputs = probes.inputs(probes.from_words(list(uses["compound"].unique())), uses)
    figures = np.column_stack(
        [each for name in NAMES for each in (models[name].predict(inputs), *models[name].interval(inputs))]
    )
    table = pd.DataFrame(figures.round(2), inputs.index, FIGURES)
    table[EVIDENCE] = inputs[["uses", "first_year", "last_year"]]
    table["rating_seen"] = _seen(list(table.index), fitted)
    return table.assign(rating_sentence=list(map(_sentence, table.to_dict("records"))))


def ratings(uses: pd.DataFrame, vectors: np.ndarray | None, compounds: Sequence[str], language: str) -> pd.DataFrame:
    """COLUMNS for each compound in turn. The first rows of `uses` are the judged ones, and have `vectors`."""
    table, why = pd.DataFrame(columns=COLUMNS), "there is no use to rate it by"
    if language not in JUDGED_LANGUAGES:
        why = f"the predictor knows only English, and has no {get_language(language).name} ratings to learn from"
    elif vectors is not None and len(probed := probes.from_uses(uses.head(len(vectors)), vectors)):
        try:
            table = _rated(probed)
        except StudyError as error:  # its encoder may be out of reach, which should not cost the history
            notice(f"The ratings are left out. {error}")
            why = "its encoder could not be had"
    table = table.reindex(compounds).astype(dict.fromkeys(FIGURES, float) | dict.fromkeys(EVIDENCE, "Int64"))
    return table.fillna({"rating_seen": "", "rating_sentence": f"No rating: {why}."}).reset_index(drop=True)
