"""Facts about how an answer is written. They never fail it; they help to explain a failure."""

import dis
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import torch

_DATA = (torch.Tensor, np.ndarray, list, tuple, dict, int, float)


@dataclass(frozen=True)
class Traits:
    signature_fits: bool = True
    unused_parameters: tuple[str, ...] = ()
    global_data: tuple[str, ...] = ()


def functions_of(answer: object) -> list[FunctionType]:
    """The function itself, or the methods that a class defines."""
    members = vars(answer).values() if isinstance(answer, type) else [answer]
    return [member for member in members if isinstance(member, FunctionType)]


def read_traits(answer: Any, parameters: tuple[str, ...], required: int) -> Traits:
    is_class = isinstance(answer, type)
    entry = vars(answer).get("__init__") if is_class else answer
    if not isinstance(entry, FunctionType) or entry.__code__.co_flags & inspect.CO_VARARGS:
        return Traits(signature_fits=callable(answer))
    code = entry.__code__
    names = code.co_varnames[int(is_class) : code.co_argcount]
    fits = len(names) - len(entry.__defaults__ or ()) <= required and len(names) >= len(parameters)
    reordered = names != parameters and sorted(names) == sorted(parameters)
    unused = _unread(code, names[: len(parameters)])
    global_data = {
        name
        for function in (functions_of(answer) if unused else ())
        for name in _globals_read(function.__code__)
        if isinstance(function.__globals__.get(name), _DATA)
    }
    return Traits(fits and not reordered, unused, tuple(sorted(global_data)))


def _unread(code: CodeType, names: tuple[str, ...]) -> tuple[str, ...]:
    # `dis.get_instructions` would take a tenth of a worker's time.
    slots: set[int] = set()
    for operation, slot in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if "LOAD_FAST" in (kind := dis.opname[operation]):
            # From Python 3.13, one instruction can name two variables, in four bits each.
            slots.update(divmod(slot, 16) if kind.count("_FAST") == 2 else [slot])
    read = {name for slot, name in enumerate(code.co_varnames) if slot in slots}
    return tuple(name for name in names if name not in read and name not in code.co_cellvars)


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (one.argval for one in dis.get_instructions(code) if one.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)
