"""Low-rank adapters for the layers that attend from the compound, and a linear head on their output."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from compound_drift.approaches.figurative.network import LAYERS, Network, batches, views
from compound_drift.approaches.figurative.windows import COMPOUND, CONTEXT, MASK, PADDING

ADAPTED = ("query", "mix", "up", "down")
RANK = 16
BATCH = 48
LEARNING_RATE = 1e-3
WARM_UP = 20
DROPOUT = 0.1
LABEL_NOISE = 0.03


def _untrained(network: Network) -> dict[str, Tensor]:
    weights = {"head.weight": torch.zeros(2, 2 * network.width), "head.bias": torch.tensor([0.0, -3.0])}
    for name in (f"{layer}.{part}" for layer in range(network.full_layers, LAYERS) for part in ADAPTED):
        outputs, inputs = network.weights[f"{name}.weight"].shape
        weights[f"{name}.a"] = torch.randn(RANK, inputs) / inputs**0.5
        weights[f"{name}.b"] = torch.zeros(outputs, RANK)
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def tune(
    network: Network, states: Tensor, roles: Tensor, labels: np.ndarray, offsets: np.ndarray, rows: np.ndarray
) -> dict[str, Tensor]:
    """Weights from one pass over `rows`; a second pass only learns the compounds by heart.

    `states` are from `network.read`. `offsets` are log-odds of a figurative use that the network need not explain.
    """
    torch.manual_seed(0)
    network.adapters = weights = _untrained(network)
    figurative, other = (torch.from_numpy(labels == label).float() for label in ("figurative", "other"))
    figurative = figurative * (1 - 2 * LABEL_NOISE) + LABEL_NOISE
    steps = torch.from_numpy(rows)[torch.randperm(len(rows))].split(BATCH)
    optimiser = torch.optim.AdamW(weights.values(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP, 1 - step / len(steps))
    )
    dropout, loss = partial(functional.dropout, p=DROPOUT), functional.binary_cross_entropy_with_logits
    for batch in steps:
        shown = roles[batch]
        shown = shown.masked_fill((shown == CONTEXT) & (torch.rand(shown.shape) < DROPOUT), PADDING)
        vectors = views(network.focus(states[batch], shown, dropout), shown, (COMPOUND, MASK))
        logits = functional.linear(dropout(vectors), weights["head.weight"], weights["head.bias"])
        offset = torch.from_numpy(offsets[batch.numpy()]).float()
        total = loss(logits[:, 0] + offset, figurative[batch], 1 - other[batch]) + loss(logits[:, 1], other[batch])
        optimiser.zero_grad()
        total.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
    network.adapters = {}
    return {name: tensor.detach() for name, tensor in weights.items()}


@torch.no_grad()
def predict(
    network: Network, weights: dict[str, Tensor], states: Tensor, roles: Tensor, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The two logits and the vector of each of `rows`."""
    network.adapters = weights
    parts = [rows[batch] for batch in batches(len(rows), 2 * BATCH)]
    vectors = torch.cat([views(network.focus(states[at], roles[at]), roles[at], (COMPOUND, MASK)) for at in parts])
    network.adapters = {}
    return functional.linear(vectors, weights["head.weight"], weights["head.bias"]).numpy(), vectors.numpy()
