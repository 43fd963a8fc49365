"""Options and output that several commands share."""

import json
from pathlib import Path
from typing import Any

import click

from tensorcourse.errors import CourseError
from tensorcourse.probing.timing import DEFAULT_SECONDS

JSON_FORMAT = 1
ANY_PATH = click.Path(path_type=Path)


def _seconds(_context: click.Context, _option: click.Parameter, seconds: float) -> float:
    # click's FloatRange lets nan through, with which nothing would ever time out.
    if not 0 < seconds <= 3600:
        raise CourseError(f"--timeout must be above 0 and at most 3600 seconds, not {seconds:g}.")
    return seconds


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
timeout_option = click.option(
    "--timeout",
    type=float,
    callback=_seconds,
    default=DEFAULT_SECONDS,
    show_default=True,
    metavar="S",
    help="Seconds that each exercise may take.",
)


def print_json(**fields: Any) -> None:
    click.echo(json.dumps({"format": JSON_FORMAT, **fields}))
