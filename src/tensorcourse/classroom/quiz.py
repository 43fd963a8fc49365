"""Draw an assessed assignment from the drill families, under the class's secret."""

import re
from collections.abc import Sequence
from itertools import count as counting
from itertools import cycle, zip_longest

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.content.course import Course
from tensorcourse.content.drafts import Dice
from tensorcourse.content.drills import Drill, families, make_drill
from tensorcourse.errors import CourseError
from tensorcourse.judging.seeds import derive_seed

_SHEET = """# %% [markdown]
# # {name}
#
# This work is assessed. `check` runs a few visible cases; hidden cases follow when it is graded.

# %% tags=["setup"]
import numpy as np
import torch

from tensorcourse import check
"""
_GRADER = '''"""Drawn by `tensorcourse class quiz`. Keep it private: its seeds give answers."""

from tensorcourse.content.drills import question

'''


def _families(folder: ClassFolder, name: str, lessons: Sequence[int]) -> list[str]:
    """The lessons take turns, and a family comes again only when all have been used."""
    # Running the code would answer a quick question.
    usable = [family for family in families().values() if not family.quick]
    known = sorted({family.lesson for family in usable})
    if missing := [lesson for lesson in lessons if lesson not in known]:
        listed = ",".join(map(str, known))
        raise CourseError(f"Lesson {missing[0]} has no drills. Choose from --lessons {listed}.")
    dice = Dice(str(derive_seed(folder.secret, name, "quiz")))
    pools = [[f.name for f in usable if f.lesson == lesson] for lesson in lessons or known]
    rounds = zip_longest(*(dice.sample(pool, len(pool)) for pool in pools))
    return [family for turn in rounds for family in turn if family]


def quiz_files(
    folder: ClassFolder, name: str, lessons: Sequence[int], count: int
) -> dict[str, str]:
    """A solution file and a grader, by their places in the class folder."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII):
        raise CourseError(f"{name!r} cannot name a quiz. Use letters, digits, - and _.")
    course = Course(folder.root)
    own = (path.stem for kind in ("solutions", "graders") for path in folder.root.glob(f"{kind}/*"))
    if name.lower() in map(str.lower, [*course.assignments, *course.left_out, *own]):
        raise CourseError(f"There is already an assignment called {name}. Choose another name.")
    sheet, grader = _SHEET.format(name=name), _GRADER
    tasks: set[str] = set()
    for attempt, family in zip(counting(), cycle(_families(folder, name, lessons))):
        if len(tasks) == count:
            break
        if attempt > 20 * count:
            raise CourseError(f"These lessons gave only {len(tasks)} different tasks.")
        seed = derive_seed(folder.secret, name, f"quiz/{attempt}")
        exercise = f"q{len(tasks) + 1}_{name.replace('-', '_')}"
        drill = make_drill(family, seed, exercise)
        if (task := drill.entry.task.partition("\n\n```")[0]) not in tasks:
            tasks.add(task)
            sheet += _cells(drill)
            grader += f'{exercise} = question("{exercise}", "{family}", {seed})\n'
    return {f"solutions/{name}.py": sheet, f"graders/{name}.py": grader}


def _cells(drill: Drill) -> str:
    def markdown(tag: str, text: str) -> str:
        lines = "\n".join(f"# {line}".rstrip() for line in text.split("\n"))
        return f'\n\n# %% [markdown] tags=["{tag}"]\n{lines}\n'

    entry = drill.entry
    answer = f'\n\n# %% tags=["answer"]\n{entry.answer}\n'
    return markdown("task", entry.task) + answer + markdown("why", entry.why)
