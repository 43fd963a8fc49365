"""What an exercise hands the learner to start from, and whether they have changed it."""

import ast
from dataclasses import dataclass
from functools import cached_property

Definition = ast.FunctionDef | ast.ClassDef


def _statements(node: Definition) -> list[ast.stmt]:
    """The body without docstrings, `...` and `pass`."""
    return [
        statement
        for statement in node.body
        if not isinstance(statement, ast.Pass)
        and not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
    ]


def is_blank(node: ast.stmt) -> bool:
    """True for a function or class in which nothing is written but `raise NotImplementedError`."""
    if isinstance(node, Definition):
        return all(map(is_blank, _statements(node)))
    if isinstance(node, ast.Raise):
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"
    return False


def fingerprint(node: Definition) -> list[str]:
    """The code of a function, or of a class's methods, without comments and formatting."""
    if isinstance(node, ast.ClassDef):
        methods = (item for item in node.body if isinstance(item, ast.FunctionDef))
        return [part for method in methods for part in fingerprint(method)]
    names = [parameter.arg for parameter in node.args.args]
    return [node.name, *names, *map(ast.dump, [*node.args.defaults, *_statements(node)])]


@dataclass(frozen=True)
class Stub:
    name: str
    assignment: str
    source: str

    @cached_property
    def definition(self) -> Definition:
        for node in ast.parse(self.source).body:
            if isinstance(node, Definition) and node.name == self.name:
                return node
        raise ValueError(f"the stub does not define {self.name}")

    @cached_property
    def _arguments(self) -> tuple[list[str], int]:
        node: ast.stmt | None = self.definition
        skipped = 0
        if isinstance(node, ast.ClassDef):
            node = next((m for m in node.body if getattr(m, "name", "") == "__init__"), None)
            skipped = 1
        if not isinstance(node, ast.FunctionDef):
            return [], 0
        return [parameter.arg for parameter in node.args.args][skipped:], len(node.args.defaults)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self._arguments[0])

    @property
    def required(self) -> int:
        """How many parameters have no default."""
        return len(self.parameters) - self._arguments[1]

    @cached_property
    def _starter(self) -> list[str] | None:
        return None if is_blank(self.definition) else fingerprint(self.definition)

    def is_untouched(self, node: Definition) -> bool:
        return is_blank(node) or (self._starter is not None and fingerprint(node) == self._starter)
