"""One compound's history, as frames, text, a plot and a self-contained page."""

import re
import textwrap
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from compound_drift.base.feature_table import matching
from compound_drift.history.answer import Answer
from compound_drift.report.cells import shown
from compound_drift.report.exhibits import TEMPLATES
from compound_drift.report.files import write_text
from compound_drift.report.history_page import fragment
from compound_drift.report.style import (
    CLASS_COLOURS,
    as_png,
    compound_style,
    inline,
    panels,
    plot,
    shared_legend,
    whole_ticks,
)
from compound_drift.report.time_plots import YEAR

# A corpus must not be able to move a terminal's cursor or turn its text around.
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """`print` it, show it in a notebook, or `save` it as a page."""

    compound: str
    source: str
    occurrences: pd.DataFrame  # slice, occurrences
    series: pd.DataFrame  # measure, method, slice, value, low, high, occurrences
    bands: pd.DataFrame  # measure, method, group, slice, low, high
    neighbours: pd.DataFrame  # slice, word, neighbours, years
    sentences: pd.DataFrame  # kind, year, document, before, match, after, literalness
    prediction: pd.DataFrame  # see docs/python.md
    notes: tuple[str, ...]
    history: Answer | None = None  # whether and when it turned figurative
    titles: Mapping[str, str] = field(default_factory=dict)  # each `method` in words

    def plot(self) -> Figure | None:
        """Frequency and the study's measures over time."""
        return histories([self])

    def _summary(self) -> str:
        attested = self.occurrences[self.occurrences["occurrences"] > 0]
        total, first = attested["occurrences"].sum(), attested["slice"].min()
        return f"{total:,} occurrence{'s' * int(total != 1)}, the first in the slice from {first}. {self.source}."

    def _by_slice(self) -> pd.DataFrame:
        """A row for each slice that has the compound."""
        values = self.series.set_index(["slice", "measure"])["value"].unstack(sort=False).rename_axis(columns=None)
        return self.occurrences.query("occurrences > 0").join(values, on="slice").astype(object).map(shown)

    def _predictions(self) -> list[str]:
        return [
            f"The {row.rating}: {row.predicted:.1f} ({row.predicted_class} class), where the study's ratings run from "
            f"{row.scale_low:.1f} (least literal) to {row.scale_high:.1f}. Of the compounds predicted most alike, "
            f"four in five are rated {row.low:.1f} to {row.high:.1f}."
            + (f" This one is rated {row.rated:.1f}." if pd.notna(row.rated) else "")
            + f" On held-out compounds the model's accuracy is {row.accuracy:.2f} "
            f"({row.accuracy_low:.2f} to {row.accuracy_high:.2f}), and Spearman's ρ {row.spearman:.2f}."
            for row in self.prediction.itertuples()
        ]

    def __str__(self) -> str:
        history = self._by_slice()
        keys = {name: chr(ord("A") + place) for place, name in enumerate(history.columns[2:])}
        methods = dict(zip(self.series["measure"], self.series["method"], strict=True))
        sections = {
            "Predicted compositionality (higher is more literal), by the study's ratings": self._predictions(),
            "Over time": history.rename(columns=keys).to_string(index=False).splitlines()
            + [f"{key}: {name} ({methods[name]})" for name, key in keys.items()],
            "Nearest neighbours": [
                f"{row.years}, {row.word}: {row.neighbours}" for row in self.neighbours.itertuples()
            ],
            "Sentences": [
                f"{row.year}, {row.kind}: {row.before}[{row.match}]{row.after} ({row.document})"
                for row in self.sentences.itertuples()
            ],
            "Notes": [*(self.history.notes if self.history else ()), *self.notes],
        }
        lines = [textwrap.fill(str(self.history), 110), ""] if self.history else []
        lines.append(f"{self.compound}: {self._summary()}")
        for title, entries in sections.items():
            wrapped = [textwrap.fill(entry, 110, initial_indent="  ", subsequent_indent="    ") for entry in entries]
            lines += ["", title, *wrapped] if entries else []
        return CONTROL.sub(" ", "\n".join(lines))

    def _render(self, template: str) -> str:
        return TEMPLATES.get_template(template).render(
            title=self.compound,
            trace=self,
            summary=self._summary(),
            history=self._by_slice(),
            answer=self.history and fragment(self.history, self.compound),
            predictions=self._predictions(),
            image=as_image(self.plot()),
        )

    def _repr_html_(self) -> str:
        return self._render("trace_body.html")

    def save(self, folder: str | Path) -> Path:
        """Write the page into a folder, and return its path."""
        path = Path(folder) / page_name(self.compound)
        write_text(path, self._render("trace.html"))
        return path


def page_name(compound: str) -> str:
    """A file name that is safe whatever the compound holds, and that no other compound gets."""
    name = "-".join(re.findall(r"[^\W_]+", compound))[:60]
    return f"{name}.html" if name == compound.replace(" ", "-") else f"{name}_{zlib.crc32(compound.encode()):08x}.html"


def as_image(figure: Figure | None) -> str:
    """As an address that holds the picture itself."""
    return "" if figure is None else inline(as_png(figure, 130))


@plot
def histories(traces: Sequence[Trace]) -> Figure:
    """A panel a measure. A single compound has the number of occurrences written at each point."""
    measures = list(
        dict.fromkeys(pair for trace in traces for pair in trace.series[["measure", "method"]].itertuples(False))
    )
    bands = pd.concat([trace.bands for trace in traces]).drop_duplicates()
    figure, axes = panels(len(measures), 2, 5, 2.6, sharex=True)
    for ax, (measure, method) in zip(axes, measures, strict=True):
        for group, drawn in matching(bands, measure=measure, method=method).groupby("group"):
            look: dict = {"color": CLASS_COLOURS[str(group)], "alpha": 0.2, "linewidth": 0}
            ax.fill_between(
                drawn["slice"], drawn["low"], drawn["high"], label=f"middle half of the {group} class", **look
            )
        for number, trace in enumerate(traces):
            drawn = (
                matching(trace.series, measure=measure, method=method)
                .set_index("slice")
                .reindex(trace.occurrences["slice"])
            )
            (line,) = ax.plot(drawn.index, drawn["value"], linewidth=1, label=trace.compound, **compound_style(number))
            # An interval from two or three sentences can be huge, and must not flatten everything else.
            bars = [[(first, row.low), (first, row.high)] for first, row in drawn.dropna(subset="low").iterrows()]
            ax.add_collection(
                mpl.collections.LineCollection(bars, colors=line.get_color(), linewidths=0.7, alpha=0.5), autolim=False
            )
            for first, row in drawn.query("occurrences > 0").iterrows() if len(traces) == 1 else ():
                ax.annotate(
                    f"{row.occurrences:.0f}", (first, row.value), (2, 4), textcoords="offset points", fontsize=6.5
                )
        ax.margins(y=0.15)
        ax.tick_params(labelbottom=True)
        words = next((trace.titles[method] for trace in traces if method in trace.titles), method)
        ax.set(title=words if words.lower() == method else f"{words}\n({method})", xlabel=YEAR, ylabel=measure)
        whole_ticks(ax)
    shared_legend(figure, axes, columns=3 if len(axes) > 1 else 2)
    return figure
