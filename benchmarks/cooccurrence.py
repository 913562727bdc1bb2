"""The content words within ten positions of every noun in the demo's corpus, against a `Counter` loop."""

import collections

import numpy as np
from timing import demo_corpus, report, timed

from compound_drift.base.settings import Slice
from compound_drift.study.approaches.cooccurrence.counting import Counter
from compound_drift.study.approaches.word2vec.training import Sentences
from compound_drift.text.language.tags import WordClass

WINDOW = 10


def by_loop(sentences, nouns, contexts):
    counts = collections.defaultdict(collections.Counter)
    for words in sentences:
        for at, word in enumerate(words):
            if word in nouns:
                around = words[max(0, at - WINDOW) : at] + words[at + 1 : at + 1 + WINDOW]
                counts[word].update(other for other in around if other in contexts)
    return counts


if __name__ == "__main__":
    corpus = demo_corpus()
    joined, vocabulary = corpus.joined(Slice(1830, 2009)), corpus.vocabulary
    nouns, contexts = np.flatnonzero(vocabulary.classes == WordClass.NOUN), np.flatnonzero(vocabulary.is_content)
    sentences = [list(map(int, words)) for words in Sentences(joined.words)]

    def by_us():
        return Counter(joined, contexts, len(vocabulary), WINDOW).around_words(nouns)

    by_us()  # compiles the loops
    ours, found = timed(by_us)
    baseline, expected = timed(lambda: by_loop(sentences, set(nouns.tolist()), set(contexts.tolist())))
    report("co-occurrence", baseline, ours, 20)
    found = found.tocoo()
    cells = dict(zip(zip(nouns[found.row], contexts[found.col], strict=True), found.data, strict=True))
    assert cells == {(noun, other): count for noun, own in expected.items() for other, count in own.items()}
