"""Tables as CSV and LaTeX, plots as PNG and PDF. A user's words stay text in each."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from compound_drift.base.cache import replacing
from compound_drift.report.cells import columns
from compound_drift.report.latex import latex
from compound_drift.report.style import GREY, drawing

# What a spreadsheet would run as a formula.
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+( ± [\d.]+)?$)")
LONGEST_LATEX = 300


def write_text(path: Path, text: str) -> None:
    """All of it or nothing, as UTF-8."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """With a quote before any text that a spreadsheet would run."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    text = {name: frame[name].astype(object).map(inert) for name in frame.select_dtypes(exclude="number")}
    write_text(path, frame.assign(**text).to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def write_table(frame: pd.DataFrame, stem: Path, caption: str) -> None:
    """`stem`.csv and, unless it is a long listing, `stem`.tex, which needs the booktabs package."""
    write_csv(frame, stem.with_suffix(".csv"))
    if len(frame) <= LONGEST_LATEX:
        write_text(stem.with_suffix(".tex"), latex(columns(frame), caption, stem.name))


def write_figure(figure: Figure, stem: Path, source: str) -> None:
    """`source` goes in the corner, so that a plot that travels alone still says whose labels it shows."""
    with drawing():
        # A figure with fixed margins makes no room below its axis.
        corner: Any = {} if figure.get_layout_engine() else {"y": 0.99, "va": "top"}
        figure.supxlabel(source, x=0.995, ha="right", fontsize=7, color=GREY, **corner)
        with replacing(stem.with_suffix(".png")) as partial:
            figure.savefig(partial, dpi=150)
        figure.set_layout_engine("none")  # the layout is done, and it is half the work
        with replacing(stem.with_suffix(".pdf")) as partial:
            figure.savefig(partial, metadata={"CreationDate": None})
