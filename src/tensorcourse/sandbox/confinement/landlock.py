"""Landlock: which files a process may read and write. See landlock(7)."""

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from tensorcourse.sandbox.confinement.kernel import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_O_PATH = 0o10000000

_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _READ_FILE | _READ_DIR
_WRITE = _FILE_RIGHTS | _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER


def version() -> int:
    try:
        return syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def ruleset(readable: Sequence[Path], listable: Sequence[Path], writable: Sequence[Path]) -> int:
    """A descriptor for rules that deny every file access but these."""
    handled = (1 << {1: 13, 2: 14}.get(version(), 15)) - 1
    descriptor = syscall(_CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    for paths, rights in ((readable, _READ), (listable, _READ_DIR), (writable, _WRITE)):
        for path in filter(Path.exists, paths):
            allowed = rights & handled & (-1 if path.is_dir() else _FILE_RIGHTS)
            opened = os.open(path, _O_PATH)
            try:
                syscall(
                    _ADD_RULE, descriptor, _PATH_BENEATH, struct.pack("=Qi", allowed, opened), 0
                )
            finally:
                os.close(opened)
    return descriptor


def restrict(descriptor: int) -> None:
    syscall(_RESTRICT_SELF, descriptor, 0)
