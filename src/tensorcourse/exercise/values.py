"""Plain data in place of live objects, so that nothing an answer returns takes part in judging."""

import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike, DTypeLike, NDArray

MAX_ELEMENTS = 250_000
MAX_ITEMS = 50_000
MAX_DEPTH = 16
MAX_TEXT = 2_000
MAX_INT_BITS = 256

# None, bool, int, float, str, Array, Opaque, or a list, tuple or dict of values.
Value: TypeAlias = Any

_INT = {int}
_NUMPY_DTYPES = {
    getattr(torch, name): name
    for name in "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64".split()  # noqa: SIM905
}


@dataclass(slots=True, eq=False)
class Array:
    """A tensor, NumPy array or NumPy scalar. `data` is None if it is too large or has no values."""

    kind: Literal["tensor", "ndarray", "numpy scalar"]
    dtype: str
    shape: tuple[int, ...]
    data: NDArray[Any] | None
    strides: tuple[int, ...] = ()
    device: str = "cpu"


@dataclass(frozen=True, slots=True)
class Opaque:
    """Anything else: only the name of its type is kept."""

    type_name: str


def as_tensor(values: ArrayLike, dtype: DTypeLike) -> Array:
    """How an oracle says "a tensor with these values and this dtype"."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        data = np.asarray(values, dtype=np.float32)
        return Array("tensor", dtype, data.shape, data)
    data = np.asarray(values).astype(dtype)
    return Array("tensor", data.dtype.name, data.shape, data)


def are_plain_ints(items: Sequence[object]) -> bool:
    """Samplers give thousands of them, which are far quicker to handle together."""
    numbers: Any = items
    return set(map(type, items)) == _INT and max(map(int.bit_length, numbers)) <= MAX_INT_BITS


def snapshot(thing: object) -> Value:
    """A copy of `thing` as plain data, cut off at the limits above."""
    return _Snapshot().take(thing, MAX_DEPTH)


class _Snapshot:
    def __init__(self) -> None:
        self._items = MAX_ITEMS
        self._elements = MAX_ELEMENTS

    def take(self, thing: Any, depth: int) -> Value:
        kind = type(thing)
        if thing is None or kind is bool or kind is float:
            return thing
        if kind is int:
            return thing if thing.bit_length() <= MAX_INT_BITS else Opaque("huge int")
        if kind is str:
            return thing[:MAX_TEXT]
        if kind is list or kind is tuple:
            return self._container(thing, depth)
        if issubclass(kind, torch.Tensor):
            return self._tensor(thing)
        if issubclass(kind, np.ndarray | np.generic):
            return self._numpy(thing)
        if issubclass(kind, list | tuple | dict):
            return self._container(thing, depth)
        if issubclass(kind, types.FunctionType | types.BuiltinFunctionType | types.MethodType):
            return Opaque("function")
        if kind is torch.dtype or kind is torch.device:
            return Opaque(str(thing) if kind is torch.dtype else f"torch.device('{thing.type}')")
        return Opaque(kind.__name__[:80])

    def _container(self, thing: Any, depth: int) -> Value:
        self._items -= len(thing)
        if depth == 0 or self._items < 0:
            return Opaque(f"huge {type(thing).__name__}")
        if isinstance(thing, dict):
            if not all(type(key) in (str, int, bool, float) for key in thing):
                return Opaque("dict whose keys are not plain numbers or strings")
            return {key: self.take(item, depth - 1) for key, item in thing.items()}
        items = list(thing)
        if not are_plain_ints(items):
            items = [self.take(item, depth - 1) for item in items]
        return items if isinstance(thing, list) else tuple(items)

    def _fits(self, count: int) -> bool:
        self._elements -= count
        return self._elements >= 0

    def _tensor(self, tensor: torch.Tensor) -> Value:
        if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_quantized:
            return Opaque("sparse, nested or quantized tensor")
        name = _NUMPY_DTYPES.get(tensor.dtype)
        data = None
        if not tensor.is_meta and self._fits(tensor.numel()):
            readable = tensor if name else tensor.to(torch.float32)
            data = torch.Tensor.numpy(readable, force=True).copy()
        dtype = name or str(tensor.dtype).removeprefix("torch.")
        device = "cpu" if tensor.is_cpu else tensor.device.type
        return Array("tensor", dtype, tuple(tensor.shape), data, tensor.stride(), device)

    def _numpy(self, array: NDArray[Any] | np.generic) -> Value:
        if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
            return Opaque(f"NumPy array of {array.dtype.name}")
        data = np.array(array, dtype=array.dtype.name) if self._fits(array.size) else None
        if isinstance(array, np.ndarray):
            return Array("ndarray", array.dtype.name, array.shape, data)
        return Array("numpy scalar", array.dtype.name, (), data)


def to_numpy(value: Value) -> Any:
    """The same structure with a NumPy array for each `Array`."""
    if isinstance(value, Array):
        return value.data
    if isinstance(value, dict):
        return {key: to_numpy(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(to_numpy(item) for item in value)
    return value


def size_of(value: Value) -> int:
    """How many numbers a reader would have to look at."""
    if isinstance(value, Array):
        return int(np.prod(value.shape))
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    if isinstance(value, list | tuple):
        return sum(map(size_of, value))
    return 1
