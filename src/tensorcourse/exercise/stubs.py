"""What an exercise hands the learner to start from, and whether they have changed it."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap, zip_longest
from operator import eq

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


def fingerprint(node: Definition) -> Iterator[str]:
    """The code of a function, or of a class's methods, without comments and formatting."""
    if isinstance(node, ast.ClassDef):
        for method in (item for item in node.body if isinstance(item, ast.FunctionDef)):
            yield from fingerprint(method)
    else:
        yield from (node.name, *(parameter.arg for parameter in node.args.args))
        yield from map(ast.dump, [*node.args.defaults, *_statements(node)])


def _borrowed(node: Definition) -> set[str]:
    """The decorators and base classes, by name: `data.Sampler[int]` counts as `Sampler`."""
    bases = node.bases if isinstance(node, ast.ClassDef) else []
    heads = (re.split(r"[\[(]", ast.unparse(item))[0] for item in [*node.decorator_list, *bases])
    return {head.rpartition(".")[2] for head in heads} - {"object"}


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
    def _entry(self) -> ast.FunctionDef | None:
        """The function that a call reaches: the stub itself, or its `__init__`."""
        if isinstance(self.definition, ast.FunctionDef):
            return self.definition
        methods = (node for node in self.definition.body if isinstance(node, ast.FunctionDef))
        return next((method for method in methods if method.name == "__init__"), None)

    @property
    def parameters(self) -> tuple[str, ...]:
        names = [parameter.arg for parameter in self._entry.args.args] if self._entry else []
        return tuple(names if self._entry is self.definition else names[1:])

    @property
    def signature(self) -> str:
        """As the learner should write it, without the annotations."""
        if self._entry is None:
            return f"class {self.name}"
        arguments = copy.deepcopy(self._entry.args)
        for parameter in arguments.args:
            parameter.annotation = None
        return f"def {self._entry.name}({ast.unparse(arguments)})"

    @property
    def required(self) -> int:
        """How many parameters have no default."""
        return len(self.parameters) - (len(self._entry.args.defaults) if self._entry else 0)

    @cached_property
    def _starter(self) -> list[str] | None:
        return None if is_blank(self.definition) else list(fingerprint(self.definition))

    def is_untouched(self, node: Definition) -> bool:
        try:
            if _borrowed(node) - _borrowed(self.definition):
                return False
            if is_blank(node):
                return True
            parts = zip_longest(fingerprint(node), self._starter or ())
            return self._starter is not None and all(starmap(eq, parts))
        except RecursionError:
            return False
