"""Note which of some operations an answer uses while it runs."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from tensorcourse.exercise.operations import declared_name, names_of_call
from tensorcourse.probing.frames import is_library
from tensorcourse.probing.inputs import map_leaves


class _Log(TorchFunctionMode):
    def __init__(self, watched: Sequence[str], probe_file: str | None) -> None:
        self.used: set[str] = set()
        self._watched = {name: declared_name(name) for name in watched}
        self._probe_file = probe_file

    def note(self, spelling: str, frame: FrameType | None) -> None:
        names = names_of_call(spelling)
        if found := {written for written, name in self._watched.items() if name in names}:
            while frame and is_library(frame.f_code.co_filename):
                frame = frame.f_back
            # What the grader's own probe does is not the answer's doing.
            if frame is None or frame.f_code.co_filename != self._probe_file:
                self.used |= found

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        if name == "__get__":
            name = getattr(func.__self__, "__name__", "")
        self.note(name.partition(".")[0], sys._getframe(1))
        result = func(*args, **(kwargs or {}))
        return _watched(result, self) if func is torch.Tensor.numpy else result

    def profile(self, frame: FrameType, event: str, function: Any) -> None:
        """NumPy's functions and methods, where the answer calls them itself."""
        if event == "call" and frame.f_globals.get("__name__", "").startswith("numpy."):
            self.note_if_direct(frame.f_code.co_name.removesuffix("_dispatcher"), frame.f_back)
        elif event == "c_call" and isinstance(getattr(function, "__self__", None), np.ndarray):
            self.note_if_direct(function.__name__, frame)

    def note_if_direct(self, spelling: str, caller: FrameType | None) -> None:
        if caller and not is_library(caller.f_code.co_filename):
            self.note(spelling, caller)


class _WatchedArray(np.ndarray[Any, Any]):
    """What `numpy()` gives here. No profiler sees NumPy's operators and elementwise functions."""

    log: _Log | None

    def __array_finalize__(self, original: Any) -> None:
        self.log = getattr(original, "log", None)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if self.log and method == "__call__":
            self.log.note_if_direct(ufunc.__name__, sys._getframe(1))
        inputs, options = map_leaves(
            (inputs, options), lambda x: x.view(np.ndarray) if type(x) is _WatchedArray else x
        )
        return _watched(getattr(ufunc, method)(*inputs, **options), self.log)


def _watched(result: Any, log: _Log | None) -> Any:
    if type(result) is np.ndarray:
        result = result.view(_WatchedArray)
        result.log = log
    return result


@contextmanager
def logging_operations(watched: Sequence[str], probe_file: str | None) -> Iterator[set[str]]:
    """Gives a set, which collects those of `watched` that are used."""
    log, profiler = _Log(watched, probe_file), sys.getprofile()
    with log:
        sys.setprofile(log.profile)
        try:
            yield log.used
        finally:
            sys.setprofile(profiler)
