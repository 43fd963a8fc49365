"""For feedback pages: run each student's wrong answers again, to find the lines at fault."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

from tensorcourse.autograder.pipeline import Autograder, Running
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.standings import GRADED, Entry, Roll
from tensorcourse.display.verdicts import verdict_html
from tensorcourse.judging.verdict import Verdict
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.choosing import choose
from tensorcourse.submissions.folders import gather


def located_cards(
    folder: ClassFolder, roll: Roll, autograder: Autograder
) -> Iterator[tuple[Entry, dict[str, str]]]:
    """Each entry, with the HTML of those of its verdicts that could be traced, by exercise."""
    names = [name for name in folder.course.names(roll.assignment) if name in roll.points]
    judging: deque[tuple[Entry, Running]] = deque()
    searching: deque[tuple[Entry, Future[list[Verdict]]]] = deque()

    def drain(keep: int) -> Iterator[tuple[Entry, dict[str, str]]]:
        while len(judging) > keep:
            entry, running = judging.popleft()
            searching.append((entry, autograder.locate(running, autograder.finish(running))))
        while len(searching) > keep:
            entry, verdicts = searching.popleft()
            yield entry, _cards(entry, verdicts.result())

    for entry in roll.entries:
        wrong = {v.name for v in entry.verdicts if v.status in ("failed", "error")}
        wrong -= {v.name for v in entry.verdicts if v.scope == "hidden" and not entry.is_past_due}
        if entry.grade.status != GRADED or not wrong:
            yield entry, {}
            continue
        try:
            uploads = gather(folder.submitted(entry.grade.student, roll.assignment))
            submission = choose(uploads, folder.course, roll.assignment)
        except UnreadableError:
            yield entry, {}
            continue
        judging.append((entry, autograder.start(folder.course, names, submission, only=wrong)))
        yield from drain(2 * autograder.jobs)
    yield from drain(0)


def _cards(entry: Entry, verdicts: list[Verdict]) -> dict[str, str]:
    """A verdict that came out otherwise than when it was graded would contradict the score."""
    graded = {(verdict.name, verdict.status) for verdict in entry.verdicts}
    return {
        verdict.name: verdict_html(verdict, link_lesson=False)
        for verdict in verdicts
        if (verdict.name, verdict.status) in graded
        and (verdict.scope != "hidden" or entry.is_past_due)
    }
