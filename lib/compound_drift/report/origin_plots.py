"""The plots on whether opaque compounds are born figurative: the answer, and every document behind it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from compound_drift.history.origins.courses import COURSES, END
from compound_drift.history.origins.findings import OVERALL, WITHIN_GENRE
from compound_drift.history.origins.record import MIDDLE, OPAQUE
from compound_drift.report.history_plots import SHARE_COLOURS
from compound_drift.report.style import BLUE, GREY, ORANGE, SKY, VERMILION, Picture, plot

COURSE_COLOURS = dict(zip(COURSES, (VERMILION, ORANGE, BLUE, SKY, "#E4E4E4"), strict=True))


def _ends(ax: Axes, shares: pd.DataFrame) -> None:
    """A line for each row of shares, from its earliest documents to its latest."""
    for number, row in enumerate(shares.dropna(subset="change").to_dict("records")):
        within, colour = row["compared"] == WITHIN_GENRE, VERMILION if row["third"] == OPAQUE else BLUE
        share, low, high = (np.array([row[f"earliest{end}"], row[f"latest{end}"]]) for end in ("", "_low", "_high"))
        places, label = np.arange(2) + 0.07 * within, f"{row['third']} third{', within genre' * within}"
        style: Any = {"ls": "--" if within else "-", "mfc": "white" if within else colour, "lw": 1.2 if within else 2}
        ax.errorbar(places, share, np.nan_to_num([share - low, high - share]), fmt="none", color=colour, lw=0.8)
        ax.plot(places, share, marker="o", ms=5, color=colour, label=label, zorder=9 - number, **style)
        if not within:
            ax.text(-0.07, share[0], f"{share[0]:.0%}", color=colour, ha="right", va="center")
            ax.text(1.14, share[1], f"{share[1]:.0%}", color=colour, va="center")
    ax.set(xlim=(-0.4, 1.45), ylim=(0, 1))
    ax.set_xticks([0, 1], [f"first {END}\ndocuments", f"last {END}\ndocuments"])
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _counts(ax: Axes, courses: pd.DataFrame) -> None:
    """The opaque third's courses, as bars."""
    height, courses = 0.8 / len(courses), courses.reset_index(drop=True)
    for number, row in enumerate(courses.to_dict("records")):
        places = np.arange(len(COURSES)) - 0.4 + height * (number + 0.5)
        counts = [row[course] for course in COURSES]
        bars = ax.barh(places, counts, 0.92 * height, color=list(COURSE_COLOURS.values()))
        ax.bar_label(bars, [f"{count} {row['corpus']}" for count in counts], padding=3, fontsize=8)
    ax.set_yticks(range(len(COURSES)), [course.replace(" from", "\nfrom") for course in COURSES])
    ax.set(title="The opaque compounds, one by one", xlabel="compounds", xmargin=0.3)
    ax.tick_params(left=False)
    ax.invert_yaxis()


@plot
def headline(shares: pd.DataFrame, courses: pd.DataFrame) -> Figure:
    """For `share_table` and `course_table`: each corpus's earliest and latest shares, and the courses."""
    shown = shares["compared"].isin([OVERALL, WITHIN_GENRE]) & (shares["third"] != MIDDLE)
    corpora = shares[shown].groupby("corpus", sort=False)
    figure = Picture(figsize=(2.5 * len(corpora) + 4, 3.9), layout="constrained")
    *axes, last = figure.subplots(1, len(corpora) + 1, width_ratios=[1] * len(corpora) + [1.3])
    for ax, (corpus, rows) in zip(axes, corpora, strict=True):
        _ends(ax, rows)
        ax.set_title(f"The {corpus} corpus")
    axes[0].set_ylabel("uses judged figurative")
    _counts(last, courses[courses["third"] == OPAQUE])
    if (entries := axes[0].get_legend_handles_labels())[0]:
        figure.legend(*entries, loc="outside upper left", ncols=4)
    return figure


@plot
def every_document(compounds: pd.DataFrame, documents: pd.DataFrame, corpus: str) -> Figure:
    """A dot for each of one corpus's `documents`, in a row for each of some `compounds`, by their course."""
    told = compounds.sort_values("first_year")
    lines = [
        line
        for course in COURSES
        if len(names := told["compound"][told["course"] == course])
        for line in (course.upper(), *names)
    ]
    figure, half = Picture(figsize=(9, 1.2 + 0.075 * len(lines)), layout="constrained"), -(-len(lines) // 2)
    second = lines[half:]
    if not second[0].isupper():
        second.insert(0, next(line for line in lines[half::-1] if line.isupper()))
    for ax, part in zip(figure.subplots(1, 2, sharex=True), (lines[:half], second), strict=True):
        rows = documents[documents["compound"].isin(part)]
        places = pd.Index(part, dtype=str).get_indexer(rows["compound"])
        dots = ax.scatter(rows["year"], places, 13, rows["score"], cmap=SHARE_COLOURS, vmin=0, vmax=1, lw=0, alpha=0.8)
        ax.set_yticks(range(len(part)), [line.lower() for line in part], size=8)
        for line, label in zip(part, ax.get_yticklabels(), strict=True):
            label.set_fontweight("bold" if line.isupper() else "normal")
        ax.set(ylim=(half + 1, -1), xlabel=f"year, in the {corpus} corpus", axisbelow=True)
        ax.tick_params(left=False)
        ax.grid(color=GREY, alpha=0.2, lw=0.5)
    figure.colorbar(dots, ax=ax, shrink=0.4, format=PercentFormatter(1), label="a document's uses judged figurative")
    return figure
