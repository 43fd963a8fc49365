"""Lesson 1: finding out what a tensor holds, and getting its values out."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, tensor, uint8

from tensorcourse.data import load_digits
from tensorcourse.grading import Draw, Exercise, Mistake, Rule


def any_tensor(draw: Draw) -> dict[str, Any]:
    dtype = draw.choice([torch.float32, torch.int64, uint8])
    return {"x": draw.ints(*draw.shape(draw.integer(1, 3)), low=0, high=16, dtype=dtype)}


def three_axes_only(x: Tensor) -> object:
    n, h, w = x.shape
    return (n, h, w), 3, n * h * w


def two_axes_only(x: Tensor) -> object:
    h, w = x.shape
    return (h, w), 2, h * w


describe = Exercise(
    "describe",
    level="warm-up",
    section="Axes and shape",
    example={"x": tensor([[1, 2, 3], [4, 5, 6]])},
    edges={
        "a 0-d tensor": {"x": tensor(7.5)},
        "a vector": {"x": tensor([4.0, 0.0, 4.0])},
        "a vector of one": {"x": tensor([True])},
        "axes of size 1": {"x": torch.ones(1, 3, 1)},
        "five axes": {"x": torch.ones(2, 1, 3, 2, 2, dtype=torch.float64)},
        "an empty vector": {"x": torch.zeros(0)},
        "an empty batch": {"x": torch.zeros(0, 2, 3)},
        "rows with nothing in them": {"x": torch.zeros(2, 0)},
    },
    random=any_tensor,
    oracle=lambda x: (x.shape, len(x.shape), math.prod(x.shape)),
    mistakes=[
        Mistake(
            "len_for_ndim",
            "Your number of axes is the size of axis 0, which is what `len(x)` gives. A tensor of "
            "shape `(5, 8, 8)` has length 5, but 3 axes: one for each entry of its shape.",
            [
                lambda x: (x.shape, len(x), x.numel()),
                lambda x: (x.shape, x.shape[0], x.numel()),
                lambda x: (x.shape, x.size(0), x.numel()),
            ],
        ),
        Mistake(
            "len_for_numel",
            "Your number of elements is the size of axis 0, which is what `len(x)` gives: for a "
            "table, only its rows. Count the elements along all the axes.",
            [
                lambda x: (x.shape, x.ndim, len(x)),
                lambda x: (x.shape, x.ndim, x.shape[0]),
                lambda x: (x.shape, x.ndim, x.size(0)),
                lambda x: (x.shape, x.ndim, len(x.tolist())),
            ],
        ),
        Mistake(
            "added_the_sizes",
            "You added the sizes up. A table of 2 rows and 3 columns has 2 * 3 elements: sizes "
            "multiply, and tensors have a method that does it for you.",
            lambda x: (x.shape, x.ndim, sum(x.shape)),
        ),
        Mistake(
            "facts_out_of_order",
            "Your three facts are right, but in the wrong order: first the shape, then the number "
            "of axes, then the number of elements.",
            [lambda x: (x.shape, x.numel(), x.ndim), lambda x: (x.ndim, x.shape, x.numel())],
        ),
        Mistake(
            "fact_missing",
            "You return only part of the description. It is one tuple of three things: the shape, "
            "the number of axes and the number of elements.",
            [lambda x: x.shape, lambda x: (x.shape, x.ndim), lambda x: (x.shape, x.numel())],
        ),
        Mistake(
            "size_for_numel",
            "Your third item is the shape again, which is what `size()` gives in torch. You want "
            "one int there: the number of elements.",
            lambda x: (x.shape, x.ndim, x.size()),
        ),
        Mistake(
            "fixed_number_of_axes",
            "Your code works for one particular number of axes, but `x` may have any number, even "
            "none. Ask the tensor for its counts, in place of working them out size by size.",
            [
                two_axes_only,
                three_axes_only,
                lambda x: (x.shape, x.ndim, x.shape[0] * x.shape[1]),
                lambda x: (x.shape, x.ndim, x.shape[0] * x.shape[1] * x.shape[2]),
                lambda x: ((x.shape[0], x.shape[1]), x.ndim, x.numel()),
                lambda x: (x.shape, 2, x.numel()),
                lambda x: (x.shape, 3, x.numel()),
            ],
        ),
        Mistake(
            "values_for_layout",
            "Your number of elements depends on the values in `x`. It should depend on the shape "
            "alone: zeros and repeats count like any other element.",
            [
                lambda x: (x.shape, x.ndim, int(x.count_nonzero())),
                lambda x: (x.shape, x.ndim, x.sum()),
                lambda x: (x.shape, x.ndim, x.sum().item()),
                lambda x: (x.shape, x.ndim, len(x.unique())),
            ],
        ),
        Mistake(
            "skipped_small_axes",
            "You left out the axes of size 1. They are axes like any other: `[[7, 8, 9]]` has "
            "shape `(1, 3)` and two axes.",
            [
                lambda x: (x.squeeze().shape, x.squeeze().ndim, x.numel()),
                lambda x: (x.shape, x.squeeze().ndim, x.numel()),
            ],
        ),
        Mistake(
            "zero_d_and_empty",
            "A 0-d tensor has shape `()`, no axes and one element. An empty tensor has an axis of "
            "size 0, and no elements. Your code gets one of these wrong; neither needs a special "
            "case.",
            [
                lambda x: (x.shape, x.ndim, x.numel() if x.ndim else 0),
                lambda x: (x.shape, x.ndim, max(x.numel(), 1)),
                lambda x: (x.shape, max(x.ndim, 1), x.numel()),
                lambda x: (x.shape or (1,), max(x.ndim, 1), x.numel()),
            ],
            section="Back to plain Python",
        ),
    ],
    hints=(
        "A tensor knows all three facts about itself, so there is nothing to work out.",
        "You need `shape`, `ndim` and `numel`. One of them is a method, and needs `()`.",
        "Commas make a tuple: `return x.shape, ..., ...`, with `numel()` last.",
    ),
)


def a_few_digits(draw: Draw) -> dict[str, Any]:
    images, labels = load_digits()
    chosen = draw.indices(draw.size(), len(images))
    index = draw.integer(0, len(chosen) - 1)
    return {"images": images[chosen], "labels": labels[chosen], "index": index}


def sample(images: list[Any], labels: list[int], index: int) -> dict[str, Any]:
    return {"images": tensor(images, dtype=uint8), "labels": tensor(labels), "index": index}


sample_as_python = Exercise(
    "sample_as_python",
    level="warm-up",
    section="Back to plain Python",
    example=sample([[[0, 16], [1, 15]], [[9, 8], [0, 3]]], [4, 7], 1),
    edges={
        "the first image": sample([[[1, 2, 3]], [[4, 5, 255]]], [0, 9], 0),
        "an image of one pixel": sample([[[5]], [[200]], [[7]]], [3, 300, 1], 1),
        "a batch of one": sample([[[1], [2]]], [6], 0),
    },
    random=a_few_digits,
    oracle=lambda images, labels, index: (
        [[int(pixel) for pixel in row] for row in images[index]],
        int(labels[index]),
    ),
    mistakes=[
        Mistake(
            "item_of_an_image",
            "`item()` gives one number, and an image has many. There is another method for a "
            "tensor with axes, which gives lists.",
            lambda images, labels, index: (images[index].item(), labels[index].item()),
            section="Asking for one item out of many",
        ),
        Mistake(
            "tensors_inside_the_list",
            "Your list still has tensors inside it: `list(...)` and loops only take a tensor "
            "apart into smaller tensors. Tensors have a method that converts all the way down.",
            [
                lambda images, labels, index: (list(images[index]), labels[index].item()),
                lambda images, labels, index: (
                    [list(row) for row in images[index]],
                    labels[index].item(),
                ),
            ],
        ),
        Mistake(
            "counted_from_one",
            "You took the sample before the one that was asked for. `index` counts from 0 "
            "already, as positions in a tensor do.",
            lambda images, labels, index: (images[index - 1].tolist(), labels[index - 1].item()),
            section="Picking things out",
        ),
        Mistake(
            "did_not_pick",
            "You converted a whole batch. Pick out the one image and the one label at `index` "
            "first, and convert those.",
            [
                lambda images, labels, index: (images.tolist(), labels[index].item()),
                lambda images, labels, index: (images[index].tolist(), labels.tolist()),
                lambda images, labels, index: (images.tolist(), labels.tolist()),
            ],
            section="Picking things out",
        ),
        Mistake(
            "index_for_label",
            "You returned the position in place of the label. `index` says where the sample is; "
            "which digit it shows is stored at that position in `labels`.",
            lambda images, labels, index: (images[index].tolist(), index),
            section="Picking things out",
        ),
        Mistake(
            "rows_not_kept",
            "Your image has lost an axis, so its pixels stand in one flat list. It should be a "
            "list of rows, even if there is only one row or one column. Convert it in the shape "
            "that it has.",
            [
                lambda images, labels, index: (
                    images[index].flatten().tolist(),
                    int(labels[index]),
                ),
                lambda images, labels, index: (
                    images[index].squeeze().tolist(),
                    int(labels[index]),
                ),
            ],
        ),
    ],
    hints=(
        "Pick out the image and the label first. Both are still tensors, so convert each.",
        "`tolist()` converts a tensor with axes, and `item()` one with a single element.",
        "The image is `images[index].tolist()`. Do the like for the label, and return both.",
    ),
)


snapshot_to_numpy = Exercise(
    "snapshot_to_numpy",
    level="core",
    kind="debug",
    section="The NumPy bridge",
    rules=[Rule.COPY],
    cpu_only=True,
    example={"x": tensor([0.5, 1.5], requires_grad=True)},
    edges={
        "a single row": {"x": tensor([[1.0, -2.0]], requires_grad=True)},
        "a 0-d tensor": {"x": tensor(0.25, requires_grad=True)},
    },
    random=lambda draw: {"x": draw.floats(*draw.shape(draw.integer(1, 3))).requires_grad_()},
    oracle=lambda x: np.array(x, dtype="float32"),
    mistakes=[
        Mistake(
            "still_tracked",
            "The tensor that you send to NumPy is still tracking gradients, and a clone of it "
            "would be too. Take the values without the tracking first, and go on with what that "
            "call returns.",
            [lambda x: x.numpy(), lambda x: x.clone().numpy()],
            section="Forgetting to detach",
        ),
        Mistake(
            "bridge_shares_memory",
            "The error is gone, but your array is no snapshot: it will change whenever `x` does. "
            "Neither `detach()` nor `numpy()` copies the numbers, and nor does a slice, so ask "
            "for a copy yourself.",
            [lambda x: x.detach().numpy(), lambda x: x.detach().numpy()[:]],
            section="Believing that the bridge copies",
        ),
        Mistake(
            "copy_and_clone_mixed_up",
            "The two libraries name this differently: a tensor is copied with `clone()`, and a "
            "NumPy array with `copy()`. Which of the two do you have at that point?",
            [lambda x: x.detach().copy().numpy(), lambda x: x.detach().numpy().clone()],
        ),
        Mistake(
            "switched_tracking_off",
            "You switched tracking off on the caller's own tensor, so their network would stop "
            "learning. Leave `x` alone: `detach()`, with no underscore, returns an untracked "
            "tensor.",
            [
                lambda x: x.requires_grad_(False).numpy(),
                lambda x: x.requires_grad_(False).numpy().copy(),
            ],
            section="Tensors that track gradients",
        ),
    ],
    hints=(
        "The error message names the first fix. Then ask whose memory the array is looking at.",
        "`detach()` drops the tracking. `clone()` copies a tensor, and `copy()` an array.",
        "Chain three calls on `x`: detach it, cross to NumPy, and copy the array.",
    ),
)
