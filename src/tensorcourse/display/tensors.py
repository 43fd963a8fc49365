"""`show`: a picture of any tensor."""

from collections.abc import Sequence

import numpy as np

from tensorcourse.display.arguments import as_array, name_of
from tensorcourse.display.bitmaps import compared_picture
from tensorcourse.display.grids import grid
from tensorcourse.display.markup import beside
from tensorcourse.display.picture import Picture, present
from tensorcourse.errors import CourseError

__all__ = ["show", "tensors_picture"]


def show(*tensors: object, **named: object) -> None:
    """Draw tensors, NumPy arrays or nested lists side by side, with their shapes and dtypes.

    A keyword gives a title: `show(before=x, after=y)`. With `image=True` the last two axes are
    drawn as grey images, all on one scale.
    """
    # `image` is also a natural title, so only True and False count as the option.
    image = isinstance(named.get("image"), bool) and bool(named.pop("image"))
    titled = [(name_of(tensor), tensor) for tensor in tensors] + list(named.items())
    present(tensors_picture(titled, image=image))


def tensors_picture(titled: Sequence[tuple[str, object]], *, image: bool = False) -> Picture:
    if not titled:
        raise CourseError("Nothing to draw: pass a tensor, as in show(x).")
    if image:
        return compared_picture([(title, as_array(value)) for title, value in titled])
    return beside(*(_table(title, value) for title, value in titled))


def _table(title: str, value: object) -> Picture:
    array = as_array(value)
    plain = isinstance(array, np.ndarray) and not isinstance(value, np.ndarray | np.generic)
    facts = f"shape {array.shape}, Python {type(value).__name__}" if plain else ""
    return grid(array, title, facts=facts, legend=True)
