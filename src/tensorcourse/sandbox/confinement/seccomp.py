"""A seccomp filter that allows what computing needs and refuses every other system call.

So there are no sockets, signals or new processes, and none of the changes to a file's owner, mode
or times that Landlock leaves open. See seccomp(2).
"""

import ctypes
import errno
import os
import platform
import struct
import sys

from tensorcourse.sandbox.confinement import kernel
from tensorcourse.sandbox.confinement.syscalls import NUMBERS

# The column in NUMBERS, and the kernel's AUDIT_ARCH value.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER_FIELD, _ARCHITECTURE_FIELD, _ARGUMENTS_FIELD = 0, 4, 16
_CLONE_THREAD = 0x10000
_FILTER_MODE = 2
# F_DUPFD to F_SETFL, and F_DUPFD_CLOEXEC. Not F_SETOWN, which sends signals.
_SAFE_FCNTL = (0, 1, 2, 3, 4, 1030)

Instruction = tuple[int, int, int, int]
_ALLOW: Instruction = (_RETURN, 0, 0, 0x7FFF0000)


def _fail(code: int = errno.EPERM) -> Instruction:
    return _RETURN, 0, 0, 0x00050000 | code


def _argument(index: int, *, high_half: bool = False) -> Instruction:
    return _LOAD, 0, 0, _ARGUMENTS_FIELD + 8 * index + 4 * high_half


def _when(value: int, *then: Instruction) -> list[Instruction]:
    return [(_IF_EQUAL, 0, len(then), value), *then]


def _open_rule(flags: int) -> list[Instruction]:
    # Before its third version, Landlock lets an open that asks for no right to write truncate the
    # file: one for reading (mode 0), or one for neither reading nor writing (mode 3).
    masked = [_argument(flags), (_AND, 0, 0, os.O_TRUNC | os.O_WRONLY | os.O_RDWR)]
    neither = os.O_TRUNC | os.O_WRONLY | os.O_RDWR
    return [*masked, *_when(os.O_TRUNC, _fail()), *_when(neither, _fail()), _ALLOW]


def _special_rules() -> dict[str, list[Instruction]]:
    no_new_limit = _when(0, _argument(2, high_half=True), *_when(0, _ALLOW))
    return {
        "open": _open_rule(1),
        "openat": _open_rule(2),
        "fcntl": [_argument(1), *(i for c in _SAFE_FCNTL for i in _when(c, _ALLOW)), _fail()],
        "ioctl": [_fail(errno.ENOTTY)],
        "prlimit64": [_argument(2), *no_new_limit, _fail()],
        "clone": [_argument(0), (_AND, 0, 0, _CLONE_THREAD), *_when(0, _fail()), _ALLOW],
        # A filter cannot see its flags. On this error the C library falls back to clone.
        "clone3": [_fail(errno.ENOSYS)],
    }


def knows_this_machine() -> bool:
    return platform.machine() in _MACHINES and sys.maxsize > 2**32


class Filter:
    def __init__(self) -> None:
        column, architecture = _MACHINES[platform.machine()]
        special = _special_rules()
        program = [(_LOAD, 0, 0, _ARCHITECTURE_FIELD), (_IF_EQUAL, 1, 0, architecture), _fail()]
        program.append((_LOAD, 0, 0, _NUMBER_FIELD))
        for name, numbers in NUMBERS.items():
            if (number := numbers[column]) is not None:
                program += _when(number, *special.get(name, [_ALLOW]))
        program.append(_fail())
        code = b"".join(struct.pack("HBBI", *instruction) for instruction in program)
        self._code = ctypes.create_string_buffer(code)
        header = struct.pack("HP", len(program), ctypes.addressof(self._code))
        self._header = ctypes.create_string_buffer(header)

    def install(self) -> None:
        kernel.prctl(kernel.SET_SECCOMP, _FILTER_MODE, ctypes.addressof(self._header))
