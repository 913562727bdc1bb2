"""Plots of features over time."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from compound_drift.base.wording import capitalised
from compound_drift.show import names
from compound_drift.show.style import (
    CLASS_COLOURS,
    band,
    compound_style,
    panels,
    plot,
    shared_legend,
    titled,
    whole_ticks,
)
from compound_drift.study.evaluation.trends import mean_intervals, with_classes
from compound_drift.study.feature_table import SETTING

YEAR = "first year of the slice"


def in_units(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """One setting's rows as they are plotted, and what their axis says."""
    setting = rows.iloc[0]
    if setting["similarity"] == "direct":
        return rows.assign(value=rows["value"] * 1e6), "per million tokens"
    if setting["similarity"] == "share":
        return rows, "change in share" if setting["estimate"] == "across" else "share figurative"
    return rows, "likeness across time" if setting["estimate"] == "across" else "likeness"


def compound_lines(ax: Axes, rows: pd.DataFrame, compounds: Sequence[str], linewidth: float = 0.8) -> None:
    """A line a compound, broken where a slice has no value."""
    slices = sorted(rows["slice"].unique())
    for number, compound in enumerate(compounds):
        drawn = rows[rows["compound"] == compound].set_index("slice")["value"].reindex(slices)
        ax.plot(drawn.index, drawn, linewidth=linewidth, label=compound, **compound_style(number))


def trajectory(ax: Axes, rows: pd.DataFrame, classes: pd.DataFrame, compounds: Sequence[str], rating: str) -> None:
    """One setting: the class means with 95% intervals, if there are classes, and some compounds."""
    rows, unit = in_units(rows)
    for group, drawn in mean_intervals(with_classes(rows, classes, rating), ["group", "slice"]).groupby("group"):
        label = f"{group} class (mean, 95% interval)"
        # With two or three compounds an interval can be far wider than the measure's range.
        drawn = drawn.assign(
            low=drawn["low"].clip(lower=rows["value"].min()), high=drawn["high"].clip(upper=rows["value"].max())
        )
        band(ax, drawn, "slice", CLASS_COLOURS[str(group)], label, linewidth=2.2)
    compound_lines(ax, rows, compounds)
    setting = rows.iloc[0]
    words = capitalised(names.setting_in_words(setting, details=False))
    titled(ax, words, names.details_in_words(setting), names.setting_code(setting))
    ax.set(xlabel=YEAR, ylabel=unit)
    whole_ticks(ax)


@plot
def trajectories(
    features: pd.DataFrame, classes: pd.DataFrame, compounds: Sequence[str], rating: str = "compound", columns: int = 3
) -> Figure:
    """A panel for each setting of `features`, in the order in which they appear."""
    settings = list(features.groupby(SETTING, observed=True, sort=False))
    figure, axes = panels(len(settings), columns, 3.3, 3 + 0.06 * max(0, len(compounds) - 4))
    for ax, (_, rows) in zip(axes, settings, strict=True):
        trajectory(ax, rows, classes, compounds, rating)
    shared_legend(figure, axes, columns=2 if len(axes) == 1 else 3 if len(compounds) <= 6 else 4)
    return figure
