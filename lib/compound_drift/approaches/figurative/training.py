"""Rebuilding the judge from labelled uses: cross-validation by compound, calibration, and the final weights."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import save
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from compound_drift.approaches.figurative import hub
from compound_drift.approaches.figurative.judge import DESCRIPTION, FORMAT_VERSION, HELD_OUT, LABELS, WEIGHTS
from compound_drift.approaches.figurative.network import Network, batches, fastest_type
from compound_drift.approaches.figurative.pooling import Pooling, compound_rows, evidence
from compound_drift.approaches.figurative.reading import FULL_LAYERS
from compound_drift.approaches.figurative.tuning import predict, tune
from compound_drift.approaches.figurative.windows import WIDTH, passages, windows
from compound_drift.base import messages
from compound_drift.base.cache import replacing
from compound_drift.base.messages import StudyError

FOLDS = 5
ERAS = (1885, 1935, 1990)


def era_offsets(uses: pd.DataFrame) -> np.ndarray:
    """How much likelier a figurative use is in each use's era than overall, in log-odds.

    Later uses are more often figurative. Given this during training, the network gains nothing from telling old prose
    from new, which would make it find change where only the style has changed.
    """
    years = pd.to_numeric(uses.get("year", pd.Series(np.nan, uses.index)), errors="coerce")
    eras = np.where(years.isna(), -1, np.digitize(years, ERAS))
    figurative, literal = (np.bincount(eras + 1, uses["label"] == kind) + 1 for kind in ("figurative", "literal"))
    return np.log(figurative / literal)[eras + 1] - logit(figurative.sum() / (figurative + literal).sum())


def calibrate(uses: pd.DataFrame, logits: np.ndarray, vectors: np.ndarray) -> tuple[Pooling, pd.DataFrame]:
    """The pooling that fits out-of-fold logits and vectors, and the probabilities that it gives them."""
    groups = compound_rows(uses)
    found = np.concatenate([evidence(logits[rows], vectors[rows]) for rows in groups], axis=1)
    for_figurative, for_other = found[:, np.argsort(np.concatenate(groups))]
    labels = uses["label"].to_numpy()
    kinds = labels != "other"
    figurative = LogisticRegression(fit_intercept=False).fit(for_figurative[kinds], labels[kinds] == "figurative")
    other = LogisticRegression(fit_intercept=False).fit(for_other, ~kinds)
    table = uses.reindex(columns=["compound", "year", "document", "label"]).assign(
        figurative=figurative.predict_proba(for_figurative)[:, 1].round(4),
        other=other.predict_proba(for_other)[:, 1].round(4),
    )
    return Pooling(figurative.coef_[0].round(5).tolist(), other.coef_[0].round(5).tolist()), table


def write_judge(folder: Path, weights: dict[str, torch.Tensor], pooling: Pooling, held_out: pd.DataFrame) -> None:
    """All three files are complete before any replaces an earlier judge's."""
    description = {
        "version": FORMAT_VERSION,
        "encoder": hub.ENGLISH.name,
        "revision": hub.ENGLISH.revision,
        "uses": len(held_out),
        "compounds": held_out["compound"].nunique(),
        "pooling": asdict(pooling),
    }
    with (
        replacing(folder / WEIGHTS) as one,
        replacing(folder / HELD_OUT) as two,
        replacing(folder / DESCRIPTION) as three,
    ):
        one.write_bytes(save({name: tensor.half() for name, tensor in weights.items()}))
        held_out.to_parquet(two, compression="zstd", index=False)
        three.write_text(json.dumps(description, indent=2) + "\n")


def train(uses: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Write a judge to `folder`, and return its held-out judgements."""
    uses = uses[uses["label"] != ""].reset_index(drop=True)
    labels = uses["label"].to_numpy(str)
    if uses["compound"].nunique() < FOLDS or set(labels) != set(LABELS):
        raise StudyError(f"Training needs at least {FOLDS} compounds, and uses of each kind: {', '.join(LABELS)}.")
    if not (folder / DESCRIPTION).exists() and any((folder / name).exists() for name in (WEIGHTS, HELD_OUT)):
        raise StudyError(f"{folder} has a {WEIGHTS} or {HELD_OUT} that is no judge's. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    network = Network(hub.ENGLISH, FULL_LAYERS, fastest_type())
    laid = windows(passages(uses), network.tokenizer)
    roles, offsets = torch.from_numpy(laid.roles), era_offsets(uses)
    # The layers that read the whole window are not tuned, so they run once for all folds.
    states = torch.empty(len(uses), WIDTH, network.width, dtype=torch.bfloat16)
    for batch in tqdm(batches(len(uses)), "reading", disable=messages.quiet, mininterval=1):
        states[batch] = network.read(laid.take(batch)).bfloat16()
    folds = pd.factorize(uses["compound"])[0] % FOLDS
    logits, vectors = np.empty((len(uses), 2)), np.empty((len(uses), 2 * network.width), np.float16)
    for fold in tqdm(range(FOLDS), "cross-validation", disable=messages.quiet):
        rows = np.flatnonzero(folds == fold)
        weights = tune(network, states, roles, labels, offsets, np.flatnonzero(folds != fold))
        logits[rows], vectors[rows] = predict(network, weights, states, roles, rows)
    pooling, held_out = calibrate(uses, logits, vectors)
    write_judge(folder, tune(network, states, roles, labels, offsets, np.arange(len(uses))), pooling, held_out)
    return held_out
