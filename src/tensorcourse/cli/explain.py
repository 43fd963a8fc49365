"""The command that explains a script."""

import atexit
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from functools import partial
from pathlib import Path

import click

from tensorcourse.cli.common import ANY_PATH, json_option, print_json
from tensorcourse.errors import CourseError


@contextmanager
def _prints_on_stderr() -> Iterator[None]:
    """Keep standard output clear of a script's prints, its child processes' and its last words."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
        atexit.register(setattr, sys, "stdout", sys.stderr)


def _run_as_main(script: Path) -> None:
    arguments, path = sys.argv, sys.path[:]
    sys.argv, sys.path[:] = [str(script)], [str(script.parent), *path]
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as leaving:
        if leaving.code:
            raise
    finally:
        sys.argv, sys.path[:] = arguments, path


@click.command()
@click.argument("file", type=ANY_PATH)
@json_option
def explain(file: Path, as_json: bool) -> None:
    """Run a Python script, and show its steps and any silent bugs in it."""
    if file.suffix == ".ipynb":
        raise CourseError(f"{file} is a notebook. Open it, and start a cell with %%explain.")
    file.open("rb").close()  # A missing file is the command's error, not the script's.
    from tensorcourse.learner.explaining import Explanation

    script = file.resolve()
    with _prints_on_stderr() if as_json else nullcontext():
        explanation = Explanation(
            f"explain {file.name}", partial(_run_as_main, script), str(script)
        )
    if as_json:
        print_json(**explanation.as_json())
    else:
        explanation.show()


COMMANDS: tuple[click.Command, ...] = (explain,)
