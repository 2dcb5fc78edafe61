import pytest

from spvguard.rules import engine


@pytest.fixture(autouse=True)
def show_tracebacks_of_checks(monkeypatch):
    monkeypatch.setattr(engine, "reraise", True)
