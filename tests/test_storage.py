import errno
from pathlib import Path

import pytest

from tensorcourse import storage
from tests.support import write


def refuse_to_replace(monkeypatch, times):
    """As Windows does while another program has the file open."""
    replace, refusals = Path.replace, iter(range(times))

    def reluctant(path, target):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", reluctant)


def test_a_write_waits_for_a_brief_reader(tmp_path, monkeypatch):
    refuse_to_replace(monkeypatch, 3)
    storage.write_atomically(path := write(tmp_path / "progress.json", "old"), "new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_named_and_kept(tmp_path, monkeypatch):
    refuse_to_replace(monkeypatch, 10**6)
    monkeypatch.setattr(storage, "_PATIENCE_SECONDS", 0.05)
    with pytest.raises(PermissionError, match=r"has it open.*grades\.csv"):
        storage.write_atomically(path := write(tmp_path / "grades.csv", "old"), "new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"
