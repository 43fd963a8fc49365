"""What the two training exercises share: the oracles' parts, and the wrong answers' loop."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch.nn.functional as F
from torch import Tensor

Trained = tuple[Tensor, Tensor, list[float]]


def batches(x: Any, y: Any, size: int, epochs: int) -> Iterator[tuple[Any, Any]]:
    for start in list(range(0, len(x), size)) * epochs:
        yield x[start : start + size], y[start : start + size]


def loss_and_slope(logits: Any, labels: Any) -> tuple[float, Any]:
    """The mean cross-entropy, and its gradient for the logits."""
    log_probs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    truth = np.eye(logits.shape[1])[labels]
    return float(-(log_probs * truth).sum() / len(truth)), (np.exp(log_probs) - truth) / len(truth)


def descend(
    parameters: list[Tensor],
    steps: Any,
    logits_of: Callable[[Tensor], Tensor],
    rate: float,
    *,
    clear: bool = True,
    moved: int = 2,
    replace: bool = False,
    reduction: str = "mean",
) -> Trained:
    """Right, until a keyword says otherwise."""
    losses = []
    for x, y in steps:
        loss = F.cross_entropy(logits_of(x), y, reduction=reduction)
        losses.append(loss.item())
        loss.backward()
        for parameter in parameters[:moved]:
            if parameter.grad is not None:
                parameter.data -= rate * parameter.grad
            if clear:
                parameter.grad = None
            parameter.requires_grad_(not replace)
    return parameters[0].detach(), parameters[1].detach(), losses
