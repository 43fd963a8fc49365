"""Make the gradebook, and all that copies its points, follow class.toml."""

import json
from pathlib import Path

import nbformat
from nbgrader import api
from nbgrader.utils import compute_checksum
from sqlalchemy import Column, Connection, Float, MetaData, String, Table, Text, select

from tensorcourse.authoring.notebooks import to_text
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.rules import RULES, read_rules
from tensorcourse.content import points as class_points
from tensorcourse.content.course import Course, unknown
from tensorcourse.errors import CourseError
from tensorcourse.storage import write_atomically, write_record

_CELL, _GRADE, _NOTEBOOK = api.BaseCell.__table__, api.Grade.__table__, api.Notebook.__table__
_SOURCE = api.SourceCell.__table__
# For each cell whose points were changed: what it was worth before, and, while it is not counted,
# the manual scores as shares of the points.
_CHANGED = Table(
    "tensorcourse_points",
    MetaData(),
    Column("cell_id", String(32), primary_key=True),
    Column("usual", Float, nullable=False),
    Column("shares", Text, nullable=False),
)


def follow_rules(folder: ClassFolder, db: Connection) -> None:
    """The gradebook changes in one transaction. The files follow it, on a later run if need be."""
    course, rules = Course(folder.root), read_rules(folder.root)
    _CHANGED.create(db, checkfirst=True)
    cells = [
        (table, *row)
        for table in (api.GradeCell.__table__, api.TaskCell.__table__)
        for row in db.execute(
            select(_NOTEBOOK.c.name, _CELL.c.name, _CELL.c.id, table.c.max_score)
            .join_from(_CELL, table)
            .join(_NOTEBOOK, _NOTEBOOK.c.id == _CELL.c.notebook_id)
        )
    ]
    known = {*course.stubs, *(name for _, _, name, _, _ in cells)}
    for name in sorted(rules.points.keys() - known):
        raise CourseError(f"{folder.root / RULES}: {unknown('exercise', name, known)}")

    usual = {row.cell_id: row.usual for row in db.execute(select(_CHANGED))}
    # The class's own exercises follow their levels. Built-in ones keep what the class began with.
    own = {
        assignment: class_points.points_in(course.notebook(assignment))
        for assignment, path in course.notebook_paths.items()
        if path.parents[1] == folder.root
    }
    worth: dict[str, dict[str, float]] = {}
    for table, assignment, name, cell, old in cells:
        new = rules.points.get(name, own.get(assignment, {}).get(name, usual.get(cell, old)))
        worth.setdefault(assignment, {})[name] = int(new) if new == int(new) else new
        if new != old:
            db.execute(table.update().where(table.c.id == cell).values(max_score=new))
            _rescale(db, cell, old, new)
        if name not in rules.points and cell in usual:
            db.execute(_CHANGED.delete().where(_CHANGED.c.cell_id == cell))
    db.commit()

    exercises = {
        name: worth[stub.assignment].get(name, 0)
        for name, stub in course.stubs.items()
        if stub.assignment in worth
    }
    for assignment, points in worth.items():
        _rewrite(folder.root / "source" / assignment / f"{assignment}.ipynb", points, db)
        _rewrite(folder.released(assignment), points, db)
    if exercises != class_points.read_points(folder.root):
        path = folder.root / class_points.POINTS_FILE
        write_record(path, class_points.FORMAT, {"points": exercises})


def _rescale(db: Connection, cell: str, old: float, new: float) -> None:
    """Automatic and manual scores keep their share of the points. Extra credit stays as it is."""
    row = db.execute(select(_CHANGED).where(_CHANGED.c.cell_id == cell)).first()
    set_aside = json.loads(row.shares) if row else {}
    shares = {}
    for grade in db.execute(select(_GRADE).where(_GRADE.c.cell_id == cell)).all():
        # Work may have changed while it was not counted, so only grading can say what it earns.
        auto, manual = None, set_aside.get(grade.id)
        if old:
            auto, manual = (s and s / old for s in (grade.auto_score, grade.manual_score))
        shares[grade.id] = manual
        auto, manual = (share and round(share * new, 6) for share in (auto, manual))
        update = _GRADE.update().where(_GRADE.c.id == grade.id)
        db.execute(update.values(auto_score=auto, manual_score=manual))
    db.execute(_CHANGED.delete().where(_CHANGED.c.cell_id == cell))
    kept = {"usual": row.usual if row else old, "shares": json.dumps({} if new else shares)}
    db.execute(_CHANGED.insert(), {"cell_id": cell, **kept})


def _rewrite(path: Path, points: dict[str, float], db: Connection) -> None:
    try:
        if not class_points.set_points(json.loads(path.read_bytes()), points):
            return
    except (FileNotFoundError, ValueError):
        return  # `class init` makes it again.
    notebook = nbformat.read(path, as_version=4)
    own = select(_NOTEBOOK.c.id).where(_NOTEBOOK.c.name == path.stem)
    for cell in class_points.set_points(notebook, points):
        # Stock autograde stops if a scoring cell's checksum, which covers its points, is stale.
        if "checksum" in (mark := cell["metadata"].get("nbgrader", {})):
            mark["checksum"] = compute_checksum(cell)
            same = _SOURCE.c.name == mark["grade_id"], _SOURCE.c.notebook_id.in_(own)
            db.execute(_SOURCE.update().where(*same).values(checksum=mark["checksum"]))
    db.commit()
    write_atomically(path, to_text(notebook))
