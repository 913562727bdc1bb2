"""`atlas`: many compounds' histories in one corpus, as a page and tables that can be published."""

import importlib.metadata
from collections.abc import Sequence
from pathlib import Path

from compound_drift import histories
from compound_drift.approaches.figurative import judge
from compound_drift.base.cache import Cache, cache_root, digest, file_digest
from compound_drift.base.study import Corpus
from compound_drift.base.workers import Workers, dismiss_idle
from compound_drift.compounds.search import Found, candidates, search
from compound_drift.corpus.build import input_checksums
from compound_drift.corpus.public import stored
from compound_drift.corpus.public.catalogue import read_catalogue
from compound_drift.history import discovery
from compound_drift.history.readings import read_readings
from compound_drift.language import get_language
from compound_drift.report.atlas import Atlas, compile_atlas

LASTING = 400  # of the corpus's own compounds
SECOND_BUDGET = 30_000


def atlas(
    corpus: str,
    lists: Sequence[Path] = (),
    by: str | None = None,
    readings: Path | None = None,
    *,
    quote_all: bool = False,
    command: str = "",
    cache: Path | None = None,
    jobs: int | None = None,
) -> Atlas:
    """`discover`'s verdict on each listed compound and on the corpus's most lasting ones."""
    settings = histories.judged_corpus(corpus, None, "atlas")
    read = read_readings(readings) if readings else {}
    kept, cores = histories.cache_in(cache), Workers(jobs).cores
    found = _search(corpus, settings, lists, kept, cores)
    dismiss_idle()
    told = discovery.discover(
        found.uses, found.words, kept, cores, by, most=None, budget=SECOND_BUDGET, with_examples=False
    )
    provenance = {
        "command": command,
        "compound_drift": importlib.metadata.version("compound-drift"),
        "corpus": {"name": Path(corpus).resolve().name, "digest": _digest(settings, kept), "note": settings.note},
        "judge": {name: judge.describe()[name] for name in ("encoder", "revision")}
        | {"weights": file_digest(judge.SHIPPED / judge.WEIGHTS)},
        "inputs": {path.name: file_digest(path) for path in (*lists, *filter(None, [readings])) if path.is_file()},
    }
    return compile_atlas(told, found, read, _credits(settings), provenance, quote_all)


def _search(corpus: str, settings: Corpus, lists: Sequence[Path], cache: Cache, jobs: int) -> Found:
    listed, parted = histories.listed_compounds(list(lists), corpus, None), get_language(settings.language).compound
    known = {parted(target.name).lemmas for target in listed}
    more = [name for name in candidates(settings, cache, jobs, LASTING, True) if parted(name).lemmas not in known]
    if not listed and not more:
        raise discovery.TooSmall
    return search(settings, [*listed, *more], cache, jobs)


def _public_record(settings: Corpus) -> stored.Record | None:
    folder = stored.folder_in(cache_root())
    return stored.read_record(folder) if settings.path == folder / stored.TEXTS else None


def _digest(settings: Corpus, cache: Cache) -> str:
    record = _public_record(settings)
    return record.digest if record else digest(input_checksums(settings, cache))


def _credits(settings: Corpus) -> dict[str, dict]:
    """By `source`. Another corpus may use the same names for other texts, so only the public one has any."""
    return {
        each.source: {"statement": each.statement, "repositories": [its.name for its in each.repositories]}
        for each in (read_catalogue().collections if _public_record(settings) else ())
    }
