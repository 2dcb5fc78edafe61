import os

import pytest

from spvguard.commands.main import main
from spvguard.engine import registry, runner
from spvguard.runs.work import tasks
from spvguard.storage import paths
from tests import samples

# A new rule can then be tested before the index has been generated again.
registry.load_all()


class WorkingDirectory:
    def __fspath__(self):
        return os.getcwd()


@pytest.fixture(autouse=True, scope="session")
def base_for_tests_that_skip_the_entry_points():
    with paths.based_at(WorkingDirectory()):
        yield


@pytest.fixture(autouse=True)
def show_tracebacks_of_checks(monkeypatch):
    monkeypatch.setattr(runner, "reraise", True)
    monkeypatch.setattr(tasks, "reraise", True)


@pytest.fixture
def project(tmp_path, tmp_path_factory, monkeypatch):
    """Makes an empty repository the working directory; call it with files to write there."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPVGUARD_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    return lambda files: samples.write(tmp_path, files)


@pytest.fixture
def cli(project, capfd):
    """Runs a command line in this process."""

    def run(*arguments):
        capfd.readouterr()
        return samples.Run(main([str(argument) for argument in arguments]), *capfd.readouterr())

    return run


@pytest.fixture
def check(cli):
    """Runs `check --format json`."""
    return lambda *arguments: cli("check", "--format", "json", *arguments)
