"""Open JupyterLab on a workspace's index."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from tensorcourse.installation import put_our_commands_on_path
from tensorcourse.learner.workspace import Workspace

_INDEX = "/lab/tree/course/index.ipynb"
# They hide the news prompt and nbgrader's tools for instructors, and keep explorers on saving.
_LAB_DEFAULTS = Path(__file__).with_name("jupyter")


def lab_command(workspace: Workspace, port: int | None, browser: bool) -> list[str]:
    command = [sys.executable, "-m", "jupyterlab", "--ip=127.0.0.1"]
    command += [
        f"--ServerApp.root_dir={workspace.root.resolve()}",
        f"--LabApp.default_url={_INDEX}",
    ]
    # The course works offline, so no search for extensions.
    command.append("--LabApp.extension_manager=readonly")
    if port is not None:
        command += [f"--port={port}", "--ServerApp.port_retries=0"]
    if not browser:
        command.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    return command


def open_lab(workspace: Workspace, port: int | None, browser: bool) -> NoReturn:
    command = lab_command(workspace, port, browser)
    # So that a terminal in JupyterLab finds the `tensorcourse` command.
    put_our_commands_on_path()
    places = (os.environ.get("JUPYTER_CONFIG_PATH"), str(_LAB_DEFAULTS))
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, places))
    # nbgrader's extension logs an error unless the server starts in its own root.
    os.chdir(workspace.root)
    sys.stdout.flush()
    if sys.platform == "win32":
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
