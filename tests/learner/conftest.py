import pytest

from tensorcourse.learner.workspace import Workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    made = Workspace(tmp_path / "my work")
    made.top_up()
    monkeypatch.chdir(made.root / "exercises")
    return made
