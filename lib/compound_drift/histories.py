"""`history` and `discover`: from a corpus to the histories of its compounds."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.figure import Figure

from compound_drift.base.cache import Cache, cache_root, results_root
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.study import Corpus, Targets
from compound_drift.base.workers import Workers, dismiss_idle
from compound_drift.compounds.names import Target
from compound_drift.compounds.ratings import read_targets
from compound_drift.compounds.search import candidates, corpus_of, search
from compound_drift.corpus.files import is_clutter
from compound_drift.history import discovery
from compound_drift.history.answer import JUDGED_LANGUAGES, Answer, answer
from compound_drift.history.change import TURNED
from compound_drift.history.labels import Given, label_files, read_labels
from compound_drift.history.sampling import MOST_JUDGED
from compound_drift.language import get_language
from compound_drift.report import history_files, history_page, history_plots

if TYPE_CHECKING:
    from ipywidgets import VBox

Place = str | os.PathLike
MOST_TOLD = 100  # of the compounds that `discover` finds, on its page


@dataclass(frozen=True, repr=False)
class History(Answer):
    """The data frames `verdicts`, `shares`, `uses`, `examples`, `words` and `groups`. It prints as its sentences."""

    title: str
    told: tuple[str, ...]  # the compounds on the page
    language: str
    label_files: tuple[Path, ...] = ()

    def plot(self, compound: str | None = None) -> Figure:
        """One compound's share and frequency over time or, without one, the figure for the whole list."""
        if compound is not None or len(self.told) == 1:
            return history_page.compound_figure(self, self._named(compound))
        told = self.told or self.verdicts["compound"].head(MOST_TOLD)
        return history_plots.overview(self.verdicts[self.verdicts["compound"].isin(told)], self.shares)

    def save(self, folder: Place | None = None) -> Path:
        """Write the command's files, by default in results/history, and return the page's path."""
        out = Path(folder).expanduser() if folder else results_root() / "history"
        return history_files.write_history(self, out, self.title, self.told, self.label_files)

    def label(self, compound: str | None = None, file: Place = "labels.csv") -> "VBox":
        """Buttons to label a compound's uses with. Each click is saved in `file`, which `labels` then takes."""
        from compound_drift.labelling import labelling_widget

        return labelling_widget(self, self._named(compound), Path(file))

    def _named(self, compound: str | None) -> str:
        names = list(self.verdicts["compound"])
        name = names[0] if compound is None else get_language(self.language).compound(compound).name
        if name not in names:
            raise StudyError(f"{compound!r} is not in this history, which has {', '.join(names[:MOST_TOLD])}.")
        return name

    def __str__(self) -> str:
        return "\n".join(self.lines()[self.verdicts["compound"].isin(self.told)])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return (
            history_page.fragment(self, self.told[0])
            if len(self.told) == 1
            else history_page.sentences(self, self.told)
        )


def check_folder(out: Path, corpus: Place) -> None:
    """Refuse, before any work, a folder for results that cannot be written or would be read as part of the corpus."""
    root, place = Path(corpus).expanduser().resolve(), out.expanduser().resolve()
    is_corpus = root.is_dir() and not (root / "study.toml").exists()
    if is_corpus and place.is_relative_to(root) and not is_clutter(place.relative_to(root).as_posix().rstrip(".")):
        raise StudyError(
            f"--out {out} is inside the corpus, whose next reading would take in the results. Choose another."
        )
    nearest = next(folder for folder in (place, *place.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise StudyError(f"--out {out}: {nearest} is not a folder that can be written in.")


def listed_compounds(files: list[Path], corpus: Place, language: str | None) -> list[Target]:
    """The compounds in files that a study could take as its targets."""
    if not files:
        return []
    code = corpus_of(os.fspath(corpus), language).language
    return list(read_targets(Targets(path=tuple(files)), cache_root(), language=code).targets)


def cache_in(folder: Place | None) -> Cache:
    """The cache in a folder or, without one, the usual cache."""
    return Cache(Path(folder).expanduser().resolve() if folder else cache_root())


def _told(found: Answer, settings: Corpus) -> dict:
    return vars(found) | {"notes": (*found.notes, *filter(None, [settings.note])), "language": settings.language}


def history(
    corpus: Place,
    compounds: str | Iterable[str | Target],
    labels: Given = None,
    by: str | None = None,
    *,
    language: str | None = None,
    sample: int = MOST_JUDGED,
    cache: Place | None = None,
    jobs: int | None = None,
) -> History:
    """Whether and when each compound turned figurative in a corpus: a file, a folder, a study, or "public".

    `labels` are your own: files or a data frame with `use` and `label`, or a mapping from the one to the other.
    `by` names a field of the documents, such as genre. At most `sample` uses of each compound are judged.
    """
    settings, given = corpus_of(os.fspath(corpus), language), read_labels(labels)
    if sample < 1:
        raise StudyError(f"The sample is {sample}, but must be 1 or more.")
    if labels is not None and not given:
        notice("No label is filled in, so none is used. Was the sheet saved?")
    kept, cores = cache_in(cache), Workers(jobs).cores
    found = search(settings, [compounds] if isinstance(compounds, str) else list(compounds), kept, cores)
    for note in found.notes():
        notice(note)
    names = found.names
    dismiss_idle()
    told = answer(
        found.uses,
        found.words,
        names,
        given,
        by,
        language=settings.language,
        cache=kept,
        jobs=cores,
        most=sample,
        rate=True,
    )
    missed = pd.Series(found.notes(), found.missed["compound"], str).groupby(level=0).agg(" ".join)
    told.verdicts["not_counted"] = missed.reindex(names, fill_value="").to_numpy()
    title = f"Literal and figurative uses in {Path(corpus).resolve().name}"
    return History(**_told(told, settings), title=title, told=tuple(names), label_files=tuple(label_files(labels)))


def judged_corpus(corpus: Place, language: str | None, command: str) -> Corpus:
    """A corpus's settings, for a command that cannot do without the judge."""
    settings = corpus_of(os.fspath(corpus), language)
    if settings.language not in JUDGED_LANGUAGES:
        raise StudyError(
            f"`{command}` needs the judge, which has not been measured on {get_language(settings.language).name}. "
            "`history` gives shares from your own labels."
        )
    return settings


def discover(
    corpus: Place,
    by: str | None = None,
    *,
    language: str | None = None,
    cache: Place | None = None,
    jobs: int | None = None,
) -> History:
    """The corpus's own compounds whose use changed, the clearest change first. `verdicts` has the others too."""
    settings = judged_corpus(corpus, language, "discover")
    kept, cores = cache_in(cache), Workers(jobs).cores
    if not (names := candidates(settings, kept, cores, discovery.MOST_COMPOUNDS)):
        raise discovery.TooSmall
    found = search(settings, names, kept, cores)
    dismiss_idle()
    told = discovery.discover(found.uses, found.words, kept, cores, by)
    changed = told.verdicts["compound"][told.verdicts["verdict"].isin(TURNED)]
    if len(changed) > MOST_TOLD:
        notice(f"The {MOST_TOLD} clearest changes are told; verdicts.csv has all {len(changed):,}.")
    title = f"Compounds whose use changed in {Path(corpus).resolve().name}"
    return History(**_told(told, settings), title=title, told=tuple(changed.head(MOST_TOLD)))
