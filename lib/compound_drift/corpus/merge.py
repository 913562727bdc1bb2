"""Parts of a corpus, each with its own types, merged into one token store."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from compound_drift.corpus.store import FORMAT_VERSION
from compound_drift.corpus.tags import WordClass

TYPE = ["word_class", "lemma", "form"]


class Part(NamedTuple):
    types: pd.DataFrame  # form, lemma, word_class; row 0 ends a sentence
    tokens: np.ndarray
    documents: pd.DataFrame  # id, year, start, stop, dropped_rows, split_sentences


def write_store(folder: Path, parts: Sequence[Part]) -> None:
    every_type = pd.concat([part.types for part in parts], ignore_index=True).astype({"word_class": np.int8})
    type_of = every_type.groupby(TYPE).ngroup().to_numpy(np.int32)
    types = every_type.iloc[np.unique(type_of, return_index=True)[1]].reset_index(drop=True)
    types["word"] = types.groupby(["lemma", "word_class"]).ngroup().astype(np.int32)
    words = types.drop_duplicates("word").sort_values("word")[["lemma", "word_class"]].reset_index(drop=True)
    offsets = np.cumsum([0] + [len(part.types) for part in parts])
    classes = types["word_class"].to_numpy()

    documents = pd.concat([part.documents.assign(part=i) for i, part in enumerate(parts)], ignore_index=True)
    documents = documents.sort_values("year", kind="stable", ignore_index=True)
    documents["decade"] = documents["year"] // 10 * 10
    content = hashlib.sha256(pd.util.hash_pandas_object(types[TYPE], index=False).to_numpy().tobytes())
    placed = []
    for decade, members in documents.groupby("decade"):
        sources = zip(members["part"], members["start"], members["stop"], strict=True)
        tokens = np.concatenate([type_of[offsets[i] + parts[i].tokens[start:stop]] for i, start, stop in sources])
        np.save(folder / f"{decade}.npy", tokens)
        lengths = (members["stop"] - members["start"]).to_numpy()
        starts = np.cumsum(lengths) - lengths
        counted = {
            "tokens": np.add.reduceat(classes[tokens] > WordClass.REDACTION, starts, dtype=np.int64),
            "redactions": np.add.reduceat(classes[tokens] == WordClass.REDACTION, starts, dtype=np.int64),
        }
        placed.append(members.drop(columns="part").assign(start=starts, stop=starts + lengths, **counted))
        for array in (tokens, members["year"].to_numpy(np.int64), lengths.astype(np.int64)):
            content.update(array.tobytes())
    pd.concat(placed).to_parquet(folder / "documents.parquet", index=False)
    types.to_parquet(folder / "types.parquet")
    words.to_parquet(folder / "words.parquet")
    (folder / "store.json").write_text(json.dumps({"format_version": FORMAT_VERSION, "digest": content.hexdigest()}))
