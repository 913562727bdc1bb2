"""The commands `history`, `discover`, `atlas` and `origins`. Heavy imports wait inside them, as in cli.py."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

Corpus = Annotated[str, typer.Argument(help="A corpus file or folder, a study file, demo or public.")]
Out = Annotated[Path, typer.Option(help="Where the page, plots and tables go.")]
Listed = Annotated[list[Path] | None, typer.Option("--list", help="A file of compounds, one a line.")]
By = Annotated[str | None, typer.Option(metavar="FIELD", help="A field of the documents, such as genre.")]
Language = Annotated[str | None, typer.Option(help="The corpus's language: en or de.  [default: en]")]
Cache = Annotated[Path | None, typer.Option(help="Where finished work is kept.  [default: results/cache]")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Pieces of work at a time.  [default: every core]")]


def _report(found: Any, out: Path) -> None:
    if found.told:
        print(found, flush=True)
    print(*(f"Note: {note}" for note in found.notes), sep="\n", file=sys.stderr)
    print(found.save(out))


def history(
    corpus: Corpus,
    compounds: Annotated[list[str] | None, typer.Argument(metavar="[COMPOUND]...", help='Such as "gold mine".')] = None,
    listed: Listed = None,
    labels: Annotated[list[Path] | None, typer.Option(help="uses.xlsx or uses.csv, with your labels in it.")] = None,
    by: By = None,
    out: Out = Path("results/history"),
    sample: Annotated[
        int | None, typer.Option(min=1, help="The most uses of a compound to judge.  [default: 500]")
    ] = None,
    language: Language = None,
    cache: Cache = None,
    jobs: Jobs = None,
) -> None:
    """Say whether and when compounds turned figurative, and print last the path of a page with their sentences."""
    from compound_drift import histories

    histories.check_folder(out, corpus)
    names: list = [*(compounds or []), *histories.listed_compounds(listed or [], corpus, language)]
    sample = sample or histories.MOST_JUDGED
    found = histories.history(
        corpus, names, labels or None, by, language=language, sample=sample, cache=cache, jobs=jobs
    )
    _report(found, out)


def discover(
    corpus: Corpus,
    by: By = None,
    out: Out = Path("results/discover"),
    language: Language = None,
    cache: Cache = None,
    jobs: Jobs = None,
) -> None:
    """Find the corpus's own compounds whose use changed, and print last the path of a page about them."""
    from compound_drift import histories

    histories.check_folder(out, corpus)
    _report(histories.discover(corpus, by, language=language, cache=cache, jobs=jobs), out)


def atlas(
    corpus: Corpus,
    listed: Listed = None,
    by: By = None,
    readings: Annotated[Path | None, typer.Option(help="A table of your verdicts on the changes.")] = None,
    quote_all: Annotated[
        bool, typer.Option("--quote-all", help="Quote every document, whatever its field `terms` says.")
    ] = False,
    out: Out = Path("results/atlas"),
    cache: Cache = None,
    jobs: Jobs = None,
) -> None:
    """Make a searchable page and tables of many compounds' histories, to publish, and print last the page's path."""
    from compound_drift import atlases, histories

    histories.check_folder(out, corpus)
    flags = [*(("--list", path) for path in listed or ()), ("--by", by), ("--readings", readings), ("--out", out)]
    words = [str(word) for flag in flags if flag[1] for word in flag] + ["--quote-all"] * quote_all
    command = shlex.join(["compound-drift", "atlas", corpus, *words])
    made = atlases.atlas(
        corpus, listed or (), by, readings, quote_all=quote_all, command=command, cache=cache, jobs=jobs
    )
    print(made, flush=True)
    print(made.save(out, (*(listed or ()), *filter(None, [readings]))))


def origins(
    corpora: Annotated[
        list[str] | None, typer.Argument(metavar="[CORPUS]...", help="Without any, the judged uses in --data are read.")
    ] = None,
    ratings: Annotated[list[Path] | None, typer.Option(help="In place of the published human ratings.")] = None,
    by: Annotated[str | None, typer.Option(metavar="FIELD", help="The field with the genre.  [default: genre]")] = None,
    data: Annotated[
        Path | None, typer.Option(help="Where judged uses are kept.  [default: --out; to read, the published ones]")
    ] = None,
    out: Out = Path("results/origins"),
    cache: Cache = None,
    jobs: Jobs = None,
) -> None:
    """Say whether opaque compounds are born figurative or turn so, and print last the folder of tables and plots."""
    from compound_drift import origins

    print(*origins.run(corpora or [], ratings or [], by, data, out, cache, jobs), out, sep="\n")
