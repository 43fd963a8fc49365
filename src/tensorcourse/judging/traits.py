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
    read, global_data = set(code.co_cellvars), set()
    for function in functions_of(answer):
        for instruction in _instructions(function.__code__):
            target = instruction.argval
            if instruction.opname == "LOAD_GLOBAL":
                if isinstance(function.__globals__.get(target), _DATA):
                    global_data.add(target)
            elif function is entry and "LOAD_FAST" in instruction.opname:
                read.update(target if isinstance(target, tuple) else [target])
    return Traits(
        signature_fits=fits and not reordered,
        unused_parameters=tuple(name for name in names[: len(parameters)] if name not in read),
        global_data=tuple(sorted(global_data)),
    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
