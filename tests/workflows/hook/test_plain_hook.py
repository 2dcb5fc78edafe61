"""`spvguard hook` without pre-commit, in the many shapes that a repository can have."""

import os
import sys

import pytest

from spvguard.storage.git import Repository as Git
from tests.platforms.marks import needs_links
from tests.repositories import Repository, git_environment
from tests.samples import BAD, GOOD, SPVGUARD, write

ERROR = "[arithmetic-result]"
#: Stores text that is no module, and leaves it so when it is told to skip.
FAKE_LFS = """\
import base64, os, sys
data = sys.stdin.buffer.read()
if sys.argv[1] == "clean":
    data = base64.b16encode(data)
elif "--skip" not in sys.argv and os.environ.get("GIT_LFS_SKIP_SMUDGE") != "1":
    data = base64.b16decode(data)
sys.stdout.buffer.write(data)
"""


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "work", git_environment(tmp_path))


@pytest.fixture
def hook(repository, cli, monkeypatch):
    """Stages files, and runs the hook in this process."""
    monkeypatch.chdir(repository.folder)
    for name in os.environ.keys() - repository.env.keys():
        monkeypatch.delenv(name)
    for name, value in repository.env.items():
        monkeypatch.setenv(name, value)

    def run(files):
        repository.stage(files)
        return cli("hook")

    return run


def test_without_names_it_checks_what_is_staged(repository, hook):
    repository.commit_unchecked({"old.spv": BAD})
    done = hook({"new.spv": BAD})
    assert (done.code, done.out.count(ERROR)) == (1, 1)


def test_a_conflict_is_no_pass(repository, hook, cli):
    repository.commit_unchecked({"notes": ""})
    for branch in ("theirs", "ours"):
        repository.git("switch", "-c", branch, "main")
        repository.commit_unchecked({"notes": branch})
    repository.run("git", "merge", "theirs")
    done = cli("hook")
    assert (done.code, "merge conflicts" in done.err) == (2, True)


def test_a_folder_stands_for_its_tracked_files(repository, hook, cli):
    repository.commit_unchecked({"a/b/m.spv": BAD, "c/m.spv": BAD})
    write(repository.folder, {"a/untracked.spv": BAD})
    assert cli("hook", "a").out.count(ERROR) == 1


@pytest.mark.parametrize("is_linked", [False, True], ids=["main worktree", "linked worktree"])
def test_a_hook_may_change_to_a_subfolder(repository, is_linked):
    repository.commit_unchecked({"game/m.spv": GOOD})
    script = repository.folder / ".git/hooks/pre-commit"
    command = " ".join(f"'{word}'" for word in SPVGUARD)
    script.write_text(f"#!/bin/sh\ncd game && {command} hook\n", newline="\n")
    script.chmod(0o755)
    if is_linked:
        repository.git("worktree", "add", "../linked")
        repository.folder = repository.folder.parent / "linked"
    done = repository.commit({"game/m.spv": BAD, "other/m.spv": BAD})
    assert (done.returncode, done.stdout.count(ERROR)) == (1, 1)
    assert "game/" not in done.stdout


@pytest.mark.parametrize(("option", "variable"), [(" --skip", "0"), ("", "1")])
def test_lfs_is_filled_in_although_the_user_skips_that(
    repository, hook, monkeypatch, tmp_path, option, variable
):
    write(tmp_path, {"lfs.py": FAKE_LFS})
    program = f"'{sys.executable}' '{tmp_path / 'lfs.py'}'"
    repository.git("config", "filter.lfs.clean", f"{program} clean")
    repository.git("config", "filter.lfs.smudge", f"{program} smudge{option}")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", variable)
    assert ERROR in hook({".gitattributes": "*.spv filter=lfs -text", "m.spv": BAD}).out


@needs_links
def test_an_edited_module_is_also_checked_where_it_is_linked(repository, hook):
    lenient = {"a/spvguard.toml": 'ignore = ["arithmetic-result"]', "a/m.spv": GOOD}
    os.symlink("a/m.spv", repository.folder / "link.spv")
    repository.commit_unchecked(lenient)
    assert "link.spv" in hook({"a/m.spv": BAD}).out


@pytest.fixture
def checkouts(monkeypatch):
    """The files that each run of git has checked out."""
    runs, run = [], Git.run

    def recorded(self, *arguments, **more):
        if "checkout-index" in arguments:
            runs.append(more["given"].decode().split("\0")[:-1])
        return run(self, *arguments, **more)

    monkeypatch.setattr(Git, "run", recorded)
    return runs


def test_a_header_costs_only_the_modules_that_name_it(repository, hook, checkouts):
    source = '%file = OpString "lit.h"\nOpSource GLSL 450 %file "old"\n%void ='
    files = {"debug.spv": GOOD.replace("%void =", source), "bare.spv": GOOD, "lit.h": "old"}
    repository.commit_unchecked(files)
    hook({"engine.h": "one"})
    checkouts.clear()
    assert "Checked 0" in hook({"engine.h": "two"}).out
    assert checkouts == []
    assert "[stale-module]" in hook({"lit.h": "new"}).out
    assert not any("bare.spv" in checkout for checkout in checkouts)


def test_the_headers_of_a_folder_are_checked_out_together(repository, hook, checkouts):
    headers = {f"common/{n}.glsl": "" for n in range(20)}
    source = "".join(f'#include "{name}"\n' for name in headers)
    config = '[[source]]\nfiles = ["*.comp"]'
    repository.commit_unchecked({"spvguard.toml": config, "m.comp": source, **headers})
    assert hook({"README": ""}).code == 0
    assert headers.keys() <= {name for checkout in checkouts for name in checkout}
    assert len(checkouts) <= 4
