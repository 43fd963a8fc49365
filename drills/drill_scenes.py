"""Tensors whose axes mean something, and the words and data that the families share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import ArrayLike

from tensorcourse.content.drafts import Dice
from tensorcourse.grading import Draw, as_tensor

# The variable, what one element is, and each axis as "letter one/many".
_MEASURED = [
    ("temps", "temperature", "C city/cities, D day, H hour, Y year"),
    ("profits", "profit", "S shop, W week, P product, Y year"),
    ("readings", "reading", "M machine, S sensor, T step, R run"),
    ("scores", "score", "P player, R round, G game, J judge"),
    ("hidden", "activation", "B sentence, T token, D feature, L layer"),
    ("levels", "sound level", "N clip, C channel, T frame, B band"),
    ("rewards", "reward", "A agent, E episode, T step, L level"),
    ("errors", "error", "M model, N sample, R run, E epoch"),
]
_COUNTED = [
    ("visits", "visit count", "P page, D day, H hour, Y year"),
    ("sales", "sales count", "S shop, W week, P product, Y year"),
    ("goals", "goal count", "T team, M match/matches, S season, L league"),
    ("birds", "bird count", "S site, D day, K kind, Y year"),
]


@dataclass(frozen=True)
class Axis:
    size: str
    one: str
    many: str


@dataclass(frozen=True)
class Scene:
    name: str
    value: str
    axes: tuple[Axis, ...]

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def shape(self) -> str:
        return shape_of(self.axes)

    def intro(self, dtype: str = "float32") -> str:
        return (
            f"`{self.name}` is {a(dtype)} tensor of shape {self.shape}: one {self.value} for each "
            f"{each(self.axes)}."
        )

    def without(self, *dims: int) -> list[Axis]:
        return [axis for dim, axis in enumerate(self.axes) if dim not in dims]

    def index(self, dim: int, entry: str) -> str:
        """The code that puts `entry` at one axis, and takes all of the axes before it."""
        return f"{self.name}[«{', '.join([':'] * dim + [entry])}»]"

    def drawn(self, draw: Draw) -> dict[str, Any]:
        return {self.name: draw.floats(*draw.shape(self.ndim))}


def scene(dice: Dice, *ndims: int, counts: bool = False, only: Sequence[str] = ()) -> Scene:
    """A scene with one of these numbers of axes, which come in any order."""
    table = _COUNTED if counts else _MEASURED
    name, value, listed = dice.choice([row for row in table if row[0] in only] or table)
    axes = []
    for entry in listed.split(", ")[: dice.choice(ndims)]:
        size, one, *many = entry.replace("/", " ").split()
        axes.append(Axis(size, one, many[0] if many else f"{one}s"))
    return Scene(name, value, tuple(dice.sample(axes, len(axes))))


def a(word: str) -> str:
    return f"{'an' if word[0] in 'aeio' or word == 'hour' else 'a'} {word}"


def listing(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def each(axes: Iterable[Axis]) -> str:
    return listing(axis.one for axis in axes)


def as_tuple(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"


def shape_of(axes: Iterable[Axis | str]) -> str:
    return f"`{as_tuple(axis if isinstance(axis, str) else axis.size for axis in axes)}`"


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def dims_code(dims: Sequence[int]) -> str:
    return str(dims[0]) if len(dims) == 1 else as_tuple(dims)


def lined_up(dim: int, ndim: int) -> str:
    """The index that makes a vector broadcast along one axis."""
    return f"[«{commas([':'] + ['None'] * (ndim - dim - 1))}»]" if dim < ndim - 1 else ""


def floats(values: ArrayLike) -> Any:
    return as_tensor(values, "float32")


def longs(values: ArrayLike) -> Any:
    return as_tensor(values, "int64")


def halves(draw: Draw, *shape: int) -> torch.Tensor:
    """Multiples of 0.5 from -4 to 4, so that many fall exactly on a threshold."""
    return draw.ints(*shape, low=-8, high=8) / 2


def distinct(draw: Draw, *shape: int, signed: bool = False) -> torch.Tensor:
    """Small values without ties, which are positive unless `signed`."""
    count = math.prod(shape)
    values = draw.indices(count, count + 3).reshape(shape) + 1 - signed * (2 * count // 3 + 2)
    scale: int = 2 ** (count // 32).bit_length()
    return values / scale
