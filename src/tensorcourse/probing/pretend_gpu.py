"""Let torch's `meta` device play a GPU, so that device slips show on any machine.

Plain meta tensors would do in part, but their first operation imports torch's compiler, which
takes seconds, and copying one to the CPU raises where a GPU would go on. So each meta tensor
gets a twin on the CPU, which does the computing.
"""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from tensorcourse.probing.inputs import leaves, map_leaves

_META, _CPU = torch.device("meta"), torch.device("cpu")
# As on a GPU, these take CPU tensors beside others.
_MAY_MIX = ("copy_", "__setitem__", "__getitem__", "view_as", "expand_as", "reshape_as")
_NEED_THE_META_TENSOR = ("numpy", "__array__", "get_device", "_has_compatible_shallow_copy_type")


def _is_meta(thing: Any) -> bool:
    return isinstance(thing, torch.Tensor) and thing.is_meta


class PretendGpu(TorchFunctionMode):
    def __init__(self) -> None:
        # The meta tensor is kept too, so that its id is not reused.
        self._twins: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        tensors = [leaf for leaf in leaves([args, kwargs]) if isinstance(leaf, torch.Tensor)]
        target = _named_device(name, args, kwargs)
        if name == "__get__" and not isinstance(result := func(*args), torch.Tensor):
            return result
        if name in _NEED_THE_META_TENSOR or not (target == _META or any(map(_is_meta, tensors))):
            return func(*args, **kwargs)
        if target is None and name in _MAY_MIX:
            target = tensors[0].device
        if target is None and any(not tensor.is_meta and tensor.ndim for tensor in tensors):
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, "
                "meta and cpu!"
            )
        if kwargs.get("device") is not None and target == _META:
            kwargs = {**kwargs, "device": _CPU}
        result = func(*map_leaves(tuple(args), self._on_cpu), **map_leaves(kwargs, self._on_cpu))
        if target not in (None, _META):
            return result
        if isinstance(result, tuple) and type(result).__module__ == "torch.return_types":
            return type(result)([self._on_meta(item) for item in result])
        return map_leaves(result, self._on_meta)

    def _on_cpu(self, thing: Any) -> Any:
        if isinstance(thing, str | torch.device) and str(thing) == "meta":
            return _CPU
        if not _is_meta(thing):
            return thing
        if id(thing) not in self._twins:
            self._twins[id(thing)] = thing, torch.ones(thing.shape, dtype=thing.dtype)
        return self._twins[id(thing)][1]

    def _on_meta(self, thing: Any) -> Any:
        if not isinstance(thing, torch.Tensor):
            return thing
        stand_in = torch.empty(thing.shape, dtype=thing.dtype, device=_META)
        self._twins[id(stand_in)] = stand_in, thing
        return stand_in


def _named_device(name: str, args: Any, kwargs: dict[str, Any]) -> torch.device | None:
    """Where the call itself says that its result goes."""
    if name == "cpu":
        return _CPU
    named = kwargs.get("device")
    if named is None and name in ("to", "type_as"):
        places = (getattr(argument, "device", argument) for argument in args[1:])
        named = next((place for place in places if isinstance(place, str | torch.device)), None)
    return None if named is None else torch.device(named)
