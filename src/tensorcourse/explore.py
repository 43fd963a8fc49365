"""Pictures with sliders. Where no kernel runs, the first picture shows on its own."""

from functools import partial
from itertools import combinations

import torch

from tensorcourse.data import load_digits
from tensorcourse.display import scenes
from tensorcourse.display.arguments import as_array, as_operand, dtype_name, name_of
from tensorcourse.display.controls import choice, explorer, ladder, slider, switch
from tensorcourse.display.picture import Picture
from tensorcourse.display.reductions import reduction_picture

__all__ = [
    "broadcast",
    "dtypes",
    "loading",
    "reduction",
    "reshape",
    "shapes",
    "slices",
    "strides",
    "threshold",
]


def shapes() -> None:
    """Change the number of axes of a tensor, and the size of each."""
    sizes = {"N": slider(2, 1, 4), "H": slider(3, 1, 5), "W": slider(4, 1, 6)}
    explorer(scenes.shapes, axes=choice(["(N, H, W)", "(H, W)", "(W,)", "()"]), **sizes)


def dtypes() -> None:
    """Brighten a uint8 image: it wraps round, unless it is converted and clamped."""
    explorer(partial(scenes.dtypes, _digit() * 15), add=slider(60, 0, 255))


def reduction(x: object = None) -> None:
    """Change `dim`, `keepdim` and the operation of a reduction."""
    x = torch.arange(12.0).reshape(3, 4) if x is None else x
    tensor, name = as_operand(x, name_of(x, "x"))
    axes = range(tensor.ndim)
    # The slider holds text, because a widget takes the value None for "nothing chosen".
    dims = {str(dim): dim for dim in (*axes, *combinations(axes, 2), None)}
    ops = ["sum", "mean", "amax"] if "float" in dtype_name(tensor) else ["sum", "amax"]

    def draw(dim: str, op: str, keepdim: bool) -> Picture:
        return reduction_picture(tensor, dims[dim], keepdim, op, name)

    explorer(draw, dim=ladder(list(dims), 0), op=choice(ops), keepdim=switch())


def broadcast() -> None:
    """Change the shapes of two tensors that are added."""
    options = [(), (1,), (3,), (4,), (3, 1), (4, 1), (1, 3), (1, 4), (3, 3), (3, 4), (2, 1, 4)]
    explorer(scenes.broadcast, a=choice(options, (3, 1)), b=choice(options, (4,)))


def reshape() -> None:
    """Reshape twelve numbers, transpose them, and flatten the result."""
    explorer(scenes.reshape, rows=slider(3, 1, 6), transpose=switch(), flatten=switch())


def strides() -> None:
    """Set the shape, strides and offset of a view by hand."""
    explorer(
        scenes.strides,
        rows=slider(3, 1, 4),
        columns=slider(2, 1, 4),
        offset=slider(0, 0, 6),
        row_stride=slider(4, 0, 6),
        column_stride=slider(2, 0, 6),
    )


def slices() -> None:
    """Change the start, stop and step of a slice of rows or columns."""
    ends = {"start": slider(1, -6, 6), "stop": slider(5, -6, 6), "step": slider(2, 1, 4)}
    explorer(scenes.slices, dim=choice([0, 1], 1), **ends)


def threshold(image: object = None) -> None:
    """Turn an image into a mask by comparing it with a threshold."""
    tensor = _digit() if image is None else as_array(image)
    levels = scenes.levels(tensor)
    explorer(partial(scenes.threshold, tensor), threshold=ladder(levels, len(levels) // 2))


def loading() -> None:
    """Change a DataLoader's settings, and the kind of dataset that it reads."""
    explorer(
        scenes.loading,
        dataset=choice(list(scenes.DATASETS)),
        batch_size=slider(4, 2, 6),
        num_workers=slider(0, 0, 3),
        shuffle=switch(),
        drop_last=switch(),
    )


def _digit() -> torch.Tensor:
    return load_digits()[0][3]
