import pytest


@pytest.fixture
def drawn(capsys):
    """Call a drawing function, and return what it printed."""

    def call(function, *args, **kwargs):
        assert function(*args, **kwargs) is None
        return capsys.readouterr().out

    return call
