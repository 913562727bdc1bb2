import distributed
import nbformat
import pandas as pd
import planted
import pytest

from compound_drift import StudyError
from compound_drift.base import messages
from compound_drift.show import notebook
from compound_drift.show.runner import NOTEBOOKS, execute, private_kernel, run_study
from compound_drift.study import samples
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import set_up

COUNTS = {"approach": "cooccurrence", "granularity": "coarse", "similarity": "cos", "vectors": "comp-head"}
WORD2VEC = "[word2vec]\nruns = 1\nneighbours = []\ndimensions = 10\nepochs = 1\n"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"similarity": "cosine"}, "no similarity 'cosine' for cooccurrence; it has 'cos', 'nn-cos' and 'nn-share'"),
        ({"similarity": "cos-token"}, "no similarity 'cos-token'"),
        ({"approach": "counts"}, "no approach 'counts'; it has 'frequency', "),
        ({"granularity": "decade"}, "it has 'fine' and 'coarse'"),
        ({"vectors": "head-cont"}, "no vectors 'head-cont' for cooccurrence; it has .*'comp-head'"),
        ({"similarity": "nn-share", "param": "k7"}, "it has 'k20' and 'k5'"),
        ({"compound": "gold mine"}, "no compound 'gold mine'"),
        ({"slice": 1901}, "no slice 1901 .* 1900"),
        ({"layer": "l1"}, "A setting has no 'layer'"),
    ],
)
def test_a_setting_that_matches_nothing_names_the_choices(scoring, change, message):
    with pytest.raises(StudyError, match=message):
        scoring.features.rows([COUNTS, COUNTS | change])


def test_a_gap_is_no_error(scoring):
    first_across = COUNTS | {"vectors": "comp", "slice": 1900}
    assert scoring.features.rows([first_across, {"approach": "transformers", "similarity": "cos-token"}]).empty


def test_a_notebooks_compound_is_a_listed_one_however_typed(scoring):
    name = planted.NAMES[3]
    for typed in (name.title().replace(" ", "-"), name.replace(" ", "_")):
        assert samples.worked_example(scoring, typed, "fine")[0] == name
    with pytest.raises(StudyError, match="'zumod zuhead' is not among the compounds of the planted study, which has"):
        samples.worked_example(scoring, planted.UNLISTED_DRIFTING, "fine")


def test_a_mistake_in_a_notebook_is_one_line(inputs, tmp_path):
    edited = tmp_path / NOTEBOOKS[3].name
    edited.write_text(NOTEBOOKS[3].read_text().replace("compound = book.example", "compound = 'gold mine'"))
    flags = {"study": str(inputs / "study.toml"), "cache": str(inputs / "cache"), "out": str(tmp_path), "jobs": 1}
    with private_kernel(tmp_path), pytest.raises(StudyError, match="^'gold mine' is not among"):
        execute(edited, edited, flags)
    outputs = [output for cell in nbformat.read(edited, 4).cells for output in cell.get("outputs", [])]
    assert [len(output.traceback) for output in outputs if output.output_type == "error"] == [1]


def test_a_study_that_finds_no_compound_stops(inputs, tmp_path):
    (tmp_path / "list.txt").write_text("gold mine\nsnake oil\n")
    study = planted.write_study(tmp_path / "study.toml", inputs, planted.COUNTS, tmp_path / "list.txt")
    with pytest.raises(StudyError, match="No listed compound occurs in the corpus from 1900 to 1959: gold mine and"):
        run_study(set_up(study=study, out=tmp_path / "out", cache=inputs / "cache", jobs=1))
    assert not list((tmp_path / "out").glob("[!.]*"))


def test_a_sample_that_the_study_lacks_is_named(inputs, tmp_path):
    study = planted.write_study(tmp_path / "study.toml", inputs, f'examples = ["gold mine", "{planted.NAMES[0]}"]\n')
    study.write_text(study.read_text() + "[frequency]\n")
    assert samples.examples(scoring_of(set_up(study=study, cache=inputs / "cache", jobs=1))) == planted.NAMES[:1]
    assert any("'gold mine' is not among" in said for said in messages.said)


def test_seeds_and_what_they_cost_and_a_notebook_on_a_scheduler(inputs, tmp_path):
    study = planted.write_study(tmp_path / "study.toml", inputs, "[frequency]\n" + WORD2VEC)
    study.write_text(study.read_text().replace("permutations = 2", "permutations = 0"))
    flags = {"study": str(study), "out": str(tmp_path / "out"), "jobs": 1}
    first, refolded, reseeded = (scoring_of(set_up(**flags, **seed)) for seed in ({}, {"fold_seed": 8}, {"seed": 8}))
    accuracies = first.scores.table["accuracy"]
    assert notebook.cost_in_words(first) == ""

    assert refolded.features.to_compute() == [] and "no model is trained" in notebook.cost_in_words(refolded)
    assert refolded.task.protocol.seed == 8 and not refolded.scores.table["accuracy"].equals(accuracies)
    assert "parameters: word2vec. " in (cost := notebook.cost_in_words(reseeded)) and "`fold_seed`" in cost

    here = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**here) as cluster, private_kernel(tmp_path / "kernel"):
        execute(NOTEBOOKS[4], tmp_path / "copy.ipynb", flags | {"seed": 8, "scheduler": cluster.scheduler_address})
        assert cluster.scheduler.n_tasks >= len(first.setup.study.slices.of("fine"))
    assert "equals the stored value" in str(nbformat.read(tmp_path / "copy.ipynb", 4))
    assert reseeded.features.to_compute() == [] and reseeded.task.protocol.seed == 8
    pd.testing.assert_frame_equal(*(each.features.table(["frequency"]) for each in (first, reseeded)))
    assert not first.features.table(["word2vec"]).equals(reseeded.features.table(["word2vec"]))
