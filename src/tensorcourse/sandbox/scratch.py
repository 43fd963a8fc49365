"""Tidy up after student code, which may leave any tree at all in its scratch folder."""

import contextlib
import os
import uuid
from pathlib import Path


def empty(folder: Path) -> None:
    """Unlike shutil.rmtree, this copes with any depth and with folders that deny access."""
    while names := os.listdir(folder):  # noqa: PTH208
        for path in map(folder.joinpath, names):
            if path.is_symlink() or not path.is_dir():
                path.unlink()
                continue
            path.chmod(0o700)
            # Children move up, so no path grows too long to name.
            for child in list(path.iterdir()):
                if child.is_dir() and not child.is_symlink():
                    child.chmod(0o700)
                    child.rename(folder / uuid.uuid4().hex)
                else:
                    child.unlink()
            path.rmdir()


def remove_tree(folder: Path) -> None:
    with contextlib.suppress(OSError):
        empty(folder)
        folder.rmdir()
