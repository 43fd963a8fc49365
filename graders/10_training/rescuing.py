"""Training: the script with three bugs."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import torch
from torch import Tensor, tensor
from training_loops import Trained, batches, descend, loss_and_slope

from tensorcourse.grading import Draw, Exercise, Mistake, as_tensor


def network_by_hand(
    images: Any, labels: Any, first: Any, second: Any, batch_size: int, epochs: int
) -> Any:
    losses = []
    for rows, truth in batches(images.reshape(len(images), -1) / 16, labels, batch_size, epochs):
        hidden = np.tanh(rows.dot(first))
        loss, slope = loss_and_slope(hidden.dot(second), truth)
        first = first - 0.2 * rows.T.dot(slope.dot(second.T) * (1 - hidden**2))
        second = second - 0.2 * hidden.T.dot(slope)
        losses.append(loss)
    return as_tensor(first, "float32"), as_tensor(second, "float32"), losses


def script(*arguments: Any) -> dict[str, Any]:
    names = ["images", "labels", "first", "second", "batch_size", "epochs"]
    return dict(zip(names, arguments, strict=True))


def random_script(draw: Draw) -> dict[str, Any]:
    size, m, k = draw.shape(3)
    n = size + draw.integer(1, size - 1)
    images = draw.ints(n, 2, 3, low=0, high=16, dtype=torch.uint8)
    weights = (draw.floats(*shape, low=-1, high=1) for shape in [(6, m), (m, k)])
    return script(images, draw.ints(n, low=0, high=k - 1), *weights, size, 2)


# By family.
SYMPTOMS = {
    "new_iterator": "every step trains on the same batch",
    "scaled_twice": "the inputs are far smaller than they should be",
    "softmax_twice": "the loss is not given logits",
}


def network(
    bugs: tuple[str, ...],
    images: Tensor,
    labels: Tensor,
    first: Tensor,
    second: Tensor,
    batch_size: int,
    epochs: int,
) -> Trained:
    first, second = first.clone().requires_grad_(), second.clone().requires_grad_()
    features = images.flatten(1) / (16 * 16 if "scaled_twice" in bugs else 16)
    steps = list(batches(features, labels, batch_size, epochs))

    def outputs(x: Tensor) -> Tensor:
        logits = (x @ first).tanh() @ second
        return logits.softmax(1) if "softmax_twice" in bugs else logits

    steps = steps[:1] * len(steps) if "new_iterator" in bugs else steps
    return descend([first, second], steps, outputs, 0.2)


def bugs_left(bugs: tuple[str, ...]) -> Mistake:
    """Names one symptom at a time, so that the rest is left to find."""
    count = ["One bug is", "Two bugs are", "All three bugs are"][len(bugs) - 1]
    lead = f"{count} left{':' if len(bugs) == 1 else '. For a start,'}"
    explanation = f"{lead} {SYMPTOMS[bugs[0]]}."
    return Mistake("_and_".join(bugs), explanation, partial(network, bugs), family=bugs[0])


PAIRS = tensor([[[16, 0]], [[0, 16]], [[16, 8]]], dtype=torch.uint8)

train_network = Exercise(
    "train_network",
    level="challenge",
    kind="repair",
    section="06_data_loading#A training loop",
    example=script(PAIRS, tensor([0, 1, 0]), torch.eye(2), torch.eye(2), 2, 2),
    # Each case has several batches, so that whichever one is shown, it shows all three bugs.
    edges={
        "a single epoch": script(PAIRS, tensor([1, 1, 0]), torch.eye(2), -torch.eye(2), 2, 1),
        "faint images": script(PAIRS // 4, tensor([0, 1, 1]), torch.eye(2), torch.eye(2), 1, 1),
    },
    random=random_script,
    random_cases=4,
    oracle=network_by_hand,
    mistakes=[bugs_left(bugs) for count in (1, 2, 3) for bugs in combinations(SYMPTOMS, count)],
    hints=(
        "Follow one batch from the images to the loss, and print as you go. Is each step's batch "
        "a new one? What is its largest value? What is the loss given?",
        "Run the `explain` cell below, and read the lines that it marks. Each bug is on a line of "
        "its own, between the inner `for` and the loss.",
        "Loop with `for x, y in loader`, divide by 16 only once, and give `F.cross_entropy` the "
        "logits without a softmax.",
    ),
)
