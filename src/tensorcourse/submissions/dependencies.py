"""Which statements an answer depends on, as far as reading the code shows."""

import ast
import re
import symtable
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from tensorcourse.submissions.statements import Statement

# What these do cannot be read off the names that they use.
_HIDDEN_EFFECT = re.compile(r"import\s+\*|\b(?:exec|globals|open|chdir|setattr)\(|\bsys\.path\b")
_SETS_AN_ATTRIBUTE = re.compile(r"\.\w+\s*=(?!=)")
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class Need(IntEnum):
    """How surely some answer needs a statement. A worker takes it as the priority."""

    NONE = 0
    MAY_CHANGE_DATA = 1
    COMPUTES = 2
    DEFINES = 3


class _Names(NamedTuple):
    binds: frozenset[str]
    reads: frozenset[str]
    binds_when_called: frozenset[str]


@lru_cache(maxsize=1024)
def _names(text: str) -> _Names:
    """The global names of one statement, its functions' bodies included."""
    try:
        top = symtable.symtable(text, "", "exec")
    except (SyntaxError, RecursionError, MemoryError):
        return _Names(frozenset(), frozenset(), frozenset())
    outer = top.get_symbols()
    inner: list[symtable.Symbol] = []
    tables = top.get_children()
    while tables:
        table = tables.pop()
        if isinstance(table, symtable.Function):
            inner += map(table.lookup, table.get_globals())
        else:
            inner += [symbol for symbol in table.get_symbols() if symbol.is_global()]
        tables += table.get_children()
    return _Names(
        frozenset(s.get_name() for s in outer if s.is_assigned() or s.is_imported()),
        frozenset(s.get_name() for s in [*outer, *inner] if s.is_referenced()),
        frozenset(s.get_name() for s in inner if s.is_assigned()),
    )


class Dependencies:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self._statements = statements
        self._names = [_names(statement.text) for statement in statements]
        self._reads_of: dict[str, set[str]] = defaultdict(set)
        data: set[str] = set()
        for statement, names in zip(statements, self._names, strict=True):
            for name in names.binds | names.binds_when_called:
                self._reads_of[name] |= names.reads
            data |= names.binds_when_called
            if not isinstance(statement.node, _DEFINITIONS):
                data |= names.binds
        self._changes: list[frozenset[str]] = []
        imports: set[str] = set()
        for statement, names in zip(statements, self._names, strict=True):
            if not isinstance(statement.node, _DEFINITIONS):
                self._changes.append(names.binds | self._changed_by_calls(names, data))
            else:
                self._changes.append(frozenset() if statement.text in imports else names.binds)
                imports |= {statement.text} if statement.defines is None else set()

    def _changed_by_calls(self, names: _Names, data: set[str]) -> set[str]:
        reached = self.reach(names.reads)
        called = (
            other for other in self._names if other.binds_when_called and other.binds & reached
        )
        return (reached & data).union(*(other.binds_when_called for other in called))

    def reach(self, names: Iterable[str]) -> set[str]:
        """These names, and all that their definitions read."""
        found, waiting = set(names), list(names)
        while waiting:
            new = self._reads_of.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    def has_hidden_effect(self, index: int) -> bool:
        statement = self._statements[index]
        return statement.defines is None and bool(_HIDDEN_EFFECT.search(statement.text))

    def _may_patch(self, index: int) -> bool:
        statement = self._statements[index]
        return statement.defines is None and bool(_SETS_AN_ATTRIBUTE.search(statement.text))

    def may_change_after(self, index: int, name: str) -> bool:
        """Whether a later statement could make `name` behave otherwise."""
        needed = self.reach([name])
        return any(
            self._changes[later] & needed or self.has_hidden_effect(later) or self._may_patch(later)
            for later in range(index + 1, len(self._statements))
        )

    def needs(self, answers: Iterable[str]) -> list[Need]:
        needed = self.reach(list(answers))
        return [self._need(index, needed) for index in range(len(self._statements))]

    def _need(self, index: int, needed: set[str]) -> Need:
        statement = self._statements[index]
        if self._names[index].binds & needed or self.has_hidden_effect(index):
            is_inert = isinstance(statement.node, _DEFINITIONS) or "(" not in statement.text
            return Need.DEFINES if is_inert else Need.COMPUTES
        may_change = self._changes[index] & needed or self._may_patch(index)
        return Need.MAY_CHANGE_DATA if may_change else Need.NONE
