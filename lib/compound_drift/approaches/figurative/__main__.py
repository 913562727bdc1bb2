"""`python -m compound_drift.approaches.figurative`: rebuild the judge, or score it on labelled uses."""

import sys
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from compound_drift.approaches.figurative.errors import accuracy_with_labels, scores
from compound_drift.approaches.figurative.judge import SHIPPED, judge_uses
from compound_drift.approaches.figurative.labelled import TRAINING, read_labelled
from compound_drift.base.cache import Cache, cache_root
from compound_drift.base.messages import StudyError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Uses = Annotated[Path, typer.Argument(help="JSON Lines with compound, text, start, end and label.")]


def _show(figures: dict[str, float]) -> None:
    print(pd.Series(figures).to_string(float_format="{:.3f}".format, na_rep="too few uses"))


@app.command()
def train(uses: Uses = TRAINING, out: Annotated[Path, typer.Option(help="The folder to write.")] = SHIPPED) -> None:
    """Train a judge, by default in place of the shipped one, and print its scores on held-out compounds."""
    from compound_drift.approaches.figurative import training

    _show(scores(training.train(read_labelled(uses), out)))


@app.command()
def score(
    uses: Uses,
    judge: Annotated[Path, typer.Option(help="A folder that `train` wrote.")] = SHIPPED,
    labels: Annotated[int, typer.Option(min=0, help="Also give the accuracy after so many labels a compound.")] = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Cores to use; all by default.")] = None,
) -> None:
    """Print a judge's scores on labelled uses."""
    table = read_labelled(uses)
    judged = judge_uses(table, Cache(cache_root()), jobs, folder=judge)
    figures = scores(table.assign(figurative=judged.figurative, other=judged.other))
    _show(figures | accuracy_with_labels(judged, table, labels) if labels else figures)


if __name__ == "__main__":
    try:
        app()
    except (StudyError, OSError) as error:
        sys.exit(f"Error: {error}")
