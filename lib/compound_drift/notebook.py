"""What a notebook holds on to: its run, and ways to show and save what it finds."""

import ast
import html
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure

from compound_drift.base import feature_table as table
from compound_drift.base import messages
from compound_drift.base.messages import StudyError
from compound_drift.base.study import HOME
from compound_drift.pipeline.run import Options, Run
from compound_drift.report import files
from compound_drift.report.site import FINDING

QUIET = "COMPOUND_DRIFT_QUIET"
ROWS_SHOWN = 60


def start(variables: dict[str, Any], need_classes: bool = True) -> "Notebook":
    """Open the run that a notebook's parameters describe. Give it `globals()`.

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
    if Path.cwd() == HOME / "notebooks" and (HOME / "Makefile").exists():
        os.chdir(HOME)  # so that JupyterLab shares results/ with the command
    messages.quiet = QUIET in os.environ
    run = Run(**{name: variables[name] for name in Options.model_fields if name in variables})
    return Notebook(run if need_classes else run.for_trajectories)


def _paragraph(text: str, style: str = "", **metadata: Any) -> None:
    # The classes keep MathJax away from dollar signs in a user's words.
    markup = f'<p class="tex2jax_ignore mathjax_ignore" style="{style}">{html.escape(text)}</p>'
    display({"text/html": markup, "text/plain": text}, metadata=metadata, raw=True)


class Notebook:
    def __init__(self, run: Run) -> None:
        self.run, self.study = run, run.study
        self.say(f"{run.source_line}. {self.study.corpus.note}")

    def say(self, text: str) -> None:
        _paragraph(text)

    def finding(self, text: str) -> None:
        """The report puts these first."""
        _paragraph(text, "border-left: 4px solid #0072B2; padding: 0.4em 0.8em", **{FINDING: True})

    def left_out(self, what: str, why: str) -> None:
        _paragraph(f"Left out: {what}, because {why}.", "color: #666; font-style: italic")

    def _lacking(self, need: str) -> str | None:
        run = self.run
        if need == "classes":
            return None if run.classified else "the compounds have no ratings, or too few, to make classes from"
        if need == "ratings":
            return None if run.ratings is not None and run.classified else "the run has no ratings"
        if need == "grid":
            return None if len(self.grid) else "the study has no approach of the 2025 paper"
        if need == "corpus":
            return "the corpus is not here" if run.stored else None
        wanted = need.split(" or ")
        if set(wanted) & {*run.approaches, *["transformers"] * bool(run.transformers)}:
            return None
        return run.skipped.get(need, f"the study does not run {need}")

    def has(self, what: str, *needs: str) -> bool:
        """Whether the run has what `what` needs; if not, say that it is left out.

        A need is "classes", "ratings", "grid", "corpus", "transformers", an approach, or several joined by "or".
        """
        if why := next(filter(None, map(self._lacking, needs)), None):
            self.left_out(what, why)
        return not why

    def table(self, frame: pd.DataFrame, name: str | None, caption: str, show: bool = True) -> None:
        """Show a table and, if it has a name, save it under tables/."""
        if frame.empty:
            self.left_out(f'"{caption}"', "the study gives no values for it")
            return
        if any(column.startswith("paper_") for column in frame):
            caption += " Columns marked “paper” are the published figures, on CCOHA: not comparable like for like."
        if name:
            files.write_table(frame, self.run.out / "tables" / name, f"{caption} {self.run.source_line}.")
        if show:
            _paragraph(caption + (f" (tables/{name}.csv)" if name else ""), "font-weight: bold")
            cells = frame.head(ROWS_SHOWN).astype(object).map(files.shown).rename(columns=lambda c: c.replace("_", " "))
            with pd.option_context("display.max_colwidth", None):
                display(HTML(cells.to_html(index=False, border=0, classes="tex2jax_ignore mathjax_ignore")))
            if len(frame) > ROWS_SHOWN:
                self.say(f"These are the first {ROWS_SHOWN} of {len(frame):,} rows.")

    def figure(self, figure: Figure | None, name: str, caption: str) -> None:
        """Show a plot and save it under figures/."""
        if figure is None:
            self.left_out(f'"{caption}"', "the study gives no values for it")
            return
        stem = self.run.out / "figures" / name
        files.write_figure(figure, stem, self.run.source_line)
        _paragraph(f"{caption} (figures/{name}.pdf)", "font-weight: bold")
        display(Image(stem.with_suffix(".png").read_bytes(), width=round(figure.get_figwidth() * 96), alt=caption))

    def say_permutations(self) -> None:
        """How far the search on permuted labels went."""
        settings = self.study.selection
        if not settings.permutations:
            self.left_out("the search on permuted labels", "the study asks for no permutations")
            return
        most = settings.permutation_settings
        fewer = f" It searches at most {most} settings of each approach, so the full search's would be higher."
        self.say(f"The permuted figure is the mean best over {settings.permutations} shuffles.{fewer if most else ''}")

    @cached_property
    def examples(self) -> list[str]:
        """The study's own choice of sample compounds, or else the best attested of each class."""
        fine = self.run.side_table("occurrences").query("granularity == 'fine' and occurrences > 0")
        ranked = fine.groupby("compound").size().sort_values(ascending=False, kind="stable").index
        ranked = ranked[ranked.isin(self.run.classes["compound"])]
        chosen = [name for name in self.study.report.examples if name in ranked]
        classes = self.run.classes.set_index("compound")[f"class_{self.run.rating}"][ranked]
        by_class = [name for group in ("high", "low") for name in ranked[classes == group][:2]]
        return chosen or by_class or list(ranked[:4])

    def rows(self, settings: Iterable[dict[str, str]]) -> pd.DataFrame:
        """The feature rows of some settings, each given by as many columns as it takes, in that order."""
        settings = list(settings)
        features = self.run.features({setting["approach"] for setting in settings})
        return table.concat(table.matching(features, **setting) for setting in settings)

    @cached_property
    def grid(self) -> pd.DataFrame:
        """The scores of the 2025 paper's grid, for both spans."""
        scores = self.run.scoring.scores.table
        return scores[table.in_2025_grid(scores)]

    @property
    def diachronic(self) -> pd.DataFrame:
        return table.matching(self.grid, span="diachronic")
