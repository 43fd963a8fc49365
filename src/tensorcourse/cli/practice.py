"""Commands for drills and review."""

import click

COMMANDS: tuple[click.Command, ...] = ()
