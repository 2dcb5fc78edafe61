"""Real commits, in the states that a checkout on Windows gets into."""

import os

import pytest

from tests.repositories import Repository, git_environment
from tests.samples import BAD, GOOD, write


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "my gäme", git_environment(tmp_path))


def test_a_commit_through_pre_commit_is_blocked(repository):
    repository.git("config", "core.autocrlf", "true")
    repository.install_hook()
    done = repository.commit({"Shaders/着色.spvasm": BAD.replace("\n", "\r\n"), "m.spv": GOOD})
    assert (done.returncode, "Shaders/着色.spvasm:11:1: error" in done.stdout) == (1, True)
    # With -a, git names its index by an absolute path.
    write(repository.folder, {"Shaders/着色.spvasm": GOOD})
    done = repository.commit(None, "-a")
    assert done.returncode == 0, done.stdout


def test_git_may_spell_a_folder_otherwise_than_the_disk(repository):
    """As after a rename that changes only the letter case, which git on Windows does not notice."""
    config = '[directory."shaders/old"]\nignore = ["arithmetic-result"]'
    names = ["shaders/m.spv", "shaders/old/n.spv"]
    repository.stage({"spvguard.toml": config} | dict.fromkeys(names, BAD))
    os.rename(repository.folder / "shaders", repository.folder / "between")
    os.rename(repository.folder / "between", repository.folder / "Shaders")
    repository.env["GIT_INDEX_FILE"] = ".git/index"
    done = repository.run("spvguard", "hook", "--format", "concise", *names)
    assert done.returncode == 1
    assert [name for name in names if name in done.stdout] == ["shaders/m.spv"]


def test_a_git_that_came_with_the_project_is_not_run(repository):
    write(repository.folder, {"git.exe": "no program", "git": "no program", "m.spv": BAD})
    done = repository.run("spvguard", "hook", "m.spv")
    assert (done.returncode, "[arithmetic-result]" in done.stdout) == (1, True)
