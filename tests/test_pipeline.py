import re
from dataclasses import replace

import numpy as np
import pandas as pd
import planted
import pytest
from corpus_files import Text, sentence, write_corpus

from compound_drift import StudyError
from compound_drift.approaches.plan import Plan
from compound_drift.approaches.topics import graph as topics
from compound_drift.approaches.transformers import encoders
from compound_drift.base import feature_table as table
from compound_drift.base.cache import Cache
from compound_drift.base.feature_table import SETTING, matching
from compound_drift.base.study import HOME, Study, read_study
from compound_drift.base.workers import Workers
from compound_drift.pipeline import controls, results
from compound_drift.pipeline.extraction import Extraction
from compound_drift.pipeline.run import Run
from compound_drift.pipeline.scoring import read_rows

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


def small_run(inputs, folder, tables=planted.COUNTS, **options):
    study = planted.write_study(folder / "study.toml", inputs, tables)
    return Run(study=study, **{"cache": folder / "cache", "jobs": 1} | options)


@pytest.mark.parametrize(("approach", "similarity", "vectors", "param"), SETTINGS)
def test_each_approach_finds_the_planted_drift(run, approach, similarity, vectors, param):
    if approach in run.skipped:
        pytest.skip(run.skipped[approach])
    setting = {"approach": approach, "similarity": similarity, "vectors": vectors, "param": param}
    scores = matching(run.scoring.scores.table, granularity="coarse", span="diachronic", rating="compound", **setting)
    assert scores["accuracy"].item() >= 0.9
    latest = matching(run.features([approach]), granularity="coarse", slice=1930, **setting).set_index("compound")
    assert latest["value"][planted.LITERAL].mean() > latest["value"][planted.DRIFTING].mean()


def test_shuffled_labels_score_chance(run):
    features, rng, means = run.features(["cooccurrence", "tiny"]), np.random.default_rng(0), []
    for _ in range(12):
        classes = run.classes.assign(class_compound=rng.permutation(run.classes["class_compound"]))
        task = replace(run.task, classes=classes.assign(class_modifier="", class_head=""))
        means.append(task.classify(features, spans=("diachronic",)).table["accuracy"].mean())
    assert np.mean(means) == pytest.approx(0.5, abs=0.06)


def test_controls_take_away_what_they_should(run, monkeypatch):
    scores = matching(run.controls, rating="compound").set_index(["control", "approach"])["accuracy"]
    assert set(scores.index.get_level_values("control")) == set(controls.CONTROLS)
    assert ("constituents_apart", "tiny") not in scores and ("shuffled_time", "tiny") in scores
    assert scores["missing_pattern"].max() <= 0.6  # every compound is in every slice

    # The planted drift is no effect of frequency or of shared documents, but shuffling time dilutes it.
    fixed = pd.DataFrame([["cooccurrence", "fine", "within", "cos", "comp-COMB", ""]], columns=SETTING)
    monkeypatch.setattr(controls, "leading_settings", lambda _: fixed)
    retrained = controls.joined(controls.retrained(run.extraction, run.scoring))
    lowest = retrained.groupby("control")["accuracy"].min()
    assert lowest.drop("shuffled_time").tolist() == [1, 1, 1] and lowest["shuffled_time"] < 0.9


def test_equal_occurrences_are_counted_in_the_slice_itself(corpus_of, tmp_path):
    """One use in each of two decades makes two in the coarse slice."""
    corpus = corpus_of({year: ["a/N b/N c/V | a/N c/V | b/N c/V"] for year in (1900, 1910)}, "a b", equal=2)
    study = Study(name="test", slices=corpus.slices, cooccurrence={"stop_contexts": 0, "min_context_count": 1})
    rows = read_rows(Extraction(Plan(study, corpus, Cache(tmp_path)), Workers(1)).pieces(["cooccurrence"]).values())
    rows = matching(rows, vectors="comp-head")
    assert set(rows["granularity"]) == {"coarse"} and set(rows["similarity"]) == {"cos", "nn-share", "nn-cos"}


def test_a_study_of_frequency_alone_has_no_controls_and_never_overwrites_its_inputs(inputs, tmp_path):
    run = small_run(inputs, tmp_path, "[frequency]\n", out=tmp_path / "out")
    results.write_results(run)
    assert run.controls.empty and (run.out / "scores.parquet").exists()
    with pytest.raises(StudyError, match="would overwrite"):
        results.prepare_folder(small_run(inputs, tmp_path, out=run.out, ratings=run.out / "targets.csv"))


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
    uses = " | ".join(f"w{i}/V {word} w{i + 1}/V" for i in range(0, 60, 2) for word in ("ab/N", "a/N", "b/N"))
    texts = [Text(year, list(map(sentence, [*contexts.split("|") * 90, *uses.split("|")]))) for year in (1855, 1865)]
    (tmp_path / "list.txt").write_text("a b\n")
    run = Run(study="ccoha", corpus=write_corpus(tmp_path, texts, "ccoha-zip"), ratings=tmp_path / "list.txt", jobs=1)
    assert len(run.study.targets.exclude) == 44 and run.study.word2vec.runs == 5
    run.study = run.study.with_("slices", start=1850, end=1869, coarse=10)
    features = run.features()
    settings = features[table.in_2025_grid(features)].drop_duplicates(SETTING)["approach"].value_counts()
    expected = {"frequency": 6, "productivity": 4, "cooccurrence": 270, "word2vec": 270, "topics": 54}
    expected |= dict.fromkeys(encoders.HUB_NAMES, 780) | {"DistilBERT": 420}
    assert settings[settings > 0].to_dict() == expected and settings.sum() == 7264


def test_changing_one_setting_recomputes_only_what_depends_on_it(inputs, tmp_path):
    def built(tables, **options):
        before = set(tmp_path.glob("cache/*/*/"))
        assert len(small_run(inputs, tmp_path, tables, **options).scoring.scores)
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
    run = Run(study=study, jobs=1)
    assert sorted(set(matching(run.features(), granularity="fine")["slice"])) == [
        1900,
        1907,
        1921,
        1928,
        1935,
        1942,
        1949,
    ]
    assert run.task.last_slices == {"fine": 1949, "coarse": 1935}
    assert matching(run.scoring.scores.table, approach="cooccurrence", span="last")["accuracy"].max() > 0.9


def test_retention_needs_successive_slices_at_both_granularities(corpus_of, tmp_path):
    written = {
        1900: ["a/N b/N , c/N d/N"],
        1910: ["a/N b/N"],
        1920: ["e/N f/N , g/N h/N"],
        1930: ["c/N d/N e/N f/N gh/N"],
    }
    corpus = corpus_of(written, "a b", "c d", "e f", "g h")
    study = Study(name="test", slices=corpus.slices)
    assert Extraction(Plan(study, corpus, Cache(tmp_path)), Workers(1)).retained() == ["e f", "g h"]


def test_excluded_compounds_get_features_but_no_class(inputs, tmp_path):
    run = small_run(inputs, tmp_path, "[frequency]\n")
    run.study = run.study.with_("targets", exclude=(planted.NAMES[0].upper(),))
    assert run.classes.query("not retained")["compound"].tolist() == planted.NAMES[:1]
    assert planted.NAMES[0] in set(run.features()["compound"])


def test_without_graph_tool_the_run_says_so_once_and_goes_on(inputs, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(topics, "available", lambda: False)
    run = small_run(inputs, tmp_path, "[frequency]\n[topics]\n")
    assert run.approaches == ["frequency"] and "graph-tool" in run.skipped["topics"] and len(run.scoring.verdicts)
    assert capsys.readouterr().err.count("graph-tool") == 1


def test_models_that_cannot_be_loaded_are_all_named_before_the_corpus_is_read(inputs, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
    with pytest.raises(StudyError, match=r"(?s)first cannot be loaded.*second cannot be loaded"):
        small_run(inputs, tmp_path, '[transformers]\nmodels = ["first", "second"]\n').features()
    assert not (tmp_path / "cache" / "store").exists()


def test_too_few_targets_are_refused_before_the_corpus_is_read(inputs, tmp_path):
    planted.write_ratings(tmp_path / "few.tsv", planted.NAMES[:6])
    with pytest.raises(StudyError, match="Too few targets"):
        _ = small_run(inputs, tmp_path, ratings=tmp_path / "few.tsv").classes
    assert not (tmp_path / "cache" / "store").exists()


def test_feature_tables_keep_their_strings_and_refuse_a_later_format(tmp_path, monkeypatch):
    """R22."""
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
        ("sede = 8", "unknown key `sede`"),
        ("[slices]\nfine = 7", "whole number of fine slices"),
        ("[slices]\nstart = 2020", "lies before start"),
        ('name = "../elsewhere"', "folder's name"),
        ("format_version = 2", "upgrade"),
        ("[corpus\n", "line 1"),
        ('[topics]\nmax_edges = "many"', "`topics.max_edges`"),
    ],
)
def test_a_faulty_study_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(StudyError, match=f"study.toml: .*{re.escape(message)}"):
        read_study(tmp_path)


def test_the_manual_has_every_key_of_the_study_file():
    manual = "".join((HOME / "docs" / page).read_text() for page in ("study-file.md", "corpus.md"))
    study = read_study("ccoha")
    keys = [
        key for name, value in study for key in (type(value).model_fields if hasattr(value, "model_dump") else [name])
    ]
    assert [key for key in keys if f"`{key}`" not in manual] == []
