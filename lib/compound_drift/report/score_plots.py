"""Plots of how accuracy depends on the setting."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from compound_drift.approaches.registry import with_param
from compound_drift.evaluation.trends import mean_intervals
from compound_drift.report import names
from compound_drift.report.style import (
    DIVERGING,
    ESTIMATE_COLOURS,
    GREY,
    MARKERS,
    ORANGE,
    RATING_COLOURS,
    SKY,
    band,
    panels,
    plot,
    shared_legend,
    stars,
    titled,
    whole_ticks,
)

SIMILARITY_COLOURS = {"cos": GREY, "nn-cos": ORANGE, "nn-share": SKY}


def _boxes(ax: Axes, rows: pd.DataFrame, **mapping: object) -> None:
    sns.boxplot(rows, ax=ax, fliersize=1, linewidth=0.7, saturation=1, **mapping)


def _similarity(code: str) -> str:
    return names.with_code(names.SIMILARITIES.get(code, code), code)


def _starred(ax: Axes, approaches: list[str], tests: pd.DataFrame) -> None:
    """Names the rows, and gives each its stars."""
    ax.set_yticks(range(len(approaches)), map(names.approach_in_words, approaches))
    p = tests.set_index("approach")["p"]
    for place, approach in enumerate(approaches):
        ax.text(1.01, place, stars(p.get(approach, 1)), transform=ax.get_yaxis_transform(), va="center")


@plot
def correlation_matrices(matrices: Mapping[str, pd.DataFrame]) -> Figure:
    size = max(map(len, matrices.values()))
    side = 2 + 0.42 * size
    figure, axes = panels(len(matrices), 3, side + 0.3, side - 0.3)
    for ax, (title, matrix) in zip(axes, matrices.items(), strict=True):
        matrix = matrix.rename(index=names.approach_in_words, columns=names.approach_in_words)
        bar = {"cbar": ax is axes[-1], "cbar_kws": {"label": "Spearman's ρ", "shrink": 0.8}}
        sns.heatmap(matrix, ax=ax, vmin=-1, vmax=1, cmap=DIVERGING, annot=True, fmt=".2f", annot_kws={"size": 7}, **bar)
        ax.set_xticks(ax.get_xticks(), matrix.columns, rotation=40, ha="right")
        ax.tick_params(axis="y", rotation=0)
        ax.set(title=title, xlabel="approach", ylabel="approach")
    return figure


@plot
def within_against_across(scores: pd.DataFrame, tests: pd.DataFrame) -> Figure:
    approaches, ratings = list(scores["approach"].unique()), list(scores.groupby("rating", sort=False))
    figure, axes = panels(len(ratings), 3, 3.3, 0.9 + 0.42 * len(approaches), sharex=True, sharey=True)
    for ax, (rating, rows) in zip(axes, ratings, strict=True):
        colours = {f"{estimate} time": colour for estimate, colour in ESTIMATE_COLOURS.items()}
        hues = {"hue": "estimate", "hue_order": list(colours), "palette": colours}
        _boxes(
            ax,
            rows.assign(estimate=rows["estimate"].astype(str) + " time"),
            x="accuracy",
            y="approach",
            order=approaches,
            **hues,
        )
        ax.axvline(0.5, color=GREY, linewidth=0.6)
        _starred(ax, approaches, tests[tests["rating"] == rating])
        ax.set_title(f"{rating} rating")
    shared_legend(figure, axes)
    return figure


@plot
def paired_differences(contrasts: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]]) -> Figure:
    """A panel for each axis label, from its differences and their tests."""
    approaches = list(pd.concat([rows for rows, _ in contrasts.values()])["approach"].unique())
    figure, axes = panels(len(contrasts), 2, 4.8, 0.9 + 0.32 * len(approaches), sharey=True)
    for ax, (label, (rows, tests)) in zip(axes, contrasts.items(), strict=True):
        _boxes(ax, rows, x="difference", y="approach", order=approaches, color=SKY)
        ax.axvline(0, color=GREY, linewidth=0.6)
        _starred(ax, approaches, tests)
        ax.set_xlabel(label)
    return figure


@plot
def static_models(scores: pd.DataFrame) -> Figure:
    """Above, every setting's accuracy; below, the mean at each number of neighbours."""
    by_k = with_param(scores, "k")
    lines = dict(zip(sorted(by_k["approach"].unique()), cycle([("s", "--"), ("o", "-")]), strict=False))
    estimates = list(scores.groupby("estimate"))[::-1]
    figure, axes = panels(len(estimates) * (1 + bool(len(by_k))), len(estimates), 4.8, 2.7)
    colours = {_similarity(code): colour for code, colour in SIMILARITY_COLOURS.items()}
    hues = {"hue": "similarity", "hue_order": list(colours), "palette": colours}
    for ax, (estimate, rows) in zip(axes, estimates, strict=False):
        words = {"approach": names.approach_in_words, "similarity": _similarity}
        rows = rows.assign(**{column: rows[column].astype(str).map(name) for column, name in words.items()})
        _boxes(ax, rows, x="approach", y="accuracy", **hues)
        ax.set_title(f"{estimate} time")
    for ax, (estimate, _) in zip(axes[len(estimates) :], estimates, strict=False):
        means = mean_intervals(by_k[by_k["estimate"] == estimate], ["approach", "similarity", "k"], "accuracy")
        for (approach, similarity), drawn in means.groupby(["approach", "similarity"]):
            style = dict(zip(("marker", "linestyle"), lines[approach], strict=True))
            label = f"{names.approach_in_words(approach)}, {names.SIMILARITIES[similarity]}"
            band(ax, drawn, "k", SIMILARITY_COLOURS[str(similarity)], label, **style)
        ks = sorted(by_k["k"].unique())
        ax.set(xscale="log", xlabel="neighbours (k)", ylabel="mean accuracy", title=f"{estimate} time")
        ax.set_xticks(ks, list(map(str, ks)))
        ax.minorticks_off()
    shared_legend(figure, axes, columns=3 if len(estimates) > 1 else 1)
    return figure


@plot
def layers(scores: pd.DataFrame) -> Figure:
    """One rating's transformer rows: the mean over vectors and granularities at each layer."""
    models = list(scores.groupby("approach", sort=False))
    figure, axes = panels(
        len(models), 2 if len(models) in (2, 4) else 3, 4 if len(models) < 5 else 3.2, 2.5, sharey=True
    )
    for ax, (model, rows) in zip(axes, models, strict=True):
        means = mean_intervals(rows, ["estimate", "similarity", "layer"], "accuracy")
        for (estimate, similarity), drawn in means.groupby(["estimate", "similarity"]):
            label, dashes = f"{estimate} time, {_similarity(similarity)}", "--" if similarity == "cos-type" else "-"
            band(ax, drawn, "layer", ESTIMATE_COLOURS[str(estimate)], label, linestyle=dashes)
        ax.axhline(0.5, color=GREY, linewidth=0.6)
        ax.set(title=model, xlabel="layer", ylabel="mean accuracy")
        whole_ticks(ax, 7)
    shared_legend(figure, axes, columns=min(2, len(axes)))
    return figure


@plot
def order_by_layer(orders: pd.DataFrame) -> Figure:
    views = list(orders.groupby("vectors", sort=False))
    figure, axes = panels(len(views), 2, 4.6, 2.9, sharey=True)
    for ax, (vectors, rows) in zip(axes, views, strict=True):
        rows = with_param(rows, "layer").sort_values("layer", kind="stable")
        for number, (model, drawn) in enumerate(rows.groupby("approach", sort=False)):
            ax.plot(drawn["layer"], drawn["order"], marker=MARKERS[number % len(MARKERS)], linewidth=1, label=model)
        ax.axhline(0.5, color=GREY, linewidth=0.6)
        titled(ax, names.capitalised(names.measure_in_words({"vectors": vectors})), str(vectors))
        ax.set(xlabel="layer", ylabel="chance that high exceeds low")
        whole_ticks(ax, 7)
    shared_legend(figure, axes, columns=5)
    return figure


@plot
def ablation(drops: pd.DataFrame) -> Figure:
    parameters, models = list(drops.groupby("parameter", sort=False)), list(drops["approach"].unique())
    figure, axes = panels(len(parameters), 4, 2.5, 1 + 0.5 * len(models), sharex=True, sharey=True)
    for ax, (parameter, rows) in zip(axes, parameters, strict=True):
        for offset, (rating, colour) in enumerate(RATING_COLOURS.items(), -1):
            if len(drawn := rows[rows["rating"] == rating]):
                places = drawn["approach"].map(models.index) + offset * 0.25
                ax.scatter(drawn["drop"], places, s=12, color=colour, alpha=0.7, linewidths=0, label=f"{rating} rating")
        ax.set_yticks(range(len(models)), models)
        ax.set(title=f"changing {parameter}", xlabel="drop in accuracy")
        ax.set_ylim(len(models) - 0.5, -0.5)
    axes[0].set_ylabel("model")
    shared_legend(figure, axes)
    return figure
