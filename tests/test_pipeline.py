import re
from dataclasses import replace

import numpy as np
import pandas as pd
import planted
import pytest
from corpus_files import Text, sentence, write_corpus

from compound_drift import StudyError
from compound_drift.base.cache import Cache
from compound_drift.base.places import HOME
from compound_drift.base.settings import Study
from compound_drift.study import controls, results
from compound_drift.study import feature_table as table
from compound_drift.study.approaches import coverage
from compound_drift.study.approaches.plan import Plan
from compound_drift.study.approaches.topics import graph as topics
from compound_drift.study.approaches.transformers import encoders, encoding
from compound_drift.study.approaches.word2vec import features as word2vec
from compound_drift.study.feature_table import SETTING, matching
from compound_drift.study.features import extract, features_from_corpus
from compound_drift.study.papers.grids import in_2025_grid
from compound_drift.study.papers.tables import with_dimensions
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import set_up
from compound_drift.study.task import features_of

# Fixed beforehand, so that no search can find the drift by luck.
SETTINGS = [
    ("frequency", "direct", "comp", ""),
    ("productivity", "direct", "modif", ""),
    ("cooccurrence", "cos", "comp-COMB", ""),
    ("cooccurrence", "cos", "comp", ""),
    ("cooccurrence", "cos", "comp-preposition", ""),
    ("cooccurrence", "nn-share", "comp-modif", "k20"),
    ("cooccurrence", "nn-cos", "comp-head", "k20"),
    ("word2vec", "cos", "comp-COMB", ""),
    ("topics", "cos", "comp-modif", "h0"),
    ("tiny", "cos-token", "cont-COMB", "l1"),
    ("tiny", "cos-type", "head-cont", "l2"),
    ("ppmi", "cos", "comp-COMB", ""),
    ("word2vec-centred", "cos", "comp-COMB", ""),
]


def small_setup(inputs, folder, tables=planted.COUNTS, **options):
    study = planted.write_study(folder / "study.toml", inputs, tables)
    return set_up(study=study, **{"cache": folder / "cache", "jobs": 1} | options)


def small_run(*arguments, **options):
    return scoring_of(small_setup(*arguments, **options))


@pytest.mark.parametrize(("approach", "similarity", "vectors", "param"), SETTINGS)
def test_each_approach_finds_the_planted_drift(scoring, approach, similarity, vectors, param):
    if approach in scoring.features.skipped:
        pytest.skip(scoring.features.skipped[approach])
    setting = {"approach": approach, "similarity": similarity, "vectors": vectors, "param": param}
    scores = matching(scoring.scores.table, granularity="coarse", span="diachronic", rating="compound", **setting)
    assert scores["accuracy"].item() >= 0.9
    latest = matching(scoring.features.table([approach]), granularity="coarse", slice=1930, **setting).set_index(
        "compound"
    )
    assert latest["value"][planted.LITERAL].mean() > latest["value"][planted.DRIFTING].mean()


def test_each_rating_keeps_its_classes_and_scores(scoring):
    classes = scoring.task.classes.set_index("compound")
    high = [set(classes.index[classes[f"class_{rating}"] == "high"]) for rating in ("compound", "modifier", "head")]
    assert high == [set(planted.LITERAL), set(planted.LITERAL_MODIFIER), set(planted.DRIFTING)]
    scores = matching(scoring.scores.table, approach="frequency", vectors="comp").groupby("rating")["accuracy"]
    assert scores.min()[["compound", "head"]].tolist() == [1, 1] and scores.max()["modifier"] < 0.65


def test_gaps_alone_give_the_class_away_where_one_class_comes_late(tmp_path):
    """Every use has the same context, so the cosines know nothing."""
    texts = [
        Text(
            year,
            [sentence(f"big/J {name.replace(' ', '/N ')}/N fell/V"), sentence(f"big/J {name.split()[1]}/N fell/V")],
        )
        for name in planted.NAMES
        for year in planted.YEARS[2 * (name in planted.DRIFTING) :]
    ]
    write_corpus(tmp_path, texts, "conllu")
    planted.write_ratings(tmp_path / "ratings.tsv")
    scoring = small_run(tmp_path, tmp_path, "[ppmi]\n")
    with pytest.MonkeyPatch.context() as patch:
        for granularity, expected in (("fine", 1), ("coarse", 0.5)):  # both classes are in both coarse slices
            fixed = [dict(zip(SETTING, ["ppmi", granularity, "within", "cos", "comp-head", ""], strict=True))]
            patch.setattr(controls, "leading_settings", lambda _, fixed=fixed: fixed)
            scores = matching(controls.control_scores(scoring), control="missing_pattern", rating="compound")
            assert scores["accuracy"].item() == pytest.approx(expected, abs=0.1)


def test_one_more_compound_encodes_only_its_uses(inputs, tmp_path, monkeypatch):
    encode, seen = encoding.encode, []
    monkeypatch.setattr(encoding, "encode", lambda model, uses, *rest: seen.extend(uses) or encode(model, uses, *rest))
    tables = planted.TRANSFORMER.replace("tiny", (inputs / "tiny").as_posix())

    def features(names):
        seen.clear()
        (tmp_path / "list.txt").write_text("\n".join(names))
        return small_run(inputs, tmp_path, tables, ratings=tmp_path / "list.txt").features.table()

    before = features(planted.NAMES[1:4])
    after = features(planted.NAMES[:4])
    assert [" ".join(use.words[use.at : use.at + 2]) for use in seen] == planted.NAMES[:1] * 6 * 4
    assert after[after["compound"] != planted.NAMES[0]]["value"].tolist() == before["value"].tolist()


def test_another_gensim_trains_again(scoring, monkeypatch):
    span = scoring.setup.study.slices.of("fine")[0]
    before = word2vec.trained(scoring.features.plan, span, 0)
    monkeypatch.setattr(word2vec, "GENSIM", "99")
    assert word2vec.trained(scoring.features.plan, span, 0).folder != before.folder


def test_shuffled_labels_score_chance(scoring):
    features, rng, means = scoring.features.table(["cooccurrence", "tiny"]), np.random.default_rng(0), []
    for _ in range(12):
        classes = scoring.task.classes.assign(class_compound=rng.permutation(scoring.task.classes["class_compound"]))
        task = replace(scoring.task, classes=classes.assign(class_modifier="", class_head=""))
        means.append(task.classify(features, spans=("diachronic",)).table["accuracy"].mean())
    assert np.mean(means) == pytest.approx(0.5, abs=0.06)


def test_controls_take_away_what_they_should(scoring, monkeypatch):
    scores = matching(controls.control_scores(scoring), rating="compound").set_index(["control", "approach"])[
        "accuracy"
    ]
    assert set(scores.index.get_level_values("control")) == set(controls.CONTROLS)
    assert ("constituents_apart", "tiny") not in scores and ("shuffled_time", "tiny") in scores
    assert scores["missing_pattern"].max() <= 0.6  # every compound is in every slice

    # The planted drift is no effect of frequency or of shared documents, but shuffling time dilutes it.
    fixed = [dict(zip(SETTING, ["cooccurrence", "fine", "within", "cos", "comp-COMB", ""], strict=True))]
    monkeypatch.setattr(controls, "leading_settings", lambda _: fixed)
    retrained = controls.retrained(scoring).query("rating == 'compound'")
    lowest = retrained.groupby("control")["accuracy"].min()
    assert lowest.drop("shuffled_time").tolist() == [1, 1, 1] and lowest["shuffled_time"] < 0.9


def test_the_best_setting_always_gets_shuffled_time(inputs, tmp_path):
    scores = controls.retrained(small_run(inputs, tmp_path, "[ppmi]\n[controls]\nretrain = []\n"))
    assert set(scores["control"]) == {"unaltered", "shuffled_time"}


def test_equal_occurrences_are_counted_in_the_slice_itself(corpus_of, tmp_path):
    """One use in each of two decades makes two in the coarse slice."""
    corpus = corpus_of({year: ["a/N b/N c/V | a/N c/V | b/N c/V"] for year in (1900, 1910)}, "a b", equal=2)
    study = Study(name="test", slices=corpus.slices, cooccurrence={"stop_contexts": 0, "min_context_count": 1})
    rows = extract(Plan(study, corpus, Cache(tmp_path))).table()
    rows = matching(rows, vectors="comp-head")
    assert set(rows["granularity"]) == {"coarse"} and set(rows["similarity"]) == {"cos", "nn-share", "nn-cos"}


def test_a_study_of_frequency_alone_gets_shuffled_time_too(inputs, tmp_path):
    scoring = small_run(inputs, tmp_path, "[frequency]\n", out=tmp_path / "out")
    results.write_results(scoring)
    assert "shuffled_time" in set(controls.control_scores(scoring)["control"])
    assert (scoring.setup.out / "scores.parquet").exists()


def test_the_ccoha_study_makes_the_papers_7264_settings(inputs, tmp_path, monkeypatch):
    """The study's own file on a little planted text. Tiny models stand in, each as deep as the real one."""
    for name, hub_name in encoders.HUB_NAMES.items():
        layers = 6 if name == "DistilBERT" else 12
        if not (tmp_path / str(layers)).exists():
            planted.tiny_bert(tmp_path / str(layers), [], layers=layers)
        monkeypatch.setitem(encoders.HUB_NAMES, name, str(tmp_path / str(layers)))
        assert hub_name in (HOME / "data" / "papers" / "2025_table7.csv").read_text()

    def three_levels(folder, graph, seed):
        contexts = np.arange(len(topics.Graph.load(graph).words))
        np.save(folder / "blocks.npy", [contexts % 8, contexts % 4, contexts % 2])

    # So little text would collapse the upper levels, and the test is of the grid, not of graph-tool.
    monkeypatch.setattr(topics, "fit", three_levels)
    monkeypatch.setattr(topics, "available", lambda: True)
    contexts = " | ".join(f"w{i}/V w{i + 1}/V w{i + 2}/V" for i in range(60))
    uses = " | ".join(f"w{i}/V {word} w{i + 1}/V" for i in range(0, 60, 2) for word in ("a-b/N", "a/N", "b/N"))
    sentences = list(map(sentence, [*contexts.split("|") * 90, *uses.split("|")]))
    texts = [Text(1855, sentences), Text(1865, sentences[::-1])]  # a copy would count once
    (tmp_path / "list.txt").write_text("a b\n")
    setup = set_up(
        study="ccoha", corpus=write_corpus(tmp_path, texts, "ccoha-zip"), ratings=tmp_path / "list.txt", jobs=1
    )
    assert len(setup.study.targets.exclude) == 44 and setup.study.word2vec.runs == 5
    setup = replace(setup, study=setup.study.with_("slices", start=1850, end=1869, coarse=10))
    features = features_of(setup)[0]
    features = features.table(approach.name for approach in features.approaches if approach.papers)
    settings = features[in_2025_grid(features)].drop_duplicates(SETTING)["approach"].value_counts()
    expected = {"frequency": 6, "productivity": 4, "cooccurrence": 270, "word2vec": 270, "topics": 54}
    expected |= dict.fromkeys(encoders.HUB_NAMES, 780) | {"DistilBERT": 420}
    assert settings[settings > 0].to_dict() == expected and settings.sum() == 7264


def test_the_2024_study_has_its_papers_slices_and_classes(tmp_path, monkeypatch):
    monkeypatch.setattr(topics, "available", lambda: False)
    # The last two compounds never occur, and only the authors' rules pass over the closed spelling.
    written = [f"x/V m{i}/N h{i}/N y{i % 2}/V | m{i}/N y0/V | h{i}/N x/V | m{i}h{i}/N" for i in range(10)]
    sentences = list(map(sentence, "|".join(written).split("|")))
    corpus = write_corpus(
        tmp_path, [Text(year, [*sentences, sentence(f"n{year}/V")]) for year in (1815, 1835, 2005)], "ccoha-zip"
    )
    (tmp_path / "r.csv").write_text("compound,compound_mean\n" + "".join(f"m{i} h{i},{i % 2}\n" for i in range(12)))
    scoring = scoring_of(set_up(study="ccoha-2024", corpus=corpus, ratings=tmp_path / "r.csv", jobs=1))
    counts = scoring.features.side_table("occurrences").groupby(["granularity", "slice"])["occurrences"].sum()
    assert list(counts["fine"].index) == list(range(1810, 2010, 10)) and counts["fine"].sum() == 30
    assert list(counts["coarse"].index) == list(range(1830, 2010, 30)) and counts["coarse"].sum() == 20
    assert scoring.task.classes["class_compound"].value_counts().to_dict() == {"low": 6, "high": 6}
    scores = matching(scoring.scores_2024.table, vectors="comp-modif", span="diachronic")
    assert len(scores) == 2 and scores["accuracy"].between(0.8, 0.95).all()


def test_the_authors_rules_are_refused_for_german(inputs):
    with pytest.raises(StudyError, match="does not suit German"):
        features_from_corpus(set_up(study="ccoha", corpus=inputs, language="de"), None)


def test_each_setting_has_its_dimensions(scoring):
    study, features = scoring.setup.study, scoring.features
    best = with_dimensions(scoring.best.query("approach != 'all'"), study, features.side_table)
    best = best.drop_duplicates("approach").set_index("approach")
    assert best["dimensions"]["frequency"] == "1" and best["dimensions"]["word2vec"] == str(study.word2vec.dimensions)
    assert best["dimensions"][features.transformers[0].name] == str(features.side_table("models")["dimensions"][0])
    sizes = matching(features.side_table("slices"), granularity=best["granularity"]["cooccurrence"])["contexts"]
    assert set(best["dimensions"]["cooccurrence"].split(" to ")) == {str(sizes.min()), str(sizes.max())}


def test_changing_one_setting_recomputes_only_what_depends_on_it(inputs, tmp_path):
    def built(tables, **options):
        before = set(tmp_path.glob("cache/*/*/"))
        assert len(small_run(inputs, tmp_path, tables, **options).scores)
        return {piece.parent.name for piece in set(tmp_path.glob("cache/*/*/")) - before}

    tables = planted.COUNTS + "[word2vec]\nruns = 1\nepochs = 1\nneighbours = [5]\n"
    assert "word2vec" in built(tables)
    assert built(tables) == set()
    assert built(tables.replace("[5]", "[6]")) == {"word2vec features", "features", "classification"}
    changed = built(tables.replace("stop_contexts = 0", "stop_contexts = 1"))
    assert changed == {"cooccurrence neighbours", "features", "classification"}
    planted.write_ratings(tmp_path / "other.tsv", planted.NAMES[::-1])
    (tmp_path / "other.tsv").write_text((tmp_path / "other.tsv").read_text().replace("\t4.", "\t-4."))
    assert built(tables, ratings=tmp_path / "other.tsv") == {"classification"}


def test_any_slices_work_and_last_means_the_last_with_text(inputs, tmp_path):
    study = planted.write_study(
        tmp_path / "study.toml", inputs, planted.COUNTS + "[word2vec]\nruns = 1\nepochs = 1\nneighbours = [5]\n[ppmi]\n"
    )
    text = study.read_text().replace(planted.SLICES, "[slices]\nstart = 1893\nend = 1975\nfine = 7\ncoarse = 21\n")
    study.write_text(text)
    scoring = scoring_of(set_up(study=study, jobs=1))
    assert sorted(set(matching(scoring.features.table(), granularity="fine")["slice"])) == [
        1900,
        1907,
        1921,
        1928,
        1935,
        1942,
        1949,
    ]
    assert scoring.task.last_slices == {"fine": 1949, "coarse": 1935}
    assert matching(scoring.scores.table, approach="cooccurrence", span="last")["accuracy"].max() > 0.9


def test_retention_needs_successive_slices_at_both_granularities(corpus_of, tmp_path):
    written = {
        1900: ["a/N b/N , c/N d/N"],
        1910: ["a/N b/N"],
        1920: ["e/N f/N , g/N h/N"],
        1930: ["c/N d/N e/N f/N gh/N"],
    }
    corpus = corpus_of(written, "a b", "c d", "e f", "g h")
    study = Study(name="test", slices=corpus.slices)
    assert coverage.retained(coverage.occurrences(Plan(study, corpus, Cache(tmp_path)))) == {"e f", "g h"}


def test_excluded_compounds_get_features_but_no_class(inputs, tmp_path):
    setup = small_setup(inputs, tmp_path, "[frequency]\n")
    scoring = scoring_of(replace(setup, study=setup.study.with_("targets", exclude=(planted.NAMES[0].upper(),))))
    assert scoring.task.classes.query("not retained")["compound"].tolist() == planted.NAMES[:1]
    assert planted.NAMES[0] in set(scoring.features.table()["compound"])


def test_without_graph_tool_the_run_says_so_once_and_goes_on(inputs, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(topics, "available", lambda: False)
    scoring = small_run(inputs, tmp_path, "[frequency]\n[topics]\n")
    assert (
        list(scoring.features.pieces) == ["frequency"]
        and "graph-tool" in scoring.features.skipped["topics"]
        and len(scoring.verdicts)
    )
    assert capsys.readouterr().err.count("graph-tool") == 1


def test_models_that_cannot_be_loaded_are_all_named_before_the_corpus_is_read(inputs, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
    with pytest.raises(StudyError, match=r"(?s)first cannot be loaded.*second cannot be loaded"):
        small_run(inputs, tmp_path, '[transformers]\nmodels = ["first", "second"]\n')
    assert not (tmp_path / "cache" / "store").exists()


def test_too_few_targets_are_refused_before_the_corpus_is_read(inputs, tmp_path):
    planted.write_ratings(tmp_path / "few.tsv", planted.NAMES[:6])
    with pytest.raises(StudyError, match="Too few targets"):
        small_run(inputs, tmp_path, ratings=tmp_path / "few.tsv")
    assert not (tmp_path / "cache" / "store").exists()


def test_feature_tables_keep_their_strings_and_refuse_a_later_format(tmp_path, monkeypatch):
    values = {("cos", "comp", ""): np.array([0.5, np.nan, 1e-7])}
    rows = table.rows(
        values, ["null nan", "a b", "None NA"], 1900, approach="NA", granularity="fine", estimate="across"
    )
    table.write_parquet(rows, path := tmp_path / "features.parquet")
    loaded = pd.read_parquet(path)
    assert loaded.to_numpy().tolist() == [
        ["NA", "fine", "across", "cos", "comp", "", name, 1900, value]
        for name, value in (("null nan", 0.5), ("None NA", 1e-7))
    ]
    assert not any(isinstance(dtype, pd.CategoricalDtype) for dtype in loaded[SETTING].dtypes)
    monkeypatch.setattr(table, "FORMAT_VERSION", 0)
    with pytest.raises(StudyError, match="later release"):
        table.read_features(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[word2vec]\nrun = 2", "unknown key `word2vec.run`"),
        ("[word3vec]", "unknown key `word3vec`"),
        ('[controls]\nretrain = ["ppmi"]', "choose from cooccurrence"),
        ("sede = 8", "unknown key `sede`"),
        ("[slices]\nfine = 7", "whole number of fine slices"),
        ("[slices]\nstart = 2020", "lies before start"),
        ("[slices]\ncoarse_start = 1835", "first year of a fine slice"),
        ('[matching]\nrules = "theirs"', "`matching.rules`"),
        ('name = "../elsewhere"', "folder's name"),
        ("format_version = 2", "upgrade"),
        ("[corpus\n", "line 1"),
        ('[topics]\nmax_edges = "many"', "`topics.max_edges`"),
    ],
)
def test_a_faulty_study_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(StudyError, match=f"study.toml: .*{re.escape(message)}"):
        set_up(study=tmp_path)


def test_the_manual_has_every_key_of_the_study_file():
    manual = "".join((HOME / "docs" / page).read_text() for page in ("study-file.md", "corpus.md"))
    study = set_up(study="ccoha").study
    keys = [
        key for name, value in study for key in (type(value).model_fields if hasattr(value, "model_dump") else [name])
    ]
    assert [key for key in keys if f"`{key}`" not in manual] == []
