"""The commands and the Python calls, from a corpus on disk."""

import inspect
import json
import subprocess
import sys

import pandas as pd
import pytest
from history_uses import SENTENCES, reading_judge, turning
from matplotlib.figure import Figure
from typer.testing import CliRunner

import compound_drift
from compound_drift import StudyError, cli
from compound_drift.history import answer, discovery


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in (answer, discovery):
        monkeypatch.setattr(module, "judge_uses", reading_judge)
    lines = [
        {
            "id": f"text{year}",
            "year": year,
            "genre": ("news", "fiction")[i % 2],
            "text": "gold mine".join(SENTENCES[kind]),
        }
        for i, (year, kind) in enumerate(turning())
    ]
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "texts.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "corpus"


def invoke(*arguments):
    result = CliRunner().invoke(cli.app, [*map(str, arguments), "--jobs", "1"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.splitlines()


def test_history_prints_a_sentence_a_compound_and_takes_its_own_sheet_back(corpus, tmp_path):
    (tmp_path / "list.txt").write_text("Gold-Mine\nred tape\n")
    arguments = ["history", corpus, "gold mine", "--list", "list.txt", "--by", "genre", "--out", "out"]
    mine, tape, page = invoke(*arguments)
    assert (
        mine.startswith("gold mine turned figurative around 1") and "within groups by genre. Predicted rating" in mine
    )
    assert tape.startswith("red tape has too little evidence") and (tmp_path / page).name == "index.html"
    shares = pd.read_csv("out/shares.csv").query("compound == 'gold mine' and group.isna()")
    assert shares["share"].tolist() == [0] * 5 + [1] * 5 and shares["uses"].sum() == 50

    uses = pd.read_csv("out/uses.csv")
    assert set(uses["genre"]) == {"news", "fiction"}
    uses.assign(label="Literal").to_csv("out/uses.csv", sep=";", index=False)
    assert invoke(*arguments, "--labels", "out/uses.csv")[0].startswith("gold mine was literal from the start")
    assert set(pd.read_csv("out/uses.csv", sep=";")["label"]) == {"Literal"}


def test_the_page_says_what_was_not_counted(corpus):
    (corpus / "more.jsonl").write_text(json.dumps({"year": 1900, "text": "At six the sun rose over the hills."}))
    found = compound_drift.history(corpus, ["gold mine", "sun rose"], jobs=1)
    assert found.verdicts["not_counted"].str.contains("not counted once").tolist() == [False, True]
    assert "not counted once" in found.save().read_text()


def test_discover_finds_the_corpuss_own_compound(corpus):
    sentence, page = invoke("discover", corpus, "--by", "Genre")
    assert sentence.endswith("holds within groups by genre.")
    assert sentence.startswith("gold mine turned figurative") and page.endswith("index.html")
    assert pd.read_csv("results/discover/verdicts.csv")["compound"][0] == "gold mine"


def test_the_python_call_gives_tables_a_plot_and_files(corpus, tmp_path):
    found = compound_drift.history(corpus, "Gold-mine", jobs=1)
    assert isinstance(found, compound_drift.History) and found.verdicts["verdict"].tolist() == ["turned figurative"]
    assert isinstance(found.plot(), Figure) and "<mark>gold mine</mark>" in found._repr_html_()
    assert found.save(tmp_path / "saved").is_file() and found.label(file=tmp_path / "labels.csv").children
    with pytest.raises(StudyError, match="'red tape' is not in this history"):
        found.plot("red tape")
    assert list(inspect.signature(compound_drift.history).parameters)[:4] == ["corpus", "compounds", "labels", "by"]


@pytest.mark.parametrize(
    "imports",
    [
        "from compound_drift import history",
        "import compound_drift.history.change as change; from compound_drift import history",
        "from compound_drift import history; import compound_drift.history.change as change",
        "import compound_drift.history.labels; history = compound_drift.history",
    ],
)
def test_history_can_be_called_whatever_was_imported(imports):
    check = "import compound_drift.histories as h; h.history = lambda *a: a; assert history(1, 2) == (1, 2)"
    subprocess.run([sys.executable, "-c", f"{imports}; {check}"], check=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["history", "public", "gold mine"], "compound-drift download public"),
        (["history", "corpus"], "at least one compound"),
        (["history", "corpus", "gold mine", "--out", "corpus/out"], "inside the corpus"),
        (["history", "corpus/texts.jsonl", "gold mine", "--out", "corpus/texts.jsonl/x"], "not a folder"),
        (["history", "corpus", "gold mine", "--labels", "lost.xlsx"], "no such file of labels"),
        (["discover", "corpus", "--language", "de"], "not been measured on German"),
    ],
)
def test_mistakes_are_refused_before_any_work(corpus, tmp_path, arguments, message):
    with pytest.raises(StudyError, match=message):
        invoke(*arguments)
    assert not (tmp_path / "cache").exists()
