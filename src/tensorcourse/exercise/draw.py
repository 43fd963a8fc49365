"""The source of randomness that a grader builds its hidden cases from."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch

Item = TypeVar("Item")


class Draw:
    """Random sizes and tensors for one case. Early cases are small and round, to be read by eye."""

    def __init__(self, seed: int, smallest: int, largest: int, *, round_values: bool) -> None:
        self.rng = np.random.default_rng(seed)
        # Apart from the values, so that a grown case makes the same choices as the small one.
        self._choices = np.random.default_rng([seed, 1])
        self._sizes = range(smallest, largest + 1)
        self._unused: list[int] = []
        self._round_values = round_values

    def size(self) -> int:
        """A size of at least 2. Successive sizes differ, so that mixed-up axes show."""
        if not self._unused:
            self._unused = self._choices.permutation(self._sizes).tolist()
        return self._unused.pop()

    def shape(self, ndim: int) -> tuple[int, ...]:
        return tuple(self.size() for _ in range(ndim))

    def integer(self, low: int, high: int) -> int:
        """A Python int with low <= result <= high."""
        return low + int(self._choices.random() * (high - low + 1))

    def choice(self, options: Sequence[Item]) -> Item:
        return options[self.integer(0, len(options) - 1)]

    def floats(self, *shape: int, low: float = -5.0, high: float = 5.0) -> torch.Tensor:
        values = self.rng.uniform(low, high, shape)
        if self._round_values:
            values = np.clip(values.round(1 if high - low > 2 else 2), low, high)
        return torch.from_numpy(np.asarray(values + 0.0, dtype=np.float32))

    def ints(
        self, *shape: int, low: int, high: int, dtype: torch.dtype = torch.int64
    ) -> torch.Tensor:
        """Integers with low <= value <= high."""
        return torch.from_numpy(self.rng.integers(low, high, shape, endpoint=True)).to(dtype)

    def bools(self, *shape: int, share: float = 0.5) -> torch.Tensor:
        return torch.from_numpy(np.asarray(self.rng.random(shape) < share))

    def indices(self, count: int, below: int) -> torch.Tensor:
        """`count` different indices in random order, such as which digits to use."""
        return torch.from_numpy(self.rng.choice(below, count, replace=False))
