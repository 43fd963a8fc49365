"""What a document amounts to: the statements to run, and where each answer is."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from tensorcourse.exercise.stubs import Definition, Stub
from tensorcourse.submissions.documents import CodeCell, Document
from tensorcourse.submissions.statements import Statement, split_cell

# Cells that only call the course's own tools do nothing in a worker, so they are not even parsed.
_TOOL_CELL = re.compile(
    r"check\(\w+\)|progress\(\)|"
    r'from tensorcourse\.scoring import score\nscore\("\w+", globals\(\)\)'
)


@dataclass(frozen=True)
class Answer:
    """The statement that counts. What an "assigned" name holds shows only when the code runs.

    `is_defined` says that some statement surely makes the name a function or class.
    """

    state: Literal["attempted", "untouched", "broken", "assigned"]
    statement: Statement
    is_defined: bool = True


@dataclass(frozen=True)
class Program:
    statements: list[Statement]
    broken: list[Statement]
    answers: dict[str, Answer]
    cells: list[CodeCell]
    responses: dict[str, str]
    notes: list[str]


def read_program(document: Document, stubs: Mapping[str, Stub]) -> Program:
    cells = [cell for cell in document.cells if not _TOOL_CELL.fullmatch(cell.text.strip())]
    statements: list[Statement] = []
    notes = list(document.notes)
    had_magics = False
    for cell in cells:
        found, magics = split_cell(cell)
        statements += found
        had_magics |= magics
    if had_magics:
        notes.append("Magics and shell commands were left out, not run.")

    found_for: dict[str, list[Answer]] = defaultdict(list)
    for statement in statements:
        for name, answer in _answers_in(statement, stubs):
            found_for[name].append(answer)
    answers, dropped = {}, set()
    for name, candidates in found_for.items():
        chosen = max(reversed(candidates), key=lambda answer: _WEIGHTS[answer.state])
        definitions = sum(other.state != "assigned" for other in candidates)
        answers[name] = replace(chosen, is_defined=definitions > 0)
        if chosen.state != "untouched":
            dropped |= {id(other.statement) for other in candidates if other.state == "untouched"}
        if definitions > 1:
            notes.append(f"{name} is defined more than once; {chosen.statement.place} counts.")
    broken = [statement for statement in statements if statement.node is None]
    if broken:
        notes.append(f"Syntax errors were skipped at: {'; '.join(s.place for s in broken[:5])}.")
    runnable = [s for s in statements if s.node is not None and id(s) not in dropped]
    return Program(runnable, broken, answers, cells, document.responses, notes)


# The last of the heaviest kind counts. As in Jupyter, a syntax error replaces nothing.
_WEIGHTS = {"untouched": 0, "assigned": 1, "broken": 2, "attempted": 3}


def _answers_in(statement: Statement, stubs: Mapping[str, Stub]) -> Iterator[tuple[str, Answer]]:
    node, name = statement.node, statement.defines
    if name and name in stubs:
        if isinstance(node, Definition):
            untouched = stubs[name].is_untouched(node)
            yield name, Answer("untouched" if untouched else "attempted", statement)
        else:
            yield name, Answer("broken", statement)
    elif node is not None and name is None:
        for bound, is_code in _bindings(node):
            if bound in stubs:
                yield bound, Answer("attempted" if is_code else "assigned", statement)


def _bindings(statement: ast.AST) -> Iterator[tuple[str, bool]]:
    """Names that a statement binds in other ways, and whether surely to a function or class."""
    nodes = [statement]
    while nodes:
        match node := nodes.pop():
            case ast.FunctionDef(name) | ast.ClassDef(name):
                yield name, True
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                yield name, isinstance(value, ast.Lambda | ast.Name)
            case ast.ImportFrom(names=aliases):
                yield from ((alias.asname or alias.name, False) for alias in aliases)
            case ast.If() | ast.Try() | ast.With() | ast.ExceptHandler():
                nodes += ast.iter_child_nodes(node)
