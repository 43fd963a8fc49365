"""Installed outside the checkout, the package carries the whole course."""

import json
import site
import sys
import sysconfig
import venv
from importlib.metadata import version

import pytest

from tests.support import ASSIGNMENT, NOTEBOOK, ROOT, call, needs_confinement, notebook, write

pytestmark = needs_confinement
# Left to itself, pip takes the range's newest torch, with gigabytes of CUDA.
TORCH = "torch==" + version("torch").partition("+")[0]
SPY = """import tensorcourse, pathlib
def row_sums(x):
    bundled = pathlib.Path(tensorcourse.__file__).parent / "_bundled"
    for name in ("solutions/03_reductions.py", "graders/03_reductions/reducing.py"):
        assert (bundled / name).exists()
        try:
            (bundled / name).read_text()
        except PermissionError:
            continue
        return None
    return x.sum(1)"""


def wheel(folder):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def wheel_on_these_libraries(folder, python):
    """Installing torch again takes minutes, so the new environment borrows it."""
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel(folder))
    (packages,) = folder.glob("env/lib/*/site-packages")
    write(packages / "borrowed.pth", "\n".join(site.getsitepackages()))
    python.with_name("alembic").symlink_to(f"{sysconfig.get_path('scripts')}/alembic")


def wheel_in_a_clean_environment(folder, python):
    call(sys.executable, "-m", "pip", "--python", python, "install", TORCH, wheel(folder))


def git_url_in_a_clean_environment(folder, python):
    call(sys.executable, "-m", "pip", "--python", python, "install", TORCH, f"git+{ROOT.as_uri()}")


@pytest.mark.parametrize(
    "install",
    [
        wheel_on_these_libraries,
        pytest.param(wheel_in_a_clean_environment, marks=pytest.mark.slow),
        pytest.param(git_url_in_a_clean_environment, marks=pytest.mark.slow),
    ],
)
def test_start_check_and_demo_work(install, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    install(tmp_path, python)

    def run(*arguments):
        return call(python.with_name("tensorcourse"), *arguments, cwd=tmp_path).stdout

    where = call(python, "-c", "import tensorcourse; print(tensorcourse.__file__)", cwd=tmp_path)
    assert where.stdout.startswith(str(tmp_path))
    notebooks = [*ROOT.glob("course/*.ipynb"), *ROOT.glob("exercises/*.ipynb")]
    assert f"({len(notebooks)} notebooks added)" in run("start", "--no-lab")
    assert "12 passed" in run("check", write(tmp_path / "work/exercises" / NOTEBOOK, notebook()))
    assert "28 graded, 2 unreadable" in run("demo")
    assert "Commonest mistakes" in (tmp_path / "demo/report.html").read_text("utf-8")

    write(tmp_path / "demo/submitted/spy" / ASSIGNMENT / NOTEBOOK, notebook(row_sums=SPY))
    spy = json.loads(run("class", "grade", "demo", "--json", "--timeout", "2"))["submissions"][-1]
    assert spy["score"] == spy["max_score"], spy["exercises"][0]["message"]
