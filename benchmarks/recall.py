"""How many known uses the matcher finds in raw text: `recall.py USES.jsonl[.xz]`.

Each line has `compound`, `label`, `text`, and the use's `start` and `end`. Uses labelled `name` are left aside.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from compound_drift.base.cache import Cache
from compound_drift.text.compounds.names import compound_name
from compound_drift.text.compounds.search import search
from compound_drift.text.question import open_corpus

known = pd.read_json(sys.argv[1], lines=True).query("label != 'name'")
known["compound"] = known["compound"].map(compound_name)
texts = known["text"].drop_duplicates()
with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch) / "uses.jsonl"
    pd.DataFrame({"id": texts.index, "year": 2000, "text": texts}).to_json(path, orient="records", lines=True)
    found = search(open_corpus(path).settings, known["compound"].unique().tolist(), Cache(Path(scratch) / "cache"), 1)
    uses, notes = found.uses, found.notes()

places = {}
for use in uses.itertuples():
    text = texts[int(use.document)]
    start = text.index(use.before + use.match + use.after) + len(use.before)
    places.setdefault((use.compound, text), []).append((start, start + len(use.match)))
known["found"] = [
    any(start < use.end and use.start < end for start, end in places.get((use.compound, use.text), []))
    for use in known.itertuples()
]
for use in known[~known["found"]].itertuples():
    print(f"missed {use.compound}: {use.text[max(use.start - 50, 0) : use.end + 40]!r}")
print(*notes, sep="\n")
by_compound = known.groupby("compound")["found"].mean()
print(f"found {known['found'].sum():,} of {len(known):,} uses: {known['found'].mean():.2%} (target 99.5%)")
print(f"worst of {len(by_compound)} compounds: {by_compound.idxmin()}, {by_compound.min():.0%} (target 90%)")
