"""`history` of ten compounds from an empty cache, on the open corpus and on ten times as much, beside a plain search.

python benchmarks/history.py [TIMES...]
"""

import json
import lzma
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from scale import watch

from compound_drift.base.settings import read_study

COMPOUNDS = ["melting pot", "guinea pig", "cutting edge", "corner stone", "iron curtain"]
COMPOUNDS += ["insurance company", "gold mine", "silver spoon", "acid test", "elbow room"]
TARGET_SECONDS, TARGET_GB = 60, 2


def write_copies(files, folder, times):
    """Each copy of a passage is a document of its own, and differs by a sentence so that it is no duplicate."""
    folder.mkdir()
    for file in files:
        with lzma.open(file, "rt", encoding="utf-8") as lines:
            passages = [json.loads(line) for line in lines]
        for copy in range(times):
            copies = (row | {"id": f"{copy}/{row['id']}", "text": f"Copy {copy}. {row['text']}"} for row in passages)
            (folder / f"{copy}_{file.stem}").write_text("\n".join(map(json.dumps, copies)), encoding="utf-8")


def measure(files, times, baseline):
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpus = Path(scratch), files[0].parent
        if times > 1:
            write_copies(files, corpus := folder / "corpus", times)
        command = [sys.executable, "-m", "compound_drift", "history", corpus, *COMPOUNDS, "--jobs", "2"]
        start = time.monotonic()
        process = psutil.Popen([*command, "--cache", "cache", "--out", "out"], cwd=folder, stdout=subprocess.DEVNULL)
        seconds, peak = watch(process)
        elapsed = time.monotonic() - start
        assert process.returncode == 0
        uses, judged = pd.read_csv(folder / "out" / "verdicts.csv")[["uses", "judged"]].sum()
    print(
        f"history, corpus × {times}: {uses:,} uses, {judged:,} judged; {seconds:.0f} CPU s, "
        f"{seconds / baseline / times:.0f} times xzcat | grep; {elapsed:.0f} s elapsed, peak {peak / 1e9:.1f} GB"
        + f" (target about {TARGET_SECONDS} s, under {TARGET_GB} GB)"
        * (times == 1),
        flush=True,
    )


if __name__ == "__main__":
    files = sorted(read_study("open").corpus.path.glob("*.jsonl.xz"))
    if not files:
        print("history: skipped, as the open corpus is not here")
        sys.exit()
    search = ["sh", "-c", 'xzcat "$@" | grep -ci "$0"', COMPOUNDS[0], *files]
    baseline, _ = watch(psutil.Popen(search, stdout=subprocess.DEVNULL))
    for times in sys.argv[1:] or (1, 10):
        measure(files, int(times), baseline)
