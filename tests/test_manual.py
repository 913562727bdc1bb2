"""Every command that the manual or a notebook shows can be typed, and the tutorial works from start to end."""

import re
import shlex

import openpyxl
import pandas as pd
import pytest
import typer

from compound_drift.base.cache import Cache
from compound_drift.base.places import HOME
from compound_drift.cli import app
from compound_drift.text.compounds.search import search
from compound_drift.text.question import open_corpus

PAGES = [HOME / "README.md", *sorted(HOME.glob("docs/*.md")), *sorted(HOME.glob("data/**/README.md"))]


def commands(text):
    """Those in code blocks and in backticks, but not the synopses, whose placeholders are in brackets."""
    found = re.findall(r"(?:^|`)(?:\.venv/bin/)?compound-drift ([a-z][^`\n]*)", text, re.M)
    return [shlex.split(line, comments=True) for line in found if "[" not in line]


SHOWN = [words for page in PAGES for words in commands(page.read_text(encoding="utf-8"))]
SHOWN += [words for path in HOME.glob("notebooks/*.ipynb") for words in commands(path.read_text().replace('\\"', '"'))]


def parsed(words):
    return typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:]).params


def test_every_command_can_be_typed():
    assert {words[0] for words in SHOWN} <= set(typer.main.get_command(app).commands)
    assert len([parsed(words) for words in SHOWN if len(words) > 1]) > 15


def test_the_demo_has_every_compound_that_is_asked_of_it(tmp_path):
    asked = set()
    for flags in (parsed(words) for words in SHOWN if len(words) > 1):
        if "demo" in (flags.get("study"), flags.get("corpus")):
            asked |= {flags.get("compound"), *(flags.get("compounds") or ())} - {None, "COMPOUND"}
    found = search(open_corpus("demo").settings, sorted(asked), Cache(tmp_path), 1)
    assert asked and set(found.uses["compound"]) == set(found.names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(HOME).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tutorial(command, tmp_path, monkeypatch):
    page, novels = (HOME / "docs" / "tutorial.md").read_text(encoding="utf-8"), tmp_path / "novels"
    novels.mkdir()
    (novels / "metadata.csv").write_text(re.search(r"filename,.*?(?=```)", page, re.S)[0])
    (novels / "hard_times.txt").write_text("The office was a stepping-stone to power, for all its red tape.")
    (novels / "treasure_island.txt").write_text("We crossed the brook on wet stepping stones.")
    count, ask, again = commands(page)
    assert command(*count).stdout.count("\t1\n") == 3 and command(*ask).returncode == 0

    book = openpyxl.load_workbook(sheet := tmp_path / "histories" / "uses.xlsx")
    book.active.cell(2, [cell.value for cell in book.active[1]].index("label") + 1, "other")
    book.save(sheet)
    assert command(*again).returncode == 0 and (sheet.parent / "uses-2.xlsx").exists()
    assert pd.read_csv(sheet.parent / "verdicts.csv")["labelled"].sum() == 1

    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert (tmp_path / "stepping-stone.pdf").exists() and (sheet.parent / "overview.pdf").exists()
