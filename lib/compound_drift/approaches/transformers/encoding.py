"""Contextual vectors of a compound, its constituents and its sentence, kept as sums a slice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from compound_drift.approaches.transformers import encoders
from compound_drift.approaches.transformers.encoders import Checkpoint, Encoder
from compound_drift.base.study import Slice, Transformers
from compound_drift.compounds.joining import ROLES, JoinedCorpus

VERSION = 1
VECTORS = (*ROLES, "cont")
PAIRS = ("comp-modif", "comp-head", "modif-head", "comp-cont", "modif-cont", "head-cont")
PAIR_ROWS = [[VECTORS.index(pair.split("-")[side]) for pair in PAIRS] for side in (0, 1)]
# Subwords a batch, padding included. A CPU gains nothing beyond what its cache holds.
CPU_BATCH, GPU_BATCH = 640, 32_768


class Use(NamedTuple):
    """An occurrence in its sentence. The modifier is `words[at]`, and the head follows it."""

    target: int
    words: tuple[str, ...]
    at: int


@dataclass(frozen=True)
class Encoded:
    """One slice. Sums have a row for each of `targets`, the ones that occur."""

    targets: np.ndarray
    counts: np.ndarray
    sums: np.ndarray  # target, layer, VECTORS, dimension
    unit_sums: np.ndarray  # target, layer, ROLES, dimension
    cosines: np.ndarray  # use, layer, PAIRS

    def save(self, folder: Path) -> None:
        for field in fields(self):
            np.save(folder / f"{field.name}.npy", getattr(self, field.name))

    @classmethod
    def load(cls, folder: Path) -> "Encoded":
        return cls(*(np.load(folder / f"{field.name}.npy", mmap_mode="r") for field in fields(cls)))


def sampled_uses(corpus: JoinedCorpus, span: Slice, most: int | None) -> tuple[pd.DataFrame, list[Use]]:
    """Some rows of the table of uses for each target, with their sentences as lemmas without punctuation."""
    uses = corpus.uses(span)
    groups = uses.groupby("target").indices
    drawn = [rows[corpus.sample(target, span, len(rows), most)] for target, rows in groups.items()]
    chosen = uses.iloc[np.sort(np.concatenate([np.arange(0), *drawn]))].reset_index(drop=True)
    sentences = zip(chosen["target"], corpus.lemmatised(chosen), strict=True)
    return chosen[["target", "position", "length"]], [Use(target, *sentence) for target, sentence in sentences]


def subwords(tokenizer: Any, uses: Sequence[Use], longest: int) -> dict[tuple[int, ...], list[tuple[int, np.ndarray]]]:
    """Each distinct input, with its uses: their numbers, and which subwords make up each of VECTORS."""
    inputs = defaultdict(list)
    for number, use in enumerate(uses):
        # A corpus word such as "[MASK]" is text, not a control token.
        encoding = tokenizer(list(use.words), is_split_into_words=True, split_special_tokens=True)
        ids = np.array(encoding["input_ids"])
        word = np.array([-1 if index is None else index for index in encoding.word_ids()])
        modifier, head, inner = word == use.at, word == use.at + 1, np.flatnonzero(word >= 0)
        keep = word < 0
        room = longest - keep.sum()
        compound = np.flatnonzero((modifier | head)[inner])
        centre = (compound[0] + compound[-1] + 1) // 2 if len(compound) else 0
        first = max(0, min(centre - room // 2, len(inner) - room))
        keep[inner[first : first + room]] = True
        masks = np.array([modifier | head, modifier, head, (word >= 0) & ~modifier & ~head])
        inputs[tuple(ids[keep].tolist())].append((number, masks[:, keep]))
    return inputs


def encode(encoder: Encoder, uses: Sequence[Use], longest: int, batch_tokens: int) -> Encoded:
    """Encode each sentence once, in batches of like length. Pooling and summing stay on the model's device."""
    import torch

    model, device = encoder.model, encoder.model.device
    # RoBERTa's first two positions are reserved.
    longest = min(longest, getattr(model.config, "max_position_embeddings", longest + 2) - 2)
    inputs = subwords(encoder.tokenizer, uses, longest)
    targets, rows, counts = np.unique([use.target for use in uses], return_inverse=True, return_counts=True)
    sums = torch.zeros(len(targets), encoder.layers, len(VECTORS), model.config.hidden_size, device=device)
    unit_sums = torch.zeros_like(sums[:, :, : len(ROLES)])
    cosines = np.empty((len(uses), encoder.layers, len(PAIRS)), np.float32)

    queue = sorted(inputs, key=len, reverse=True)
    done = 0
    with torch.inference_mode():
        while done < len(queue):
            batch = queue[done : done + max(1, batch_tokens // len(queue[done]))]
            try:
                numbers, vectors = _pooled(encoder, batch, inputs)
                # An empty context has no direction: NaN here, and nothing added to the sums.
                unit = vectors / vectors.norm(dim=-1, keepdim=True)
                cosines[numbers] = (unit[:, :, PAIR_ROWS[0]] * unit[:, :, PAIR_ROWS[1]]).sum(-1).cpu().numpy()
                unit = unit[:, :, : len(ROLES)].nan_to_num()
            except RuntimeError as error:
                if "out of memory" not in str(error).lower() or len(batch) == 1:
                    raise
                batch_tokens = len(batch) // 2 * len(batch[0])
                continue
            index = torch.from_numpy(rows[numbers]).to(device)
            sums.index_add_(0, index, vectors)
            unit_sums.index_add_(0, index, unit)
            done += len(batch)
    return Encoded(targets.astype(int), counts, sums.cpu().numpy(), unit_sums.cpu().numpy(), cosines)


def _pooled(encoder: Encoder, batch: list[tuple[int, ...]], inputs: dict) -> tuple[list[int], Any]:
    """The batch's uses, and their vectors: use, layer, VECTORS, dimension."""
    import torch

    width, device = len(batch[0]), encoder.model.device
    ids = np.full((len(batch), width), encoder.tokenizer.pad_token_id or 0, np.int64)
    attended = np.zeros_like(ids)
    uses = [(row, number, masks) for row, sentence in enumerate(batch) for number, masks in inputs[sentence]]
    weights = np.zeros((len(uses), len(VECTORS), width), np.float32)
    for row, sentence in enumerate(batch):
        ids[row, : len(sentence)], attended[row, : len(sentence)] = sentence, 1
    for place, (_, _, masks) in enumerate(uses):
        weights[place, :, : masks.shape[1]] = masks / np.maximum(masks.sum(axis=1, keepdims=True), 1)
    on_device = [torch.from_numpy(array).to(device) for array in (ids, attended, weights)]
    layers = encoder.model(input_ids=on_device[0], attention_mask=on_device[1], output_hidden_states=True).hidden_states
    sentences = [row for row, _, _ in uses]
    vectors = torch.stack([on_device[2] @ layer[sentences].float() for layer in layers[: encoder.layers]], dim=1)
    return [number for _, number, _ in uses], vectors


def encode_slice(
    folder: Path, corpus: JoinedCorpus, span: Slice, checkpoint: Checkpoint, settings: Transformers, device: str
) -> None:
    import torch

    torch.set_num_threads(1)
    device = encoders.pick_device(device)
    encoder = encoders.load(checkpoint, device, settings.half_precision and device != "cpu", settings.last_layer)
    occurrences, uses = sampled_uses(corpus, span, settings.max_occurrences)
    batch_tokens = settings.batch_tokens or (CPU_BATCH if device == "cpu" else GPU_BATCH)
    encode(encoder, uses, settings.max_subwords, batch_tokens).save(folder)
    occurrences.to_parquet(folder / "occurrences.parquet")
