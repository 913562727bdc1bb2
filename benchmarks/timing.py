"""What the benchmarks share. Times are the process's CPU time, which other load disturbs least."""

import time

from compound_drift.base.cache import Cache
from compound_drift.base.places import cache_root
from compound_drift.base.settings import read_study
from compound_drift.base.workers import Workers
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.compounds.ratings import read_targets
from compound_drift.text.corpus.build import build_store


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def report(what, baseline, ours, target):
    print(f"{what}: baseline {baseline:.2f} s, ours {ours:.3f} s, ratio {baseline / ours:.1f} (target {target})")


def demo_corpus():
    """Real tagged text, from the cache once the demo has run."""
    study = read_study("demo")
    store = build_store(study.corpus, None, Cache(cache_root()), Workers())
    return JoinedCorpus(store, read_targets(study.targets, cache_root()).targets, study.slices)
