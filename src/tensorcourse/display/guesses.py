"""Guesses that are written the way values print: `tensor([2, 4])`, `int64`, or in quotes."""

import ast
import builtins
import math
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

__all__ = ["UnreadableGuess", "accept_printed_guesses", "read_guess"]

_KINDS = ("shape", "dtype", "value", "shares_memory", "raises")
_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}
_PRINTED: dict[str, Any] = {
    **{name: error for name, error in vars(builtins).items() if name.endswith("Error")},
    **{name: dtype for name, dtype in vars(torch).items() if isinstance(dtype, torch.dtype)},
    **{form: truth for word, truth in _YES_OR_NO.items() for form in (word, word.title())},
    **dict.fromkeys(["tensor", "Tensor", "array", "Size", "dtype"], lambda data, **_: data),
    **{"torch": torch, "np": np, "nan": math.nan, "inf": math.inf},
}


class UnreadableGuess(Exception):
    """The guess is not of the kind that was asked for."""


def read_guess(text: str) -> object:
    """What the text stands for, if it is a value as Python, torch or NumPy would print it."""
    text = re.sub(r", grad_fn=<\w+>", "", text.strip())
    # NumPy prints no commas.
    text = re.sub(r"(?<=[\w.\]])\s+(?=-?\w|\[)", ", ", text) if "," not in text else text
    try:
        return eval(text, {"__builtins__": {}, **_PRINTED})
    except Exception:
        raise UnreadableGuess from None


def value_or_text(guess: Callable[[], object], text: str) -> object:
    try:
        return guess()
    except (NameError, TypeError):  # A TypeError: `tensor` is one of the notebook's variables.
        return text


class _Rewriter(ast.NodeTransformer):
    """Turns `predict("x", dtype=int64)` into a call that gets "int64" if that is no variable."""

    def __init__(self, variables: dict[str, Any], predict: object) -> None:
        self.variables, self.predict = variables, predict

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name(name), [ast.Constant(str())]) if (
                self.variables.get(name) is self.predict
            ):
                for keyword in node.keywords:
                    if keyword.arg in _KINDS:
                        keyword.value = _guarded(keyword.value)
        return self.generic_visit(node)


def _guarded(guess: ast.expr) -> ast.expr:
    text = ast.unparse(guess)
    code = f"__import__('sys').modules[{__name__!r}].value_or_text(lambda: {text}, {text!r})"
    call = ast.parse(code, mode="eval").body
    for part in ast.walk(call):
        ast.copy_location(part, guess)
    return call


def accept_printed_guesses(predict: object) -> None:
    """In IPython, let names such as `int64` stand in a guess, though they work nowhere else."""
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        shell.ast_transformers.append(_Rewriter(shell.user_ns, predict))
