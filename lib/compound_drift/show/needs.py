"""A cell names what it needs in its first line, and is passed over in a study that lacks it.

    # The worked example needs: frequency, corpus

In its place the notebook says that the worked example is left out, and why. `# Needs: ...` says nothing.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from compound_drift.study.approaches import registry
from compound_drift.study.scoring import Scoring
from compound_drift.text.language import get_language

NEEDS = re.compile(r"# (?:(?P<what>.+) needs?|Needs): (?P<needs>.+)\n?")
NO_CLASSES = "the compounds have no ratings, or too few, to make classes from"


def lacking_in(scoring: Scoring) -> dict[str, str]:
    """For each thing that a cell can need, why the study lacks it, or "" if it does not."""
    features, task = scoring.features, scoring.task
    language = get_language(scoring.setup.study.corpus.language)
    no_classes = "" if task.ratings else NO_CLASSES
    has_grid = any(2025 in approach.papers for approach in features.approaches)
    lacking = {
        "classes": no_classes,
        "ratings": no_classes or ("the ratings are not here" if task.rated is None else ""),
        "no classes": "the study has classes to compare" if task.ratings else "",
        "the 2025 grid": "" if has_grid else "the study has no approach of the 2025 paper",
        "compounds written open": "" if language.written_open else f"{language.name} writes its compounds closed",
        "corpus": "" if features.plan else "the corpus is not here",
    }
    for table in (approach.table for approach in registry.APPROACHES):
        lacking[table] = features.skipped.get(table, f"the study does not run {table}")
    return lacking | {approach.table: "" for approach in features.approaches}


@dataclass(frozen=True)
class Guard:
    """One of IPython's input transformers. A comment that names anything unknown is only a comment."""

    lacking: Mapping[str, str]

    def __call__(self, lines: list[str]) -> list[str]:
        if not (comment := NEEDS.fullmatch(lines[0] if lines else "")):
            return lines
        needs = [need.split(" or ") for need in comment["needs"].strip().split(", ")]
        if not all(name in self.lacking for alternatives in needs for name in alternatives):
            return lines
        unmet = [alternatives for alternatives in needs if all(self.lacking[name] for name in alternatives)]
        if not unmet:
            return lines
        if not (what := comment["what"]):
            return ["pass\n"]
        why = self.lacking[unmet[0][0]] if len(unmet[0]) == 1 else f"the study does not run {' or '.join(unmet[0])}"
        return [f"book.left_out({what[0].lower() + what[1:]!r}, {why!r})\n"]
