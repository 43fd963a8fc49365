"""Which cells merge into which result, and which cell wins an argmax."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, product
from string import ascii_lowercase

import numpy as np
import torch

from tensorcourse.display.arguments import Index, element, reporting
from tensorcourse.display.grids import grid
from tensorcourse.display.markup import above, beside, count, hue, note, preceded, prose
from tensorcourse.display.picture import Picture
from tensorcourse.display.tiles import Tile
from tensorcourse.errors import CourseError

__all__ = ["Dims", "argmax_picture", "reduction_picture"]

Dims = int | Sequence[int] | None

_OPS = ("sum", "mean", "prod", "amax", "amin", "std", "var", "any", "all")
_SIGNS = {"sum": " + ", "prod": " * ", "any": " or ", "all": " and "}


def reduction_picture(
    x: torch.Tensor, dim: Dims, keepdim: bool = False, op: str = "sum", name: str = "x"
) -> Picture:
    op = {"max": "amax", "min": "amin"}.get(op, op)
    if op not in _OPS:
        raise CourseError(f"Unknown reduction {op!r}. Choose one of {', '.join(_OPS)}.")
    call = _call(name, op, dim, keepdim)
    with reporting(call):
        result = getattr(x, op)(dim=dim, keepdim=keepdim)
    merged = _axes(x, dim)
    kept = [axis for axis in range(x.ndim) if axis not in merged]

    # In a table the groups are bands; among blocks they need letters to be told apart.
    lettered = x.ndim > 2 and 1 < result.numel() <= len(ascii_lowercase)

    def painter(axes: Sequence[int]) -> Callable[[Index, Tile], Tile]:
        def paint(index: Index, tile: Tile) -> Tile:
            group = 0
            for axis, size in zip(axes, (x.shape[axis] for axis in kept), strict=True):
                group = group * size + index[axis]
            return Tile(
                tile.text, colour=hue(group), tag=ascii_lowercase[group] if lettered else ""
            )

        return paint

    fused = [axis for axis in merged if axis >= x.ndim - 2]
    source = grid(x, name, paint=painter(kept), fused=fused, legend=True)
    if keepdim:
        target = grid(result, call, paint=painter(kept), fused=fused)
    else:
        target = grid(result, call, paint=painter(range(len(kept))))
    words = above(_fate(x, result, merged), *_worked(x, result, merged, op), gap=2)
    return above(beside(source, preceded("->", target)), words)


def argmax_picture(x: torch.Tensor, dim: int | None, name: str = "x") -> Picture:
    call = _call(name, "argmax", dim, False)
    with reporting(call):
        result = x.argmax(dim=dim)
    if x.is_meta or result.numel() == 0:
        return beside(grid(x, name), preceded("->", grid(result, call)))
    axes = _axes(x, dim)

    def winner(others: Index) -> Index:
        position = int(result[others])
        if dim is None or x.ndim == 0:
            return tuple(map(int, np.unravel_index(position, x.shape)))
        return (*others[: axes[0]], position, *others[axes[0] :])

    def paint(index: Index, tile: Tile) -> Tile:
        others = tuple(at for axis, at in enumerate(index) if axis not in axes)
        return replace(tile, look="marked") if winner(others) == index else tile

    first = list(islice(product(*(range(min(size, 3)) for size in result.shape)), 3))
    drawing = beside(
        grid(
            x,
            name,
            paint=paint,
            focus=[winner(others) for others in first],
            fused=axes,
            legend=True,
        ),
        preceded("->", grid(result, call)),
    )
    if dim is None:
        words = (
            f"Without `dim` the cells are counted in reading order, from 0. The largest is cell "
            f"{int(result)}, at `{list(winner(()))}`."
        )
    else:
        words = f"Each result is the position of a boxed cell along dim {dim}, not its value."
    return above(drawing, prose(f"{words} On a tie the first wins."))


def _call(name: str, op: str, dim: Dims, keepdim: bool) -> str:
    arguments = [f"dim={dim}"] * (dim is not None) + ["keepdim=True"] * keepdim
    return f"{name}.{op}({', '.join(arguments)})"


def _axes(x: torch.Tensor, dim: Dims) -> list[int]:
    """The axes that go. For torch, no dim and an empty tuple both mean all of them."""
    named = dim if isinstance(dim, Sequence) else [] if dim is None else [dim]
    return sorted(int(axis) % x.ndim for axis in named) if named and x.ndim else [*range(x.ndim)]


def _fate(x: torch.Tensor, result: torch.Tensor, merged: list[int]) -> Picture:
    if not merged:
        return prose("A tensor with no axes has nothing to merge.")
    one = len(merged) == 1
    subject = f"Dim {merged[0]}" if one else f"Dims {' and '.join(map(str, merged))}"
    fate = ("stay", " with size 1") if result.ndim == x.ndim else ("disappear", "")
    size = math.prod(x.shape[axis] for axis in merged)
    return prose(
        f"{subject} {fate[0]}{'s' * one}{fate[1]}: `{tuple(x.shape)}` becomes "
        f"`{tuple(result.shape)}`. Each result comes from {count(size, 'cell')}."
    )


def _worked(x: torch.Tensor, result: torch.Tensor, merged: list[int], op: str) -> list[Picture]:
    """The arithmetic behind the first few results."""
    if x.numel() == 0 or x.is_meta:
        return []
    lines = []
    for at in islice(product(*(range(min(size, 4)) for size in result.shape)), 4):
        kept = (at[axis] for axis in range(len(at)) if len(at) < x.ndim or axis not in merged)
        ranges = [
            range(min(size, 9)) if axis in merged else [next(kept)]
            for axis, size in enumerate(x.shape)
        ]
        terms = [element(x, index) for index in islice(product(*ranges), 9)]
        terms = terms if len(terms) < 9 else [*terms[:4], "..."]
        formula = _SIGNS[op].join(terms) if op in _SIGNS else f"{op} of {', '.join(terms)}"
        lines.append(f"result{list(at) or ''} = {formula} = {element(result, at)}")
    lines = lines if result.numel() <= 4 else [*lines[:2], "and so on"]
    return [above(*map(note, lines), gap=0)]
