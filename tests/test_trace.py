import re
import sys

import pandas as pd
import planted
import pytest
from corpus_files import Text, sentence, write_corpus

import compound_drift
from compound_drift import LoadedStudy, StudyError, explorer, notebook
from compound_drift.base.feature_table import matching
from compound_drift.base.study import HOME
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import set_up
from compound_drift.traces import tracing
from compound_drift.traces.prediction import likely_range


@pytest.fixture(scope="module")
def study(scoring):
    return LoadedStudy(scoring.setup)


def test_a_rated_compound_is_predicted_by_models_that_never_saw_it(study, scoring):
    name = planted.DRIFTING[0]
    trace = study.trace(name.replace(" ", "").upper())
    held_out = matching(scoring.predictors["full", "compound"].held_out, compound=name)
    assert trace.prediction.loc[0, ["predicted", "predicted_class"]].tolist() == [held_out["predicted"].mean(), "low"]
    assert trace.occurrences["occurrences"].tolist() == [10, 9, 8, 7, 6, 5]
    assert trace.series["measure"].nunique() == 6 and set(trace.bands["group"]) == {"low", "high"}
    fit = matching(trace.series, method="tiny cos-token head-cont l1")
    assert (fit["occurrences"] == 4).all() and (fit["low"] < fit["value"]).all() and (fit["value"] < fit["high"]).all()
    assert matching(trace.sentences, kind="earliest")["year"].tolist() == [1901] * 3
    assert trace.history.verdicts["uses"].item() == 45 and str(trace).startswith(str(trace.history)[:40])
    assert "curves of word2vec" in trace.notes[-1] and trace.prediction.loc[0, "high"] < 1
    assert set(trace.sentences["match"]) == {name} and set(trace.neighbours["years"]) == {
        "1900 to 1929",
        "1930 to 1959",
    }


@pytest.mark.parametrize(("name", "expected"), [(planted.UNLISTED_DRIFTING, "low"), (planted.UNLISTED_LITERAL, "high")])
def test_an_unlisted_compound_gets_what_needs_no_retraining(study, name, expected):
    trace = study.trace(name)
    assert trace.prediction.set_index("rating")["predicted_class"]["compound"] == expected
    assert "need retraining: word2vec" in trace.notes[0] and len(trace.neighbours) == 6


def test_an_unlisted_compound_has_the_features_that_it_would_have_in_the_list(tmp_path):
    """The *gold* of a listed *gold chain* does not count for *gold*, whether *gold mine* is listed or not."""
    written = "gold/N mine/N big/J | gold/N chain/N fell/V | gold/N big/J | mine/N big/J fell/V"
    corpus = write_corpus(tmp_path, [Text(1900, list(map(sentence, written.split("|"))))], "conllu")
    (tmp_path / "study.toml").write_text("[cooccurrence]\nneighbours = []")

    def traced(*names):
        (tmp_path / "list.txt").write_text("\n".join(names))
        study = compound_drift.load_study(tmp_path, corpus=corpus, ratings=tmp_path / "list.txt", jobs=1)
        return matching(study.trace("gold mine").series, measure="relatedness to the modifier")["value"].item()

    assert traced("gold chain") == traced("gold chain", "gold mine") == pytest.approx(1)
    assert traced("gold mine") == pytest.approx(1 / 3**0.5)


def test_a_rare_compound_gets_no_prediction_and_its_text_stays_text(inputs, scoring, command, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOUND_DRIFT_CACHE", str(scoring.setup.cache.root))
    result = command("trace", planted.RARE, "--study", inputs / "study.toml", "--out", "out", "--jobs", 1)
    assert "Too few occurrences" in result.stdout and "Predicted compositionality" not in result.stdout
    page = tmp_path / "out" / "traces" / "zimod-zihead.html"
    assert result.stdout.splitlines()[-1] == str(page)
    assert "&lt;script&gt;" in page.read_text() and not re.search(r"<script|(src|href)=\"(?!data:)", page.read_text())


def test_a_plural_is_traced_as_its_compound(tmp_path):
    corpus = write_corpus(tmp_path, [Text(1900, [sentence("gold/N mines/N/mine , tin/N mine/N")])], "conllu")
    (tmp_path / "list.txt").write_text("gold mine")
    (tmp_path / "study.toml").write_text("[frequency]")
    study = compound_drift.load_study(tmp_path, corpus=corpus, ratings=tmp_path / "list.txt", jobs=1)
    assert [study.trace(name).compound for name in ("Gold Mines", "tin-mines")] == ["gold mine", "tin mine"]


@pytest.mark.parametrize(("rated", "coarse"), [(4, 30), (24, 60)])
def test_ratings_that_make_no_classes_still_leave_trajectories(inputs, tmp_path, capsys, rated, coarse):
    planted.write_ratings(tmp_path / "few.tsv", planted.NAMES[:rated])
    path = planted.write_study(tmp_path / "study.toml", inputs, "[ppmi]\n", targets=tmp_path / "few.tsv")
    path.write_text(path.read_text().replace("[slices]", f"[slices]\ncoarse = {coarse}"))
    study = compound_drift.load_study(path, jobs=1)
    trace = study.trace(planted.NAMES[0])
    assert trace.occurrences["occurrences"].tolist() == [10, 9, 8, 7, 6, 5] and trace.prediction.empty
    assert re.search("Too few targets to classify: .* Going on without the ratings", capsys.readouterr().err)
    assert len(study.plot(planted.NAMES[0], vectors="comp-head").lines[-1].get_ydata()) == 6
    assert study.drifting(15).empty == (coarse == 60)
    book = notebook.start({"study": path, "jobs": 1}, need_classes=False)
    assert (
        "first sentences"
        in explorer.compound_explorer(book.scoring, notebook.examples(book.scoring)[0]).children[-1].value
    )
    with pytest.raises(StudyError, match="Too few targets"):
        study.scores()


def test_an_unlisted_compound_gets_no_prediction_from_approaches_that_need_retraining(inputs, scoring, tmp_path):
    path = planted.write_study(tmp_path / "study.toml", inputs, planted.WORD2VEC)
    alone = set_up(study=path, cache=scoring.setup.cache.root, jobs=1)
    trace = LoadedStudy(alone).trace(planted.UNLISTED_DRIFTING)
    assert trace.prediction.empty and "Nothing is predicted" in trace.notes[0]
    assert {version for version, _ in scoring_of(alone).predictors} == {"full"}


def test_a_compound_that_does_not_occur_gets_suggestions(study):
    with pytest.raises(StudyError, match="does not occur.*Near it: zumod zuhead"):
        study.trace("zumod zuheat")


def test_the_corpus_own_drifting_compounds_come_first(study):
    ranked = study.drifting(15).query("compound in @planted.THEME_OF")
    assert ranked["compound"].head(12).isin([*planted.DRIFTING, planted.UNLISTED_DRIFTING]).sum() >= 11
    assert ranked.query("not listed")["compound"].tolist() == [planted.UNLISTED_DRIFTING, planted.UNLISTED_LITERAL]


def test_ones_own_features_are_scored_as_the_studys(study):
    setting = {"approach": "ppmi", "granularity": "fine", "vectors": "comp-head"}
    rows = study.features(**setting)[["compound", "slice", "value"]]
    ours = study.score(rows.assign(compound=rows["compound"].str.title()))
    assert ours["accuracy"].tolist() == study.scores(**setting)["accuracy"].tolist()
    for faulty, message in [(rows.drop(columns="slice"), "lacks"), (rows.assign(value="high"), "no number")]:
        with pytest.raises(StudyError, match=message):
            study.score(faulty)
    with pytest.raises(StudyError, match="more than one value"):
        study.score(pd.concat([rows, rows]))


def test_natural_calls_work_or_name_their_fault(study):
    two = planted.NAMES[:2]
    assert set(study.features(approach=["ppmi", "frequency"], compound=two)["compound"]) == set(two)
    assert [line.get_label() for line in study.plot(two, approach="ppmi", vectors="comp-head").lines[-2:]] == two
    trace = study.trace(two[0], layer="l2")
    assert "tiny cos-token head-cont l2" in set(trace.series["method"]) and trace.plot()._repr_png_()[1:4] == b"PNG"
    rows = study.features(approach="ppmi", vectors="comp-head", granularity="fine")
    for call, message in [
        (lambda: study.trace(two), "one at a time"),
        (lambda: study.trace(two[0], layer="last"), "no layer 'last'"),
        (lambda: study.features(compound=[two[0], "no such"]), "compound = 'no such'"),
        (lambda: study.score(rows.assign(value=float("nan"))), "has no value"),
    ]:
        with pytest.raises(StudyError, match=message):
            call()


def test_a_plot_needs_one_setting(study):
    with pytest.raises(StudyError, match="Choose: .*vectors"):
        study.plot(approach="ppmi")
    ax = study.plot(planted.NAMES[0], approach="ppmi", vectors="comp-head")
    expected = study.features(approach="ppmi", vectors="comp-head", granularity="fine", compound=planted.NAMES[0])
    assert ax.lines[-1].get_ydata().tolist() == expected["value"].tolist()


def test_the_explorer_follows_its_controls(scoring):
    controls, _, labelling, page = explorer.compound_explorer(scoring, planted.NAMES[0]).children
    compound, others, approach, layer, *_ = controls.children
    assert "first sentences" in page.value and layer.max == 2 and labelling.children
    approach.value, others.value = "word2vec", planted.NAMES[1]
    assert layer.disabled and "<img" in page.value and "first sentences" not in page.value
    compound.value = "<b> x"
    assert "&lt;b&gt; x" in page.value and "does not occur" in page.value


def test_an_interrupted_explorer_says_so_and_goes_on():
    def render(calls=[]):  # noqa: B006
        print("\rencoding: 50%", end="", file=sys.stderr)
        calls.append(progress.outputs if calls else None)
        if len(calls) == 1:
            raise KeyboardInterrupt
        return str(calls[-1])

    controls, progress, page = explorer._live(render).children
    assert "Stopped" in page.value
    controls.children[-1].click()
    assert "encoding: 50%" in page.value


def test_a_trace_opens_with_the_judges_answer_and_labels_overrule_it(tmp_path):
    stone = "The masons lowered the corner stone into the trench with ropes, and spread mortar on the granite."
    liberty = "Liberty is the corner stone of our policy."
    rows = [{"year": 1851, "text": stone}, {"year": 1951, "text": liberty}]
    pd.DataFrame(rows).to_csv(tmp_path / "texts.csv", index=False)
    (tmp_path / "list.txt").write_text("corner stone")
    (tmp_path / "study.toml").write_text('[corpus]\npath = "texts.csv"\n[targets]\npath = "list.txt"\n[frequency]')
    scoring = scoring_of(set_up(study=tmp_path, out=tmp_path / "out", jobs=1))
    trace = tracing.trace(scoring, "corner stone")
    assert trace.sentences.groupby("kind")["year"].first().to_dict() == {
        "earliest": 1851,
        "most literal": 1851,
        "least literal": 1951,
    }
    assert "from 2 uses of 1851 to 1951" in " ".join(str(trace).split()) and "Predicted rating" in trace._repr_html_()

    *_, labelling, page = explorer.compound_explorer(scoring, "corner stone").children
    lines, controls = labelling.children[0].children[0].children
    for line in lines.children[1::2]:
        line.children[0].value = "other"
    before = page.value
    controls.children[2].click()
    assert page.value != before and set(pd.read_csv(tmp_path / "out" / "labels.csv")["label"]) == {"other"}


def test_the_range_of_a_prediction_by_hand():
    """The three predictions nearest to 1 belong to the ratings 0, 1 and 4."""
    others, ratings = pd.Series([0.5, 1, 1.5, 3, 4, 5]), pd.Series([0, 4, 1, 5, 5, 5])
    assert likely_range(1, others, ratings) == pytest.approx((0.2, 3.4))


def test_the_manuals_examples_run(study, tmp_path, monkeypatch):
    """On the planted study, with its own compounds and model in place of the demo's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(compound_drift, "load_study", lambda name: study, raising=False)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (HOME / "docs" / "python.md").read_text(), re.S))
    for theirs, ours in {"corner stone": planted.NAMES[0], "interest rate": planted.NAMES[1], "BERT": "tiny"}.items():
        code = code.replace(theirs, ours)
    exec(code, variables := {})
    assert len(variables["my_scores"]) == 6 and len(list(tmp_path.rglob("*.html"))) == 1
    public = "History LoadedStudy StudyError Trace discover history load_study"
    assert sorted(compound_drift.__all__) == public.split()
