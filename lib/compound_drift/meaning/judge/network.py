"""The lower two thirds of a BERT-like encoder, run so that the time goes to the compound.

The first layers read the whole window. The later ones update only its first `FOCUS` pieces, the mask and the compound,
which still attend to the context as the first layers left it. That costs an eighth as much, in use and in training.
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from compound_drift.base.workers import has_bfloat16
from compound_drift.meaning.hub import Pinned
from compound_drift.meaning.judge.windows import COMPOUND, CONTEXT, MASK, PADDING, Windows

LAYERS = 8  # higher ones turn to predicting words, and tell the two kinds of use apart no better
FOCUS = 4
BATCH = 24
PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}
NORMS = {"mix_norm": "attention.output.LayerNorm", "down_norm": "output.LayerNorm"}


def fastest_type() -> torch.dtype:
    """The type in which this processor multiplies matrices fastest."""
    return torch.bfloat16 if has_bfloat16() else torch.float32


def _unchanged(states: Tensor) -> Tensor:
    return states


class Network:
    """Matrices are multiplied in `dtype`; attention and the sums between layers stay in float32.

    `adapters` holds two thin matrices, `<layer>.<part>.a` and `.b`, whose product is added to a part's weights.
    """

    def __init__(self, model: Pinned, full_layers: int, dtype: torch.dtype) -> None:
        config = json.loads(Path(model.file("config.json")).read_bytes())
        self.full_layers, self.dtype = full_layers, dtype
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.first_position = 2 if config["model_type"] == "roberta" else 0
        self.tokenizer = Tokenizer.from_file(model.file("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "<mask>" in a corpus is text
        self.adapters: dict[str, Tensor] = {}
        with safe_open(model.file("model.safetensors"), "pt") as file:
            stored = {name.removeprefix("roberta."): name for name in file.keys()}  # noqa: SIM118 (not a dict)
            self.weights = {name: file.get_tensor(stored[name]) for name in stored if name.startswith("embeddings.")}
            for layer in range(LAYERS):
                for part, name in (PARTS | NORMS).items():
                    for kind in ("weight", "bias"):
                        tensor = file.get_tensor(stored[f"encoder.layer.{layer}.{name}.{kind}"])
                        self.weights[f"{layer}.{part}.{kind}"] = tensor.to(dtype) if part in PARTS else tensor

    def merge(self, adapters: dict[str, Tensor]) -> None:
        """Add trained adapters to the weights, after which they cost nothing."""
        for name in (name.removesuffix(".a") for name in adapters if name.endswith(".a")):
            change = adapters[f"{name}.b"].float() @ adapters[f"{name}.a"].float()
            self.weights[f"{name}.weight"] = (self.weights[f"{name}.weight"] + change).to(self.dtype)

    def _linear(self, states: Tensor, name: str) -> Tensor:
        states = states.to(self.dtype)
        result = functional.linear(states, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        if f"{name}.a" in self.adapters:
            a, b = (self.adapters[f"{name}.{half}"].to(self.dtype) for half in "ab")
            result = result + states @ a.T @ b.T
        return result

    def _normed(self, states: Tensor, name: str) -> Tensor:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(states, (self.width,), scale, shift, self.epsilon)

    def _updated(self, states: Tensor, attended: Tensor, layer: int, dropout: Callable = _unchanged) -> Tensor:
        states = self._normed(states + dropout(self._linear(attended, f"{layer}.mix")), f"{layer}.mix_norm")
        change = self._linear(functional.gelu(self._linear(states, f"{layer}.up")), f"{layer}.down")
        return self._normed(states + dropout(change), f"{layer}.down_norm")

    def read(self, batch: Windows) -> Tensor:
        """The state of every piece after the layers that read the whole window."""
        pieces, positions, roles = map(torch.from_numpy, batch)
        states = (
            self.weights["embeddings.word_embeddings.weight"][pieces]
            + self.weights["embeddings.position_embeddings.weight"][positions + self.first_position]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
        )
        states, visible = self._normed(states, "embeddings.LayerNorm"), _visible(roles)
        for layer in range(self.full_layers):
            narrow = states.to(self.dtype)
            query, key, value = (
                self._linear(narrow, f"{layer}.{part}").float().unflatten(2, (self.heads, -1)).transpose(1, 2)
                for part in ("query", "key", "value")
            )
            attended = functional.scaled_dot_product_attention(query, key, value, visible)
            states = self._updated(states, attended.transpose(1, 2).flatten(2), layer)
        return states

    def focus(self, states: Tensor, roles: Tensor, dropout: Callable = _unchanged) -> Tensor:
        """The first `FOCUS` pieces after the remaining layers."""
        uses, size = len(states), self.width // self.heads
        near, rest = states[:, :FOCUS].float(), states[:, FOCUS:].float()
        hidden = ~_visible(roles)[:, :, :FOCUS]
        for layer in range(self.full_layers, LAYERS):
            everything = torch.cat([near, rest], 1)
            keys, values = (
                self.weights[f"{layer}.{part}.weight"].view(self.heads, size, -1) for part in ("key", "value")
            )
            # The keys' and values' matrices are applied to the few queries and sums, and not to every piece.
            query = self._linear(near, f"{layer}.query").view(-1, self.heads, size).transpose(0, 1) @ keys
            query = query.unflatten(1, (uses, FOCUS)).transpose(0, 1).flatten(1, 2).float()
            scores = (query @ everything.mT).unflatten(1, (self.heads, FOCUS)) / size**0.5
            sums = scores.masked_fill(hidden, -torch.inf).softmax(-1).flatten(1, 2) @ everything
            sums = sums.to(self.dtype).unflatten(1, (self.heads, FOCUS)).transpose(0, 1).flatten(1, 2)
            attended = (sums @ values.mT).transpose(0, 1).reshape(uses, FOCUS, -1) + self.weights[f"{layer}.value.bias"]
            near = self._updated(near, attended, layer, dropout)
        return near


def _visible(roles: Tensor) -> Tensor:
    """Who attends to whom: the mask does not see the compound, and nothing else sees the mask."""
    reader, read = roles[:, None, :, None], roles[:, None, None, :]
    return (read != PADDING) & torch.where(reader == MASK, read != COMPOUND, read != MASK)


def views(states: Tensor, roles: Tensor, wanted: tuple[int, ...] = (COMPOUND, MASK, CONTEXT)) -> Tensor:
    """The mean state of the pieces in each wanted role, side by side."""
    members = torch.stack([roles[:, : states.shape[1]] == role for role in wanted], 1).float()
    return (members / members.sum(2, keepdim=True).clamp(min=1) @ states.float()).flatten(1)


def batches(count: int, size: int = BATCH) -> list[np.ndarray]:
    """Row numbers, `size` at a time."""
    return [np.arange(start, min(start + size, count)) for start in range(0, count, size)]
