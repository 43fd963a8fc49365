"""A time limit for an answer that runs in our own process, as in a notebook."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

DEFAULT_SECONDS = 5.0
# A GPU's first use loads its driver and libraries.
GPU_START_SECONDS = 30.0
_REPEAT_SECONDS = 0.1


class OutOfTime(BaseException):
    """Raised into an answer that has used up its time."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTime after this much CPU time. Windows has no such timer: use the stop button."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise OutOfTime

    previous = signal.signal(signal.SIGPROF, interrupt)
    # It repeats, because the answer may swallow the first one in a bare `except`.
    signal.setitimer(signal.ITIMER_PROF, seconds, _REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous or signal.SIG_DFL)
