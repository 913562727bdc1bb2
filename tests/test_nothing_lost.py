"""Crashes, full disks, damaged files, shared caches and clusters, all with real processes."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import planted
import pytest
from conftest import COMMAND

from compound_drift import StudyError
from compound_drift.study.scoring import scoring_of
from compound_drift.study.setup import set_up
from compound_drift.study.task import features_of

TABLES = planted.COUNTS + planted.WORD2VEC.replace("epochs = 10", "epochs = 2")


@pytest.fixture(scope="module")
def study(inputs, tmp_path_factory):
    return planted.write_study(tmp_path_factory.mktemp("study") / "study.toml", inputs, TABLES)


@pytest.fixture(scope="module")
def unbroken(study, inputs):
    return scoring_of(set_up(study=study, cache=inputs / "cache", jobs=1))


def assert_same_features(path, unbroken):
    found = pd.read_parquet(path)
    pd.testing.assert_frame_equal(found, unbroken.features.table().astype(found.dtypes), check_exact=True)


def finished(cache, stage="*"):
    return {path: path.stat().st_mtime_ns for path in cache.glob(f"{stage}/*/checksums.json") if not path.parent.suffix}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def started(study, out, *options, **environment):
    arguments = [*COMMAND, "features", study, "--out", out, *options]
    return subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, start_new_session=True, env=os.environ | environment
    )


def test_a_killed_run_goes_on_from_its_last_piece(study, unbroken, command, tmp_path):
    cache = tmp_path / "cache"
    for stage, jobs in (("census", "1"), ("word2vec", "2")):
        process = started(study, tmp_path / "out", "--jobs", jobs)
        wait_for(lambda stage=stage: len(finished(cache, stage)) >= 2)
        os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
    kept = finished(cache)
    assert command("features", study, "--out", "out", "--jobs", 1).returncode == 0
    assert kept.items() < finished(cache).items()
    assert_same_features(tmp_path / "out" / "features.parquet", unbroken)


def test_ctrl_c_with_two_jobs_is_one_line(study, tmp_path):
    process = started(study, tmp_path / "out", "--jobs", "2")
    wait_for(lambda: finished(tmp_path / "cache", "word2vec"))
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "Stopped. Finished work is kept" in said and "Traceback" not in said


def test_a_full_disk_and_then_damaged_files_cost_only_their_pieces(study, unbroken, command, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    features_of(set_up(study=study, jobs=1))[0].table(["frequency"])
    kept = finished(tmp_path / "cache")
    full = command("features", study, "--out", "out", "--jobs", 1, preexec_fn=little_room)
    assert full.returncode == 1 and "no room left" in full.stderr and "Traceback" not in full.stderr
    features_of(set_up(study=study, jobs=1))[0].table()
    assert kept.items() < finished(tmp_path / "cache").items()

    for stage, name in (("features", "rows.parquet"), ("word2vec features", "checksums.json"), ("store", "1900.npy")):
        for path in (tmp_path / "cache").glob(f"{stage}/*/{name}"):
            data = bytearray(path.read_bytes())
            data[len(data) // 2] ^= 1
            path.write_bytes(data)
    models = finished(tmp_path / "cache", "word2vec")
    next(iter(models)).with_name("vectors.npy").write_bytes(b"")
    mended = command("features", study, "--out", "out", "--jobs", 1)
    assert mended.returncode == 0 and "damaged" in mended.stderr
    assert len(models.items() - finished(tmp_path / "cache", "word2vec").items()) == 1
    assert_same_features(tmp_path / "out" / "features.parquet", unbroken)


def test_two_runs_share_a_cache_whatever_their_hash_seeds(study, unbroken, tmp_path):
    processes = [started(study, tmp_path / seed, "--jobs", "1", PYTHONHASHSEED=seed) for seed in "12"]
    assert [process.wait() for process in processes] == [0, 0]
    for seed in "12":
        assert_same_features(tmp_path / seed / "features.parquet", unbroken)


def test_a_cluster_gives_the_same_tables_though_a_worker_is_killed(study, unbroken, tmp_path):
    dask, address_file = Path(sys.executable).with_name("dask"), tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen([dask, *arguments, *loopback], stderr=subprocess.DEVNULL, cwd=tmp_path)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", address_file)
        wait_for(lambda: address_file.exists() and address_file.read_text().rstrip().endswith("}"))
        address = json.loads(address_file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        client = started(study, tmp_path / "out", "--scheduler", address)
        stack.callback(client.kill)
        wait_for(lambda: len(finished(tmp_path / "cache", "word2vec")) >= 2)
        workers[0].kill()
        assert client.poll() is None and client.wait(120) == 0
        scores = scoring_of(set_up(study=study, scheduler=address)).scores.table

        orphan = started(study, tmp_path / "lost", "--scheduler", address, COMPOUND_DRIFT_CACHE=str(tmp_path / "other"))
        stack.callback(orphan.kill)
        wait_for(lambda: finished(tmp_path / "other", "word2vec"))
        scheduler.kill()
        said = orphan.communicate(timeout=120)[1]
        assert orphan.returncode == 1 and "lost its scheduler" in said and "Traceback" not in said
    assert_same_features(tmp_path / "out" / "features.parquet", unbroken)
    pd.testing.assert_frame_equal(scores, unbroken.scores.table, check_exact=True)


def test_a_scheduler_that_does_not_answer_is_named(study, monkeypatch):
    monkeypatch.setattr("compound_drift.base.workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(StudyError, match="No Dask scheduler answers"):
            features_of(set_up(study=study, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}"))
