"""Gather what a student handed in, and pick the file to grade."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tensorcourse.content.course import Course
from tensorcourse.storage import MB
from tensorcourse.submissions import bounds
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.documents import (
    Document,
    read_document,
    refuse_if_foreign,
    refuse_if_large,
)
from tensorcourse.submissions.program import Program, read_program
from tensorcourse.submissions.zips import why_sealed

# What nbgrader keeps beside a student's files.
TIMESTAMP, SUBMISSION_SECRET = "timestamp.txt", "submission_secret.txt"
_JUNK = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "Thumbs.db", "desktop.ini"}
_SUFFIXES = (".ipynb", ".py", ".json", ".txt")
_SNIFFED_BYTES = 200
_FOREIGN = "it is not a notebook or a Python file"


@dataclass(frozen=True)
class Upload:
    """A file's content, or why it has none."""

    name: str
    content: bytes = b""
    problem: str = ""

    @property
    def looks_like_code(self) -> bool:
        name = self.name.rpartition("/")[2].lower()
        return ".ipynb" in name or name.endswith((".py", ".py.txt", ".zip"))


def _is_junk(name: str) -> bool:
    return name in _JUNK or (name.startswith(".") and name not in (".", ".."))


class _Gatherer:
    def __init__(self) -> None:
        self.uploads: list[Upload] = []
        self._files = self._bytes = 0

    def folder(self, path: Path, prefix: str = "") -> None:
        if prefix.count("/") > bounds.MAX_FOLDER_DEPTH:
            raise UnreadableError(f"Its folders are nested over {bounds.MAX_FOLDER_DEPTH} deep.")
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            name = prefix + entry.name.encode(errors="replace").decode()
            self._count_file()
            if _is_junk(entry.name) or name in (TIMESTAMP, SUBMISSION_SECRET):
                continue
            if entry.is_dir(follow_symlinks=False):
                self.folder(Path(entry.path), f"{name}/")
            elif entry.is_file(follow_symlinks=False):
                self._file(name, entry.stat().st_size, partial(_read, Path(entry.path)), 0)
            else:
                # A link could point at the solutions, or at someone else's work.
                self.uploads.append(Upload(name, problem="it is a link or a device, not a file"))

    def _count_file(self) -> None:
        self._files += 1
        if self._files > bounds.MAX_FILES:
            raise UnreadableError(f"It has more than {bounds.MAX_FILES:,} files.")

    def _file(self, name: str, size: int, read: Callable[[int], bytes], zip_depth: int) -> None:
        base = name.rpartition("/")[2].lower()
        try:
            if not (base.endswith((*_SUFFIXES, ".zip")) or ".ipynb" in base or "." not in base):
                self.uploads.append(Upload(name, read(_SNIFFED_BYTES), problem=_FOREIGN))
                return
            refuse_if_large(size)
            content = read(size) if self._bytes + size <= bounds.MAX_TOTAL_BYTES else None
        except UnreadableError as error:
            self.uploads.append(Upload(name, problem=str(error)))
            return
        if content is None:
            raise UnreadableError(f"It comes to more than {bounds.MAX_TOTAL_BYTES // MB} MB.")
        self._bytes += size
        if base.endswith(".zip") or content.startswith(b"PK\x03\x04"):
            self._archive(name, content, zip_depth + 1)
        else:
            self.uploads.append(Upload(name, content))

    def _archive(self, name: str, content: bytes, depth: int) -> None:
        if depth > bounds.MAX_ZIP_DEPTH:
            problem = f"zips are nested more than {bounds.MAX_ZIP_DEPTH} deep"
            self.uploads.append(Upload(name, problem=problem))
            return
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
        except Exception:  # zipfile raises many kinds on damaged input.
            self.uploads.append(Upload(name, problem="it is a damaged or truncated zip"))
            return
        for entry in archive.infolist():
            self._count_file()
            parts = entry.filename.replace("\\", "/").split("/")
            if parts[-1] and not any(map(_is_junk, parts)):
                inner = "/".join([name, *parts])
                self._file(inner, entry.file_size, partial(_unzip, archive, entry), depth)


def _read(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        return file.read(most)


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, most: int) -> bytes:
    if reason := why_sealed(entry):
        raise UnreadableError(f"{reason}; use an ordinary zip")
    try:
        with archive.open(entry) as file:
            return file.read(most)
    except Exception as error:
        raise UnreadableError("the zip is damaged there") from error


def gather(folder: Path) -> list[Upload]:
    gatherer = _Gatherer()
    try:
        if folder.is_symlink():
            raise UnreadableError("The folder is a link, and links are not followed.")
        gatherer.folder(folder)
    except OSError as error:
        raise UnreadableError(f"A file cannot be read: {error.strerror}.") from error
    return gatherer.uploads


def digest(uploads: list[Upload]) -> str:
    parts = [(u.name, u.problem, hashlib.sha256(u.content).hexdigest()) for u in uploads]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Choice:
    """`contested` says that another file might have been the one the student meant."""

    program: Program
    contested: bool


def choose(uploads: list[Upload], course: Course, assignment: str) -> Choice:
    """The most attempted exercises win; then the expected name, a notebook, the last name."""
    expected, names = f"{assignment}.ipynb", course.names(assignment)
    if sum(upload.problem != _FOREIGN for upload in uploads) > bounds.MAX_CANDIDATES:
        raise UnreadableError(f"It has more than {bounds.MAX_CANDIDATES} notebooks and scripts.")
    given_cells = sum(cell["cell_type"] == "code" for cell in course.notebook(assignment)["cells"])
    usable, problems, damaged = [], [], []
    for upload in uploads:
        try:
            document = _document(upload)
        except UnreadableError as error:
            problems.append(f"{upload.name}: {error}.")
            damaged += problems[-1:] * upload.looks_like_code
            continue
        program = read_program(document, course.stubs)
        if mismatch := _mismatch(document, program, course, assignment):
            problems.append(f"{upload.name}: {mismatch}.")
            continue
        if document.is_notebook and len(document.cells) < given_cells:
            program.notes.append("Some of the given cells had been deleted or merged.")
        states = [answer.state for name, answer in program.answers.items() if name in names]
        attempts = states.count("attempted") + states.count("broken")
        is_expected = upload.name.rpartition("/")[2] == expected
        rank = (attempts, upload.name == expected, is_expected, document.is_notebook, upload.name)
        usable.append((rank, program))
    if not usable:
        raise UnreadableError(" ".join(problems[:5]) or "No notebook or Python file was handed in.")
    usable.sort(key=lambda pair: pair[0], reverse=True)
    (attempts, *_, name), program = usable[0]
    if damaged and not attempts:
        # Scoring the blank copy would turn lost work into a zero.
        raise UnreadableError(" ".join([*damaged[:5], f"{name} holds no attempt."]))
    notes = [f"{name} was graded in place of {expected}."] * (name != expected)
    if rivals := [f"{rank[-1]} ({rank[0]} attempted)" for rank, _ in usable[1:6]]:
        notes.append(f"{name} ({attempts} attempted) was chosen over {', '.join(rivals)}.")
    notes += [f"Could not be read: {problem}" for problem in damaged[:5]]
    contested = bool(damaged) or any(rank[0] for rank, _ in usable[1:])
    return Choice(replace(program, notes=[*notes, *program.notes]), contested)


def _document(upload: Upload) -> Document:
    if upload.problem:
        refuse_if_foreign(upload.content)
        raise UnreadableError(upload.problem)
    return read_document(upload.name, upload.content)


def _mismatch(document: Document, program: Program, course: Course, assignment: str) -> str:
    defined = [name for name, answer in program.answers.items() if answer.is_defined]
    homes = [course.stubs[name].assignment for name in defined]
    claim = document.assignment
    if assignment in homes or (claim == assignment and not homes):
        return ""
    if homes:
        return f"it is a different assignment, {max(homes, key=homes.count)}"
    if claim == "":
        return "it is a lesson, not the exercises"
    return f"it defines no exercise of {assignment}"
