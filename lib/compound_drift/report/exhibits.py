"""Saving a table or a plot, and describing it for a notebook and for the report."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from compound_drift.base.outputs import Outputs
from compound_drift.report import cells, files, names, style

TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("compound_drift.report"), autoescape=True)
ROWS_SHOWN = 60
# As many as a printed page holds, if they are numbers.
COLUMNS_SHOWN = 20
FILES = {"table": ("tables/{}.csv", "tables/{}.tex"), "figure": ("figures/{}.png", "figures/{}.pdf")}
PAPERS_FIGURES = "The paper's figures are on CCOHA with human ratings, and are not comparable like for like."


class Exhibit(NamedTuple):
    """A table or a plot that has been saved."""

    kind: str  # a key of FILES
    name: str
    caption: str
    files: list[str]
    content: str = ""  # a table's HTML, if it is shown, or a plot as a PNG in base 64
    width: int = 0  # of a plot, in CSS pixels
    phone: str = ""  # the plot with its panels stacked


def table_html(frame: pd.DataFrame) -> str:
    """As readers see it."""
    parts = cells.side_by_side(cells.columns(frame), lambda part: len(part) <= COLUMNS_SHOWN)
    return TEMPLATES.get_template("table.html").render(parts=parts)


@dataclass(frozen=True)
class Exhibits:
    """Writes a study's tables and plots. `source` says on each whose labels it shows."""

    outputs: Outputs
    source: str

    def _claim(self, kind: str, name: str) -> tuple[list[str], Path]:
        saved = [pattern.format(name) for pattern in FILES[kind]]
        return saved, [self.outputs.claim(each) for each in saved][0].with_suffix("")

    def table(self, frame: pd.DataFrame, name: str, caption: str, show: bool = True) -> Exhibit:
        """As CSV and LaTeX."""
        beside = frame.filter(regex=f"^{cells.PAPER}").notna().any(axis=None)
        caption = " ".join(filter(None, (caption, names.counterpart(name), PAPERS_FIGURES * int(beside))))
        saved, stem = self._claim("table", name)
        files.write_table(frame, stem, f"{caption} {self.source}.")
        if show and len(frame) > ROWS_SHOWN:
            caption += f" These are the first {ROWS_SHOWN} of {len(frame):,} rows."
        saved = saved[: 1 + (len(frame) <= files.LONGEST_LATEX)]
        return Exhibit("table", name, cells.shown(caption), saved, table_html(frame.head(ROWS_SHOWN)) if show else "")

    def figure(self, figure: Figure, name: str, caption: str, for_phones: bool = True) -> Exhibit:
        """As PNG and PDF. Making it `for_phones` too rearranges the figure."""
        saved, stem = self._claim("figure", name)
        files.write_figure(figure, stem, self.source)
        width, phone = round(figure.get_figwidth() * 96), io.BytesIO()
        with style.drawing():
            if for_phones and style.stack(figure):
                figure.savefig(phone, format="png", dpi=170)
        wide, narrow = (
            base64.b64encode(png).decode() for png in (stem.with_suffix(".png").read_bytes(), phone.getvalue())
        )
        caption = cells.shown(f"{caption} {names.counterpart(name)}".strip())
        return Exhibit("figure", name, caption, saved, wide, width, narrow)
