"""One name for each of torch's operations, however it is spelt."""

import difflib
import re
from collections.abc import Sequence
from functools import cache

import torch

# Besides these, `add_`, `__add__`, `__radd__` and `__iadd__` are all `add`.
_SPELLINGS = {
    "abs": "absolute fabs",
    "bitwise_and": "and logical_and",
    "bitwise_not": "invert logical_not",
    "bitwise_or": "or logical_or",
    "bitwise_xor": "xor logical_xor",
    "cat": "concat concatenate",
    "clamp": "clip clamp_min clamp_max",
    "cross_entropy": "cross_entropy_loss",
    "div": "divide true_divide truediv",
    "floor_divide": "floordiv",
    "ge": "greater_equal",
    "gt": "greater",
    "le": "less_equal",
    "lt": "less",
    "movedim": "moveaxis",
    "mul": "multiply",
    "ne": "not_equal",
    "neg": "negative",
    "norm": "vector_norm",
    "outer": "ger",
    "pow": "power",
    "remainder": "mod",
    "sigmoid": "expit",
    "sort": "msort",
    "sub": "subtract",
    "transpose": "T mT t swapaxes swapdims",
    "trunc": "fix",
    "vstack": "row_stack",
}
_USUAL = {other: name for name, others in _SPELLINGS.items() for other in others.split()}
# These are the operation for certain shapes only, so they count as it, and it does not as them.
_SPECIAL_CASES = {"mm": "matmul", "bmm": "matmul", "mv": "matmul"}
_OPERATORS = {"@": "matmul", "+": "add", "-": "sub", "*": "mul", "/": "div", "**": "pow"}
_REFLECTED = re.compile(r"__[ri](add|sub|mul|matmul|(?:true|floor)?div|mod|pow|and|x?or)__|r(sub)")
_MODULES = (torch, torch.Tensor, torch.nn.functional, torch.linalg, torch.special, torch.fft)


@cache
def usual_name(spelling: str) -> str:
    if reflected := _REFLECTED.fullmatch(spelling):
        spelling = reflected[1] or reflected[2]
    name = re.sub(r"^(special|linalg|fft|foreach)_", "", spelling.strip("_"))
    name = re.sub(r"^arc", "a", _OPERATORS.get(name, name))
    return _USUAL.get(name, name)


def declared_name(written: str) -> str:
    """An author may write `F.softmax` or `torch.linalg.norm`."""
    return usual_name(written.rpartition(".")[2])


def names_of_call(spelling: str) -> set[str]:
    """Each operation that a call of this name counts as."""
    name = usual_name(spelling)
    return {name, _SPECIAL_CASES.get(name, name)}


@cache
def _known() -> set[str]:
    """Those that torch reports when they run. A class such as `Linear` is not among them."""
    names = {name for module in _MODULES for name in dir(module) if name[0].islower()}
    modules = {name for name in names if isinstance(vars(torch).get(name), type(torch))}
    return set(map(usual_name, names - (modules - {"fft"}))) | {"getitem", "setitem"}


def refuse_unknown(exercise: str, forbid: Sequence[str], require: Sequence[str]) -> None:
    """A misspelt name would forbid nothing, or fail everyone."""
    if isinstance(forbid, str) or isinstance(require, str):
        raise ValueError(f'{exercise}: forbid and require are lists of names, such as ["sort"]')
    for name in [*forbid, *require]:
        if not isinstance(name, str):
            raise ValueError(f'{exercise}: name an operation in quotes, such as "sort"')
        if declared_name(name) not in _known():
            wanted = declared_name(name).lower()
            (nearest,) = difflib.get_close_matches(wanted, _known(), n=1, cutoff=0)
            raise ValueError(
                f"{exercise}: torch has no operation called {name!r}. Did you mean {nearest!r}?"
            )
    for name in require:
        if names_of_call(declared_name(name)) & set(map(declared_name, forbid)):
            raise ValueError(f"{exercise}: {name!r} is both required and forbidden")
