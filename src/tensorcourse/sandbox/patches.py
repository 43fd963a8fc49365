"""Notice an answer that replaces part of a library, which would break the answers after it."""

import builtins
import math
import random
import re
from operator import is_

import numpy as np
import torch
from torch.utils import data

_MODULES = (builtins, math, random, np, np.random, torch, torch.linalg, torch.nn.functional, data)
_CLASSES = (torch.Tensor, data.Dataset, data.IterableDataset, data.Sampler, data.DataLoader)
# Apart, and each with a fixed start, they are found many times faster than as one pattern.
_SIGNS = (r"\.(?<!\bself\.)\w+\s*=(?!=)", "setattr", "delattr", "__dict__", r"del (?<=\bdel ).*\.")
_SEARCHES = [re.compile(sign).search for sign in _SIGNS]


def may_patch(code: str) -> bool:
    """Watching costs a forked worker several milliseconds, and most code gives no cause."""
    return any(search(code) for search in _SEARCHES)


class Libraries:
    """What the libraries that answers use hold now."""

    def __init__(self) -> None:
        self._members = [(vars(owner), dict(vars(owner))) for owner in (*_MODULES, *_CLASSES)]
        self._class_sizes = self._sizes()

    def _sizes(self) -> list[int]:
        # A module grows with each lazy import, but a new name in a class hides an inherited one.
        return [len(vars(owner)) for owner in _CLASSES]

    def changed(self) -> bool:
        return self._sizes() != self._class_sizes or not all(
            all(map(is_, map(now.get, before), before.values())) for now, before in self._members
        )
