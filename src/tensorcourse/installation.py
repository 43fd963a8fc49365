"""The environment that the course is installed in."""

import os
import sysconfig


def put_our_commands_on_path() -> None:
    """For programs that we start, when the user has not activated the environment."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if not path.startswith(scripts + os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
