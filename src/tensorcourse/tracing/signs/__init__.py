"""The signs by which the catalogue's misconceptions show in a history."""

from tensorcourse.tracing.history import History
from tensorcourse.tracing.records import Finding


def findings_in(history: History) -> tuple[Finding, ...]:
    return ()
