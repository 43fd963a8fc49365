"""Choose a drill's worked example, and write it as a session at the Python prompt."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.exercise.declaration import Inputs
from tensorcourse.exercise.values import snapshot, to_numpy
from tensorcourse.probing.inputs import leaves

_CANDIDATES = 6


def choose_example(draft: Draft, key: str) -> Inputs:
    """Of a few small cases, the one whose result holds the most different values."""

    def variety(inputs: Inputs) -> int:
        result = draft.oracle(*(to_numpy(snapshot(item)) for item in inputs.values()))
        parts = leaves(to_numpy(result))
        return len({f"{number:.3g}" for part in parts for number in np.ravel(part).tolist()})

    return max((draft.inputs(Dice(f"{key}/example/{n}")) for n in range(_CANDIDATES)), key=variety)


def session(draft: Draft, name: str, code: str, example: Inputs) -> str:
    """The results are those of the solution, `code`, so that even their last digits are true."""
    names: dict[str, Any] = {"torch": torch}
    exec(code, names)
    probe = draft.probe or (lambda answer, **inputs: answer(**inputs))
    lines = _lines(draft, name, example, probe(names[name], **example))
    return "\n".join(filter(None, lines))


def _lines(draft: Draft, name: str, example: Inputs, result: Any) -> Iterator[str]:
    arguments = []
    for parameter, value in example.items():
        if isinstance(value, int | float):
            arguments.append(f"{parameter}={value}")
            continue
        arguments.append(f"{parameter}={parameter}" if "=" in "".join(arguments) else parameter)
        first, *rest = _after(f"{parameter} = ", _literal(value)).split("\n")
        yield from [f">>> {first}", *(f"... {line}" for line in rest)]
    call = f"{name}({', '.join(arguments)})"
    shown = {call: result}
    if isinstance(result, float):  # Its last digits depend on how it was computed.
        shown = {f"round({call}, 3)": round(result, 3)}
    if draft.instance:
        yield f">>> {draft.instance} = {call}"
        shown = {code: value for code, value in result.items() if " " not in code}
    for code, value in shown.items():
        yield from [f">>> {code}", *repr(value).split("\n")]


def _after(opening: str, text: str) -> str:
    return opening + text.replace("\n", "\n" + " " * len(opening))


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return _after("np.array(", _literal(value.tolist())) + ")"
    if isinstance(value, torch.Tensor):
        is_default = value.dtype in (torch.float32, torch.int64, torch.bool)
        options = f", dtype={value.dtype}" * (not is_default)
        options += ", requires_grad=True" * value.requires_grad
        return _after("torch.tensor(", _literal(value.tolist())) + f"{options})"
    if isinstance(value, list | tuple):
        items = list(map(_literal, value))
        is_tall = sum(map(len, items)) > 36 and not isinstance(value[0], int | float)
        opening, closing = "[]" if isinstance(value, list) else "()"
        return _after(opening, (",\n" if is_tall else ", ").join(items)) + closing
    if isinstance(value, float):
        return f"{value:g}" + "." * value.is_integer()
    return repr(value)
