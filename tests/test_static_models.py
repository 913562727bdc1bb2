import math
from collections import Counter as Tally

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import ortho_group

from compound_drift.base.cache import Cache
from compound_drift.base.settings import Slice, Study
from compound_drift.study.approaches.cooccurrence.counting import Counter, neighbour_contexts, ppmi
from compound_drift.study.approaches.neighbours import Space, compare
from compound_drift.study.approaches.plan import Plan
from compound_drift.study.approaches.topics import graph as topics
from compound_drift.study.approaches.topics.graph import Topics
from compound_drift.study.approaches.word2vec import training as word2vec
from compound_drift.study.approaches.word2vec.training import Embedding, Word2Vec
from compound_drift.study.features import extract
from compound_drift.text.compounds.joining import BREAK, Joined


@pytest.fixture
def values_of(tmp_path):
    """An approach's fine-grained values, by (similarity, vectors, param, slice)."""

    def values(corpus, approach, **tables):
        study = Study(name="test", slices=corpus.slices, **tables)
        rows = extract(Plan(study, corpus, Cache(tmp_path))).table([approach])
        fine = rows[(rows["granularity"] == "fine") & (rows["compound"] == corpus.names[0])]
        return fine.set_index(["similarity", "vectors", "param", "slice"])["value"].to_dict()

    return values


@pytest.mark.parametrize("window", [1, 3, 10])
def test_counts_agree_with_a_plain_loop(window):
    words = np.random.default_rng(window).integers(-1, 12, 2000).astype(np.int32)
    contexts, rows, expected = np.array([2, 3, 5, 7, 11]), np.array([7, 0, 3]), Tally()
    for position, word in enumerate(words):
        for side in (words[max(0, position - window) : position][::-1], words[position + 1 : position + 1 + window]):
            for other in side:
                if other == BREAK:
                    break
                expected[word, other] += 1
    counts = Counter(Joined(words, None), contexts, 12, window).around_words(rows).toarray()
    assert counts.tolist() == [[expected[row, context] for context in contexts] for row in rows]


def test_cosines_and_composites_by_hand(corpus_of, values_of):
    """comp = ore + dig, modif = ore + 2 coin, head = dig, and the paraphrase's nouns see each other."""
    early = "gold/N mine/N ore/N dig/V | ore/N the gold/N coin/N coin/N | mine/N dig/V | dig/V @ gold/N"
    late = "gold/N mine/N ore/N new/J | dig/V coin/N | dig/V mine/N of gold/N"
    corpus = corpus_of({1900: [early], 1910: [late]}, "gold mine")
    values = values_of(corpus, "cooccurrence", cooccurrence={"neighbours": []})
    m, h = 1 / math.sqrt(10), 1 / math.sqrt(2)
    expected = {"comp-modif": m, "comp-head": h, "modif-head": 0, "comp-ADD": m + h, "comp-MULT": m * h}
    expected |= {"comp-COMB": m + h + m * h, "comp-constituents": 2 / math.sqrt(12), "combined-head": h}
    assert {name: values["cos", name, "", 1900] for name in expected} == pytest.approx(expected)
    assert ("cos", "comp-preposition", "", 1900) not in values
    assert values["cos", "comp-preposition", "", 1910] == 0
    assert values["cos", "combined-head", "", 1910] == pytest.approx(1 / math.sqrt(6))
    # Across time "new" is no context, since the earlier slice lacks it.
    assert values["cos", "comp", "", 1910] == pytest.approx(h)


def test_an_absent_word_has_frequency_zero_and_no_cosine(corpus_of, values_of):
    """The 1920s have no text, and so no frequency either."""
    written = {1900: ["video/N ore/N , game/N ore/N"], 1910: ["video/N game/N ore/N video/N | game/N ore/N"]}
    corpus = corpus_of(written, "video game")
    frequency = values_of(corpus, "frequency", frequency={})
    assert {key[3]: value for key, value in frequency.items() if key[1] == "comp"} == {1900: 0, 1910: 1 / 6}
    assert frequency["direct", "modif", "", 1910] == 1 / 6
    assert values_of(corpus, "productivity", productivity={})["direct", "modif", "", 1900] == 1 / 5
    for approach in ("cooccurrence", "word2vec"):
        values = values_of(corpus, approach, **{approach: {"neighbours": [2]}})
        assert ("cos", "comp-head", "", 1910) in values and ("cos", "head", "", 1910) in values
        assert not [key for key in values if key[1] == "comp" or (key[1].startswith("comp") and key[3] != 1910)]


def test_neighbour_contexts_leave_out_the_rare_and_the_commonest(corpus_of):
    corpus = corpus_of({1900: ["the " * 9 + "a/N " * 4 + "b/V " * 3 + "c/J " * 2 + "d/N"]}, "x y")
    frequencies = corpus.frequencies(corpus.joined(Slice(1900, 1909)).words)
    chosen = neighbour_contexts(corpus.vocabulary, frequencies, stop=1, least=2)
    assert corpus.vocabulary.lemmas[chosen].tolist() == ["b", "c"]


def test_ppmi_by_hand():
    weights = ppmi(csr_array([[3, 1, 0]]), np.array([1, 16, 16]), smoothing=0.5).toarray()
    assert weights == pytest.approx(np.array([[math.log(0.75 / (1 / 9)), 0, 0]]))


def plain_measures(first, second, a, b, k, counts):
    """Spaces are {word: vector}."""

    def cosine(u, v):
        return round(u @ v / math.sqrt((u @ u) * (v @ v)), 6)

    def nearest(space, word):
        ranked = sorted((-cosine(space[word], space[other]), other) for other in space if other != word)
        return [other for similarity, other in ranked if similarity < 0 or not counts][:k]

    ours, theirs = nearest(first, a), nearest(second, b)
    union = [word for word in {*ours, *theirs} if word in first and word in second]
    profiles = [
        np.array([cosine(space[word], space[other]) for other in union]) for space, word in ((first, a), (second, b))
    ]
    return len(set(ours) & set(theirs)) / max(len(ours), len(theirs)), cosine(*profiles)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("across", [False, True])
def test_neighbour_measures_agree_with_a_plain_loop(counts, across):
    rng, ks, plain, spaces = np.random.default_rng(0), (3, 10, 100), [], []
    for words in (np.arange(40), np.arange(5, 50)):
        # So few counts make ties, zero similarities and empty rows.
        vectors = rng.poisson(0.5, (len(words), 4)) if counts else rng.normal(size=(len(words), 4)).astype("f4")
        plain.append({word: vector for word, vector in zip(words, vectors, strict=True) if vector.any()})
        spaces.append(Space(words, csr_array(vectors) if counts else vectors, 50))
    both = sorted(set(plain[0]) & set(plain[1]))
    for a, b in zip(both[:12], both if across else both[1:], strict=False):
        first, second = spaces[0].neighbourhoods(np.array([a]), 100), spaces[across].neighbourhoods(np.array([b]), 100)
        found = np.transpose(compare(first[a], second[b], (spaces[0], spaces[across]), ks))
        expected = [plain_measures(plain[0], plain[across], a, b, k, counts) for k in ks]
        assert found == pytest.approx(np.array(expected), abs=1e-4)


@pytest.mark.parametrize("k", [1, 50, 1000])
@pytest.mark.parametrize("misleading", [False, True])
def test_the_nearest_of_many_are_those_of_a_full_sort(k, misleading):
    """Also where every 16th word, from which the bar is guessed, is nearer than the rest."""
    angles = np.random.default_rng(0).permutation(np.linspace(0.3, 3, 4000))
    angles[::16] /= 10 if misleading else 1
    angles[1] = 0
    space = Space(np.arange(4000), np.c_[np.cos(angles), np.sin(angles)], 4000)
    assert space.neighbourhoods(np.array([1]), k)[1].nearest.tolist() == np.argsort(angles)[1 : k + 1].tolist()


@pytest.mark.parametrize("extra", [0, 1])
def test_alignment_pairs_rows_by_word_and_changes_nothing(extra):
    vectors = np.random.default_rng(0).normal(size=(52, 5)).astype("f4")
    rotated = (vectors @ ortho_group.rvs(5, random_state=1)).astype("f4")
    early, late = np.r_[:50, [50] * extra].astype(int), np.r_[:50, [51] * extra].astype(int)[::-1]
    earlier, later = Embedding(early, vectors[early]), Embedding(late, rotated[late])
    aligned = word2vec.align(earlier, later)
    assert (aligned.unit()[::-1][:50] * earlier.unit()[:50]).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (earlier.vectors == vectors[early]).all() and (later.vectors == rotated[late]).all()
    before, after = (Space(*each, 52).neighbourhoods(np.array([3]), 10)[3].nearest for each in (later, aligned))
    assert before.tolist() == after.tolist()


def test_word2vec_trains_the_end_of_a_very_long_sentence():
    """Distinct fillers are not subsampled, and an untrained vector is at most 0.1 long."""
    words = np.r_[2:10_002, [0, 1] * 20, BREAK].astype(np.int32)
    embedding = word2vec.embed(words, Word2Vec(epochs=20, window=2), seed=1)
    assert np.linalg.norm(embedding.vectors[embedding.words == 0]) > 0.2


def test_word2vec_repeats_with_its_seed():
    words = np.random.default_rng(0).integers(-1, 30, 50_000).astype(np.int32)
    first, again, other = (word2vec.embed(words, Word2Vec(epochs=1), seed).vectors for seed in (7, 7, 8))
    assert (first == again).all() and (first != other).any()


def test_edges_are_spent_evenly_on_the_most_telling_contexts():
    assert topics.shares(np.array([1, 10, 4, 0, 10]), 12).tolist() == [1, 4, 3, 0, 4]
    counts, weights = csr_array([[9, 2, 3], [0, 1, 0]]), csr_array([[0.1, 2, 1], [0, 1, 0]])
    assert np.transpose(topics.strongest_edges(counts, weights, 3)).tolist() == [[0, 1, 2], [0, 2, 3], [1, 1, 1]]


def test_repeated_contexts_are_one_weighted_edge_and_rare_ones_none(corpus_of, tmp_path):
    written = [f"m{i}/N h{i}/N w{i}/V | " * 50 + f"m{i}/N h{i}/N once{i}/V" for i in range(20)]
    corpus, span = corpus_of({1900: written}, *(f"m{i} h{i}" for i in range(20))), Slice(1900, 1909)
    frequencies = corpus.frequencies(corpus.joined(span).words)
    topics.build_graph(tmp_path, corpus, [span], frequencies, Topics(min_context_count=2), 10)
    assert topics.Graph.load(tmp_path).counts.tolist() == [50] * 20


def test_topic_vectors_have_the_counts_that_the_graph_left_out(corpus_of, values_of, monkeypatch):
    def each_word_a_topic(folder, graph, seed):
        assert len(topics.Graph.load(graph).counts) == 2
        np.save(folder / "blocks.npy", np.arange(len(topics.Graph.load(graph).words))[None])

    monkeypatch.setattr(topics, "fit", each_word_a_topic)
    monkeypatch.setattr(topics, "available", lambda: True)
    written = "gold/N mine/N dig/V | " * 3 + "gold/N mine/N buy/V | gold/N dig/V" + " | gold/N buy/V" * 3
    values = values_of(corpus_of({1900: [written]}, "gold mine"), "topics", topics={"max_edges": 2})
    assert values["cos", "comp-modif", "h0", 1900] == pytest.approx(0.6)  # (3, 1) and (1, 3)


@pytest.mark.skipif(not topics.available(), reason="graph-tool is not installed")
def test_block_model_recovers_planted_topics_beside_torch(tmp_path):
    """Torch's OpenMP is loaded here, and graph-tool's in the other process."""
    import torch

    assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64**3
    theme = np.arange(45) % 3
    counts = np.random.default_rng(0).poisson(np.where(theme[:30, None] == theme, 4, 0.05))
    nodes, contexts = np.nonzero(counts)
    np.savez(tmp_path / "graph.npz", nodes=nodes, contexts=contexts, counts=counts[nodes, contexts], words=theme)
    fits = []
    for _ in range(2):
        topics.fit(tmp_path, tmp_path, seed=0)
        fits.append(np.load(tmp_path / "blocks.npy"))
    assert fits[0].shape[1] == 45 and not fits[0][-1].any() and (fits[0] == fits[1]).all()
    assert len(set(fits[0][0])) == len(set(zip(fits[0][0], theme, strict=True))) == 3
    shares = topics.topic_counts(csr_array(counts), fits[0][0]).toarray()
    assert shares[0, fits[0][0][0]] == counts[0, theme == 0].sum()


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([1800, 900, 350, 120, 60, 20, 6, 1, 1], [1800, 120, 20]),
        ([3088, 83, 9, 1], [3088, 83, 9]),
        ([40, 12, 12, 3, 1], [40, 12, 3]),
        ([3, 1, 1], [3]),
        ([], []),
    ],
)
def test_topic_levels_are_those_nearest_the_papers_in_size(sizes, expected):
    hierarchy = np.array([np.arange(4000) % size for size in sizes])
    assert [len(set(level)) for level in topics.three_levels(hierarchy)] == expected
