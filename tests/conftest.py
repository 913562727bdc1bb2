import os
import subprocess
import sys

import planted
import pytest
from corpus_files import Text, sentence, stored, write_corpus
from filelock import FileLock

from compound_drift.base import messages
from compound_drift.base.settings import Slices
from compound_drift.base.workers import ONE_THREAD
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import set_up
from compound_drift.text.compounds.joining import JoinedCorpus
from compound_drift.text.compounds.names import Target

# The tests run side by side already.
os.environ.update(ONE_THREAD)
COMMAND = [sys.executable, "-m", "compound_drift"]


@pytest.fixture(autouse=True)
def fresh_cache_and_notices(tmp_path, monkeypatch, shared):
    monkeypatch.setenv("COMPOUND_DRIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MPLCONFIGDIR", str(shared / "matplotlib"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    messages.said.clear()


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One folder for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def inputs(shared):
    """The planted corpus, its ratings, a tiny model, and a study with every approach."""
    folder = shared / "planted"
    with FileLock(shared / "planted.lock"):
        if not (folder / "study.toml").exists():
            planted.write_inputs(folder)
            tables = planted.COUNTS + planted.WORD2VEC + planted.FURTHER + planted.TRANSFORMER + planted.CONTROLS
            planted.write_study(folder / "study.toml", folder, tables)
    return folder


@pytest.fixture(scope="session")
def scoring(inputs):
    return scoring_of(set_up(study=inputs / "study.toml", cache=inputs / "cache", out=inputs / "out", jobs=1))


@pytest.fixture
def command(tmp_path):
    def call(*arguments, **options):
        options = {"capture_output": True, "text": True, "cwd": tmp_path} | options
        return subprocess.run([*COMMAND, *map(str, arguments)], **options)

    return call


@pytest.fixture
def corpus_of(tmp_path_factory):
    """A joined corpus from {year: [text, ...]}, where "|" parts a text's sentences."""

    def make(written, *targets, **alterations):
        folder = tmp_path_factory.mktemp("corpus")
        texts = [Text(year, list(map(sentence, text.split("|")))) for year, dated in written.items() for text in dated]
        store = stored(write_corpus(folder, texts, "ccoha"), folder)
        listed = tuple(target if isinstance(target, Target) else Target(target) for target in targets)
        return JoinedCorpus(store, listed, Slices(start=1900, end=1959), **alterations)

    return make
