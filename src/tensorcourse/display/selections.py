"""The cells that an index picks, and whether the result is a view or a copy."""

from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
import torch

from tensorcourse.display.arguments import Index, name_of, reporting
from tensorcourse.display.grids import grid
from tensorcourse.display.markup import AMBER, above, beside, count, note, preceded, prose
from tensorcourse.display.picture import Picture
from tensorcourse.display.tiles import Tile

__all__ = ["selection_picture"]

# Marking takes a byte for each element, and lettering eight.
_MOST_MARKED, _MOST_LETTERED = 2 * 10**8, 10**6


def selection_picture(x: torch.Tensor, index: Any, name: str = "x") -> Picture:
    parts = index if isinstance(index, tuple) else (index,)
    call = f"{name}[{', '.join(map(_spell, parts)) or '()'}]"
    with reporting(call):
        result = x[index]
    is_view = result.untyped_storage() is x.untyped_storage()
    verdict = prose(
        f"A view: nothing is copied, and writing to it changes `{name}`."
        if is_view
        else f"A copy: it has memory of its own, and writing to it leaves `{name}` alone."
    )
    if x.numel() > _MOST_MARKED:
        drawing = beside(grid(x, name), preceded("->", grid(result, call)))
        return above(drawing, verdict, note("too large to mark the cells"))

    on_cpu = tuple(part.cpu() if isinstance(part, torch.Tensor) else part for part in parts)
    key = on_cpu if isinstance(index, tuple) else on_cpu[0]
    marks = torch.from_numpy(np.zeros(x.shape, dtype=bool))
    with reporting(call):
        marks[key] = True
    picked = marks.numpy()
    order = _order(x, key) if not is_view and result.numel() <= len(ascii_lowercase) else []
    letters = dict(zip(dict.fromkeys(order), ascii_lowercase, strict=False))

    def paint_source(at: Index, tile: Tile) -> Tile:
        if not picked[at]:
            return Tile(tile.text, "faint")
        return Tile(tile.text, "marked", tag=letters.get(_flat(at, x), ""))

    def paint_result(at: Index, tile: Tile) -> Tile:
        tag = letters[order[_flat(at, result)]] if order else ""
        return replace(tile, look="plain", colour=AMBER, tag=tag)

    total = int(np.count_nonzero(picked))
    focus = [tuple(map(int, np.unravel_index(picked.argmax(), x.shape)))] if total else []
    drawing = beside(
        grid(x, name, paint=paint_source, focus=focus),
        preceded("->", grid(result, call, paint=paint_result)),
    )
    tally = note(
        f"picks {total:,} of {count(x.numel(), 'cell')}"
        + "; letters show where each goes" * bool(order)
    )
    return above(drawing, above(verdict, tally, gap=2))


def _order(x: torch.Tensor, key: Any) -> list[int]:
    """Where each result came from, as flat positions; empty if they come in reading order."""
    if x.numel() > _MOST_LETTERED:
        return []
    order = torch.arange(x.numel(), device="cpu").reshape(x.shape)[key].flatten().tolist()
    return [] if order == sorted(set(order)) else order


def _flat(index: Index, x: torch.Tensor) -> int:
    return int(np.ravel_multi_index(index, x.shape)) if index else 0


def _spell(part: Any) -> str:
    """One part of an index, as it is written between square brackets."""
    if isinstance(part, slice):
        ends = ["" if end is None else str(end) for end in (part.start, part.stop, part.step)]
        return ":".join(ends if part.step is not None else ends[:2])
    if isinstance(part, torch.Tensor | np.ndarray):
        if "bool" in str(part.dtype):
            return name_of(part, "mask")
        readable = part.ndim < 2 and sum(part.shape) <= 8 and not getattr(part, "is_meta", False)
        return name_of(part, str(part.tolist()) if readable else "index")
    if isinstance(part, list) and len(part) > 8:
        return name_of(part, "index")
    return "..." if part is Ellipsis else str(part)
