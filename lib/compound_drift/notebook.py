"""How a notebook opens its study, and shows and saves what it finds."""

import ast
import html
import math
import os
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from compound_drift.base import messages
from compound_drift.base.cache import results_root
from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import Outputs
from compound_drift.papers.grids import in_2025_grid
from compound_drift.report import names
from compound_drift.report.chapters import ASIDE, EXHIBIT, FINDING, LEFT_OUT
from compound_drift.report.exhibits import Exhibit, Exhibits
from compound_drift.study.samples import example, examples, listed_compound, require_uses, uses_of, worked_example
from compound_drift.study.scoring import Scoring, scoring_of
from compound_drift.study.setup import Options, set_up

__all__ = ["IN_A_RUN", "Notebook", "examples", "listed_compound", "start", "uses_of", "worked_example"]

IN_A_RUN = "COMPOUND_DRIFT_IN_A_RUN"
NO_CLASSES = "the compounds have no ratings, or too few, to make classes from"
NO_VALUES = "the study gives no values for it"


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
    scoring = scoring_of(setup, need_classes)
    if need_classes:
        require_uses(scoring)
    return Notebook(scoring)


def cost_in_words(scoring: Scoring) -> str:
    """What the cache lacks for these parameters, before any cell starts on it."""
    options, said = scoring.setup.options, []
    if models := [names.approach_in_words(each.name) for each in scoring.features.to_compute()]:
        said.append(
            f"Not in the cache for these parameters: {names.listed(models)}. A cell that needs one computes it first, "
            "which takes as long as in a first run. Interrupt the kernel to stop; finished work is kept."
        )
    if models and options.seed is not None:
        said.append("`seed` also decides how models are trained. `fold_seed` changes the folds alone.")
    if options.fold_seed is not None and scoring.task.ratings:
        said.append("With a new `fold_seed`, every setting is scored again once, and no model is trained for that.")
    return " ".join(said)


def _paragraph(text: str, style: str = "", **metadata: Any) -> None:
    # The classes keep MathJax away from dollar signs in a user's words.
    markup = f'<p class="tex2jax_ignore mathjax_ignore" style="{style}">{html.escape(text)}</p>'
    display({"text/html": markup, "text/plain": text}, metadata=metadata, raw=True)


class Notebook:
    """Shows what a notebook finds, and saves its tables and plots."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring, self.setup, outputs = scoring, scoring.setup, Outputs(scoring.setup.out)
        self._in_a_run = IN_A_RUN in os.environ
        _paragraph(f"{self.setup.source_line}. {self.setup.study.corpus.note}", "", **{ASIDE: True})
        # An edited cell or another seed would leave a run's tables and plots at odds with its report.
        if not self._in_a_run and outputs.provenance().get("files"):
            outputs = Outputs(self.setup.out / "experiments")
            self.say("The finished run is left alone: tables and plots are saved in its folder experiments/.")
        if not self._in_a_run and (cost := cost_in_words(scoring)):
            _paragraph(cost, "border-left: 4px solid #E69F00; padding: 0.4em 0.8em")
        self._exhibits = Exhibits(outputs, self.setup.source_line)

    @property
    def example(self) -> str:
        """The compound for worked steps."""
        return example(self.scoring)

    @property
    def lines(self) -> str:
        """For the caption of a plot over time: what its lines are."""
        task, shown, found = self.scoring.task, len(examples(self.scoring)), (uses_of(self.scoring) > 0).sum()
        if task.ratings:
            return f"Thick lines are the classes of the {task.rating} rating, and thin ones are sample compounds."
        return "Each line is a compound." + f" These are {shown} of the {found} that occur." * int(shown < found)

    def say(self, text: str) -> None:
        _paragraph(text)

    def finding(self, text: str) -> None:
        """The report's front page repeats these."""
        _paragraph(text, "border-left: 4px solid #0072B2; padding: 0.4em 0.8em", **{FINDING: True})

    def left_out(self, what: str, why: str) -> None:
        # The front page says once that there are no ratings.
        kind = ASIDE if why == NO_CLASSES else LEFT_OUT
        _paragraph(f"Left out: {what}, because {why}.", "color: #666; font-style: italic", **{kind: True})

    def _lacking(self, need: str) -> str | None:
        features, task = self.scoring.features, self.scoring.task
        if need in ("classes", "ratings") and not task.ratings:
            return NO_CLASSES
        if need in ("classes", "ratings"):
            return "the ratings are not here" if need == "ratings" and task.rated is None else None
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

    def check(self, name: str, by_hand: float, stored: float) -> None:
        """Set a value that a cell has worked out beside the one that the study has stored."""
        if math.isclose(by_hand, stored, rel_tol=1e-4, abs_tol=1e-5 * (abs(stored) > 1e-3)):
            self.say(f"By hand, {name} is {by_hand:.4g}, which equals the stored value.")
        else:
            self.finding(f"By hand, {name} is {by_hand:.4g}. That differs from the study's stored value, {stored:.4g}.")

    def table(self, frame: pd.DataFrame, name: str, caption: str, show: bool = True) -> None:
        """Save a table under tables/, and show it or only say that it is there."""
        if frame.empty:
            self.left_out(f"“{caption.rstrip('.')}”", NO_VALUES)
            return
        exhibit = self._exhibits.table(frame, name, caption, show)
        self._caption(exhibit)
        if show:
            display({"text/html": exhibit.content, "text/plain": name}, metadata={ASIDE: True}, raw=True)

    def figure(self, figure: Figure | None, name: str, caption: str) -> None:
        """Show a plot and save it under figures/."""
        if figure is None:
            self.left_out(f"“{caption.rstrip('.')}”", NO_VALUES)
            return
        exhibit = self._exhibits.figure(figure, name, caption, for_phones=self._in_a_run)
        self._caption(exhibit)
        about = {"image/png": {"width": exhibit.width, "alt": exhibit.caption}, ASIDE: True}
        display({"image/png": exhibit.content, "text/plain": name}, metadata=about, raw=True)

    def _caption(self, exhibit: Exhibit) -> None:
        """In a run it carries all that the report needs of the exhibit."""
        described = {EXHIBIT: exhibit._asdict()} if self._in_a_run else {}
        _paragraph(f"{exhibit.caption} ({exhibit.files[0]})", "font-weight: bold" * bool(exhibit.content), **described)

    def say_permutations(self) -> None:
        """How far the search on permuted labels went."""
        settings = self.setup.study.selection
        if not settings.permutations:
            self.left_out("the search on permuted labels", "the study asks for no permutations")
            return
        most = settings.permutation_settings
        fewer = f" It searches at most {most} settings of each approach, so the full search's would be higher."
        shuffles = names.counted(settings.permutations, "shuffle")
        self.say(f"The figure on shuffled labels is the mean best over {shuffles}.{fewer if most else ''}")
