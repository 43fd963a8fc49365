"""Options and output that several commands share."""

import json
from pathlib import Path
from typing import Any

import click

from tensorcourse.judging.timing import DEFAULT_SECONDS

JSON_FORMAT = 1
ANY_PATH = click.Path(path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True, max=3600),
    default=DEFAULT_SECONDS,
    show_default=True,
    metavar="S",
    help="Seconds that each exercise may take.",
)


def print_json(**fields: Any) -> None:
    click.echo(json.dumps({"format": JSON_FORMAT, **fields}))
