"""The two raw calls that Python does not wrap."""

import ctypes
import os
from functools import cache

SIGNAL_ON_PARENT_DEATH, SET_SECCOMP, NO_NEW_PRIVILEGES = 1, 22, 38


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def syscall(number: int, *arguments: int | bytes | None) -> int:
    wide = [ctypes.c_long(item) if isinstance(item, int) else item for item in (number, *arguments)]
    return _checked(_libc().syscall(*wide))


def prctl(option: int, first: int, second: int = 0) -> None:
    _checked(_libc().prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))
