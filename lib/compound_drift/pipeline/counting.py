"""Compounds counted in a corpus, with no study around them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from compound_drift.base.cache import Cache
from compound_drift.base.study import BUILT_IN, Corpus, Slice, read_study
from compound_drift.base.workers import Workers
from compound_drift.compounds.matching import Matcher
from compound_drift.compounds.names import Target, compound_name
from compound_drift.corpus.build import build_store


def corpus_settings(corpus: str) -> Corpus:
    path = Path(corpus).expanduser()
    is_study = path.suffix.lower() == ".toml" or (path / "study.toml").is_file()
    if is_study or (corpus in BUILT_IN and not path.exists()):
        return read_study(corpus).corpus
    return Corpus(path=path.resolve())


def count_by_decade(
    corpus: Corpus, compounds: Sequence[str], cache: Cache, workers: Workers
) -> list[tuple[str, int, int]]:
    names = sorted(set(map(compound_name, compounds)))
    store = build_store(corpus, None, cache, workers)
    matcher = Matcher(store.types, [Target(name) for name in names])
    counts: Counter[tuple[str, int]] = Counter()
    for decade in store.documents["decade"].unique().tolist():
        found = matcher.occurrences(store.text(Slice(decade, decade + 9)).tokens)
        counts.update((names[target], decade) for target in found["target"])
    return sorted((name, decade, count) for (name, decade), count in counts.items())
