"""`python -m compound_drift.study.rating`: rebuild the shipped rating, and score it on held-out compounds."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from sklearn.model_selection import RepeatedKFold

from compound_drift.approaches.figurative.judge import judge_uses
from compound_drift.approaches.figurative.labelled import read_labelled
from compound_drift.approaches.rating import model, probes
from compound_drift.base.cache import Cache, cache_root
from compound_drift.base.messages import StudyError
from compound_drift.base.study import RATINGS, read_study
from compound_drift.compounds.ratings import read_targets
from compound_drift.compounds.search import search
from compound_drift.evaluation.crossval import Protocol
from compound_drift.evaluation.predictor import held_out_figures

BOOTSTRAPS = 1000
JUDGED = 25  # of a compound's latest uses, since some will prove to be names
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use; all by default.")]


def held_out(
    inputs: Sequence[pd.DataFrame], ratings: pd.Series, classes: pd.Series, protocol: Protocol
) -> pd.DataFrame:
    """A row for each repeat, `cut` and compound, in the folds of the study's predictor.

    `inputs` are the whole ones, which are cut 0, and then those for each of `model.CUTS`.
    """
    splits = RepeatedKFold(n_splits=protocol.folds, n_repeats=protocol.repeats, random_state=protocol.seed)
    rows = []
    for number, (train, test) in enumerate(splits.split(ratings)):
        known = ratings.iloc[train]
        fitted = model.fit(inputs[0], known, inputs[1:])
        means = pd.Series(fitted.predict(inputs[0].loc[known.index]), known.index).groupby(classes).mean()
        threshold = means.reindex(["low", "high"]).mean()
        for cut, table in enumerate(inputs):
            tested = table.loc[ratings.index[test]]
            predicted, (low, high) = fitted.predict(tested), fitted.interval(tested)
            called = np.where(predicted > threshold, "high", "low")
            found = tested[["uses"]].assign(predicted=predicted, low=low, high=high, called=called, rated=ratings)
            rows.append(found.assign(repeat=number // protocol.folds, cut=cut))
    return pd.concat(rows).rename_axis("compound").reset_index()


def figures(rows: pd.DataFrame, classes: pd.Series, seed: int) -> dict[str, float]:
    """Of some rows of `held_out`, all of one cut."""
    predicted, called, rated = (
        rows.pivot(index="repeat", columns="compound", values=name) for name in ("predicted", "called", "rated")
    )
    labels = classes.reindex(predicted.columns, fill_value="").to_numpy(str)
    arrays = predicted.to_numpy(), called.to_numpy(str), rated.to_numpy()[0], labels
    return {"compounds": len(labels), **held_out_figures(*arrays, BOOTSTRAPS, seed)} | {
        "error": (rows["predicted"] - rows["rated"]).abs().mean(),
        "coverage": rows["rated"].between(rows["low"], rows["high"]).mean(),
        "width": (rows["high"] - rows["low"]).mean(),
    }


@app.command("probes")
def train_probes(jobs: Jobs = None) -> None:
    """Train the two probes on the model-labelled ratings. Run `fit` afterwards."""
    ratings, uses = pd.read_csv(probes.LABELLED, sep="\t", index_col="compound"), read_labelled()
    uses = uses[uses["label"] != "other"].sort_values(["compound", "year"], ascending=[True, False], kind="stable")
    uses = uses.groupby("compound").head(probes.TRAINING_USES).reset_index(drop=True)
    left_out = probes.train(ratings, uses, judge_uses(uses, Cache(cache_root()), jobs).vectors)
    print(left_out.join(ratings).corr("spearman").loc[left_out.columns, ratings.columns].round(3))


@app.command()
def fit(
    study: Annotated[str, typer.Argument(help="A study with its corpus, ratings and published classes.")] = "open",
    out: Annotated[Path, typer.Option(help="The folder to write rating.json in.")] = probes.SHIPPED,
    jobs: Jobs = None,
) -> None:
    """Fit the model to a study's ratings, adjectives included, and print its held-out scores."""
    settings, cache = read_study(study), Cache(cache_root())
    if not settings.stored_features or not out.is_dir():
        raise StudyError(f"This needs a study with `stored_features`, for its classes, and {out} to be a folder.")
    targets = pd.read_csv(settings.stored_features / "targets.csv", keep_default_na=False, index_col="compound")
    listed = read_targets(settings.targets, cache.root, every_kind=True)
    uses = probes.latest(search(settings.corpus, listed.targets, cache, jobs).uses, JUDGED).reset_index(drop=True)
    judged = judge_uses(uses, cache, jobs)
    uses = probes.from_uses(uses.assign(other=judged.other), judged.vectors)
    words = probes.from_words(list(listed.table.index))
    inputs = [probes.inputs(words, uses, most) for most in (probes.MOST_USES, *model.CUTS)]
    protocol = Protocol(settings.classification.folds, settings.classification.repeats, settings.fold_seed)
    models: dict[str, model.Model] = {}
    scores: dict[tuple[str, str], dict[str, float]] = {}
    for rating in RATINGS:
        rated, classes = listed.table[f"{rating}_mean"].dropna(), targets[f"class_{rating}"]
        models[rating] = model.fit(inputs[0], rated, inputs[1:])
        retained = held_out(inputs, rated[targets.index[targets["retained"]]], classes, protocol)
        every = held_out(inputs, rated, classes, protocol)
        whole = every[every["cut"] == 0]
        parts = {"retained": retained[retained["cut"] == 0], "all": whole, "all, attested": whole[whole["uses"] > 0]}
        parts |= {f"all, cut to {most} uses": every[every["cut"] == cut] for cut, most in enumerate(model.CUTS, 1)}
        scores |= {(name, rating): figures(rows, classes, protocol.seed) for name, rows in parts.items()}
    model.save(models, list(listed.table.index), out)
    print(pd.DataFrame(scores).T.sort_index().round(3).to_string())


if __name__ == "__main__":
    try:
        app()
    except (StudyError, OSError) as error:
        sys.exit(f"Error: {error}")
