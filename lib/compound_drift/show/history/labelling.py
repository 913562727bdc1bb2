"""Labelling uses by clicking, in a notebook."""

import html
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ipywidgets as widgets
import pandas as pd

from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import replacing
from compound_drift.base.sheets import as_csv
from compound_drift.meaning.answer import Answer
from compound_drift.meaning.judge.protocol import LABELS
from compound_drift.meaning.labels import label_sheet, read_labels
from compound_drift.text.compounds.excerpts import excerpt

COLUMNS = ("use", "compound", "label")
AT_A_TIME = 5
WORDS = 60  # on each side of the compound


def _saved(path: Path) -> dict[str, tuple[str, str]]:
    """The compound and label of each use in the file, which must hold nothing that saving it again would lose."""
    if path.suffix.lower() != ".csv":
        raise StudyError(f"{path}: labels are saved as CSV, so choose a name that ends in .csv.")
    if not path.exists():
        return {}
    if label_sheet(path).columns != COLUMNS:
        raise StudyError(f"{path} is not a file of clicked labels, and would be written over. Choose another name.")
    return {row.use: (row.cells["compound"], row.label) for row in read_labels(path).rows if row.table == str(path)}


def save_label(path: Path, use: str, compound: str, label: str | None) -> None:
    """Set or withdraw one label. The file is read each time, since several widgets may share it."""
    labels = _saved(path) | {use.lower(): (compound, label)}
    table = pd.DataFrame([(use, *rest) for use, rest in labels.items() if rest[1]], columns=COLUMNS)
    with replacing(path) as unfinished:
        unfinished.write_bytes(as_csv(table).encode())


def labelling_widget(
    answer: Answer, compound: str, path: str | Path, on_change: Callable[[], object] | None = None
) -> widgets.VBox:
    """A compound's uses, those most worth labelling first, each with a button for every label.

    Each click is saved in `path`, for `--labels`. With `on_change` there is a button that calls it.
    """
    path = Path(path).expanduser()
    uses = answer.uses[answer.uses["compound"] == compound]
    rows, status = widgets.VBox(), widgets.Label()
    back, forward = widgets.Button(description="Previous"), widgets.Button(description="Next")
    start = 0

    def report() -> None:
        count = sum(name == compound for name, _ in _saved(path).values())
        shown = f"Uses {min(start + 1, len(uses))} to {min(start + AT_A_TIME, len(uses))} of {len(uses):,}"
        status.value = f"{shown}; {count} labelled in {path.name}"

    def clicked(use: str, change: dict) -> None:
        save_label(path, use, compound, change["new"])
        report()

    def turn(step: int, _: object = None) -> None:
        nonlocal start
        start += step
        saved, lines = _saved(path), []
        for use in uses.iloc[start : start + AT_A_TIME].itertuples():
            label = saved.get(use.use.lower(), ("", use.label))[1] or None
            buttons = widgets.ToggleButtons(options=LABELS, value=label, style={"button_width": "6.5em"})
            buttons.observe(partial(clicked, use.use), "value")
            clear = widgets.Button(description="clear", layout={"width": "4.5em"})
            clear.on_click(lambda _, buttons=buttons: setattr(buttons, "value", None))
            # Neither the year nor the judge's answer is shown, so that they do not lead the user.
            before, match, after = map(html.escape, excerpt(use.before, use.match, use.after, WORDS))
            text = f'<div class="tex2jax_ignore mathjax_ignore" style="line-height: 1.4; margin-top: 0.6em">{before}'
            lines += [widgets.HTML(f"{text}<mark>{match}</mark>{after}</div>"), widgets.HBox([buttons, clear])]
        rows.children = lines
        back.disabled, forward.disabled = start == 0, start + AT_A_TIME >= len(uses)
        report()

    back.on_click(partial(turn, -AT_A_TIME))
    forward.on_click(partial(turn, AT_A_TIME))
    controls = [back, forward]
    if on_change:
        controls.append(widgets.Button(description="Update the answer", button_style="primary"))
        controls[-1].on_click(lambda _: on_change())
    turn(0)
    return widgets.VBox([rows, widgets.HBox([*controls, status])])
