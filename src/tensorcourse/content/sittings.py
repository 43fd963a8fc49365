"""The sittings that the lessons are cut into, read from the generated lesson notebooks.

A sitting runs from a heading `## Sitting 3.2: Title` to the next heading of that level. Its own
exercises are those linked under its heading `### Exercises for sitting 3.2`.
"""

import json
import re
from dataclasses import dataclass
from functools import cache

from tensorcourse.content.roots import BUILT_IN, lesson_link

_HEADING = re.compile(r"Sitting (\d+\.\d+): (.+)")
_EXERCISE_LINK = re.compile(r"\[`(\w+)`\]\(\.\./exercises/")


@dataclass(frozen=True)
class Sitting:
    lesson: str
    number: str
    title: str
    sections: tuple[str, ...]
    exercises: tuple[str, ...]

    @property
    def heading(self) -> str:
        return f"Sitting {self.number}: {self.title}"

    @property
    def link(self) -> str:
        return lesson_link(self.lesson, self.heading)


@cache
def sittings() -> tuple[Sitting, ...]:
    """Every sitting, in the course's order."""
    found = []
    for path in sorted(BUILT_IN.glob("course/[0-9]*.ipynb")):
        cells = json.loads(path.read_bytes())["cells"]
        prose = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
        for part in re.split(r"^## ", prose, flags=re.MULTILINE):
            if heading := _HEADING.match(part):
                taught, _, ending = part.partition(f"### Exercises for sitting {heading[1]}")
                sections = tuple(re.findall(r"^###+ (.+)$", taught, re.MULTILINE))
                exercises = tuple(_EXERCISE_LINK.findall(ending))
                found.append(Sitting(path.stem, heading[1], heading[2], sections, exercises))
    return tuple(found)


def sitting_of(exercise: str) -> Sitting | None:
    """The sitting that this exercise ends, if one does."""
    return next((sitting for sitting in sittings() if exercise in sitting.exercises), None)


def sitting_after(sitting: Sitting) -> Sitting | None:
    later = sittings()[sittings().index(sitting) + 1 :]
    return later[0] if later else None
