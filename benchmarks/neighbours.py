"""The neighbours of 300 words among 50,000 random vectors, at the papers' seven values of k.

The baseline asks gensim's `most_similar` for each word and k. A loop that asks once, for the largest k, is timed too.
"""

import numpy as np
from gensim.models import KeyedVectors
from timing import report, timed

from compound_drift.study.approaches.neighbours import BLOCK, Space, WithNeighbours

NEIGHBOURS = WithNeighbours().neighbours

WORDS, QUERIES = 50_000, 300

vectors = np.random.default_rng(0).normal(size=(WORDS, 100)).astype(np.float32)
model = KeyedVectors(100)
model.add_vectors([f"w{word}" for word in range(WORDS)], vectors)


def by_gensim(ks):
    return [[model.most_similar(f"w{word}", topn=k) for k in ks][-1] for word in range(QUERIES)]


def by_us():
    space = Space(np.arange(WORDS), vectors, WORDS)
    blocks = np.array_split(np.arange(QUERIES), -(-QUERIES // (3 * BLOCK)))
    return [found.nearest for block in blocks for found in space.neighbourhoods(block, NEIGHBOURS[-1]).values()]


baseline, expected = timed(lambda: by_gensim(NEIGHBOURS))
once, _ = timed(lambda: by_gensim(NEIGHBOURS[-1:]))
ours, found = timed(by_us)
# Neighbours whose cosines differ only by rounding may trade places.
same = np.mean(np.array([[int(word[1:]) for word, _ in own] for own in expected]) == found)
report("neighbours", baseline, ours, 30)
print(f"  {same:.2%} of ranks are the same; against one call a word: {once:.2f} s, ratio {once / ours:.1f}")
assert same > 0.995
