"""Plots of features over time."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from compound_drift.base.feature_table import SETTING
from compound_drift.evaluation.trends import mean_intervals, with_classes
from compound_drift.report.style import (
    CLASS_COLOURS,
    COMPOUND_COLOURS,
    GREY,
    MARKERS,
    PALETTE,
    band,
    panels,
    plot,
    shared_legend,
    whole_ticks,
)

YEAR = "first year of the slice"


def setting_name(setting: Mapping[str, str] | pd.Series, joiner: str = " ") -> str:
    """ "BERT within cos-token cont-COMB l1, fine"."""
    details = " ".join(filter(None, (setting[column] for column in SETTING[2:]))).removeprefix("within direct ")
    return f"{setting['approach']}{joiner}{details}, {setting['granularity']}"


def in_units(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """One setting's rows as they are plotted, and what their axis says."""
    setting = rows.iloc[0]
    if setting["similarity"] == "direct":
        return rows.assign(value=rows["value"] * 1e6), "per million tokens"
    return rows, "similarity across time" if setting["estimate"] == "across" else "relatedness"


def compound_lines(ax: Axes, rows: pd.DataFrame, compounds: Sequence[str], linewidth: float = 0.8) -> None:
    """A line a compound, broken where a slice has no value."""
    slices = sorted(rows["slice"].unique())
    for compound, colour, marker in zip(compounds, cycle(COMPOUND_COLOURS), cycle(MARKERS), strict=False):
        drawn = rows[rows["compound"] == compound].set_index("slice")["value"].reindex(slices)
        ax.plot(drawn.index, drawn, color=colour, marker=marker, linewidth=linewidth, label=compound)


def trajectory(ax: Axes, rows: pd.DataFrame, classes: pd.DataFrame, compounds: Sequence[str], rating: str) -> None:
    """One setting: the class means with 95% intervals, or all compounds' mean if there are no classes."""
    rows, unit = in_units(rows)
    classed = with_classes(rows, classes, rating)
    means = mean_intervals(classed if len(classed) else rows.assign(group="all"), ["group", "slice"])
    for group, drawn in means.groupby("group"):
        label = "mean of all compounds" if group == "all" else f"{group} class (mean, 95% interval)"
        # With two or three compounds an interval can be far wider than the measure's range.
        drawn = drawn.assign(
            low=drawn["low"].clip(lower=rows["value"].min()), high=drawn["high"].clip(upper=rows["value"].max())
        )
        band(ax, drawn, "slice", CLASS_COLOURS.get(str(group), GREY), label, linewidth=2.2)
    compound_lines(ax, rows, compounds)
    ax.set(title=setting_name(rows.iloc[0], "\n"), xlabel=YEAR, ylabel=unit)
    whole_ticks(ax)


@plot
def trajectories(
    features: pd.DataFrame, classes: pd.DataFrame, compounds: Sequence[str], rating: str = "compound", columns: int = 3
) -> Figure:
    """A panel for each setting of `features`, in the order in which they appear."""
    settings = list(features.groupby(SETTING, observed=True, sort=False))
    figure, axes = panels(len(settings), columns, 3.3, 2.7)
    for ax, (_, rows) in zip(axes, settings, strict=True):
        trajectory(ax, rows, classes, compounds, rating)
    shared_legend(figure, axes, columns=3 if len(axes) > 1 else 2)
    return figure


@plot
def correlation_by_slice(correlations: pd.DataFrame) -> Figure:
    spaces = list(correlations.groupby("approach", sort=False))
    figure, axes = panels(len(spaces), 2, 4.8, 3, sharey=True)
    for ax, (approach, rows) in zip(axes, spaces, strict=True):
        lines = rows.pivot(index="slice", columns="vectors", values="spearman")  # a gap stays a gap
        for (vectors, values), colour, marker in zip(lines.items(), PALETTE, cycle(MARKERS), strict=False):
            ax.plot(values.index, values, color=colour, marker=marker, linewidth=1, label=vectors)
        ax.axhline(0, color=GREY, linewidth=0.6)
        ax.set(title=approach, xlabel=YEAR, ylabel="Spearman's ρ with the rating")
    shared_legend(figure, axes, columns=4 if len(axes) > 1 else 3)
    return figure


@plot
def hits_and_misses(rows: pd.DataFrame, classes: pd.DataFrame, missed: pd.Series, rating: str) -> Figure:
    """One setting's class means, beside the means of the compounds that it gets right and wrong."""
    rows = with_classes(rows, classes, rating)
    wrong = rows["compound"].astype(str).map(missed).astype(bool)
    figure, axes = panels(2, 2, 4.8, 2.9, sharey=True)
    for ax, group in zip(axes, CLASS_COLOURS, strict=True):
        for name, colour in CLASS_COLOURS.items():
            means = rows[rows["group"] == name].groupby("slice")["value"].mean()
            ax.plot(means.index, means, color=colour, linewidth=2.2, label=f"{name} class")
        for label, drawn, colour, marker in (("hits", ~wrong, PALETTE[2], "o"), ("misses", wrong, PALETTE[6], "x")):
            means = rows[drawn & (rows["group"] == group)].groupby("slice")["value"].mean()
            ax.plot(means.index, means, color=colour, marker=marker, linewidth=1, label=label)
        ax.set(title=f"Hits and misses in the {group} class", xlabel=YEAR, ylabel="mean cosine")
    shared_legend(figure, axes)
    return figure
