"""Contextual vectors of a compound, its constituents and its sentence, kept as sums a slice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Count, Table
from compound_drift.study.approaches.transformers import encoders
from compound_drift.study.approaches.transformers.encoders import Checkpoint, Encoder
from compound_drift.text.compounds.joining import ROLES

VERSION = 2
VECTORS = (*ROLES, "cont")
PAIRS = ("comp-modif", "comp-head", "modif-head", "comp-cont", "modif-cont", "head-cont")
PAIR_ROWS = [[VECTORS.index(pair.split("-")[side]) for pair in PAIRS] for side in (0, 1)]
# Subwords a batch, padding included. A CPU gains nothing beyond what its cache holds.
CPU_BATCH, GPU_BATCH = 640, 32_768
LEAST_FILLED = 0.7  # of a batch's width; a compound's few sentences differ so much that padding would dominate


class Transformers(Table):
    models: Annotated[tuple[str, ...], Field(min_length=1)] = ("BERT",)
    tokenizers: dict[str, str] = {}
    max_occurrences: PositiveInt | None = None
    max_subwords: Annotated[int, Field(ge=16)] = 256
    last_layer: Count | None = None
    half_precision: bool = False
    batch_tokens: PositiveInt | None = None


class Use(NamedTuple):
    """An occurrence in its sentence. The modifier is `words[at]`, and the head follows it."""

    slice: int
    words: tuple[str, ...]
    at: int


@dataclass(frozen=True)
class Encoded:
    """One compound. Sums have a row for each of `slices`, the fine ones in which it occurs."""

    slices: np.ndarray
    counts: np.ndarray
    sums: np.ndarray  # slice, layer, VECTORS, dimension
    unit_sums: np.ndarray  # slice, layer, ROLES, dimension
    cosines: np.ndarray  # use, layer, PAIRS

    def save(self, folder: Path) -> None:
        for field in fields(self):
            np.save(folder / f"{field.name}.npy", getattr(self, field.name))

    @classmethod
    def load(cls, folder: Path) -> "Encoded":
        return cls(*(np.load(folder / f"{field.name}.npy", mmap_mode="r") for field in fields(cls)))


def subwords(tokenizer: Any, uses: Sequence[Use], longest: int) -> dict[tuple[int, ...], list[tuple[int, np.ndarray]]]:
    """Each distinct input, with its uses: their numbers, and which subwords make up each of VECTORS."""
    inputs = defaultdict(list)
    # Some tokenizers, such as ModernBERT's, would glue the words together unless each brings its own space.
    split, whole = tokenizer(["a", "the"], is_split_into_words=True), tokenizer("a the")
    space = "" if split["input_ids"] == whole["input_ids"] else " "
    for number, use in enumerate(uses):
        # A corpus word such as "[MASK]" is text, not a control token.
        words = [space + word for word in use.words]
        encoding = tokenizer(words, is_split_into_words=True, split_special_tokens=True)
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
    slices, rows, counts = np.unique([use.slice for use in uses], return_inverse=True, return_counts=True)
    sums = torch.zeros(len(slices), encoder.layers, len(VECTORS), model.config.hidden_size, device=device)
    unit_sums = torch.zeros_like(sums[:, :, : len(ROLES)])
    cosines = np.empty((len(uses), encoder.layers, len(PAIRS)), np.float32)

    queue = sorted(inputs, key=len, reverse=True)
    done = 0
    with torch.inference_mode():
        while done < len(queue):
            batch = queue[done : done + max(1, batch_tokens // len(queue[done]))]
            batch = [ids for ids in batch if len(ids) >= LEAST_FILLED * len(batch[0])]
            try:
                numbers, vectors = _pooled(encoder, batch, inputs)
                # An empty context has no direction: NaN here, and nothing added to the sums.
                unit = vectors / vectors.norm(dim=-1, keepdim=True)
                cosines[numbers] = (unit[:, :, PAIR_ROWS[0]] * unit[:, :, PAIR_ROWS[1]]).sum(-1).cpu().numpy()
                unit = unit[:, :, : len(ROLES)].nan_to_num()
            except RuntimeError as error:
                if "out of memory" not in str(error).lower():
                    raise
                if len(batch) == 1:
                    raise StudyError(f"{device} runs out of memory on one sentence. Lower max_subwords.") from error
                batch_tokens = len(batch) // 2 * len(batch[0])
                continue
            index = torch.from_numpy(rows[numbers]).to(device)
            sums.index_add_(0, index, vectors)
            unit_sums.index_add_(0, index, unit)
            done += len(batch)
    return Encoded(slices.astype(int), counts, sums.cpu().numpy(), unit_sums.cpu().numpy(), cosines)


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


def encode_compound(folder: Path, uses: list[Use], checkpoint: Checkpoint, settings: Transformers, device: str) -> None:
    """Save what a model makes of one compound's uses."""
    import torch

    torch.set_num_threads(1)
    device = encoders.claim_device(device)
    encoder = encoders.load(checkpoint, device, settings.half_precision, settings.last_layer)
    batch_tokens = settings.batch_tokens or (CPU_BATCH if device == "cpu" else GPU_BATCH)
    encode(encoder, uses, settings.max_subwords, batch_tokens).save(folder)
