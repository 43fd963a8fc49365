"""Confine a worker with the Linux kernel's own means: Landlock for files, seccomp for the rest."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from tensorcourse.sandbox.confinement import kernel, landlock, seccomp

__all__ = ["Confinement", "describe", "readable_paths", "why_unavailable"]

_PACKAGE = Path(__file__).resolve().parents[2]
_SYSTEM = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/etc/ld.so.cache",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/sys/devices/system/cpu",
)


def why_unavailable() -> str:
    """Why this machine cannot confine a worker, or "" if it can."""
    if sys.platform != "linux":
        return "it needs Linux"
    if not seccomp.knows_this_machine():
        return "it needs a 64-bit x86 or Arm processor"
    if landlock.version() < 1:
        return "this kernel does not offer Landlock (Linux 5.13 or newer, with Landlock enabled)"
    return ""


def describe() -> str:
    return (
        f"Landlock (ABI {landlock.version()}) and seccomp: student code reads only Python's "
        "libraries, writes only to its scratch folder, and has no network, processes or signals"
    )


def readable_paths(private: Sequence[Path]) -> list[Path]:
    """What a worker needs to run Python and torch, with everything in `private` cut out."""
    specs = (find_spec(name) for name in ("torch", "numpy", "cloudpickle"))
    installed = [Path(spec.origin).parents[1] for spec in specs if spec and spec.origin]
    libraries = [
        *map(Path, [sysconfig.get_path("stdlib"), *site.getsitepackages(), *_SYSTEM]),
        Path(sys.base_prefix, sys.platlibdir),
        *installed,
        _PACKAGE,
    ]
    roots = {path.resolve() for path in libraries if path.exists()}
    # Other installed copies of the course hold the solutions too.
    copies = [
        copy / "_bundled"
        for root in roots
        for pattern in ("tensorcourse", "python3*/*-packages/tensorcourse")
        for copy in (root.glob(pattern) if root.is_dir() else ())
    ]
    hidden = {
        path.resolve() for path in [*private, *copies, _PACKAGE / "_bundled"] if path.exists()
    }
    return sorted({path for root in roots for path in _without(root, hidden)})


def _without(root: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with something hidden is allowed child by child."""
    if root in hidden:
        return
    if not any(path.is_relative_to(root) for path in hidden):
        yield root
        return
    for child in root.iterdir():
        if not child.is_symlink():
            yield from _without(child, hidden)


class Confinement:
    """Made before a fork, and entered for good by the child."""

    def __init__(self, readable: Sequence[Path], scratch: Path) -> None:
        # Imports list the folder that holds a package, even where part of it is hidden.
        listable = [Path(folder) for folder in site.getsitepackages()] + [_PACKAGE]
        self.ruleset = landlock.ruleset(readable, listable, [scratch, Path(os.devnull)])
        self._filter = seccomp.Filter()

    def enter(self) -> None:
        kernel.prctl(kernel.NO_NEW_PRIVILEGES, 1)
        landlock.restrict(self.ruleset)
        os.close(self.ruleset)
        self._filter.install()
