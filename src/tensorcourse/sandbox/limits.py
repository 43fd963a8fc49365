"""Bounds on what student code may do, each well above real work."""

from dataclasses import dataclass

from tensorcourse.storage import MB

MAX_REPLY_BYTES = 16 * MB
MAX_REPLY_STRUCTURE_BYTES = 2 * MB
MAX_WRITTEN_FILE_BYTES = 16 * MB


@dataclass(frozen=True)
class Limits:
    """`seconds` is for each exercise and each statement; `memory` is on top of torch's own."""

    seconds: float
    memory: int = 1024 * MB
