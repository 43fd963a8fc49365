"""List the files of a zip or a folder, within limits, without trusting their names."""

import os
import re
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path

from tensorcourse.errors import CourseError
from tensorcourse.lms.names import one_line
from tensorcourse.storage import MB
from tensorcourse.submissions.zips import why_sealed

__all__ = ["DamagedEntryError", "Entry", "Unplaced", "open_download"]

MAX_ENTRIES = 100_000
MAX_FILE_BYTES = 100 * MB
MAX_TOTAL_BYTES = 8192 * MB
MAX_DEPTH = 12
MAX_PATH_BYTES = 700
# A zip may expand to this size whatever its own, and beyond it by MAX_RATIO.
FREE_EXPANSION_BYTES = 200 * MB
MAX_RATIO = 100

_CLUTTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", "__pycache__", ".git"}
_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)


class DamagedEntryError(CourseError):
    """One file cannot be read; the rest of the download can."""


@dataclass(frozen=True)
class Unplaced:
    """Something in the download that was not filed, and why."""

    path: str
    reason: str


@dataclass(frozen=True)
class Entry:
    path: str
    parts: tuple[str, ...]
    size: int
    dated: str
    """The file's own date. It orders downloads, but is no evidence of when work was handed in."""
    read: Callable[[], bytes]
    problem: str = ""
    """Why the file cannot be taken, when the listing already shows that."""

    def unplaced(self, reason: str) -> Unplaced:
        return Unplaced(one_line(self.path), reason)


@contextmanager
def open_download(download: Path) -> Iterator[tuple[list[Entry], list[Unplaced]]]:
    """The entries with usable names, and those without."""
    if download.is_dir():
        yield _screen(download, _folder_entries(download), MAX_TOTAL_BYTES)
        return
    with _open_zip(download) as archive:
        room = max(FREE_EXPANSION_BYTES, MAX_RATIO * download.stat().st_size)
        yield _screen(download, _zip_entries(archive), min(room, MAX_TOTAL_BYTES))


def _screen(
    download: Path, listing: Iterator[Entry], room: int
) -> tuple[list[Entry], list[Unplaced]]:
    listed = list(islice(listing, MAX_ENTRIES + 1))
    if len(listed) > MAX_ENTRIES:
        raise CourseError(f"{download} holds more than {MAX_ENTRIES:,} files, which is the limit.")
    total = sum(entry.size for entry in listed if not entry.problem)
    if total > room:
        raise CourseError(
            f"{download} would unpack to {total // MB:,} MB, over its limit of {room // MB:,} MB: "
            "it is a zip bomb, or more than one assignment's work."
        )
    entries, unplaced = [], []
    for entry in sorted(listed, key=lambda entry: entry.parts):
        if not entry.parts or ".." in entry.parts or re.match(r"[/\\]|[A-Za-z]:", entry.path):
            unplaced.append(entry.unplaced("its path leads outside the download"))
        elif any(part.lower() in _CLUTTER or part.startswith("._") for part in entry.parts):
            continue
        elif len(entry.parts) > MAX_DEPTH or len(one_line(entry.path).encode()) > MAX_PATH_BYTES:
            unplaced.append(entry.unplaced("its path is too long or too deeply nested"))
        else:
            entries.append(entry)
    return entries, unplaced


def _entry(
    path: str, mode: int, size: int, dated: str, read: Callable[[], bytes], problem: str = ""
) -> Entry:
    if stat.S_ISDIR(mode):
        problem = "it is an empty or unreadable folder"
    elif stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        problem = "it is a link or a special file"
    elif size > MAX_FILE_BYTES:
        problem = f"it is {size // MB:,} MB, over the limit of {MAX_FILE_BYTES // MB} MB a file"
    return Entry(path, _parts(path), size, dated, read, problem)


def _parts(path: str) -> tuple[str, ...]:
    # Some Windows tools write backslashes between folders.
    return tuple(part for part in re.split(r"[/\\]", path) if part not in ("", "."))


def _folder_entries(root: Path) -> Iterator[Entry]:
    waiting = _children(root)
    while waiting:
        path = waiting.pop()
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode) and (children := _children(path)):
            waiting += children
            continue
        dated = datetime.fromtimestamp(max(status.st_mtime, 0)).isoformat(timespec="seconds")
        name = path.relative_to(root).as_posix()
        yield _entry(name, status.st_mode, status.st_size, dated, partial(_read_file, path))


def _children(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if os.access(folder, os.R_OK | os.X_OK) else []


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DamagedEntryError(f"it cannot be read ({error.strerror})") from error


def _open_zip(download: Path) -> zipfile.ZipFile:
    if not download.is_file():
        raise CourseError(f"There is no zip or folder at {download}.")
    try:
        with download.open("rb") as file:
            starts_as_zip = file.read(4) == b"PK\x03\x04"
    except OSError as error:
        raise CourseError(f"{download} cannot be read: {error.strerror}.") from error
    cut_short = CourseError(f"{download} is a truncated or damaged zip. Download it again.")
    try:
        archive = zipfile.ZipFile(download)
    except _ZIP_ERRORS as error:
        if starts_as_zip:
            raise cut_short from error
        raise CourseError(
            f"{download} is not a zip file. Give the zip from your LMS, or a folder of submissions."
        ) from error
    # In a truncated download, zipfile can find the index of a student's own zip instead.
    if starts_as_zip and all(info.header_offset for info in archive.infolist()):
        archive.close()
        raise cut_short
    return archive


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    named = [(_zip_name(info), info) for info in archive.infolist()]
    paths = [_parts(name)[: MAX_DEPTH + 1] for name, _ in named]
    filled_folders = {parts[:depth] for parts in paths for depth in range(len(parts))}
    for name, info in named:
        is_folder = name.endswith(("/", "\\"))
        if is_folder and _parts(name) in filled_folders:
            continue
        if problem := why_sealed(info):
            problem += "; unpack the zip and collect the folder"
        mode = stat.S_IFDIR if is_folder else info.external_attr >> 16
        dated = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*info.date_time)
        read = partial(_read_member, archive, info)
        yield _entry(name, mode, info.file_size, dated, read, problem)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 names without the flag that says so, or in an extra field."""
    if info.flag_bits & _UTF8_FLAG:
        return info.orig_filename
    raw, extra = info.orig_filename.encode("cp437"), info.extra
    while len(extra) >= 4:
        field, size = struct.unpack("<HH", extra[:4])
        if field == _UNICODE_PATH_FIELD and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
            raw = extra[9 : 4 + size]
        extra = extra[4 + size :]
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return info.orig_filename


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(info) as member:
            # A bounded read: an entry that understates its size then fails its checksum.
            return member.read(info.file_size + 1)
    except _ZIP_ERRORS as error:
        raise DamagedEntryError("it is damaged inside the zip; download it again") from error
