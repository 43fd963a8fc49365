"""`show`: a picture of any tensor."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch

from tensorcourse.display.arguments import as_array, as_table, fields_of, is_pillow, name_of, number
from tensorcourse.display.bitmaps import compared_picture
from tensorcourse.display.grids import grid, heading
from tensorcourse.display.markup import above, beside, note
from tensorcourse.display.picture import Picture, present
from tensorcourse.errors import CourseError

__all__ = ["show", "tensors_picture"]

_MOST_PARTS = 12


def show(*tensors: object, **named: object) -> None:
    """Draw tensors, NumPy arrays, lists or Pillow images side by side, with shapes and dtypes.

    A keyword gives a title: `show(before=x, after=y)`. With `image=True` they are drawn as
    images, all on one scale. `layout` says what their last axes are: "HW", "CHW" or "HWC".
    """
    # These are natural titles too, so only values that are no tensors count as the options.
    image = isinstance(named.get("image"), bool) and bool(named.pop("image"))
    layout = str(named.pop("layout")) if isinstance(named.get("layout"), str) else None
    titled = [(name_of(tensor), tensor) for tensor in tensors] + list(named.items())
    present(tensors_picture(titled, image=image or layout is not None, layout=layout))


def tensors_picture(
    titled: Sequence[tuple[str, object]], *, image: bool = False, layout: str | None = None
) -> Picture:
    if not titled:
        raise CourseError("Nothing to draw: pass a tensor, as in show(x).")
    images, tables, notes = [], [], []
    for title, value in titled:
        parts = list(islice(_parts(title, value), _MOST_PARTS + 1))
        if len(parts) > _MOST_PARTS:
            notes.append(note(f"showing the first {_MOST_PARTS} parts of {title or 'it'}"))
        for name, part in parts[:_MOST_PARTS]:
            # A sample's image comes with its label, and a batch's with whatever else.
            inner = part is not value
            if is_pillow(part) or (image and (not inner or getattr(part, "ndim", 0) >= 2)):
                images.append((name, part))
            else:
                tables.append(_inner_table(name, part) if inner else _table(name, part))
    drawn = [compared_picture(images, layout)] if images else []
    return above(beside(*drawn, *tables), *notes) if notes else beside(*drawn, *tables)


def _parts(title: str, value: Any) -> Iterator[tuple[str, object]]:
    """Each tensor in a tuple, list or dict by itself, since one table has only one dtype."""
    if fields := fields_of(value):
        inner = ((f"{title}.{name}".lstrip("."), getattr(value, name)) for name in fields)
    elif isinstance(value, Mapping) and value:
        inner = ((f"{title}[{key!r}]", item) for key, item in value.items())
    elif isinstance(value, list | tuple) and _holds_tensors(value) and not _is_series(value):
        inner = ((f"{title}[{at}]", item) for at, item in enumerate(value))
    else:
        yield title, value
        return
    for name, item in inner:
        yield from _parts(name, item)


def _holds_tensors(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_tensors, value))
    return isinstance(value, torch.Tensor | np.ndarray | Mapping) or is_pillow(value)


def _is_series(items: Sequence[Any]) -> bool:
    """Many single numbers, such as losses, are still best read as one row."""
    return len(items) > _MOST_PARTS and all(getattr(item, "shape", None) == () for item in items)


def _inner_table(title: str, value: object) -> Picture:
    try:
        as_array(value)
    except CourseError:
        plain = value is None or isinstance(value, str)
        return heading(title, number(repr(value)) if plain else f"a {type(value).__name__}")
    return _table(title, value)


def _table(title: str, value: object) -> Picture:
    array, facts = as_table(value)
    return grid(array, title, facts=facts, legend=True)
