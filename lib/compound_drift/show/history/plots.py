"""The plots of a history: one for the whole list, and one for each compound."""

import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from compound_drift.base.wording import capitalised
from compound_drift.meaning.sentences import caveats
from compound_drift.show.style import BLACK, BLUE, COMPOUND_COLOURS, GREY, MARKERS, STYLE, VERMILION, Picture

# Through grey, since a white dot would vanish.
SHARE_COLOURS = LinearSegmentedColormap.from_list("share", [BLUE, "#D9D9D9", VERMILION])
MOST_GROUPS = 5


def _middle(rows: pd.DataFrame) -> pd.Series:
    return (rows["slice"] + rows["slice_end"]) / 2


def _area(counts: Any) -> Any:
    return 14 * np.sqrt(np.minimum(np.asarray(counts, float), 100))


def _short(text: str) -> str:
    return text if len(text) <= 32 else f"{text[:31]}…"


def _wrapped(parts: list[str], width: int) -> str:
    return textwrap.fill("; ".join(parts), width, max_lines=3, placeholder=" …")


def _dates(verdict: Any) -> list[tuple[int, int, int]]:
    """Of a change and of any return, each with its interval."""
    dates = (tuple(verdict[name + end] for end in ("", "_low", "_high")) for name in ("year", "year_back"))
    return [date for date in dates if pd.notna(date[0])]


def _years(ax: Axes, shares: pd.DataFrame) -> None:
    ax.set_xlim(shares["slice"].min() - 0.5, shares["slice_end"].max() + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


@mpl.rc_context(STYLE)
def overview(verdicts: pd.DataFrame, shares: pd.DataFrame) -> Figure:
    """A row for each compound: a dot for each slice, coloured by its share, and under them the date of a change."""
    names = list(verdicts["compound"])
    said = [f"{row['verdict']}\n{_wrapped(caveats(row), 44)}" for row in verdicts.to_dict("records")]
    lines = max((text.count("\n") + 1 for text in said), default=2)
    height = (0.1 + 0.14 * lines) * len(names) + 1.5
    figure = Picture(figsize=(9, height), layout="constrained")
    key, ax = figure.subplots(2, 1, height_ratios=[0.12, height - 1.2])
    dots = shares[(shares["group"] == "") & shares["compound"].isin(names) & (shares["uses"] > 0)]
    dots = dots.assign(row=pd.Index(names).get_indexer(dots["compound"]))
    known, unknown = dots[dots["share"].notna()], dots[dots["share"].isna()]
    ax.hlines(range(len(names)), shares["slice"].min(), shares["slice_end"].max(), color="#E8E8E8", lw=0.8, zorder=0)
    ax.scatter(_middle(known), known["row"], _area(known["counted"]), SHARE_COLOURS(known["share"].to_numpy(float)))
    ax.scatter(_middle(unknown), unknown["row"], _area(unknown["uses"]), "white", edgecolors=GREY, linewidths=0.6)
    for row, verdict in enumerate(verdicts.to_dict("records")):
        for year, low, high in _dates(verdict):
            ax.plot([low - 0.5, high - 0.5], [row + 0.33] * 2, color=BLACK, lw=1.2)
            ax.plot(year - 0.5, row + 0.33, "^", color=BLACK, markersize=5)
    ax.set_yticks(range(len(names)), map(_short, names), style="italic")
    ax.set_ylim(len(names) - 0.35, -0.6)
    ax.secondary_yaxis("right").set_yticks(range(len(names)), said, fontsize=8)
    for axis in (ax, *ax.child_axes):
        axis.tick_params(axis="y", length=0)
        axis.spines[["left", "right"]].set_visible(False)
    ax.tick_params(labeltop=len(names) > 20)
    _years(ax, shares)

    key.set_axis_off()
    bar = figure.colorbar(
        ScalarMappable(Normalize(0, 1), SHARE_COLOURS), key.inset_axes((0.02, 0, 0.22, 1)), orientation="horizontal"
    )
    bar.set_ticks([0, 1], labels=["literal", "figurative"])
    bar.outline.set_visible(False)
    marks = {
        label: Line2D([], [], color=GREY, marker="o", lw=0, markersize=np.sqrt(_area(count)), markeredgewidth=0)
        for count, label in ((1, "1 use"), (10, "10"), (100, "100+"))
    }
    if len(unknown):
        marks["no share"] = Line2D([], [], color=GREY, marker="o", lw=0, markerfacecolor="white")
    marks["change, 95% interval"] = Line2D([], [], color=BLACK, marker="^", markersize=5, lw=1.2)
    key.legend(
        marks.values(), marks, loc="center left", bbox_to_anchor=(0.3, 0), ncols=5, columnspacing=0.8, handletextpad=0.3
    )
    return figure


@mpl.rc_context(STYLE)
def compound(shares: pd.DataFrame, verdict: pd.Series, by: str | None = None) -> Figure:
    """One compound's share with its intervals, its shares by group if there are groups, and its frequency."""
    whole, parts = shares[shares["group"] == ""], shares[(shares["group"] != "") & shares["share"].notna()]
    heights = [2.4, 1.9, 0.9] if len(parts) else [2.4, 0.9]
    # Fixed margins: working them out would double the time of a long list.
    height = sum(heights) + 1.1
    figure = Picture(figsize=(9, height))
    margins = {"left": 0.085, "right": 0.985, "top": 1 - 0.68 / height, "bottom": 0.28 / height, "hspace": 0.2}
    top, *middle, bottom = figure.subplots(len(heights), sharex=True, height_ratios=heights, gridspec_kw=margins)
    title = f"{_short(verdict['compound'])}: {verdict['verdict']}"
    if pd.notna(verdict["year"]):
        title += " around {year} (95% interval {year_low} to {year_high})".format(**verdict)
    figure.suptitle(title, x=0.085, y=1 - 0.08 / height, ha="left", fontsize=10)
    figure.text(0.085, 1 - 0.29 / height, capitalised("; ".join(caveats(verdict))), va="top", fontsize=8, wrap=True)

    known = whole[whole["share"].notna()]
    top.vlines(_middle(known), known["low"], known["high"], color=GREY, lw=1, zorder=2)
    colours = SHARE_COLOURS(known["share"].to_numpy(float))
    top.scatter(_middle(known), known["share"], _area(known["counted"]), colours, edgecolors=BLACK, lw=0.5, zorder=3)
    for x, count in zip(_middle(known), known["counted"], strict=True):
        top.text(x, 1.09, str(count), ha="center", fontsize=7, color="#555555")
    if len(known):
        top.text(-0.012, 1.09, "uses", ha="right", fontsize=7, color="#555555", transform=top.get_yaxis_transform())
    else:
        top.text(0.5, 0.5, "no use is judged or labelled", ha="center", color=GREY, transform=top.transAxes)
    if pd.notna(verdict["year"]):
        turns = [year - 0.5 for year, _, _ in _dates(verdict)]
        steps = [min(_middle(known).min(), *turns), *turns, max(_middle(known).max(), *turns)]
        levels = verdict[["share_before", "share_after", "share_back"]].dropna().tolist()
        top.step(steps, [*levels, levels[-1]], where="post", color=BLACK, lw=1, ls="--", zorder=1)
    for ax in middle:
        _groups(ax, parts, by)
    for ax in (top, *middle):
        for _, low, high in _dates(verdict):
            ax.axvspan(low - 1, high, color="#F0E9D2", lw=0, zorder=0)
        ax.set(ylim=(-0.07, 1.07), yticks=[0, 0.5, 1], ylabel="figurative")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    bottom.bar(_middle(whole), whole["per_million"], 0.8 * (whole["slice_end"] - whole["slice"] + 1), color="#B5B5B5")
    bottom.set(ylabel="per million\nwords", ylim=(0, None))
    bottom.yaxis.set_major_locator(MaxNLocator(3))
    _years(bottom, whole)
    return figure


def _groups(ax: Axes, parts: pd.DataFrame, by: str | None) -> None:
    sizes = parts.groupby("group")["counted"].sum().sort_values(ascending=False, kind="stable")
    largest, marks = sizes.index[:MOST_GROUPS], []
    for i, (group, colour, marker) in enumerate(zip(largest, COMPOUND_COLOURS, MARKERS, strict=False)):
        rows = parts[parts["group"] == group]
        # Side by side, since groups often have the very same share.
        x = _middle(rows) + 0.13 * (i - (len(largest) - 1) / 2) * (rows["slice_end"] - rows["slice"] + 1)
        ax.plot(x, rows["share"], color=colour, lw=0.6, alpha=0.5)
        marks.append(ax.scatter(x, rows["share"], 0.7 * _area(rows["counted"]), colour, marker=marker, lw=0))
    rest = f", the {len(largest)} largest of {len(sizes)}" if len(sizes) > len(largest) else ""
    labels = [f"by {_short(by or '')}{rest}:", *(f" {_short(group)[:18]}" for group in largest)]
    options = {"ncols": len(labels), "fontsize": 8, "handletextpad": 0, "columnspacing": 0.8, "borderpad": 0}
    ax.legend([Line2D([], [], lw=0), *marks], labels, loc="lower left", bbox_to_anchor=(-0.035, 0.97), **options)
