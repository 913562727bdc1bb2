"""The `compound-drift` command. Heavy imports wait inside the commands, so that help and typing errors are quick."""

import errno
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from compound_drift import history_commands
from compound_drift.base.cache import Cache, cache_root
from compound_drift.base.messages import StudyError, notice

app = typer.Typer(
    help="Follow noun compounds through time, and predict how literal they are today.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(history_commands.history)
app.command()(history_commands.discover)
app.command()(history_commands.atlas)
app.command()(history_commands.origins)

STUDY_HELP = "demo, open, ccoha, or the path of a study file."
Study = Annotated[str, typer.Argument(help=STUDY_HELP)]
Corpus = Annotated[Path | None, typer.Option(help="A corpus file or folder, in place of the study's.")]
Ratings = Annotated[
    list[Path] | None, typer.Option(help="Ratings or a list of compounds. Repeat it for several files.")
]
Language = Annotated[str | None, typer.Option(help="The corpus's language, en or de.  [default: the study's, or en]")]
Out = Annotated[Path | None, typer.Option(help="Where results go.  [default: results/<study>]")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Pieces of work at a time.  [default: every core]")]
Device = Annotated[str, typer.Option(help="Where transformers run: auto, cpu, cuda, cuda:N or mps.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address, to run on its workers.")]


def _set_up(context: typer.Context) -> Any:
    from compound_drift.study.setup import set_up

    return set_up(**{name: value for name, value in context.params.items() if name != "compound"})


@app.command()
def run(
    context: typer.Context,
    study: Study = "demo",
    corpus: Corpus = None,
    ratings: Ratings = None,
    language: Language = None,
    out: Out = None,
    jobs: Jobs = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Run a study, from its corpus to its report, and print the report's path."""
    from compound_drift.runner import run_study

    print(run_study(_set_up(context)))


@app.command()
def features(
    context: typer.Context,
    study: Study = "demo",
    corpus: Corpus = None,
    ratings: Ratings = None,
    language: Language = None,
    out: Out = None,
    jobs: Jobs = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Write a study's feature table alone, and print its path. A list of compounds will do; no ratings are needed."""
    from compound_drift.study.results import write_features

    print(write_features(_set_up(context)))


@app.command()
def count(
    corpus: Annotated[str, typer.Argument(help="A corpus file or folder, public, or a study for its corpus.")],
    compounds: Annotated[list[str], typer.Argument(metavar="COMPOUND...", help='Such as "gold mine".')],
    language: Language = None,
    jobs: Jobs = None,
) -> None:
    """Count compounds in each decade of a corpus, in all their spellings."""
    from compound_drift.compounds.search import corpus_of, search

    found = search(corpus_of(corpus, language), compounds, Cache(cache_root()), jobs)
    for row in [("compound", "decade", "count"), *found.counts]:
        print(*row, sep="\t")
    for note in found.notes():
        notice(note)


@app.command()
def trace(
    context: typer.Context,
    compound: Annotated[str, typer.Argument(help='Such as "gold mine". It need not be listed in the study.')],
    study: Annotated[str, typer.Option(help=STUDY_HELP)] = "demo",
    corpus: Corpus = None,
    ratings: Ratings = None,
    language: Language = None,
    out: Out = None,
    jobs: Jobs = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Tell one compound's history, as text and as a page, whose path is printed last."""
    from compound_drift.traces.tracing import write_trace

    print(*write_trace(_set_up(context), compound), sep="\n")


@app.command()
def download(
    corpus: Annotated[str, typer.Argument(help="public")],
    mirror: Annotated[
        str | None, typer.Option(help="A URL or folder under which the repositories lie as owner/name.")
    ] = None,
    skip_missing: Annotated[bool, typer.Option("--skip-missing", help="Do without those that cannot be had.")] = False,
) -> None:
    """Build the public corpus from its repositories, and print their terms, its digest and its path."""
    if corpus != "public":
        raise StudyError(f"There is no corpus {corpus!r} to download; there is only `public`.")
    from compound_drift.corpus.public.download import download_public

    print(download_public(cache_root(), mirror, skip_missing))


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="It is made if it is not there.")]) -> None:
    """Write a commented study file to start from, and print its path."""
    from compound_drift.base.study import write_template

    print(write_template(folder))


def _stop(*_: object) -> None:
    # typer would swallow a KeyboardInterrupt without a word.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    print("\nStopped. Finished work is kept: the same command goes on from there.", file=sys.stderr)
    sys.exit(130)


def main() -> None:
    """The command, with each fault that a user can mend as one line."""
    signal.signal(signal.SIGINT, _stop)
    try:
        os.environ.setdefault("MPLCONFIGDIR", str(cache_root() / "matplotlib"))
        app()
    except StudyError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit(
            "Error: out of memory. Finished work is kept. Free some memory or split the longest texts, and run again."
        )
    except OSError as error:
        # numpy reports a full disk with no error number.
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "requested and" in str(error)
        cause = f"no room left on the disk ({error})" if full else str(error)
        sys.exit(f"Error: {cause}. Finished work is kept in {cache_root()}; the same command goes on from there.")
