"""`atlas`: many compounds' histories in one corpus, as a page and tables that can be published."""

import importlib.metadata
from collections.abc import Sequence
from pathlib import Path

from compound_drift import histories
from compound_drift.approaches.figurative import judge
from compound_drift.base.cache import Cache, cache_root, digest, file_digest
from compound_drift.base.messages import notice
from compound_drift.base.study import Corpus, Targets
from compound_drift.base.workers import Workers, dismiss_idle
from compound_drift.compounds.names import Target
from compound_drift.compounds.ratings import read_targets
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
    listed = read_targets(Targets(path=tuple(lists)), cache_root(), language=settings.language) if lists else None
    kept, cores = histories.cache_in(cache), Workers(jobs).cores
    found = _search(settings, listed.targets if listed else (), kept, cores)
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
        "inputs": (listed.checksums if listed else {}) | ({readings.name: file_digest(readings)} if readings else {}),
    }
    made = compile_atlas(told, found, read, _credits(settings), provenance, quote_all)
    if not made.sources["quoted"].any():
        notice(
            "The page has no sentences, since no document's field `terms` is public domain, CC0 or CC BY. "
            "If you may quote them, pass --quote-all."
        )
    return made


def _search(settings: Corpus, listed: Sequence[Target], cache: Cache, jobs: int) -> Found:
    language = get_language(settings.language)
    known = {spelling.lemmas for target in listed for spelling in target.compounds(language)}
    lasting = candidates(settings, cache, jobs, LASTING, True)
    more = [name for name in lasting if language.compound(name).lemmas not in known]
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
