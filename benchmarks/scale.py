"""Reading, matching, dispersion and co-occurrence with neighbours at two sizes: `scale.py [SMALL LARGE]`, in millions.

The corpus is the demo's tagged text, tiled into CCOHA's zip files. A share of its content words is replaced by draws
from a Zipfian list of made-up ones, so that the vocabulary grows with the text as a real one does. It is a load, not
a language. Each size is one `compound-drift features` command on an empty cache, and needs a few GB of scratch space.
"""

import os
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from timing import demo_corpus

from compound_drift.base.places import HOME
from compound_drift.base.settings import Slice
from compound_drift.study.setup import set_up
from compound_drift.study.task import features_of
from compound_drift.text.language.tags import CONTENT, WordClass

# Chosen so that a coarse slice of the large corpus has about 490,000 context words, as CCOHA's largest does.
MADE_UP, REPLACED = 1_500_000, 0.22
TAGS = ["<eos>", "ii", "y", "nn1", "vvd", "jj", "rr", "np1", "at"]
DECADES, DOCUMENT = range(1830, 2010, 10), 20_000
MOST_TIMES, MOST_GB = 12, 8


def write_corpus(folder, store, millions):
    types, text = store.types, store.text(Slice(1, 9999)).tokens
    rows = [
        f"{form}\t{lemma}\t{TAGS[kind]}\n" for form, lemma, kind in types[["form", "lemma", "word_class"]].to_numpy()
    ]
    rows[WordClass.SENTENCE_END] = "<eos>\t<eos>\t<eos>\n"
    rows = pa.array(rows + [f"w{i}\tw{i}\t{('nn1', 'jj', 'nn1', 'vvd')[i % 4]}\n" for i in range(MADE_UP)])
    content, rng = types["word_class"].isin(CONTENT).to_numpy(), np.random.default_rng(0)
    documents = round(millions * 1e6 / np.mean(text != 0) / DOCUMENT / len(DECADES))
    for decade in DECADES:
        with zipfile.ZipFile(folder / f"cleaned_{decade}s.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for number in range(documents):
                tokens = text[rng.integers(len(text) - DOCUMENT) :][:DOCUMENT].copy()
                replaced = content[tokens] & (rng.random(DOCUMENT) < REPLACED)
                tokens[replaced] = len(types) + (MADE_UP ** rng.random(replaced.sum())).astype(int) - 1
                data = rows.take(tokens).buffers()[2].to_pybytes()
                name = f"fic_{decade + number % 10}_{decade}{number:05}.txt"
                archive.writestr(name, f"@@{number}\t##\tfo\n".encode() + data)


def watch(process):
    """CPU seconds and peak resident bytes of a process and its workers together."""
    seconds, peak = {}, 0
    while process.poll() is None:
        resident = 0
        with suppress(psutil.NoSuchProcess):
            for member in [process, *process.children(recursive=True)]:
                seconds[member.pid] = sum(member.cpu_times()[:2])
                resident += member.memory_info().rss
        peak = max(peak, resident)
        time.sleep(0.1)
    return sum(seconds.values()), peak


def measure(store, millions):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "corpus").mkdir()
        write_corpus(folder / "corpus", store, millions)
        tables = '[corpus]\npath = "corpus"\n[frequency]\n[productivity]\n[cooccurrence]\n'
        (folder / "study.toml").write_text(tables)
        command = [sys.executable, "-m", "compound_drift", "features", "study.toml", "--jobs", "2"]
        command += ["--ratings", HOME / "data" / "demo" / "ratings.tsv"]
        start, environment = time.monotonic(), os.environ | {"COMPOUND_DRIFT_CACHE": "cache"}
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        seconds, peak = watch(process)
        assert process.returncode == 0
        elapsed, disk = time.monotonic() - start, sum(path.stat().st_size for path in folder.glob("cache/*/*/*"))
        features, _ = features_of(set_up(study=folder / "study.toml", cache=folder / "cache", ratings=command[-1]))
        slices = features.side_table("slices").query("granularity == 'coarse'")
    print(
        f"  {slices['tokens'].sum() / 1e6:.0f} million tokens, up to {slices['contexts'].max():,} contexts a slice: "
        f"{seconds:.0f} CPU s, {elapsed:.0f} s elapsed, peak {peak / 1e9:.1f} GB, cache {disk / 1e9:.1f} GB",
        flush=True,
    )
    return seconds, peak


if __name__ == "__main__":
    store = demo_corpus().store
    (small, _), (large, peak) = (measure(store, float(size)) for size in sys.argv[1:] or (20, 200))
    print(f"scale: ratio {large / small:.1f} (at most {MOST_TIMES}), peak {peak / 1e9:.1f} GB (under {MOST_GB})")
