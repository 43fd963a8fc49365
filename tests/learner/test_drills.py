import json
import random
import re
import sys

import pytest
import torch

from tensorcourse import check, drill, hint, solution
from tensorcourse.content.drill_index import families
from tensorcourse.content.drill_topics import choose_drill
from tensorcourse.errors import CourseError
from tests.support import COURSE, call, invoke


def defined(name, source):
    names = {"torch": torch}
    exec(source, names)
    return names[name]


def test_forty_draws_differ_and_cover_the_course():
    drawn = [choose_drill(None, seed) for seed in range(40)]
    solutions = {re.sub(r"drill_\w+", "", one.entry.reference) for one in drawn}
    assert len(solutions) >= 34 and {one.family.lesson for one in drawn} == set(range(1, 7))
    assert len(families()) >= 25


@pytest.mark.parametrize("topic", [3, "3", "03", "Lesson 3", "03_reductions", "reductions", "3.3"])
def test_a_lesson_has_many_spellings(topic):
    assert choose_drill(topic, 5).family.lesson == 3


def test_other_topics():
    assert choose_drill("pool", 12).name == "drill_pool_v1_12"
    assert choose_drill("drill_pool_v1_12", 99).name == "drill_pool_v1_12"
    assert choose_drill("quick", -4).family.quick
    assert all("lost_keepdim" in choose_drill("lost keepdim", n).traps for n in range(12))
    assert {choose_drill("off_by_one", n, last_lesson=2).family.lesson for n in range(12)} == {1}


@pytest.mark.parametrize(
    ("topic", "message"),
    [("lost_kepdim", "'lost_keepdim'"), ("resahpe", "'reshape'"), (7, "1 to 6"), ("", "1 to 6")],
)
def test_a_wrong_topic_is_explained(topic, message):
    with pytest.raises(CourseError, match=message):
        drill(topic)


def test_a_seed_must_be_whole_and_random_state_is_left_alone(workspace):
    with pytest.raises(CourseError, match="whole number"):
        drill(seed=1.5)
    before = torch.get_rng_state(), random.getstate()
    assert drill("seeded").name != drill("reshuffle").name
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == random.getstate()


@pytest.mark.parametrize(
    "name", ["drill_pool_v9_1", "drill_nothing_v1_1", "drill_pool_v1_01", "drill_pool_v1_1234567"]
)
def test_names_that_only_look_like_drills(name):
    assert COURSE.find(name) is None


def test_other_names_and_progress_need_no_torch(workspace):
    entries = {"drill_pool_v1_1": {"checks": 1, "slips": {"wrong_dim": 5}}}
    workspace.progress_file.write_text(json.dumps({"format": 1, "exercises": entries}))
    script = """
import sys
from tensorcourse import progress
from tensorcourse.content.course import Course
progress()
print(Course().find("helper"), Course().find("drill_bits_v1_2"), "torch" in sys.modules)
"""
    shown = call(sys.executable, "-c", script).stdout
    assert "The wrong axis" in shown and shown.endswith("None None False\n")


def test_a_drill_is_checked_hinted_and_solved_like_an_exercise(workspace, capsys):
    task = drill("normalize", seed=3)
    assert task.stub in capsys.readouterr().out
    assert check(defined(task.name, task.stub)).status == "unattempted"
    hint(task.name), hint(task.name), hint(task.name)
    assert "___" in capsys.readouterr().out
    reference = COURSE.entry(task.name).reference
    solution(task.name)
    assert reference not in capsys.readouterr().out
    assert check(defined(task.name, reference)).passed
    solution(task.name)
    assert reference in capsys.readouterr().out


def test_the_commands_work_outside_a_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = [invoke("drill", "pool", "--seed", 1).output]
    for topic in ("windows", "what_dtype"):
        task = json.loads(invoke("drill", topic, "--seed", 1, "--json").output)
        assert task.keys() >= {"format", "name", "topic", "task", "stub"} and task["topic"] == topic
        sources.append(json.loads(invoke("solution", task["name"], "-y", "--json").output)["code"])
    (tmp_path / "mine.py").write_text("\n\n".join(sources))
    checked = json.loads(invoke("check", "mine.py", "--json").output)["exercises"]
    assert {verdict["name"]: verdict["status"] for verdict in checked} == {
        "drill_pool_v1_1": "unattempted",
        "drill_windows_v1_1": "passed",
        "drill_what_dtype_v1_1": "passed",
    }
