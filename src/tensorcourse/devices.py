"""The one setting that moves checks and the lessons' device sections to a GPU."""

import os
from collections.abc import Callable

import torch

from tensorcourse.errors import CourseError

__all__ = ["choose_device"]

SETTING = "TENSORCOURSE_DEVICE"


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """Turn cpu, cuda, mps or auto into a device. The default is $TENSORCOURSE_DEVICE, then cpu."""
    wanted = str(name or os.environ.get(SETTING) or "cpu").strip().lower()
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
    }
    if wanted == "cpu":
        return torch.device("cpu")
    if wanted == "auto":
        return torch.device(next((kind for kind, found in present.items() if found()), "cpu"))
    kind = wanted.removesuffix(":0")
    if kind not in present:
        source = "" if name else f" in {SETTING}"
        raise CourseError(f"Unknown device {wanted!r}{source}. Choose cpu, cuda, mps or auto.")
    if not present[kind]():
        raise CourseError(
            f"The {kind} device is not available: torch {torch.__version__} finds none on this "
            "machine. Use cpu, or auto to take a GPU only when there is one."
        )
    return torch.device(kind)
