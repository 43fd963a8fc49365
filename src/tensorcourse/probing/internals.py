"""torch's private names, which any release may drop. A feature asks for its own before it runs."""

from operator import attrgetter

import torch

from tensorcourse.errors import CourseError

SIMULATING = "Simulating DataLoader workers"
TRACING = "Tracing code"
DRAWING_LOADERS = "Drawing a DataLoader"
NEEDED = {
    SIMULATING: (
        "torch.utils.data._DatasetKind.create_fetcher",
        "torch.utils.data._utils.worker.WorkerInfo",
        "torch.utils.data._utils.worker._worker_info",
        "torch.UntypedStorage._new_shared",
    ),
    TRACING: (
        "torch._C.DisableTorchFunction",
        "torch._C._has_storage",
        "torch._C._is_tracing",
        "torch.overrides._get_current_function_mode",
        "torch.overrides._get_current_function_mode_stack",
        "torch.overrides._pop_mode",
        "torch.overrides._pop_mode_temporarily",
        "torch.overrides._push_mode",
        "torch.utils.data.dataloader._BaseDataLoaderIter",
    ),
    DRAWING_LOADERS: ("torch.Tensor._version",),
}


class TorchChangedError(CourseError):
    """The installed torch is at fault, and not the code that was running."""


def require(feature: str) -> None:
    for name in NEEDED[feature]:
        try:
            attrgetter(name.removeprefix("torch."))(torch)
        except AttributeError:
            raise TorchChangedError(
                f"{feature} needs {name}, which torch {torch.__version__} lacks. "
                "Your code is not at fault. Install torch 2.13, or a newer version of the course."
            ) from None
