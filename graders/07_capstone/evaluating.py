"""Capstone: running a classifier over a test set, and reading its confusion matrix."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, tensor
from torch.utils.data import DataLoader, TensorDataset

from tensorcourse.data import load_digits
from tensorcourse.grading import Draw, Exercise, Mistake, Rule, as_tensor

DIGITS, _ = load_digits()
RESULT = "predict_in_batches"
SIZES = "len(batch) at each call of classify"


def with_a_classifier(answer: Any, samples: Tensor, batch_size: int) -> dict[str, Any]:
    """The classifier answers with the position of each sample's largest value."""
    sizes = []

    def classify(batch: Any) -> Tensor:
        if not isinstance(batch, Tensor):
            raise TypeError(f"classify needs a tensor, but it got a {type(batch).__name__}")
        if batch.ndim != samples.ndim or batch.shape[1:] != samples.shape[1:]:
            raise ValueError("classify needs a batch with the same axes as `samples`")
        if batch.dtype != samples.dtype:
            raise TypeError("classify needs a batch with the same dtype as `samples`")
        sizes.append(len(batch))
        return batch.flatten(1).argmax(dim=1)

    return {RESULT: answer(classify, samples, batch_size), SIZES: sizes}


def batch_findings(samples: Any, batch_size: int) -> dict[str, Any]:
    full, left_over = divmod(len(samples), batch_size)
    return {
        RESULT: as_tensor([sample.argmax() for sample in samples], "int64"),
        SIZES: [batch_size] * full + [left_over] * (left_over > 0),
    }


def samples_to_batch(draw: Draw) -> dict[str, Any]:
    """Two or more full batches and a short one."""
    batch_size, h, w = draw.shape(3)
    n = batch_size * draw.integer(2, 3) + draw.integer(1, batch_size - 1)
    images = draw.ints(n, h, w, low=0, high=255, dtype=torch.uint8)
    return {"samples": draw.choice([images, draw.floats(n, w)]), "batch_size": batch_size}


def batching(
    cut: Callable[[Tensor, int], Iterable[Any]] = Tensor.split,
    join: Callable[[list[Tensor]], Any] = torch.cat,
) -> Callable[..., Any]:
    return lambda classify, samples, batch_size: join(
        [classify(batch) for batch in cut(samples, batch_size)]
    )


def loaded(**settings: Any) -> Callable[[Any, int], Iterable[Any]]:
    return lambda samples, size: DataLoader(samples, size, **settings)


predict_in_batches = Exercise(
    "predict_in_batches",
    level="core",
    section="06_data_loading#Batch size and drop_last",
    example={
        "samples": tensor(
            [[0.0, 9.0, 1.0], [7.0, 2.0, 3.0], [1.0, 1.0, 5.0], [2.0, 4.0, 8.0], [3.0, 6.0, 0.0]]
        ),
        "batch_size": 2,
    },
    edges={
        "no short batch": {"samples": torch.eye(4).flip(0), "batch_size": 2},
        "batches of one": {"samples": torch.eye(3), "batch_size": 1},
        "exactly one batch": {"samples": torch.eye(3), "batch_size": 3},
        "fewer samples than batch_size": {"samples": torch.eye(2), "batch_size": 5},
        "a single sample": {"samples": tensor([[[1.0, 4.0]]]), "batch_size": 2},
        "a different answer for every sample": {"samples": torch.eye(14), "batch_size": 6},
        "real digits": {"samples": DIGITS[:7], "batch_size": 3},
    },
    random=samples_to_batch,
    probe=with_a_classifier,
    oracle=batch_findings,
    mistakes=[
        Mistake(
            "all_at_once",
            "The predictions are right, but `classify` got all the samples in one call, which is "
            "what uses up the memory. Give it `batch_size` of them at a time.",
            lambda classify, samples, batch_size: classify(samples),
        ),
        Mistake(
            "one_at_a_time",
            "`classify` got one sample at a time, which is slow. Give it `batch_size` of them; a "
            "`DataLoader` uses 1 unless you tell it otherwise.",
            batching(lambda samples, size: samples.split(1)),
        ),
        Mistake(
            "axes_changed",
            "What you gave `classify` does not have the axes of `samples`. Looping over a tensor, "
            "`batch[0]` and `squeeze` can take the batch axis away, and `flatten` merges others. "
            "Pass each batch as it is.",
            [
                batching(lambda samples, size: samples),
                batching(lambda samples, size: samples.flatten(1).split(size)),
                batching(lambda samples, size: [batch.squeeze() for batch in samples.split(size)]),
            ],
        ),
        Mistake(
            "short_batch_dropped",
            "The samples of the short last batch got no prediction. `drop_last=True` loses them, "
            "and so does counting the batches with `//`. In a test, every sample counts.",
            batching(loaded(drop_last=True)),
        ),
        Mistake(
            "empty_batch",
            "When the samples divide evenly, you call `classify` once more with an empty batch. "
            "Let the starts of the batches come from `range(0, len(samples), batch_size)`.",
            batching(lambda x, size: [x[at : at + size] for at in range(0, len(x) + 1, size)]),
        ),
        Mistake(
            "shuffled",
            "You shuffled the samples, so prediction `i` no longer belongs to sample `i`. "
            "Shuffling is for training.",
            batching(loaded(shuffle=True)),
            section="06_data_loading#Shuffling",
        ),
        Mistake(
            "batch_not_unpacked",
            "`classify` got a list. A loader over a `TensorDataset` gives each batch as a list of "
            "tensors, even when there is only one. Take the tensor out of it.",
            batching(lambda samples, size: DataLoader(TensorDataset(samples), size)),
            section="06_data_loading#Looking at one batch",
        ),
        Mistake(
            "stack_for_cat",
            "`stack` adds a new axis, and needs pieces of one length. The predictions already have "
            "a sample axis: join them along it with `cat`.",
            [batching(join=torch.stack), batching(join=lambda parts: torch.stack(parts).flatten())],
            section="01_tensors#Joining with stack and cat",
        ),
        Mistake(
            "pieces_not_joined",
            "You returned a list with one tensor for each batch. Join them into one with `cat`.",
            batching(join=list),
            section="01_tensors#Joining with stack and cat",
        ),
        Mistake(
            "last_batch_only",
            "You returned only the last batch's predictions: each turn of the loop replaces the "
            "one before. Collect them in a list, and join them after the loop.",
            batching(join=lambda parts: parts[-1]),
        ),
        Mistake(
            "first_batch_only",
            "You stopped after the first batch. Is the `return` inside your loop?",
            batching(lambda samples, size: [samples[:size]]),
        ),
        Mistake(
            "number_of_batches",
            "You cut the samples into `batch_size` pieces, as `chunk` does. `batch_size` is the "
            "number of samples in each piece.",
            batching(Tensor.chunk),
        ),
        Mistake(
            "overlapping_batches",
            "Your batches overlap: each starts one sample after the one before. The start must "
            "move on by `batch_size`.",
            [
                batching(lambda x, size: [x[at : at + size] for at in range(len(x))]),
                batching(lambda x, size: [x[at : at + size] for at in range(-(-len(x) // size))]),
            ],
        ),
        Mistake(
            "dtype_changed",
            "You cast the samples before passing them on. Only `classify` knows which dtype it "
            "needs, so leave them as they are.",
            batching(lambda samples, size: samples.float().split(size)),
        ),
        Mistake(
            "loader_for_batch",
            "You gave `classify` the loader itself. Loop over the loader, and pass each batch.",
            batching(lambda samples, size: [loaded()(samples, size)]),
        ),
        Mistake(
            "whole_set_each_time",
            "On every turn of your loop, `classify` gets all of `samples`. Pass it the batch.",
            batching(lambda samples, size: [samples for _ in samples.split(size)]),
        ),
        Mistake(
            "wrong_slice_stop",
            "Your slices stop in the wrong place, so samples are lost. The stop is a position, and "
            "is itself left out: a batch runs from `start` to `start + batch_size`.",
            [
                batching(lambda x, size: [x[at:size] for at in range(0, len(x), size)]),
                batching(lambda x, size: [x[at : at + size - 1] for at in range(0, len(x), size)]),
            ],
            section="05_masks#Picking by position",
        ),
    ],
    hints=(
        "Loop over the batches, keep each one's predictions in a list, and join them at the end.",
        "`DataLoader(TensorDataset(samples), batch_size=batch_size)` gives each batch inside a "
        "list of one. Which of `stack` and `cat` joins along an axis that is already there?",
        "Collect `classify(batch)` with `for (batch,) in loader`, and give the list to "
        "`torch.cat`.",
    ),
)


def counts(draw: Draw) -> dict[str, Tensor]:
    k = draw.size()
    return {"confusion": draw.ints(k, k, low=0, high=6) + draw.ints(k, low=1, high=30).diag()}


def shares(confusion: Any) -> tuple[Any, ...]:
    return tuple(
        as_tensor([line[c] / sum(line) if any(line) else 0 for c, line in enumerate(t)], "float32")
        for t in (confusion.tolist(), confusion.T.tolist())
    )


def both(share: Callable[[Tensor, Tensor], Any], dims: tuple[int, int] = (1, 0)) -> Any:
    """A wrong answer that calls `share(right answers, totals)` for each of the two results."""
    return lambda confusion: tuple(share(confusion.diag(), confusion.sum(dim)) for dim in dims)


def safely(right: Tensor, total: Tensor) -> Tensor:
    return right / total.clamp(min=1)


def largest_along(for_recall: int, for_precision: int) -> Any:
    return lambda confusion: (
        safely(confusion.amax(for_recall), confusion.sum(1)),
        safely(confusion.amax(for_precision), confusion.sum(0)),
    )


recall_and_precision = Exercise(
    "recall_and_precision",
    level="core",
    section="05_masks#The confusion matrix",
    rules=[Rule.NO_LOOPS],
    example={"confusion": tensor([[3, 1, 0], [4, 1, 0], [1, 2, 2]])},
    edges={
        "a class with no samples": {"confusion": tensor([[3, 1], [0, 0]])},
        "a class that is never predicted": {"confusion": tensor([[0, 2], [0, 3]])},
        "a class with one sample": {"confusion": tensor([[1, 0], [0, 4]])},
        "more wrong answers than right ones": {"confusion": tensor([[1, 4], [7, 2]])},
        "a single class": {"confusion": tensor([[5]])},
        "no samples at all": {"confusion": tensor([[0, 0], [0, 0]])},
    },
    random=counts,
    oracle=shares,
    mistakes=[
        Mistake(
            "recall_and_precision_swapped",
            "Your recall is the precision, and your precision is the recall. Recall comes first, "
            "and divides by the total of a row, which is `sum(dim=1)`: `dim` is the axis that "
            "disappears.",
            [both(safely, (0, 1)), both(torch.div, (0, 1))],
        ),
        Mistake(
            "same_totals_twice",
            "You divided by the same totals both times. A row counts the samples of a class, for "
            "recall. A column counts the times that it was the answer, for precision.",
            [both(share, (dim, dim)) for share in (safely, torch.div) for dim in (0, 1)],
        ),
        Mistake(
            "share_of_nothing",
            "A class with an empty row or column gives 0 / 0, which is NaN. The task wants 0 "
            "there, in both results: keep the totals from falling below 1.",
            [
                both(torch.div),
                lambda confusion: (both(safely)(confusion)[0], both(torch.div)(confusion)[1]),
                lambda confusion: (both(torch.div)(confusion)[0], both(safely)(confusion)[1]),
            ],
            section="05_masks#Averages that skip entries",
        ),
        Mistake(
            "one_added_to_totals",
            "Adding 1 to the totals avoids 0 / 0, but makes every share too small. Raise only the "
            "totals that are 0, with `clamp`.",
            both(lambda right, total: right / (total + 1)),
            section="05_masks#Averages that skip entries",
        ),
        Mistake(
            "share_of_all_samples",
            "You divided by the number of all the samples. Each class has its own totals: give "
            "`sum` a `dim`.",
            [
                both(lambda right, total: right / total.sum()),
                both(lambda right, total: safely(right, total.sum())),
            ],
            section="03_reductions#The axis that disappears",
        ),
        Mistake(
            "whole_matrix_divided",
            "Your results are tables, with a share for every cell. Divide only the diagonal, the "
            "cells `[c, c]`, and keep both it and the totals as vectors `(K,)`.",
            [
                lambda confusion: (
                    safely(confusion, confusion.sum(1, keepdim=True)),
                    safely(confusion, confusion.sum(0)),
                ),
                lambda confusion: (confusion / confusion.sum(1), confusion / confusion.sum(0)),
                lambda confusion: tuple(safely(confusion, confusion.sum(dim)) for dim in (1, 0)),
                lambda confusion: tuple(
                    safely(confusion.diag(), confusion.sum(dim, keepdim=True)) for dim in (1, 0)
                ),
            ],
            section="05_masks#One entry from each row",
        ),
        Mistake(
            "largest_for_diagonal",
            "You took the largest count as the right answers. A poor classifier may be wrong more "
            "often than right: the right answers are always the cells `[c, c]`.",
            [largest_along(1, 0), largest_along(1, 1), largest_along(0, 0)],
        ),
        Mistake(
            "shares_floored",
            "Every share below 1 became 0. `//` drops the fraction; `/` keeps it.",
            [
                both(lambda right, total: right // total.clamp(min=1)),
                both(lambda right, total: right.float() // total.clamp(min=1)),
            ],
            section="02_dtypes#Two kinds of division",
        ),
        Mistake(
            "totals_as_a_column",
            "With `keepdim=True` the row totals are a column `(K, 1)`, and a vector divided by a "
            "column gives every pair. Keep the totals as vectors `(K,)`.",
            lambda confusion: (
                safely(confusion.diag(), confusion.sum(1, keepdim=True)),
                safely(confusion.diag(), confusion.sum(0)),
            ),
            section="03_reductions#A column minus a vector",
        ),
        Mistake(
            "diagonal_summed",
            "You divided the number of all the right answers by each class's total. Each class has "
            "its own count of right answers: do not sum the diagonal.",
            [
                both(lambda right, total: safely(right.sum(), total)),
                both(lambda right, total: right.sum() / total),
            ],
        ),
        Mistake(
            "averaged_over_classes",
            "You averaged over the classes. Return one recall and one precision for each class.",
            both(lambda right, total: safely(right, total).mean()),
        ),
        Mistake(
            "share_upside_down",
            "You divided the totals by the right answers. A share is the part over the whole.",
            [
                both(lambda right, total: safely(total, right)),
                both(lambda right, total: total / right),
            ],
        ),
        Mistake(
            "clamped_from_above",
            "`clamp(max=1)` lowers every total to 1. To raise the zeros and leave the rest, set "
            "`min`.",
            both(lambda right, total: right / total.clamp(max=1)),
            section="02_dtypes#Stopping at the ends with clamp",
        ),
    ],
    hints=(
        "Both shares divide a class's right answers by a total. In the example, find the 3, the 4 "
        "and the 5 behind class 0's 0.75 and 0.6.",
        "Index with `torch.arange(K)` on both axes to get the diagonal. Rows and columns are "
        "totalled by `sum` with different dims.",
        "Recall is the diagonal over `confusion.sum(dim=1).clamp(min=1)`. Precision uses the other "
        "axis.",
    ),
)
