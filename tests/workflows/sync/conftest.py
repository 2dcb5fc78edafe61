import shlex
import subprocess
from pathlib import Path

import pytest

from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.model.sources import relative
from spvguard.storage import paths

SHADER = "#version 450\nvoid main() {}\n"


@pytest.fixture
def shaders(project):
    """Writes an empty shader under each name."""
    return lambda *names: project(dict.fromkeys(names, SHADER))


@pytest.fixture
def git(project):
    def run(*arguments):
        subprocess.run(["git", *arguments], check=True, capture_output=True)

    run("init", "-q")
    return run


@pytest.fixture
def declared(project):
    """The compilations that `check` would find, each as a line."""

    def lines():
        top = Path.cwd()
        with paths.based_at(top):
            config = Project(Overrides())
            jobs = [config.job(path.name, path) for path in top.rglob("*") if path.is_file()]
        return sorted(line(top, compilation) for job in jobs for compilation in job.compilations)

    return lines


def line(top, compilation):
    words = [
        relative(compilation.source, top),
        compilation.compiler,
        compilation.target_env,
        compilation.stage and f"{compilation.stage}:{compilation.entry}",
        *compilation.args,
        *(f"-I{relative(folder, top)}" for folder in compilation.include_dirs),
        *(f"{name}={value}" for name, value in sorted(compilation.defines.items())),
        compilation.output and f"to:{relative(compilation.output, top)}",
    ]
    return shlex.join(filter(None, words))


@pytest.fixture
def synced(cli, declared):
    """Runs `sync`, which must understand all, and gives the lines of `declared`."""

    def run(*arguments):
        done = cli("sync", *arguments)
        assert done.code == 0 and "Left out" not in done.out, done
        assert cli("sync", "--check", *arguments).code == 0
        return declared()

    return run
