"""Evidence against single lines. Each rule stays silent unless it is specific."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tensorcourse.exercise.declaration import Tolerance
from tensorcourse.judging.comparison import compare
from tensorcourse.judging.failures import Failure
from tensorcourse.judging.locating.edits.edit import Code
from tensorcourse.judging.locating.replay import Place

_RANDOM = r"\b(rand\w*|shuffle|\w*seed)\("
_REDUCTION = r"\b(sum|mean|a?max|a?min|argmax|argmin|std|var|norm)\("
# What a line must contain to be able to make a slip of that family.
_CUES = {
    "not_lazy": r"\b(list|tuple|sorted|len)\(|\[.* for ",
    "same_order": _RANDOM,
    "seeding": _RANDOM,
    "lost_order": r"\b(cat|sort|sorted|argsort|unique|set)\(",
    "mean_of_means": r"\bmean\(",
    "hidden_entries": _REDUCTION,
    "missing_dim": r"\b(sum|mean|max|min|argmax|argmin|std|var|norm)\(\)",
    "wrong_count": r" / |\bmean\(",
    "not_finite": r"\b(exp|log|sqrt)\(| / ",
    "loop_control": r"\b(zip|islice)\(|\bbreak\b|\bnext\(.*, ",
    "gradient_tracking": r"\b(requires_grad_?|detach_|no_grad)\b",
    "wrong_shares": r"\b(range|islice)\(|::| % ",
    "unsharded_stream": r"\b(range|get_worker_info)\(",
    "part_of_input": r"\bzip\(",
    "class_weights": r"Sampler\(",
    "ties": r"\b(argmax|argmin|mode|topk|sort|argsort)\(",
    "fixed_size": r"(?<![\w.])([3-9]|\d\d+)\b|\[0\]",
    "wrong_device": r"\btorch\.(zeros|ones|full|tensor|arange|eye|rand\w*)\(|\.cpu\(",
    "reshape_for_permute": r"\b(reshape|view|flatten)\(",
    "view_or_copy": r"\b(clone|contiguous|repeat|stack|cat|numpy|from_numpy)\(",
    "integer_truncation": r" // |\b(int|long|byte)\(",
    "lost_precision": r"\b(half|bfloat16|float|float32|float16)\b",
}


def by_family(codes: Sequence[Code], family: str | None) -> list[Place]:
    """The one or two lines that could have made a slip of this family."""
    places = [
        place
        for code in codes
        for place in sorted(code.replay.variables.keys() & _working_lines(code))
        if family in _CUES
        and re.search(_CUES[family], code.definition.line(place[1]).split("#")[0])
    ]
    # A count is wrong where it is worked out, sooner than where it divides.
    counts = [place for code in codes for place in _divisors(code) if family == "wrong_count"]
    return (counts[:1] or places) * (len(places) <= 2)


def _divisors(code: Code) -> Iterator[Place]:
    for node in code.nodes:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            stores = code.assignments(getattr(node.right, "id", ""))
            if lines := [store.lineno for store in stores if store.lineno < node.lineno]:
                yield code.definition.filename, max(lines)


def writes(codes: Sequence[Code]) -> list[Place]:
    """The lines that change something in place."""
    return sorted(_place(code, node) for code in codes for node in code.nodes if _written(node))


def lasting_writes(codes: Sequence[Code], changes_an_input: bool) -> list[Place]:
    """A sole write, if an input was changed; or else a sole write into data stored on `self`."""
    places = {
        _place(code, node)
        for code in codes
        for node in code.nodes
        if (target := _written(node))
        and (changes_an_input or re.match(r"self\.\w+\[", code.text(target)))
    }
    return list(places) if len(places) == 1 else []


def _written(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.AugAssign(target) | ast.Assign([ast.Subscript() as target]):
            return target
        case ast.Call(ast.Attribute(target, name)) if re.fullmatch(r"\w*[a-z]_|sort|reverse", name):
            return target
    return None


def _place(code: Code, node: Any) -> Place:
    return code.definition.filename, node.lineno


def _working_lines(code: Code) -> set[Place]:
    nodes = (node for node in code.nodes if isinstance(node, ast.expr) and not code.is_aside(node))
    return {_place(code, node) for node in nodes}


def by_wrong_part(code: Code, failure: Failure, tolerance: Tolerance) -> list[Place]:
    """The `return` of a wrong type, or the lines that only a tuple's wrong part depends on."""
    expected, actual = failure.case.expected, failure.observation.value
    results = [node.value for node in code.nodes if isinstance(node, ast.Return)]
    difference = failure.difference
    if (
        len(results) == 1
        and results[0]
        and difference
        and (difference.aspect, difference.path) == ("type", ())
    ):
        return [_place(code, results[0])] * (actual is not None)
    if not (len(results) == 1 and isinstance(result := results[0], ast.Tuple)):
        return []
    if not (type(expected) is type(actual) is tuple) or len(expected) != len(actual):
        return []
    wrong: set[int] = set()
    right: set[int] = set()
    for part, wanted, got in zip(result.elts, expected, actual, strict=False):
        (wrong if compare(wanted, got, tolerance) else right).update(_lines_behind(code, part))
    lines = sorted(wrong - right) or [result.lineno]
    return [(code.definition.filename, line) for line in lines] if right and len(lines) <= 2 else []


def _lines_behind(code: Code, value: Any) -> set[int]:
    """The statements that set or fill a variable which this value reads, and so on backwards."""
    names = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
    lines = set()
    for node in sorted(code.nodes, key=lambda node: -getattr(node, "lineno", 0)):
        match node:
            case ast.Assign([written, *_]) | ast.AugAssign(written) | ast.Expr(ast.Call(written)):
                if names & {part.id for part in ast.walk(written) if isinstance(part, ast.Name)}:
                    lines.add(node.lineno)
                    read = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
                    names.update(name for name in read if code.assignments(name))
    return lines
