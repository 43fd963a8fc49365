"""The command that explains a script."""

import click

COMMANDS: tuple[click.Command, ...] = ()
