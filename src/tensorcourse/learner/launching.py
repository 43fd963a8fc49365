"""Open JupyterLab on a workspace's index."""

import os
import subprocess
import sys
from typing import NoReturn

from tensorcourse.installation import put_our_commands_on_path
from tensorcourse.learner.workspace import Workspace

_INDEX = "/lab/tree/course/index.ipynb"


def lab_command(workspace: Workspace, port: int | None, browser: bool) -> list[str]:
    command = [sys.executable, "-m", "jupyterlab", "--ip=127.0.0.1"]
    command += [
        f"--ServerApp.root_dir={workspace.root.resolve()}",
        f"--LabApp.default_url={_INDEX}",
    ]
    # The course works offline: no news feed, update check or extension search.
    command += [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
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
    sys.stdout.flush()
    if sys.platform == "win32":
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
