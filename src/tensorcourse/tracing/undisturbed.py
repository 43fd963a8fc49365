"""Undo the two ways in which torch behaves differently while a function mode is on."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from tensorcourse.tracing.recorder import Recorder

_RECORDER_FILE = Recorder.call.__code__.co_filename


@contextmanager
def undisturbed(recorder: Recorder) -> Iterator[None]:
    has_torch_function, show_warning = torch.overrides.has_torch_function, warnings.showwarning

    def overridden(arguments: Any) -> bool:
        """Attention layers ask before they take their fused kernels, which round differently."""
        is_layer = sys._getframe(1).f_globals.get("__name__", "").startswith("torch.nn.modules.")
        if is_layer and torch.overrides._get_current_function_mode() is recorder:
            with torch.overrides._pop_mode_temporarily():
                return bool(has_torch_function(arguments))
        return bool(has_torch_function(arguments))

    def warn_at_own_line(message: Any, category: Any, filename: str, line: int, *rest: Any) -> None:
        if filename == _RECORDER_FILE and (frame := recorder.own_frame(sys._getframe())):
            filename, line = frame.f_code.co_filename, frame.f_lineno
        show_warning(message, category, filename, line, *rest)

    torch.overrides.has_torch_function = overridden  # type: ignore[assignment]
    warnings.showwarning = warn_at_own_line  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.overrides.has_torch_function = has_torch_function
        warnings.showwarning = show_warning
