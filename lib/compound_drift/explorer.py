"""The widgets of notebooks/explore.ipynb."""

import html
import io
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import cache

import ipywidgets as widgets
import pandas as pd

from compound_drift.base.feature_table import matching
from compound_drift.base.messages import StudyError
from compound_drift.base.study import GRANULARITIES
from compound_drift.history.labels import read_labels
from compound_drift.labelling import labelling_widget
from compound_drift.report.cells import shown
from compound_drift.report.trace import Trace, as_image, histories
from compound_drift.study.scoring import Scoring
from compound_drift.traces import tracing, unlisted

ANY, OVERVIEW = "any", "overview"
ROWS = 25
STYLE = """<style>
.compound-drift { line-height: 1.45; } .compound-drift img { max-width: 100%; }
.compound-drift td, .compound-drift th { padding: 1px 8px; text-align: left; }
.compound-drift .note { opacity: 0.7; }
</style>"""


class _Progress(io.TextIOBase):
    """Shows notices and the bar that is moving. JupyterLab would put a widget's output into its hidden log."""

    def __init__(self, output: widgets.Output) -> None:
        self.output, self.notices = output, ""

    def write(self, text: str) -> int:
        if not text.strip():
            return len(text)
        is_bar = text.startswith("\r")
        self.notices += "" if is_bar else f"{text}\n"
        self.output.outputs = ({"output_type": "stream", "name": "stdout", "text": self.notices + text[1:] * is_bar},)
        return len(text)


def _live(render: Callable[..., str], **controls: widgets.ValueWidget) -> widgets.VBox:
    """Controls above a page that follows them, with its progress. A user's mistake takes the page's place."""
    page, progress = widgets.HTML().add_class("compound-drift"), widgets.Output()
    again = widgets.Button(description="Refresh")

    def update(_: object = None) -> None:
        page.value, outcome = "<p>Working…</p>", "<p>Stopped. Finished work is kept: press Refresh to go on.</p>"
        progress.outputs = ()
        try:
            with redirect_stderr(_Progress(progress)):
                outcome = STYLE + render(**{name: control.value for name, control in controls.items()})
        except StudyError as error:
            outcome = f"<p>{html.escape(str(error))}</p>"
        except KeyboardInterrupt:
            pass
        finally:
            page.value = outcome

    for control in controls.values():
        control.observe(update, "value")
    again.on_click(update)
    update()
    return widgets.VBox([widgets.HBox([*controls.values(), again], layout={"flex_flow": "row wrap"}), progress, page])


def _table(frame: pd.DataFrame, source: str) -> str:
    cells = frame.head(ROWS).astype(object).map(shown).to_html(index=False, border=0, classes="tex2jax_ignore")
    return f'{cells}<p class="note">{min(ROWS, len(frame))} of {len(frame):,} rows. {html.escape(source)}.</p>'


def compound_explorer(scoring: Scoring, first: str) -> widgets.VBox:
    """One compound's trace, with buttons to label its uses, or several compounds in one plot."""
    saved, labelling = scoring.setup.out / "labels.csv", widgets.VBox()

    @cache
    def traced(name: str, approach: str | None, layer: int, granularity: str) -> Trace:
        labels = read_labels(saved if saved.exists() else None)
        return tracing.trace(scoring, name, approach, layer, granularity, labels)

    usable = [approach.name for approach in tracing.traceable(scoring.features)]
    names = scoring.task.classes["compound"].tolist()
    compound = widgets.Combobox(first, options=names, description="Compound", continuous_update=False)
    others = widgets.Text(placeholder="others, with commas", description="Compare", continuous_update=False)
    approach = widgets.Dropdown(options=[OVERVIEW, *usable], description="Approach")
    layer = widgets.IntSlider(tracing.LAYER, 0, description="Layer", continuous_update=False)
    granularity = widgets.Dropdown(options=GRANULARITIES, description="Granularity")

    def fit_layers(_: object = None) -> None:
        depths = [last for name, last in tracing.last_layers(scoring).items() if approach.value in (OVERVIEW, name)]
        layer.disabled, layer.max = not depths, depths[0] if depths else layer.max

    def render(compound: str, others: str, approach: str, layer: int, granularity: str) -> str:
        labelling.children = ()
        typed = [name for name in (compound, *others.split(",")) if name.strip()]
        traces = [traced(name, None if approach == OVERVIEW else approach, layer, granularity) for name in typed]
        if len(traces) == 1 and (told := traces[0].history):
            buttons = labelling_widget(told, traces[0].compound, saved, relabelled)
            labelling.children = [
                widgets.Accordion([buttons], titles=["Label its uses: your labels have the last word"])
            ]
        if len(traces) < 2:
            return traces[0]._repr_html_() if traces else "<p>Pick a compound, or type another.</p>"
        answers = "".join(f"<p>{html.escape(str(trace.history))}</p>" for trace in traces if trace.history)
        source = f'<p class="note">{html.escape(scoring.setup.source_line)}.</p>'
        return f'{answers}<img src="{as_image(histories(traces))}">{source}'

    def relabelled() -> None:
        traced.cache_clear()
        controls.children[-1].click()

    approach.observe(fit_layers, "value")
    fit_layers()
    box = _live(render, compound=compound, others=others, approach=approach, layer=layer, granularity=granularity)
    controls, progress, page = box.children
    return widgets.VBox([controls, progress, labelling, page])


def score_browser(scoring: Scoring) -> widgets.VBox:
    """The best settings among those that fit the filters."""
    scores = scoring.scores.table
    controls = {
        column: widgets.Dropdown(options=[ANY, *scores[column].unique()], description=column.capitalize())
        for column in ("rating", "span", "approach", "granularity", "estimate", "similarity")
    }

    def render(**chosen: str) -> str:
        rows = matching(scores, **{column: value for column, value in chosen.items() if value != ANY})
        return _table(rows.sort_values("accuracy", ascending=False, kind="stable"), scoring.setup.source_line)

    return _live(render, **controls)


def drift_browser(scoring: Scoring) -> widgets.VBox:
    """The corpus's own compounds, ranked by their drift."""
    ranked = cache(lambda occurrences: unlisted.drifting_compounds(scoring, occurrences))

    def render(occurrences: int, word: str, only_new: bool) -> str:
        rows = ranked(occurrences)
        wanted = [
            word.strip().lower() in name and not (only_new and listed)
            for name, listed in rows[["compound", "listed"]].to_numpy()
        ]
        return _table(rows[pd.Series(wanted, dtype=bool)], f"Study: {scoring.setup.study.name}")

    return _live(
        render,
        occurrences=widgets.Dropdown(options=[3, 5, 10, 25, 50], value=5, description="Uses a slice"),
        word=widgets.Text(description="Containing", continuous_update=False),
        only_new=widgets.Checkbox(description="Only those that the study does not list"),
    )
