"""Plots of what goes beyond the papers: corrected scores, controls, the predictor and the verdicts."""

import textwrap

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from compound_drift.report import names
from compound_drift.report.style import (
    BLACK,
    BLUE,
    CLASS_COLOURS,
    DIVERGING,
    GREEN,
    GREY,
    MARKERS,
    PALETTE,
    VERMILION,
    panels,
    plot,
    shared_legend,
)

VERDICT_STYLES = {"holds": (GREEN, "o"), "fails": (VERMILION, "X"), "cannot be told": (GREY, "s")}


def _rows(ax: Axes, labels: list[str], chance: float) -> None:
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.axvline(chance, color=GREY, linewidth=0.6)


@plot
def in_short(scores: pd.DataFrame, foremost: list[str]) -> Figure:
    """Each `name`'s `accuracy`, from `low` to `high`. The `foremost` stand out."""
    figure, (ax,) = panels(1, 1, 5.5, 0.7 + 0.27 * len(scores))
    colours, places = np.where(scores["name"].isin(foremost), VERMILION, BLUE), range(len(scores))
    ax.hlines(places, scores["low"], scores["high"], colors=list(colours), alpha=0.6)
    ax.scatter(scores["accuracy"], places, 24, colours, clip_on=False)
    _rows(ax, list(scores["name"]), 0.5)
    ax.annotate("guessing", (0.5, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom", color="0.4")
    ax.set(xlabel="compounds put in the right class", xlim=(min(0.45, scores["low"].min() - 0.02), 1))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


@plot
def selection(best: pd.DataFrame) -> Figure:
    approaches, ratings = list(best["approach"].unique()), list(best.groupby("rating", sort=False))
    fewer = " (of fewer settings)" * bool((best["permuted_of"] < best["settings"]).any())
    figure, axes = panels(len(ratings), 3, 3.3, 1 + 0.27 * len(approaches), sharex=True, sharey=True)
    for ax, (rating, rows) in zip(axes, ratings, strict=True):
        places = rows["approach"].map(approaches.index)
        ax.hlines(places, rows["low"], rows["high"], color=BLUE, alpha=0.5)
        ax.plot(rows["accuracy"], places, "D", color=VERMILION, label="best setting")
        ax.plot(rows["corrected"], places, "o", color=BLUE, label="corrected for the search (95% interval)")
        ax.plot(rows["permuted"], places, "x", color=BLACK, label=f"best on shuffled labels{fewer}")
        _rows(ax, list(map(names.approach_in_words, approaches)), 0.5)
        ax.set(title=f"{rating} rating", xlabel="accuracy")
    axes[0].set_ylabel("approach")
    shared_legend(figure, axes, columns=3 if len(axes) > 1 else 1)
    return figure


@plot
def controls(scores: pd.DataFrame) -> Figure:
    kinds, ratings = list(scores["control"].unique()), list(scores.groupby("rating", sort=False))
    figure, axes = panels(len(ratings), 3, 3.3, 1 + 0.35 * len(kinds), sharex=True, sharey=True)
    for ax, (rating, rows) in zip(axes, ratings, strict=True):
        leaders = list(rows.groupby("approach", sort=False))
        for number, (approach, drawn) in enumerate(leaders):
            places = drawn["control"].map(kinds.index) + (number - (len(leaders) - 1) / 2) * 0.15
            label = names.approach_in_words(str(approach))
            ax.plot(drawn["accuracy"], places, MARKERS[number], color=PALETTE[number], markersize=4.5, label=label)
        _rows(ax, [name.replace("_", " ") for name in kinds], 0.5)
        ax.set(title=f"{rating} rating", xlabel="accuracy")
    axes[0].set_ylabel("control")
    shared_legend(figure, axes)
    return figure


@plot
def predictions(held_out: pd.DataFrame, ratings: pd.DataFrame, classes: pd.DataFrame) -> Figure:
    groups = list(held_out.groupby("rating", sort=False))
    figure, axes = panels(len(groups), 3, 3.3, 3)
    for ax, (rating, rows) in zip(axes, groups, strict=True):
        predicted = rows.groupby("compound")["predicted"].mean()
        rated, classed = ratings[f"{rating}_mean"], classes.set_index("compound")[f"class_{rating}"][predicted.index]
        for name, colour in (CLASS_COLOURS | {"": GREY}).items():
            drawn = predicted[classed == name]
            ax.scatter(rated[drawn.index], drawn, s=12, color=colour, label=f"{name} class" if name else "mid-range")
        ax.set(title=f"{rating} rating", xlabel="mean rating", ylabel="held-out prediction")
    shared_legend(figure, axes)
    return figure


@plot
def weights(table: pd.DataFrame) -> Figure:
    """A panel a rating, with its summaries from left to right by their total weight."""
    words = {"source": names.source_in_words, "summary": names.summary_in_words}
    table = table.assign(**{column: table[column].map(name) for column, name in words.items()})
    groups, sources = list(table.groupby("rating", sort=False)), sorted(table["source"].unique(), key=str.casefold)
    figure, axes = panels(len(groups), 3, 3.9, 2.6 + 0.2 * max(len(sources), 6), stacks=False, sharey=True)
    limit = table["weight"].abs().max()
    for ax, (rating, rows) in zip(axes, groups, strict=True):
        matrix = rows.pivot(index="source", columns="summary", values="weight").reindex(sources)
        matrix = matrix[matrix.abs().sum().sort_values(ascending=False).index].round(1).replace(0, np.nan)
        bar = {"cbar": ax is axes[-1], "cbar_kws": {"label": "percentile points for\none standard deviation"}}
        scale = {"vmin": -limit, "vmax": limit, "cmap": DIVERGING, "linewidths": 0.3, "linecolor": "white"}
        ax.set_facecolor("0.96")
        sns.heatmap(matrix, ax=ax, annot=True, fmt=".1f", annot_kws={"size": 7}, yticklabels=True, **scale, **bar)
        ax.set_xticks(np.arange(matrix.shape[1]) + 0.5, matrix.columns, rotation=50, ha="right", rotation_mode="anchor")
        ax.tick_params(axis="y", rotation=0)
        ax.set(title=f"{rating} rating", xlabel="summary", ylabel="source" if ax is axes[0] else "")
    return figure


@plot
def verdicts(table: pd.DataFrame) -> Figure:
    """The comparisons of accuracies that the study could make."""
    labels = [textwrap.fill(f"{row.comparison} ({row.paper})", 62) for row in table.itertuples()]
    heights = np.array([label.count("\n") + 1.5 for label in labels])
    figure, (ax,) = panels(1, 1, 6.5, 0.6 + 0.11 * heights.sum())
    places = heights.cumsum() - heights / 2
    for verdict, (colour, marker) in VERDICT_STYLES.items():
        drawn = (table["verdict"] == verdict).to_numpy()
        ax.hlines(places[drawn], table["low"][drawn], table["high"][drawn], color=colour)
        ax.plot(table["estimate"][drawn], places[drawn], marker, color=colour, markersize=5, label=verdict)
    _rows(ax, labels, 0)
    ax.set_yticks(places, labels)
    ax.set_ylim(heights.sum(), 0)
    ax.tick_params(axis="y", labelsize=7.5)
    ax.set(xlabel="difference in accuracy (95% interval)", ylabel="comparison (paper)")
    shared_legend(figure, [ax])
    return figure
