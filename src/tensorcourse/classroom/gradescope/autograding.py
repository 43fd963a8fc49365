"""What `run_autograder` runs: grade submission/ and write results/results.json."""

import json
import sys
from pathlib import Path
from typing import Any

from tensorcourse.classroom.class_grading import private_places
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.gradescope.packing import AUTOGRADER, FORMAT
from tensorcourse.sandbox import confinement
from tensorcourse.sandbox.lanes import open_lanes
from tensorcourse.sandbox.limits import Limits
from tensorcourse.storage import MB, read_record, write_atomically
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.folders import choose, gather
from tensorcourse.text import printable

# What is left of Gradescope's 768 MB once torch is loaded twice.
_MEMORY = 256 * MB


def results(root: Path) -> dict[str, Any]:
    settings = read_record(root / "source" / AUTOGRADER, FORMAT)
    folder, assignment = ClassFolder.open(root / "source" / "class"), settings["assignment"]
    try:
        program = choose(gather(root / "submission"), folder.course, assignment).program
    except UnreadableError as error:
        output = f"Nothing could be graded. {error}\nHand in {assignment}.ipynb again."
        return {"score": 0, "output": printable(output), "output_format": "text"}

    # Whether a container may use Landlock is up to Gradescope's hosts.
    unconfined = confinement.why_unavailable()
    print(f"Confinement: {f'none, because {unconfined}' if unconfined else confinement.describe()}")
    hidden = None if unconfined else private_places(root)
    with open_lanes(1, fork=True, private_environment=True, hidden=hidden) as lanes:
        from tensorcourse.autograder.judging_programs import Paper, open_pool

        limits = Limits(settings["timeout"], _MEMORY)
        paper = Paper(folder.course, folder.course.names(assignment), folder.secret, limits)
        with open_pool(lanes) as pool:
            marked = paper.finish(paper.start(pool, program))
    tests = [
        {
            "name": verdict.name,
            "number": str(number),
            "score": verdict.score,
            "max_score": verdict.points,
            "status": "passed" if verdict.passed else "failed",
            "output": f"{verdict.headline}\n{verdict.message}",
        }
        for number, verdict in enumerate(marked.verdicts, start=1)
    ]
    return {
        "score": sum(verdict.score for verdict in marked.verdicts),
        "output": "\n".join(marked.notes),
        "output_format": "text",
        "test_output_format": "text",
        "tests": tests,
    }


if __name__ == "__main__":
    autograder = Path(sys.argv[1])
    write_atomically(autograder / "results" / "results.json", json.dumps(results(autograder)))
