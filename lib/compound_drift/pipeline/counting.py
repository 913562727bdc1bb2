"""Compounds counted in a corpus, with no study around them."""

from collections.abc import Sequence
from pathlib import Path

from compound_drift.base.cache import Cache
from compound_drift.base.study import BUILT_IN, Corpus, Slice, Slices, read_study
from compound_drift.base.workers import Workers
from compound_drift.compounds.joining import JoinedCorpus
from compound_drift.compounds.names import Target, compound_name
from compound_drift.corpus.build import build_store


def corpus_settings(corpus: str) -> Corpus:
    """The settings for what a user typed: a file, a folder, or a study."""
    path = Path(corpus).expanduser()
    is_study = path.suffix.lower() == ".toml" or (path / "study.toml").is_file()
    if is_study or (corpus in BUILT_IN and not path.exists()):
        return read_study(corpus).corpus
    return Corpus(path=path.resolve())


def count_by_decade(
    corpus: Corpus, compounds: Sequence[str], cache: Cache, workers: Workers
) -> list[tuple[str, int, int]]:
    """Compound, decade and count, over all the corpus's years."""
    targets = tuple(map(Target, sorted(set(map(compound_name, compounds)))))
    store = build_store(corpus, None, cache, workers)
    joined = JoinedCorpus(store, targets, Slices())
    return sorted(
        (targets[target].name, decade, count)
        for decade in store.documents["decade"].unique().tolist()
        for target, count in joined.places(Slice(decade, decade + 9))["target"].value_counts().items()
    )
