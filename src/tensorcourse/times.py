"""Read a time that a person or a program wrote, without guessing at its zone or its date."""

import re
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from tensorcourse.errors import CourseError

# CST and IST are left out: each names several zones.
HOURS_FROM_UTC = {
    **{"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "AEST": 10, "AEDT": 11},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_ZONE_AT_THE_END = re.compile(r"(?i)(?<=[\d\s])(?![ap]\.?m\.?$)[a-z][a-z_]*(?:/[\w+-]+)*$")
_ANY_TWO_DAYS = (datetime(2001, 1, 1), datetime(2002, 2, 2))


def parse_time(text: str) -> datetime:
    """In UTC and without a zone, as nbgrader stores times. With no zone given, it is UTC."""
    # To dateutil, UTC+2 means two hours behind.
    clock = re.sub(r"(?i)(?:UTC|GMT)(?=[+-]\d)", " ", text.strip())
    zone: tzinfo | None = UTC
    if named := _ZONE_AT_THE_END.search(clock):
        clock, zone = clock[: named.start()], _zone(named[0])
    day_may_lead = bool(re.match(r"\d\d?[-/.]", clock))
    try:
        readings = {
            parser.parse(clock, default=default, dayfirst=day_first and day_may_lead)
            for default, day_first in zip(_ANY_TWO_DAYS, (False, True), strict=True)
        }
    except (ValueError, OverflowError):
        raise CourseError(f"{text!r} is not a time. Write it as 2031-03-01 12:00 UTC.") from None
    if len(readings) > 1:
        raise CourseError(f"{text!r} could be several dates. Write it as 2031-03-01 12:00 UTC.")
    time = readings.pop()
    if not (time.tzinfo or zone):
        raise CourseError(
            f"{text!r} has an unknown or ambiguous time zone. Use a name such as America/Chicago, "
            "or an offset such as -0600."
        )
    return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)


def _zone(name: str) -> tzinfo | None:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        hours = (HOURS_FROM_UTC | {"Z": 0}).get(name.upper())
        return None if hours is None else timezone(timedelta(hours=hours))
