"""Where the grader is root, as on Gradescope, run student code as a user who owns nothing."""

import os
import signal
import stat
from collections.abc import Iterable
from pathlib import Path

from tensorcourse.sandbox.confinement import kernel

_NOBODY = 65534
_NEW_MOUNT_NAMESPACE = 0x20000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000


def make_room(scratch: Path, libraries: Iterable[Path]) -> None:
    """Give that user the scratch folder, and a way to libraries that lie in a closed folder.

    For this process and its forks alone, a closed folder such as /root is covered by an empty
    one that holds just the libraries.
    """
    os.chown(scratch, _NOBODY, _NOBODY)
    behind = {path: closed for path in sorted([*libraries, scratch]) if (closed := _closed(path))}
    if not behind:
        return
    kernel.call("unshare", _NEW_MOUNT_NAMESPACE)
    kernel.call("mount", None, b"/", None, _RECURSIVE | _PRIVATE, None)
    opened = {path: os.open(path, os.O_RDONLY) for path in behind}
    for closed in set(behind.values()):
        kernel.call("mount", b"none", bytes(closed), b"tmpfs", 0, b"mode=755")
    os.umask(0o022)
    for path, descriptor in opened.items():
        path.mkdir(parents=True, exist_ok=True)
        source = f"/proc/self/fd/{descriptor}".encode()
        kernel.call("mount", source, bytes(path), None, _BIND | _RECURSIVE, None)
        os.close(descriptor)


def _closed(path: Path) -> Path | None:
    return next((p for p in reversed(path.parents) if not p.stat().st_mode & stat.S_IXOTH), None)


def become_nobody() -> None:
    os.setgroups([])
    os.setgid(_NOBODY)
    os.setuid(_NOBODY)
    # A change of user clears this.
    kernel.prctl(kernel.SIGNAL_ON_PARENT_DEATH, signal.SIGKILL)
