"""Rank the lines by the evidence against them, for an answer that no edit mends."""

import ast
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tensorcourse.judging.locating.edits.edit import Code, called_name
from tensorcourse.judging.locating.replay import Place

# Log odds that a line is at fault, set from model-labelled answers.
_EVIDENCE = {
    "fits the family": 1.8,
    "calls what the mistake names": 1.4,
    "is the only lasting write": 1.4,
    "feeds only the wrong part": 1.3,
    "has the most helpful edit": 0.7,
    "shows an effect": 0.3,
    "feeds an effect": 0.5,
}
# These seldom point at a line by chance, so they do even in a long answer.
_SPECIFIC = ("fits the family", "is the only lasting write", "feeds only the wrong part")
_IDLE, _RETURN, _NOT_RUN, _LATENESS = -1.5, -1.1, -0.8, 0.7
# The chance that the marked lines must have between them, and the one at which one line will do.
_WORTH_MARKING, _ENOUGH = 0.55, 0.8

Signs = Mapping[str, Collection[Place]]


def likeliest(codes: Sequence[Code], signs: Signs) -> list[Place]:
    """One or two lines, or none if the evidence is spread too thin."""
    points = _before_evidence(codes)
    for sign, places in signs.items():
        for place in points.keys() & places:
            # Evidence against a line outweighs its innocent looks.
            points[place] = max(points[place], 0) + _EVIDENCE[sign]
    best = sorted(points, key=lambda place: -points[place])[:2]
    if not best or not any(best[0] in places for places in signs.values()):
        return []
    total = sum(map(math.exp, points.values()))
    chances = [math.exp(points[place]) / total for place in best]
    is_specific = any(best[0] in signs.get(sign, ()) for sign in _SPECIFIC)
    if not is_specific and sum(chances) < _WORTH_MARKING:
        return []
    return best[:1] if chances[0] >= _ENOUGH else best


def _before_evidence(codes: Sequence[Code]) -> dict[Place, float]:
    lines = {
        (code.definition.filename, node.lineno): (code, node)
        for code in codes
        for node in reversed(code.nodes)
        if isinstance(node, ast.stmt) and not _is_no_step(code, node)
    }
    return {
        place: _LATENESS * number / len(lines)
        + _IDLE * _is_idle(node)
        + _RETURN * isinstance(node, ast.Return)
        + _NOT_RUN * (place not in code.replay.variables)
        for number, (place, (code, node)) in enumerate(sorted(lines.items()))
    }


def _is_no_step(code: Code, node: Any) -> bool:
    match node:
        case ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom() | ast.Pass():
            return True
        case ast.Expr(value):
            return isinstance(value, ast.Constant) or code.is_aside(value)
    return code.is_aside(node)


def _is_idle(node: ast.stmt) -> bool:
    """Whether it only hands a value on, stores a parameter, reads a shape or starts a list."""
    match node:
        case ast.Return(ast.Name()) | ast.Assign(_, ast.List([]) | ast.Attribute(attr="shape")):
            return True
        case ast.Assign([ast.Attribute() | ast.Tuple([ast.Attribute(), *_])], value):
            return all(isinstance(part, ast.Name) for part in getattr(value, "elts", [value]))
    return False


def calling(codes: Sequence[Code], names: Collection[str]) -> list[Place]:
    return [
        (code.definition.filename, node.lineno)
        for code in codes
        for node in code.nodes
        if called_name(node) in names and not code.is_aside(node)
    ]


def feeding(codes: Sequence[Code], places: Collection[Place]) -> list[Place]:
    """The lines that last set the variables which these lines read."""
    return [
        (code.definition.filename, max(earlier))
        for code in codes
        for node in code.nodes
        if isinstance(node, ast.Name)
        and isinstance(node.ctx, ast.Load)
        and (code.definition.filename, node.lineno) in places
        and (earlier := [x.lineno for x in code.assignments(node.id) if x.lineno < node.lineno])
    ]
