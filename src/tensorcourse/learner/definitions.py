"""Which names a piece of code defines and needs, and whether two definitions are the same code."""

import ast
import difflib
import hashlib
import inspect
import linecache
from collections.abc import Iterable
from types import FunctionType

from tensorcourse.exercise.stubs import Definition
from tensorcourse.submissions.documents import CodeCell
from tensorcourse.submissions.statements import Statement, split_cell

_LIKENESS = 0.8


def statements_of(source: str) -> list[Statement]:
    """The top-level statements that Python can read."""
    return [statement for statement in split_cell(CodeCell("cell", source))[0] if statement.node]


def binds(statements: Iterable[Statement]) -> set[str]:
    names = set()
    nodes: list[ast.AST] = [statement.node for statement in statements if statement.node]
    while nodes:
        match node := nodes.pop():
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
            case ast.comprehension():
                pass
            case _:
                nodes += ast.iter_child_nodes(node)
    return names


def needs(statements: Iterable[Statement]) -> set[str]:
    """The names that these statements read before they have made them."""
    needed: set[str] = set()
    made: set[str] = set()
    for statement in statements:
        node = statement.node
        needed |= _reads(node.value if isinstance(node, ast.Assign) else node) - made
        made |= binds([statement])
    return needed


def _reads(code: ast.AST | None) -> set[str]:
    read, local = set(), set()
    for node in ast.walk(code) if code else ():
        match node:
            case ast.Name(name, ast.Load()):
                read.add(name)
            case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                local.add(name)
    return read - local


def digest(node: ast.AST | None) -> str:
    """The same for code that differs only in comments and layout, and "" for no code."""
    try:
        return hashlib.sha256(ast.unparse(node).encode()).hexdigest()[:16] if node else ""
    except RecursionError:
        return ""


def definition_of(answer: object, name: str) -> Statement | None:
    """The top-level `def` or `class` that made this answer, as it was when it ran."""
    if isinstance(answer, type):
        members = list(vars(answer).values())
    else:
        members = [inspect.unwrap(answer)] if isinstance(answer, FunctionType) else []
    for code in (member.__code__ for member in members if isinstance(member, FunctionType)):
        for statement in statements_of("".join(linecache.getlines(code.co_filename))):
            lines = range(statement.line, statement.line + statement.text.count("\n") + 1)
            is_definition = isinstance(statement.node, Definition) and statement.defines == name
            if is_definition and code.co_firstlineno in lines:
                return statement
    return None


def near_miss(name: str, names: Iterable[str]) -> str | None:
    """Another name that is only a slip of the fingers away."""
    others = {other.lower(): other for other in sorted(names) if other != name}
    nearest = difflib.get_close_matches(name.lower(), others, n=1, cutoff=_LIKENESS)
    return others[nearest[0]] if nearest else None
