"""The conda route, followed as environment.yml describes it."""

import os
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = ROOT / "environment.yml"
PIP_LINE = "python -m pip install --no-deps --no-build-isolation -e ."


def test_environment_has_the_projects_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    listed = yaml.safe_load(ENVIRONMENT.read_text("utf-8"))["dependencies"]
    everywhere = {spec for spec in project["dependencies"] if "sys_platform" not in spec}
    as_pip_names = {spec.replace(" ", "").replace("pytorch-cpu", "torch") for spec in listed}
    assert everywhere | {"python" + project["requires-python"]} <= as_pip_names


@pytest.mark.parametrize("name", ["environment.yml", "docs/installing.md"])
def test_users_are_given_the_tested_pip_line(name):
    assert PIP_LINE in (ROOT / name).read_text("utf-8")


@pytest.mark.slow
def test_default_tests_pass_in_a_new_environment(tmp_path):
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        pytest.skip("none of micromamba, mamba and conda is on PATH")
    prefix = tmp_path / "env"
    outer = ("PYTEST_", "PYTHONPATH", "VIRTUAL_ENV", "TENSORCOURSE_REQUIRE_BROWSER")
    env = {name: value for name, value in os.environ.items() if not name.startswith(outer)}
    env["CONDA_ALWAYS_YES"] = env["MAMBA_ALWAYS_YES"] = "true"

    def call(*arguments):
        done = subprocess.run(
            [conda, *arguments], cwd=ROOT, env=env, capture_output=True, text=True, timeout=3600
        )
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
        return done.stdout

    def inside(line):
        return call("run", "-p", prefix, *shlex.split(line))

    try:
        call("env", "create", "-p", prefix, "-f", ENVIRONMENT)
        inside(PIP_LINE)
        assert "Installer: conda" in inside("python -m pip show --verbose torch")
        assert "check" in inside("tensorcourse --help")
        assert " passed" in inside("python -m pytest -q -n 2 --dist loadgroup")
    finally:
        shutil.rmtree(prefix, ignore_errors=True)  # pytest would keep these gigabytes.
