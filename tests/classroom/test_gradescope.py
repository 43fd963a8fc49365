import json
import shutil
import sys
import zipfile

import pytest

from tensorcourse.classroom.generated import Generator
from tests.support import ASSIGNMENT, COURSE, NOTEBOOK, call, invoke, needs_confinement, write

pytestmark = needs_confinement


def borrow_this_environment(source):
    python = write(source / "venv/bin/python", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)


def run_the_real_setup(source):
    call("bash", source / "setup.sh")


@pytest.mark.parametrize(
    "set_up", [borrow_this_environment, pytest.param(run_the_real_setup, marks=pytest.mark.slow)]
)
def test_autograder_gives_the_scores_of_class_grade(classroom, tmp_path, set_up):
    root, archive = tmp_path / "autograder", tmp_path / "autograder.zip"
    invoke("class", "gradescope", classroom.root, ASSIGNMENT, "-o", archive)
    with zipfile.ZipFile(archive) as packed:
        assert not [name for name in packed.namelist() if "solutions/" in name]
        assert packed.getinfo("run_autograder").external_attr >> 16 & 0o111
        packed.extractall(root / "source")
    set_up(root / "source")
    shutil.copy(root / "source/run_autograder", root)

    def results(content):
        write(root / "submission" / NOTEBOOK, content)
        assert "Landlock" in call("bash", root / "run_autograder").stdout or content == b"{"
        return json.loads((root / "results/results.json").read_bytes())

    work = Generator(COURSE, ASSIGNMENT, 5).notebook(1)
    classroom.hand_in("a", work)
    ours, theirs = classroom.grade()["a"], results(work)
    assert 0 < theirs["score"] == ours["score"] < ours["max_score"]
    assert [(test["name"], test["score"], test["max_score"]) for test in theirs["tests"]] == [
        (verdict["name"], verdict["score"], verdict["points"]) for verdict in ours["exercises"]
    ]
    assert classroom.secret not in json.dumps(theirs)
    broken = results(b"{")
    assert broken["score"] == 0 and "truncated" in broken["output"]
