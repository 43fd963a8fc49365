"""Where a tensor's elements lie in memory, and whether two tensors have any in common."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

__all__ = ["address_space", "shares_memory"]


def address_space(x: torch.Tensor) -> object:
    """Addresses compare only within one space. Every meta buffer claims to start at 0."""
    return x.untyped_storage() if x.is_meta else x.device


def shares_memory(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Whether writing to some element of one would change the other."""
    if address_space(a) != address_space(b) or not (a.numel() and b.numel()):
        return False
    return bool(np.shares_memory(_footprint(a), _footprint(b)))


def _footprint(x: torch.Tensor) -> NDArray[Any]:
    """An array with the addresses of `x`, for NumPy to compare. It must never be read."""
    size = x.element_size()
    layout = {
        "version": 3,
        # Shifted, because NumPy refuses address 0.
        "data": (x.untyped_storage().data_ptr() + (x.storage_offset() * size) + 64, True),
        "shape": tuple(x.shape),
        "strides": tuple(stride * size for stride in x.stride()),
        "typestr": f"|V{size}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=layout))
