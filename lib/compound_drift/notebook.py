"""How a notebook opens its study, and shows and saves what it finds."""

import ast
import html
import math
import os
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure

from compound_drift.base import messages
from compound_drift.base.cache import results_root
from compound_drift.base.feature_table import matching
from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import Outputs
from compound_drift.base.study import Slice
from compound_drift.papers.grids import in_2025_grid
from compound_drift.report import files
from compound_drift.report.site import FINDING
from compound_drift.study.scoring import Scoring, scoring_of
from compound_drift.study.setup import Options, set_up

IN_A_RUN = "COMPOUND_DRIFT_IN_A_RUN"
ROWS_SHOWN = 60
WORKED_USES = 20


def start(variables: dict[str, Any], need_classes: bool = True) -> "Notebook":
    """Open the study that a notebook's parameters describe. Give it `globals()`.

    With `need_classes`, ratings that make no classes are an error; without it they are set aside.
    """
    # papermill only warns about a misspelt parameter, and the notebook would run on the default.
    for cell in variables.get("In", []):
        if cell.startswith("# Parameters\n"):
            names = {node.id for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name)}
            if unknown := sorted(names - set(Options.model_fields) - {"float"}):
                raise StudyError(
                    f"Unknown parameter {', '.join(unknown)}; there are {', '.join(Options.model_fields)}."
                )
    os.chdir(results_root().parent)  # so that paths mean in JupyterLab what they mean to the command
    messages.quiet = IN_A_RUN in os.environ
    setup = set_up(**{name: variables[name] for name in Options.model_fields if name in variables})
    return Notebook(scoring_of(setup, need_classes))


def _paragraph(text: str, style: str = "", **metadata: Any) -> None:
    # The classes keep MathJax away from dollar signs in a user's words.
    markup = f'<p class="tex2jax_ignore mathjax_ignore" style="{style}">{html.escape(text)}</p>'
    display({"text/html": markup, "text/plain": text}, metadata=metadata, raw=True)


class Notebook:
    """Shows what a notebook finds, and saves its tables and plots."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring, self.setup, self._outputs = scoring, scoring.setup, Outputs(scoring.setup.out)
        self.say(f"{self.setup.source_line}. {self.setup.study.corpus.note}")
        # An edited cell or another seed would leave a run's tables and plots at odds with its report.
        if IN_A_RUN not in os.environ and self._outputs.provenance().get("files"):
            self._outputs = Outputs(self.setup.out / "experiments")
            self.say("The finished run is left alone: tables and plots are saved in its folder experiments/.")

    def say(self, text: str) -> None:
        _paragraph(text)

    def finding(self, text: str) -> None:
        """The report puts these first."""
        _paragraph(text, "border-left: 4px solid #0072B2; padding: 0.4em 0.8em", **{FINDING: True})

    def left_out(self, what: str, why: str) -> None:
        _paragraph(f"Left out: {what}, because {why}.", "color: #666; font-style: italic")

    def _lacking(self, need: str) -> str | None:
        features, task = self.scoring.features, self.scoring.task
        if need == "classes":
            return None if task.ratings else "the compounds have no ratings, or too few, to make classes from"
        if need == "ratings":
            return None if task.rated is not None and task.ratings else "the run has no ratings"
        if need == "grid":
            return (
                None if in_2025_grid(self.scoring.scores.table).any() else "the study has no approach of the 2025 paper"
            )
        if need == "corpus":
            return None if features.plan else "the corpus is not here"
        if set(need.split(" or ")) & {approach.table for approach in features.approaches}:
            return None
        return features.skipped.get(need, f"the study does not run {need}")

    def has(self, what: str, *needs: str) -> bool:
        """Whether the run has what `what` needs; if not, say that it is left out.

        A need is "classes", "ratings", "grid", "corpus", an approach's table, or several joined by "or".
        """
        if why := next(filter(None, map(self._lacking, needs)), None):
            self.left_out(what, why)
        return not why

    def _stem(self, name: str, *suffixes: str) -> Path:
        return [self._outputs.claim(f"{name}.{suffix}") for suffix in suffixes][0].with_suffix("")

    def check(self, name: str, by_hand: float, stored: float) -> None:
        """Set a value that a cell has worked out beside the one that the study has stored."""
        if math.isclose(by_hand, stored, rel_tol=1e-4, abs_tol=1e-5 * (abs(stored) > 1e-3)):
            self.say(f"By hand, {name} is {by_hand:.4g}, which equals the stored value.")
        else:
            self.finding(f"By hand, {name} is {by_hand:.4g}. That differs from the study's stored value, {stored:.4g}.")

    def table(self, frame: pd.DataFrame, name: str | None, caption: str, show: bool = True) -> None:
        """Show a table and, if it has a name, save it under tables/."""
        if frame.empty:
            self.left_out(f'"{caption}"', "the study gives no values for it")
            return
        if any(column.startswith("paper_") for column in frame):
            caption += " Columns marked “paper” are the published figures, on CCOHA: not comparable like for like."
        if name:
            files.write_table(frame, self._stem(f"tables/{name}", "csv", "tex"), f"{caption} {self.setup.source_line}.")
        if show:
            _paragraph(caption + (f" (tables/{name}.csv)" if name else ""), "font-weight: bold")
            cells = files.as_shown(frame.head(ROWS_SHOWN))
            with pd.option_context("display.max_colwidth", None):
                display(HTML(cells.to_html(index=False, border=0, classes="tex2jax_ignore mathjax_ignore")))
            if len(frame) > ROWS_SHOWN:
                self.say(f"These are the first {ROWS_SHOWN} of {len(frame):,} rows.")

    def figure(self, figure: Figure | None, name: str, caption: str) -> None:
        """Show a plot and save it under figures/."""
        if figure is None:
            self.left_out(f'"{caption}"', "the study gives no values for it")
            return
        stem = self._stem(f"figures/{name}", "png", "pdf")
        files.write_figure(figure, stem, self.setup.source_line)
        _paragraph(f"{caption} (figures/{name}.pdf)", "font-weight: bold")
        display(Image(stem.with_suffix(".png").read_bytes(), width=round(figure.get_figwidth() * 96), alt=caption))

    def say_permutations(self) -> None:
        """How far the search on permuted labels went."""
        settings = self.setup.study.selection
        if not settings.permutations:
            self.left_out("the search on permuted labels", "the study asks for no permutations")
            return
        most = settings.permutation_settings
        fewer = f" It searches at most {most} settings of each approach, so the full search's would be higher."
        self.say(f"The permuted figure is the mean best over {settings.permutations} shuffles.{fewer if most else ''}")


def examples(scoring: Scoring) -> list[str]:
    """The study's own choice of sample compounds, or else the best attested of each class."""
    fine, task = (
        scoring.features.side_table("occurrences").query("granularity == 'fine' and occurrences > 0"),
        scoring.task,
    )
    ranked = fine.groupby("compound").size().sort_values(ascending=False, kind="stable").index
    ranked = ranked[ranked.isin(task.classes["compound"])]
    chosen = [name for name in scoring.setup.study.report.examples if name in ranked]
    classes = task.classes.set_index("compound")[f"class_{task.rating}"][ranked]
    return chosen or [name for group in ("high", "low") for name in ranked[classes == group][:2]] or list(ranked[:4])


def worked_example(scoring: Scoring, granularity: str) -> tuple[str, Slice]:
    """A sample compound, and a slice in which it has enough uses to mean something and few enough to read."""
    compound, occurrences = examples(scoring)[-1], scoring.features.side_table("occurrences")
    counts = matching(occurrences, compound=compound, granularity=granularity).set_index("slice")["occurrences"]
    first = (counts[counts > 0] - WORKED_USES).abs().idxmin()
    return compound, next(span for span in scoring.setup.study.slices.of(granularity) if span.first == first)
