import pytest

from tests.inputs.captures.writer import ArchiveWriter


@pytest.fixture
def archive():
    return ArchiveWriter()


@pytest.fixture
def findings(project, check):
    """Checks an archive, and gives its diagnostics."""

    def run(content, *arguments):
        project({"game.foz": bytes(content)})
        done = check("game.foz", "--profile", "vulkan1.3", "--jobs", "1", *arguments)
        assert done.code < 2, done.err or done.out
        return done.files["game.foz"]

    return run


@pytest.fixture
def names(findings):
    """The same, as VUID numbers or rule ids."""
    return lambda *arguments: [
        found["vuid"][-5:] if found["vuid"] else found["rule"] for found in findings(*arguments)
    ]
