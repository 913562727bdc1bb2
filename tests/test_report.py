import numpy as np
import pandas as pd
import pytest
from notebook_code import definitions

from compound_drift.base.outputs import Outputs
from compound_drift.show import time_plots
from compound_drift.show.exhibits import Exhibits
from compound_drift.study.evaluation import trends
from compound_drift.study.evaluation.crossval import Scores
from compound_drift.study.papers import contrasts, tables

analysis = definitions("06_analysis")
BASE = dict(
    zip(
        contrasts.ROW, ["BERT", "fine", "within", "cos-token", "comp-cont", "l1", "compound", "diachronic"], strict=True
    )
)


def scores(*rows):
    return pd.DataFrame([BASE | changes | {"accuracy": accuracy} for accuracy, changes in rows])


def test_swapped_features_by_hand():
    table = scores((0.8, {}), (0.7, {"vectors": "modif-cont"}), (0.5, {"vectors": "head-cont"}), (0.6, {"param": "l2"}))
    found = definitions("05_classification").swapped_features(table).set_index("row")["mean"].to_dict()
    assert found == pytest.approx({"mean accuracy": 0.65, "modifier": -0.1, "head": -0.3})


def test_ablation_changes_one_parameter_at_a_time():
    table = scores(
        (0.8, {}), (0.7, {"param": "l2"}), (0.75, {"granularity": "coarse"}), (0.1, {"param": "l2", "vectors": "x"})
    )
    assert analysis.ablation(table).set_index("parameter")["drop"].to_dict() == pytest.approx(
        {"layer": 0.1, "granularity": 0.05}
    )


def test_significance_tests_by_hand():
    """Three against three with no overlap is 2 of 20 orders. Six positive differences have z = 10.5 / √22.75."""
    within = [(0.7 + i / 100, {"param": f"l{i}"}) for i in range(3)]
    across = [(0.5 + i / 100, {"param": f"l{i}", "estimate": "across"}) for i in range(3)]
    assert analysis.mann_whitney_tests(scores(*within, *across))["p"].tolist() == pytest.approx([0.1, 0.1])
    pairs = [
        (0.5 + i / 100 * (span == "diachronic"), {"param": f"l{i}", "span": span})
        for i in range(1, 7)
        for span in ("diachronic", "last")
    ]
    tested = analysis.wilcoxon_tests(contrasts.differences(scores(*pairs), "span", "diachronic", "last")).iloc[0]
    assert [tested["mean"], tested["p"]] == pytest.approx([0.035, 0.0277], abs=1e-4)


def test_errors_are_compared_compound_by_compound():
    rows = scores((0.5, {"approach": "cooccurrence", "param": ""}), (0.75, {"approach": "topics", "param": "h0"}))
    predictions = np.array([[[1, 1, 1, 1]], [[1, 0, 1, 1]]], np.int8)
    both = Scores(rows, ("a", "b", "c", "d"), predictions, {"compound": np.array([0, 0, 1, 1])}, {})
    assert definitions("07_contexts_and_topics").error_overlap(both).iloc[0, 2:].tolist() == [2, 1, 0.5, 1]
    assert analysis.error_correlations(both).iloc[0, 1] == pytest.approx(1 / np.sqrt(3))


def test_intervals_and_order_by_hand():
    rows = pd.DataFrame({"compound": list("abcd"), "value": [1.0, 3.0, 2.0, 3.0], "slice": 1900}).assign(**BASE)
    classes = pd.DataFrame({"compound": list("abcd"), "class_compound": ["low", "low", "high", "high"]})
    assert trends.class_medians(rows, classes, "compound").iloc[0, -3:].tolist() == [2, 2.5, 0.625]
    assert trends.mean_intervals(rows[:3], ["slice"])["high"].item() == pytest.approx(2 + 4.303 / np.sqrt(3), abs=1e-3)


def test_the_papers_figures_stand_beside_ours_under_any_name_of_a_model():
    ours = pd.DataFrame({"approach": ["google-bert/bert-base-uncased", "mine"], "rating": "compound", "accuracy": 0.6})
    table = tables.beside_paper(ours, tables.published("2025_table2"), ["approach", "rating"])
    assert table["paper_accuracy"].tolist() == pytest.approx([0.849, np.nan], nan_ok=True)
    assert table["accuracy"].tolist() == [0.6, 0.6]


def test_a_users_words_stay_text_in_spreadsheets_latex_and_plots(tmp_path):
    names = ["=cmd() x", r"$\frac{ 50%_$", "+a b"]
    exhibits = Exhibits(Outputs(tmp_path, "study"), names[1])
    exhibits.table(pd.DataFrame({"compound": names, "value": -1.5}), "table", "A & B")
    assert pd.read_csv(tmp_path / "tables/table.csv").to_numpy().tolist() == [
        ["'=cmd() x", -1.5],
        [names[1], -1.5],
        ["'+a b", -1.5],
    ]
    assert r"\$\textbackslash{}frac\{ 50\%\_\$ & $-$1.5" in (tmp_path / "tables/table.tex").read_text()
    rows = pd.DataFrame({"compound": names, "value": 1.0, "slice": 1900}).assign(**BASE)
    figure = time_plots.trajectories(rows, rows[["compound"]].assign(class_compound=""), names)
    exhibits.figure(figure, "plot", "A plot.")
    assert (
        names[1] in [text.get_text() for text in figure.legends[0].texts]
        and (tmp_path / "figures/plot.pdf").stat().st_size
    )
