"""Put one exercise's stub back."""

import json
import re
import time
import uuid
from pathlib import Path
from typing import Any

from tensorcourse.content.course import answer_name, cell_source
from tensorcourse.errors import CourseError
from tensorcourse.learner.ledger import Ledger
from tensorcourse.learner.workspace import Workspace, course_of
from tensorcourse.storage import write_atomically


def reset(workspace: Workspace, name: str) -> tuple[Path, Path, bool]:
    """Return the notebook, its backup, and whether another cell still defines the name."""
    course = course_of(workspace)
    assignment = course.stub(name).assignment
    original = next(c for c in course.notebook(assignment)["cells"] if answer_name(c) == name)
    path = workspace.notebook(assignment)
    if not path.is_file():
        raise CourseError(f"{path} is missing. `tensorcourse start` puts a fresh one there.")
    saved = path.read_bytes()
    try:
        notebook = json.loads(saved)
        cells = notebook["cells"]
        own = [cell for cell in cells if answer_name(cell) == name]
        defining = [cell for cell in cells if _defines(cell, name)]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CourseError(
            f"{path} is not a readable notebook. Rename it, and `tensorcourse start` puts a fresh "
            "one there."
        ) from error

    target = next(iter(own or defining), None)
    stub = {**original, "id": uuid.uuid4().hex[:12]}
    # A cell that was merged with other answers stays; the stub goes below it.
    if target and not any(_defines(target, other) for other in course.stubs if other != name):
        defining = [cell for cell in defining if cell is not target]
        target.update(source=original["source"], outputs=[], execution_count=None)
    else:
        place = next((i + 1 for i, cell in enumerate(cells) if cell is target), len(cells))
        cells.insert(place, {**stub, "metadata": {}} if own else stub)

    backup = _unused(workspace.root / "backups", f"{assignment}-{time.strftime('%Y%m%d-%H%M%S')}")
    write_atomically(backup, saved)
    write_atomically(path, json.dumps(notebook, indent=1) + "\n")
    Ledger(workspace).forget(name)
    return path, backup, bool(defining)


def _defines(cell: dict[str, Any], name: str) -> bool:
    pattern = rf"^(?:def|class) {re.escape(name)}\b"
    return cell["cell_type"] == "code" and bool(re.search(pattern, cell_source(cell), re.MULTILINE))


def _unused(folder: Path, stem: str) -> Path:
    path, number = folder / f"{stem}.ipynb", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}.ipynb"
    return path
