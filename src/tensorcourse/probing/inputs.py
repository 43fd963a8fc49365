"""Inputs that can be handed out many times, each as a fresh copy with the same strides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import call
from typing import Any

import numpy as np
import torch

from tensorcourse.exercise.declaration import Inputs


def map_leaves(thing: Any, change: Callable[[Any], Any]) -> Any:
    """Rebuild lists, tuples and dicts with `change` applied to everything else."""
    if type(thing) is list or type(thing) is tuple:
        return type(thing)([map_leaves(item, change) for item in thing])
    if type(thing) is dict:
        return {key: map_leaves(item, change) for key, item in thing.items()}
    return change(thing)


def leaves(thing: Any, depth: int = 8) -> Iterator[Any]:
    if isinstance(thing, list | tuple | dict):
        for item in (thing.values() if isinstance(thing, dict) else thing) if depth else ():
            yield from leaves(item, depth - 1)
    else:
        yield thing


@dataclass(frozen=True, slots=True)
class FrozenTensor:
    buffer: bytes
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    requires_grad: bool

    @classmethod
    def of(cls, tensor: torch.Tensor) -> "FrozenTensor":
        span = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
        offset = int(tensor.storage_offset())
        flat = tensor.detach().as_strided((offset + span + 1 if tensor.numel() else 0,), (1,), 0)
        buffer = flat.view(torch.uint8).numpy().tobytes()
        shape = tuple(tensor.shape)
        return cls(buffer, tensor.dtype, shape, tensor.stride(), offset, tensor.requires_grad)

    def thaw(self, device: str) -> tuple[torch.Tensor, Callable[[], bool]]:
        """A new tensor, and a function that tells whether it is still as it was made."""
        memory = bytearray(self.buffer)
        if memory:
            flat = torch.frombuffer(memory, dtype=self.dtype)
            flat = flat if device == "cpu" else flat.to(device)
            tensor = flat.as_strided(self.shape, self.strides, self.offset)
        else:
            tensor = flat = torch.zeros(self.shape, dtype=self.dtype, device=device)
        if self.requires_grad:
            tensor = tensor.detach().requires_grad_()
        layout = _layout(tensor)

        def intact() -> bool:
            if _layout(tensor) != layout:
                return False
            if device in ("cpu", "meta") or not memory:
                return memory == self.buffer
            return flat.cpu().view(torch.uint8).numpy().tobytes() == self.buffer

        return tensor, intact


def _layout(tensor: torch.Tensor) -> tuple[object, ...]:
    return tensor.shape, tensor.stride(), tensor.dtype, tensor.data_ptr(), tensor.requires_grad


def freeze(inputs: Inputs) -> Inputs:
    def frozen(leaf: Any) -> Any:
        return FrozenTensor.of(leaf) if isinstance(leaf, torch.Tensor) else leaf

    return {name: map_leaves(item, frozen) for name, item in inputs.items()}


class Argument:
    """One live input made from a frozen one, watched for changes."""

    def __init__(self, frozen: Any, device: str) -> None:
        self._device = device
        self._checks: list[Callable[[], bool]] = []
        self._memory: list[torch.Tensor | np.ndarray[Any, Any]] = []
        self.value = map_leaves(frozen, self._thaw)
        is_nested = type(self.value) in (list, tuple, dict)
        self._skeleton = map_leaves(self.value, id) if is_nested else None

    def _thaw(self, leaf: Any) -> Any:
        if isinstance(leaf, FrozenTensor):
            tensor, intact = leaf.thaw(self._device)
            self._checks.append(intact)
            self._memory.append(tensor)
            return tensor
        if isinstance(leaf, np.ndarray):
            array = _copy_with_strides(leaf)
            self._checks.append(lambda: array.tobytes() == leaf.tobytes())
            self._memory.append(array)
            return array
        return torch.device(self._device) if isinstance(leaf, torch.device) else leaf

    def changed(self) -> bool:
        try:
            if self._skeleton is not None and map_leaves(self.value, id) != self._skeleton:
                return True
        except RecursionError:
            return True
        return not all(map(call, self._checks))

    def shares_memory_with(self, result: Any) -> bool:
        arrays = (leaf for leaf in leaves(result) if isinstance(leaf, torch.Tensor | np.ndarray))
        spans = [_span(item) for item in self._memory]
        return any(
            space is other_space and max(start, low) < min(end, high)
            for space, start, end in map(_span, arrays)
            for other_space, low, high in spans
        )


def _copy_with_strides(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    backwards = tuple(axis for axis, step in enumerate(array.strides) if step < 0)
    if not backwards:
        return array.copy(order="K")
    return np.flip(np.flip(array, backwards).copy(order="K"), backwards)


def _span(array: torch.Tensor | np.ndarray[Any, Any]) -> tuple[object, int, int]:
    """Where its bytes lie. Off the CPU that is within its storage: MPS gives only a handle."""
    if isinstance(array, np.ndarray):
        return None, *np.lib.array_utils.byte_bounds(array)
    if array.layout is not torch.strided or array.is_meta:
        return None, 0, 0
    storage = array.untyped_storage()
    start = storage.data_ptr()
    return None if array.is_cpu else storage, start, start + storage.nbytes()
