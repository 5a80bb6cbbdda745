import pytest


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """An internal error fails the test with its traceback, and the developer's own settings change nothing."""
    monkeypatch.setenv("DEBUGAUDIT_TRACEBACK", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
