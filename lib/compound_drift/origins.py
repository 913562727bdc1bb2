"""`origins`: are the compounds that people rate as opaque born figurative, or do they turn so?"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from compound_drift import histories
from compound_drift.approaches.figurative.errors import held_out
from compound_drift.approaches.figurative.judge import JUDGED_LANGUAGES
from compound_drift.base.cache import Cache
from compound_drift.base.feature_table import matching
from compound_drift.base.messages import StudyError
from compound_drift.base.outputs import Outputs
from compound_drift.base.study import Targets
from compound_drift.base.workers import Workers, dismiss_idle
from compound_drift.compounds.ratings import read_targets
from compound_drift.compounds.search import corpus_of, search
from compound_drift.history.groups import field_named
from compound_drift.history.origins import findings
from compound_drift.history.origins.courses import documents_of
from compound_drift.history.origins.record import FILES, OPAQUE, PUBLISHED, Record, classes_of, judged_uses
from compound_drift.report import exhibits, files, origin_plots

FIGURES = ("origins", "documents")
CAPTIONS = {
    "shares": "The mean compound's share of figurative uses, earliest and latest, and its trend in a century.",
    "courses": "How many compounds take each course. Born is the part of those that end figurative that began so.",
    "checks": "The opaque third under each doubt in turn.",
    "compounds": "Each compound's course. First is its first document's share, and share is of all.",
    "labels": "The judge's training compounds, by their model labels and by the judge, held out.",
    "agreement": "The same compounds' courses: rows by the labels, columns by the judge.",
}
WRITTEN = [pattern.format(name) for name in CAPTIONS for pattern in exhibits.FILES["table"]]
WRITTEN += [f"{name}.{kind}" for name in FIGURES for kind in ("png", "pdf")]
SOURCE = "Uses judged by a model; thirds by the compound rating"


def gather(corpora: Sequence[str], ratings: Sequence[Path], by: str | None, cache: Cache, jobs: int | None) -> Record:
    """Find, sample and judge the rated compounds' uses. Without `ratings`, they are the published human ones."""
    settings = {Path(corpus).resolve().name: corpus_of(corpus) for corpus in corpora}
    if len(settings) < len(corpora):
        raise StudyError("Two of the corpora have the same name, which is all that the tables know them by.")
    if unjudged := [name for name, corpus in settings.items() if corpus.language not in JUDGED_LANGUAGES]:
        raise StudyError(f"`origins` needs the judge, which has not been measured on the language of {unjudged[0]}.")
    listed = read_targets(Targets(path=tuple(ratings), published_ratings=True), cache.root, every_kind=True)
    classes, found, genres = classes_of(listed), {}, {}
    for name, corpus in settings.items():
        searched = search(corpus, listed.targets, cache, jobs)
        try:
            found[name], genres[name] = searched.uses, field_named(by, searched.words["fields"]) if by else "genre"
        except StudyError as error:
            raise StudyError(f"{name}: {error}") from error
        if searched.uses.empty:
            raise StudyError(f"None of the rated compounds occurs in {name}.")
    dismiss_idle()
    return Record(judged_uses(found, genres, cache, Workers(jobs).cores), classes)


def tables_of(record: Record) -> dict[str, pd.DataFrame]:
    """One for each of CAPTIONS."""
    made = (findings.share_table, findings.course_table, findings.check_table, findings.compound_table)
    tables = [*(make(record) for make in made), *findings.against_labels(held_out())]
    return dict(zip(CAPTIONS, tables, strict=True))


def documents_plot(record: Record, compounds: pd.DataFrame) -> Figure | None:
    """Every document of the opaque compounds whose course is told, in the first corpus."""
    corpus = record.uses["corpus"].iloc[0]
    told = matching(compounds, corpus=corpus, third=OPAQUE).dropna(subset="earliest")
    return origin_plots.every_document(told, documents_of(matching(record.uses, corpus=corpus)), corpus)


def write_answer(record: Record, outputs: Outputs) -> list[str]:
    """Save the tables and the figures, and return a sentence for each corpus."""
    tables, saved = tables_of(record), exhibits.Exhibits(outputs, SOURCE)
    plots = origin_plots.headline(tables["shares"], tables["courses"]), documents_plot(record, tables["compounds"])
    # Not every run has every file, and an earlier run's would pass for this one's.
    for path in outputs.written() & {outputs.folder / name for name in WRITTEN}:
        path.unlink(missing_ok=True)
    outputs.forget_absent()
    for name, table in tables.items():
        saved.table(table, name, CAPTIONS[name])
    for name, plot in zip(FIGURES, plots, strict=True):
        if plot:
            outputs.claim(f"{name}.pdf")
            files.write_figure(plot, outputs.claim(f"{name}.png"), SOURCE)
    return findings.in_words(tables["shares"], tables["courses"])


def run(
    corpora: Sequence[str],
    ratings: Sequence[Path],
    by: str | None,
    data: Path | None,
    out: Path,
    cache: Path | None,
    jobs: int | None,
) -> list[str]:
    """The command. With `corpora` it writes their record in `data`, and without any it reads that."""
    outputs, kept = Outputs(out), Outputs(data or out)
    outputs.check(WRITTEN)
    if not corpora:
        if ratings or by:
            raise StudyError("--ratings and --by decide what is sought in a corpus. Name one, or leave them out.")
        return write_answer(Record.load(data or PUBLISHED), outputs)
    kept.check(FILES)
    for corpus in corpora:
        histories.check_folder(out, corpus)
        histories.check_folder(kept.folder, corpus)
    record = gather(corpora, ratings, by, histories.cache_in(cache), jobs)
    record.save(kept)
    return write_answer(record, outputs)
