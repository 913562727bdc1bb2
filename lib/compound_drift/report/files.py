"""Tables as CSV and LaTeX, plots as PNG and PDF. A user's words stay text in each."""

import re
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from compound_drift.base.cache import replacing
from compound_drift.report.style import GREY, STYLE

LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "ρ": r"$\rho$",
    "×": r"$\times$",
}
# What a spreadsheet would run as a formula.
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+( ± [\d.]+)?$)")
LONGEST_LATEX = 300


def write_text(path: Path, text: str) -> None:
    """All of it or nothing, as UTF-8."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def shown(value: object) -> str:
    """A cell as tables print it."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.0005 else f"{value:.1e}"
    return str(value)


def as_shown(frame: pd.DataFrame) -> pd.DataFrame:
    """Every cell and heading as tables print it."""
    return frame.reset_index(drop=True).astype(object).map(shown).rename(columns=lambda name: name.replace("_", " "))


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """With a quote before any text that a spreadsheet would run."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    text = {name: frame[name].astype(object).map(inert) for name in frame.select_dtypes(exclude="number")}
    write_text(path, frame.assign(**text).to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def _latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in text)


def write_table(frame: pd.DataFrame, stem: Path, caption: str) -> None:
    """`stem`.csv and, unless it is a long listing, `stem`.tex, which needs the booktabs package."""
    write_csv(frame, stem.with_suffix(".csv"))
    if len(frame) > LONGEST_LATEX:
        return
    columns = "".join("r" if pd.api.types.is_numeric_dtype(dtype) else "l" for dtype in frame.dtypes)
    cells = as_shown(frame).map(_latex).rename(columns=_latex).style.hide()
    options = {"column_format": columns, "hrules": True, "position_float": "centering", "caption": _latex(caption)}
    write_text(stem.with_suffix(".tex"), cells.to_latex(**options))


def write_figure(figure: Figure, stem: Path, source: str) -> None:
    """`source` goes in the corner, so that a plot that travels alone still says whose labels it shows."""
    with mpl.rc_context(STYLE):
        figure.supxlabel(source, x=0.995, ha="right", fontsize=7, color=GREY)
        with replacing(stem.with_suffix(".png")) as partial:
            figure.savefig(partial, dpi=150)
        figure.set_layout_engine("none")  # the layout is done, and it is half the work
        with replacing(stem.with_suffix(".pdf")) as partial:
            figure.savefig(partial, metadata={"CreationDate": None})
