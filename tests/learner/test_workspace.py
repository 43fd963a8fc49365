import json
import os
import zipfile

import pytest

from tensorcourse.content.course import answer_name, cell_source
from tensorcourse.errors import CourseError
from tensorcourse.learner.launching import lab_command
from tensorcourse.learner.workspace import SETTINGS
from tests.support import ASSIGNMENT, COURSE, ROOT, invoke, notebook, write


def test_start_adds_what_is_missing_and_overwrites_nothing(workspace):
    mine = write(workspace.notebook(ASSIGNMENT), b"my work")
    (workspace.root / "course" / "index.ipynb").unlink()
    assert "1 notebooks added" in invoke("start", workspace.root, "--no-lab").output
    assert mine.read_bytes() == b"my work"
    assert len(list(workspace.root.glob("*/*.ipynb"))) == 14
    assert not list(workspace.root.rglob("*.py"))


def test_start_refuses_a_file_and_the_checkout(tmp_path):
    with pytest.raises(CourseError, match="is a file"):
        invoke("start", write(tmp_path / "file", b""), "--no-lab")
    with pytest.raises(CourseError, match="sources"):
        invoke("start", ROOT, "--no-lab")


@pytest.mark.parametrize(("user", "is_root"), [(0, True), (1000, False)])
def test_lab_is_on_loopback_with_its_token(workspace, monkeypatch, user, is_root):
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)
    command = lab_command(workspace, None, browser=True)
    assert "--ip=127.0.0.1" in command and ("--allow-root" in command) == is_root
    assert not any("token" in part for part in command[1:] if "root_dir" not in part)


def answers(path):
    cells = json.loads(path.read_bytes())["cells"]
    return {name: cell_source(cell) for cell in cells if (name := answer_name(cell))}


def test_reset_restores_one_stub_and_keeps_every_backup(workspace):
    path = write(workspace.notebook(ASSIGNMENT), notebook())
    before, original = answers(path), path.read_bytes()
    invoke("reset", "center_rows")
    assert answers(path) == before | {"center_rows": COURSE.stub("center_rows").source}
    invoke("reset", "row_sums")
    backups = [backup.read_bytes() for backup in (workspace.root / "backups").iterdir()]
    assert len(backups) == 2 and original in backups


def test_reset_brings_back_a_deleted_cell(workspace):
    document = notebook()
    document["cells"] = [cell for cell in document["cells"] if answer_name(cell) != "row_sums"]
    path = write(workspace.notebook(ASSIGNMENT), document)
    invoke("reset", "row_sums")
    assert answers(path)["row_sums"] == COURSE.stub("row_sums").source


def test_reset_keeps_an_answer_that_shares_the_cell(workspace):
    merged = "def row_sums(x):\n    return x\n\ndef mean_image(batch):\n    return batch"
    path = write(workspace.notebook(ASSIGNMENT), notebook(row_sums=merged))
    assert "Another cell also defines" in invoke("reset", "row_sums").output
    assert answers(path)["row_sums"] == merged


def test_reset_leaves_a_broken_notebook_alone(workspace):
    path = write(workspace.notebook(ASSIGNMENT), b"{broken")
    with pytest.raises(CourseError, match="not a readable notebook"):
        invoke("reset", "row_sums")
    assert path.read_bytes() == b"{broken"


def test_handout_cannot_write_outside_the_class_content(workspace, tmp_path):
    handout = tmp_path / "handout.zip"
    with zipfile.ZipFile(handout, "w") as archive:
        archive.writestr(f"tensorcourse-work/{SETTINGS}", '{"format": 1}')
        archive.writestr("tensorcourse-work/.tensorcourse/class/../../../escaped.py", "")
        archive.writestr(f"tensorcourse-work/exercises/{ASSIGNMENT}.ipynb", "replaced")
    invoke("start", workspace.root, "--from", handout, "--no-lab")
    assert not list(tmp_path.rglob("escaped.py"))
    assert workspace.notebook(ASSIGNMENT).read_bytes() != b"replaced"
    with pytest.raises(CourseError, match="not a readable zip"):
        invoke("start", workspace.root, "--from", write(handout, b"junk"), "--no-lab")
