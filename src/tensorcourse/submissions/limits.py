"""Bounds on what a submission may be and do, each well above real work."""

from dataclasses import dataclass

from tensorcourse.errors import CourseError

MB = 2**20

MAX_FILE_BYTES = 64 * MB
MAX_TOTAL_BYTES = 128 * MB
MAX_FILES = 5_000
MAX_CANDIDATES = 100
MAX_FOLDER_DEPTH = 16
MAX_ZIP_DEPTH = 2
MAX_CODE_CHARACTERS = 500_000
MAX_CODE_LINES = 20_000
MAX_CELLS = 5_000
MAX_REPLY_BYTES = 16 * MB
MAX_REPLY_STRUCTURE_BYTES = 2 * MB
MAX_WRITTEN_FILE_BYTES = 16 * MB


class UnreadableError(CourseError):
    """A file or folder holds nothing that can be graded."""


@dataclass(frozen=True)
class Limits:
    """`seconds` is for each exercise and each statement; `memory` is on top of torch's own."""

    seconds: float
    memory: int = 1024 * MB
