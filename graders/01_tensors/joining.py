"""Lesson 1: joining images and rows into one tensor."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, cat, stack, tensor, uint8, zeros, zeros_like

from tensorcourse.grading import Draw, Exercise, Mistake, Rule, Tolerance, as_tensor

EXACT = Tolerance(relative=0, absolute=0)


def any_batch(draw: Draw) -> Tensor:
    shape = draw.shape(3)
    return draw.choice([draw.floats(*shape), draw.ints(*shape, low=0, high=255, dtype=uint8)])


def pixels(*images: list[list[int]]) -> list[Tensor]:
    return [tensor(image, dtype=uint8) for image in images]


stack_images = Exercise(
    "stack_images",
    level="warm-up",
    section="Joining with stack and cat",
    tolerance=EXACT,
    example={"images": [tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]), zeros(2, 3)]},
    edges={
        "a single image": {"images": [tensor([[0.1, -2.5, 3.0], [4.0, 300.7, 6.0]])]},
        "uint8 images": {"images": pixels([[0, 255], [1, 2]], [[200, 3], [4, 5]])},
        "images of one row": {"images": pixels([[7, 8, 9]], [[1, 2, 3]])},
        "images of one column": {"images": [tensor([[0.5], [-1.0], [2.0]]), torch.ones(3, 1)]},
        "images of one pixel": {"images": pixels([[9]], [[0]], [[4]], [[6]], [[1]], [[8]])},
        "the same image twice": {"images": pixels([[1, 2]], [[3, 4]], [[1, 2]])},
        "a long list": {"images": pixels(*[[[k, 1]] for k in range(40)])},
    },
    random=lambda draw: {"images": [image.clone() for image in any_batch(draw)]},
    oracle=lambda images: as_tensor([image.tolist() for image in images], images[0].dtype),
    mistakes=[
        Mistake(
            "joined_into_one_image",
            "You made one big image, not a batch. `cat` and its relatives lengthen an axis that "
            "the images already have, and a batch needs a new axis.",
            [lambda images: cat(images), lambda images: cat(images, dim=1)],
        ),
        Mistake(
            "tensor_of_a_list_of_tensors",
            "`torch.tensor` builds a tensor from numbers, so it tried to turn each whole image "
            "into one number. Tensors that exist already have joining functions of their own.",
            [lambda images: tensor(images), lambda images: torch.Tensor(images)],
            section="A list of tensors in place of numbers",
        ),
        Mistake(
            "new_axis_misplaced",
            "The new axis is in the wrong place. `dim` says where it goes, and the axis that "
            "counts the images comes first, so that `batch[0]` is the first image.",
            [lambda images: stack(images, dim=1), lambda images: stack(images, dim=2)],
        ),
        Mistake(
            "became_float",
            "uint8 images come back as float32. `zeros` and `torch.Tensor` make float32 whatever "
            "you put in them, as does `.float()`. Join the images directly, and the dtype is kept.",
            lambda images: stack(images).float(),
            section="One dtype for all the elements",
        ),
        Mistake(
            "dtype_lost_in_lists",
            "uint8 images come back as int64. Python lists do not remember a dtype, so after "
            "`tolist()` torch has to choose one afresh. Join the tensors themselves.",
            lambda images: tensor([image.tolist() for image in images]),
            section="One dtype for all the elements",
        ),
        Mistake(
            "passed_one_by_one",
            "The joining function got the images as separate arguments. It takes one list of "
            "tensors, and `images` is such a list already.",
            lambda images: stack(*images),
        ),
        Mistake(
            "list_inside_a_list",
            "`images` is a list already. With more brackets round it, the joining function sees "
            "one item that is a list and not a tensor.",
            lambda images: stack([images]),
        ),
        Mistake(
            "images_left_out",
            "Not every image reaches your result. The list may have any length, so pass the whole "
            "of it, without picking images out.",
            [
                lambda images: stack([images[0], images[1]]),
                lambda images: stack(images[:2]),
                lambda images: stack(images[1:]),
                lambda images: stack(images[:-1]),
                lambda images: images[0],
                lambda images: stack([images[0]] * len(images)),
            ],
        ),
        Mistake(
            "added_the_images",
            "You added the images up, pixel by pixel. On lists `+` joins, but on tensors it is "
            "arithmetic, and joining has functions of its own.",
            lambda images: sum(images),
            section="One operation on every element",
        ),
    ],
    hints=(
        "Each image has two axes and the result has three, so the join must add an axis.",
        "`torch.cat` joins along an existing axis, and `torch.stack` along a new one.",
        "`torch.stack` takes one list of tensors, and you have been given exactly that.",
    ),
)


append_blank = Exercise(
    "append_blank",
    level="core",
    section="Joining with stack and cat",
    rules=[Rule.SAME_DEVICE],
    tolerance=EXACT,
    example={"batch": tensor([[[1, 2, 3]], [[4, 5, 6]]], dtype=uint8)},
    edges={
        "a batch of one": {"batch": tensor([[[1, 255], [3, 4]]], dtype=uint8)},
        "float images": {"batch": tensor([[[0.1], [-2.0]], [[3.5], [4.0]], [[1.0], [9.0]]])},
        "a batch that ends with a blank": {"batch": tensor([[[1.0, 2.0]], [[0.0, 0.0]]])},
    },
    random=lambda draw: {"batch": any_batch(draw)},
    oracle=lambda batch: as_tensor(np.pad(batch, [(0, 1), (0, 0), (0, 0)]), batch.dtype),
    mistakes=[
        Mistake(
            "image_beside_batch",
            "You joined a batch, which has three axes, to an image, which has two. `cat` needs "
            "the same number on both sides, so make the blank a batch of one: `(1, H, W)`.",
            [
                lambda batch: cat([batch, zeros_like(batch[0])]),
                lambda batch: cat([batch, zeros(batch.shape[1:])]),
                lambda batch: cat([batch, zeros(batch.shape[1:], dtype=batch.dtype)]),
            ],
        ),
        Mistake(
            "stacked_the_batch",
            "`stack` adds a new axis, and needs pieces of one shape. The batch has all its axes "
            "already: you want to make the first one longer.",
            [
                lambda batch: stack([batch, zeros_like(batch[0])]),
                lambda batch: stack([batch, zeros_like(batch[:1])]),
                lambda batch: stack([batch, zeros_like(batch)]),
                lambda batch: stack([batch, zeros(batch.shape[1:])]),
                lambda batch: stack([batch, zeros(1, *batch.shape[1:])]),
            ],
        ),
        Mistake(
            "blank_is_float",
            "Your blank image is float32, the default of `zeros`, and it turns the whole result "
            "into float32. Let the blank take its dtype, and its device too, from `batch`.",
            [
                lambda batch: cat([batch, zeros(1, *batch.shape[1:])]),
                lambda batch: cat([batch, zeros(1, *batch.shape[1:], device=batch.device)]),
            ],
            section="Tensors of a given shape",
        ),
        Mistake(
            "blank_on_the_cpu",
            "Your values are right, but part of your work happens on the CPU, wherever `batch` is. "
            "Make every new tensor on the input's device.",
            lambda batch: cat([batch, zeros(1, *batch.shape[1:], dtype=batch.dtype)]),
            section="Code that runs on any device",
        ),
        Mistake(
            "whole_batch_of_blanks",
            "You added N blank images, because `zeros_like(batch)` has the shape of the whole "
            "batch. Model the blank on a batch of just one image.",
            lambda batch: cat([batch, zeros_like(batch)]),
            section="Tensors of a given shape",
        ),
        Mistake(
            "treated_as_a_list",
            "A tensor is not a list: it has no `append`, and `+` adds values up. To get a longer "
            "one, join two tensors into a new one.",
            [lambda batch: batch.append(batch[0]), lambda batch: batch + zeros_like(batch[0])],
        ),
        Mistake(
            "blank_comes_first",
            "Your blank image is at the front. The pieces are joined in the order of the list.",
            lambda batch: cat([zeros_like(batch[:1]), batch]),
        ),
        Mistake(
            "size_of_the_digits",
            "Your blank image is always 8 by 8. Other batches have other sizes, so read the "
            "height and the width from `batch.shape`.",
            [
                lambda batch: cat([batch, batch.new_zeros(1, 8, 8)]),
                lambda batch: cat([batch, zeros(1, 8, 8)]),
            ],
            section="Tensors of a given shape",
        ),
    ],
    hints=(
        "No axis is added, so join two batches: the one you have, and a blank batch of one image.",
        "`torch.cat` joins batches. `torch.zeros_like` copies a shape, a dtype and a device.",
        "The slice `batch[:1]` has just the shape, dtype and device that the blank needs.",
    ),
)

Rows = list[list[int]]


def ragged_rows(draw: Draw) -> dict[str, Any]:
    count, longest = draw.shape(2)
    lengths = [longest, *(draw.integer(1, longest - 1) for _ in range(count - 1))]
    rows = [draw.ints(k, low=-9, high=99).tolist() for k in draw.rng.permutation(lengths).tolist()]
    return {"rows": rows, "fill": draw.integer(-9, 9)}


def filled_table(rows: Rows, fill: int) -> object:
    table = np.full((len(rows), max(map(len, rows))), fill)
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row
    return as_tensor(table, "int64")


def padded(rows: Rows, fill: int, length: int | None = None) -> Rows:
    length = max(map(len, rows)) if length is None else length
    return [row + [fill] * (length - len(row)) for row in rows]


def padding_in_place(rows: Rows, fill: int) -> Tensor:
    for row, longer in zip(rows, padded(rows, fill), strict=True):
        row[:] = longer
    return tensor(rows)


def padding_tensors(rows: Rows, fill: int) -> Tensor:
    longest = max(map(len, rows))
    return stack([cat([tensor(row), torch.full((longest - len(row),), fill)]) for row in rows])


pad_rows = Exercise(
    "pad_rows",
    level="challenge",
    section="Rows of unequal length",
    example={"rows": [[5, 6], [7, 8, 9], [4]], "fill": -1},
    edges={
        "a single row": {"rows": [[3, 0, -2]], "fill": 9},
        "rows of equal length": {"rows": [[1, 2], [3, 4]], "fill": 0},
        "a short row of large values": {"rows": [[20_000_001], [1, 2]], "fill": 0},
        "rows that hold 0 and the filler": {"rows": [[0, 7], [7, 0, 0]], "fill": 7},
        "an empty row": {"rows": [[], [1, 2]], "fill": 5},
    },
    random=ragged_rows,
    oracle=filled_table,
    mistakes=[
        Mistake(
            "rows_not_padded",
            "The rows that you hand to torch still have their own lengths, and it does not pad "
            "for you. Build a new list of padded rows, and convert that.",
            [lambda rows, fill: tensor(rows), lambda rows, fill: stack([*map(tensor, rows)])],
        ),
        Mistake(
            "wrong_length",
            "You pad to the wrong length. The first row may be short, `len(rows)` counts the rows, "
            "and `max(rows)` compares their values. Take the largest of the rows' lengths.",
            [
                lambda rows, fill: tensor(padded(rows, fill, len(rows[0]))),
                lambda rows, fill: tensor(padded(rows, fill, len(rows))),
                lambda rows, fill: tensor(padded(rows, fill, len(max(rows)))),
            ],
        ),
        Mistake(
            "padded_with_zeros",
            "You pad with zeros, whatever `fill` is. A 0 may be real data, which is why the caller "
            "chooses the filler.",
            lambda rows, fill: tensor(padded(rows, 0)),
        ),
        Mistake(
            "padded_on_the_left",
            "Your filler comes before the values. It belongs after them, on the right.",
            lambda rows, fill: tensor(padded([row[::-1] for row in rows], fill)).flip(1),
        ),
        Mistake(
            "padded_the_callers_lists",
            "You changed the caller's lists. `append`, `extend` and `+=` change a list in place, "
            "and `rows.copy()` still holds the same inner lists. `row + [...]` makes a new one.",
            padding_in_place,
        ),
        Mistake(
            "no_ints_to_go_by",
            "Your result is float32 when there is an empty row to convert: with no ints to go by, "
            "`torch.tensor` falls back on float32. Tell it which dtype you want.",
            padding_tensors,
            section="One dtype for all the elements",
        ),
        Mistake(
            "through_float32",
            "Your large values changed on the way: they passed through float32, which cannot hold "
            "every whole number above 16,777,216. `torch.Tensor`, and `zeros` or `ones` with no "
            "`dtype`, give float32. Make the tensor int64 from the start.",
            lambda rows, fill: tensor(padded(rows, fill)).float().long(),
            section="One dtype for all the elements",
        ),
    ],
    hints=(
        "Make the rows equal while they are still Python lists. How many fillers does each need?",
        "`max` of the lengths gives L. `[fill] * k` is a list of k fillers, and `+` joins lists.",
        "Collect `row + [fill] * (longest - len(row))` for each row, and give that list to "
        "`torch.tensor`.",
    ),
)
