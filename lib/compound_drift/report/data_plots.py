"""Plots of the corpus, the ratings and the method."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from compound_drift.base.study import RATINGS
from compound_drift.report.style import (
    BLUE,
    CLASS_COLOURS,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    panels,
    plot,
    shared_legend,
    whole_ticks,
)


@plot
def ratings_and_classes(ratings: pd.DataFrame, classes: pd.DataFrame) -> Figure:
    """Mean against deviation, or against rank where the ratings have no deviations."""
    table = classes.set_index("compound").join(ratings)
    rated = [rating for rating in RATINGS if table[f"{rating}_mean"].notna().any()]
    figure, axes = panels(len(rated), 3, 3.2, 2.8)
    for ax, rating in zip(axes, rated, strict=True):
        means, deviations, classed = (table[name] for name in (f"{rating}_mean", f"{rating}_sd", f"class_{rating}"))
        heights = deviations if deviations.notna().any() else means.rank(method="first")
        groups = {f"{name} class": (classed == name, colour, "o") for name, colour in CLASS_COLOURS.items()}
        groups["mid-range"] = (table["retained"] & (classed == ""), GREY, ".")
        groups["not retained"] = (~table["retained"], GREY, "x")
        for label, (drawn, colour, marker) in groups.items():
            ax.scatter(means[drawn], heights[drawn], s=14, color=colour, marker=marker, label=label, linewidths=0.8)
        ylabel = "standard deviation" if deviations.notna().any() else "rank among the compounds"
        ax.set(title=rating, xlabel="mean rating (higher is more literal)", ylabel=ylabel)
    shared_legend(figure, axes)
    return figure


@plot
def coverage(slices: pd.DataFrame, occurrences: pd.DataFrame) -> Figure:
    """How much text each fine slice has, and how many of the targets occur in it."""
    fine = slices[slices["granularity"] == "fine"].set_index("slice")
    attested = occurrences.query("granularity == 'fine' and occurrences > 0").groupby("slice").size()
    figure, axes = panels(2, 2, 4.6, 2.4)
    series = {
        "million tokens": fine["tokens"] / 1e6,
        "compounds that occur": attested.reindex(fine.index, fill_value=0),
    }
    for ax, (label, heights) in zip(axes, series.items(), strict=True):
        ax.bar(fine.index, heights, 0.9 * (fine["last_year"] - fine.index + 1), align="edge", color=BLUE)
        ax.set(xlabel="year", ylabel=label)
    return figure


@plot
def uses_by_slice(occurrences: pd.DataFrame, slices: pd.DataFrame, compounds: Sequence[str]) -> Figure:
    """A row for each compound, with a dot for each fine slice that has it. A dot's area is its rate."""
    fine = slices.query("granularity == 'fine' and tokens > 0")
    dots = occurrences[occurrences["compound"].isin(compounds) & (occurrences["occurrences"] > 0)].merge(fine)
    rates = dots["occurrences"] / dots["tokens"] * 1e6
    figure, (ax,) = panels(1, 1, 6, 0.9 + 0.3 * len(compounds))
    years = fine["slice"].min(), fine["last_year"].max() + 1
    ax.hlines(range(len(compounds)), *years, color="0.9", linewidth=0.8, zorder=0)
    middles, rows = (dots["slice"] + dots["last_year"] + 1) / 2, dots["compound"].astype(str).map(list(compounds).index)
    ax.scatter(middles, rows, np.maximum(260 * rates / rates.max(), 3), BLUE, alpha=0.75, linewidths=0)
    ax.set_yticks(range(len(compounds)), compounds, style="italic")
    ax.set(xlabel="year", ylim=(len(compounds) - 0.4, -0.6))
    ax.set_title(f"Largest dot: {rates.max():,.1f} per million tokens", loc="right", color="0.4")
    whole_ticks(ax)
    return figure


@plot
def method() -> Figure:
    """A schematic, in place of the 2025 paper's Figures 1 and 2. It shows no data."""
    figure, (ax,) = panels(1, 1, 9.6, 3.9)
    ax.set(xlim=(0, 100), ylim=(0, 42))
    ax.axis("off")

    def box(x: float, y: float, text: str, colour: str) -> None:
        style = {"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": colour}
        ax.text(x, y, text, ha="center", va="center", bbox=style)

    def arrow(start: tuple, end: tuple, colour: str, style: str = "<->") -> None:
        ax.annotate("", end, start, arrowprops={"arrowstyle": style, "color": colour, "linewidth": 1.4})

    for x, title in ((22, "1. Vectors in each slice"), (63, "2. A value a slice"), (90, "3. Classify")):
        ax.text(x, 41, title, ha="center", weight="bold")
    for x, name in ((9, "earlier slice"), (35, "later slice")):
        ax.text(x, 37, name, ha="center", color=GREY)
        for y, text in ((32, "modifier: gold"), (22, "compound: gold mine"), (12, "head: mine")):
            box(x, y, text, BLUE)
        box(x, 4, "the sentence", GREY)
        for y in (24, 14):
            arrow((x, y), (x, y + 6), GREEN)
        arrow((x, 5.8), (x, 10.2), GREEN)
    for y in (32, 22, 12):
        arrow((17.5, y), (26.5, y), PURPLE)
    ax.text(22, 33.3, "across time", ha="center", color=PURPLE)
    ax.text(36, 26.5, "within time", color=GREEN)
    arrow((45, 22), (50, 22), GREY, "->")
    xs = np.linspace(54, 74, 6)
    for ys, name in ((29 + np.array([0, 1, 0, 2, 1, 2]), "high"), (25 - np.array([0, 2, 5, 6, 10, 11]), "low")):
        ax.plot(xs, ys, "o-", color=CLASS_COLOURS[name])
    ax.text(64, 33.5, "stays close to its parts", ha="center", color=CLASS_COLOURS["high"])
    ax.text(60, 13, "drifts away", ha="center", color=CLASS_COLOURS["low"])
    arrow((53, 9), (76, 9), GREY, "->")
    ax.text(64, 6, "time", ha="center", color=GREY)
    arrow((78, 22), (82, 22), GREY, "->")
    box(91, 22, "support vector\nmachine:\nis it low or high\nin today's ratings?", ORANGE)
    note = "Transformers, which alone use the sentence, compare mean vectors (type level) or uses (token level)."
    ax.text(50, -0.5, note, ha="center", color=GREY)
    return figure
