"""Tables of scores, for the graders of predictions and of accuracies."""

from typing import Any

import torch
from torch import Tensor, tensor

from tensorcourse.grading import Draw

TIES: list[list[float]] = [[1, 5, 5, 0], [2, 2, 2, 2], [4, 0, 1, 4]]
# Sorting keeps tied scores in order only in short rows.
WIDE_TIE: list[list[float]] = [[2] * 40]


def table(rows: list[list[float]]) -> Tensor:
    return tensor(rows, dtype=torch.float32)


def untied_scores(draw: Draw) -> Tensor:
    """Between -5 and 5, and at least 0.1 apart within a row."""
    n, classes = draw.shape(2)
    return (torch.stack([draw.indices(classes, 99) for _ in range(n)]) - 49) / 10


def ranking(row: Any) -> list[int]:
    """The columns from best to worst. Python's sort keeps tied ones in their order."""
    return sorted(range(len(row)), key=lambda column: -row[column])


def last_argmax(scores: Tensor) -> Tensor:
    return scores.shape[1] - 1 - scores.flip(1).argmax(dim=1)


def is_highest(scores: Tensor) -> Tensor:
    return scores == scores.amax(dim=1, keepdim=True)
