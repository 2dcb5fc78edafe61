"""A commit that touches no shader is answered from what the hook read for an earlier one."""

import os
from pathlib import Path

import pytest

from tests.platforms.marks import not_on_windows
from tests.repositories import Repository, git_environment
from tests.samples import BAD, GOOD, compile_glsl, write
from tests.workflows.recalling import let_files_settle, spvguard

FILES = {"README.md": "one", "src/main.h": "", "s/good.spv": GOOD, "s/old.spv": BAD}
SHADER = "#version 450\nvoid main() {}\n"


class Committer:
    def __init__(self, repository):
        self.repository = repository
        self.env = repository.env | {"GIT_INDEX_FILE": ".git/index", "PRE_COMMIT": "1"}

    def hook(self, *arguments):
        return spvguard("hook", *arguments, env=self.env, cwd=self.repository.folder)

    def commit(self, files, *options):
        """Holds the hook to one without a record, and commits whatever it says."""
        self.repository.stage(files)
        let_files_settle()
        done = self.hook(*options, *files)
        assert done.result == self.hook("--no-cache", *options, *files).result
        self.repository.commit_unchecked(None)
        return done

    def start(self, files):
        self.repository.commit_unchecked(FILES | files)
        assert not self.commit({"README.md": "two"}).is_recalled


@pytest.fixture
def committer(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "project", git_environment(tmp_path))
    monkeypatch.chdir(repository.folder)
    return Committer(repository)


def test_edited_and_new_files_that_no_check_reads_need_no_config(committer):
    committer.start({"spvguard.toml": 'target-env = "vulkan1.3"'})
    assert committer.commit({"README.md": "three"}).is_recalled
    assert committer.commit({"s/notes.txt": "", "src/main.cpp": ""}).is_recalled


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({}, {"s/good.spv": BAD}),
        ({}, {"s/NEW.SPV": BAD}),
        ({}, {"s/spvguard.toml": ""}),
        ({}, {".gitattributes": ""}),
        ({"spvguard.toml": 'include = ["*.txt"]'}, {"s/new.txt": BAD}),
        ({"spvguard.toml": '[files."s/*"]\ninclude = ["*.txt"]'}, {"s/new.txt": BAD}),
    ],
)
def test_what_can_matter_is_checked(committer, before, change):
    committer.start(before)
    assert committer.commit(change).result[0] == 1


def test_what_was_committed_past_the_hook_counts(committer):
    committer.start({"data.txt": GOOD})
    committer.repository.commit_unchecked({"spvguard.toml": 'include = ["*.txt"]'})
    assert committer.commit({"data.txt": BAD}).result[0] == 1


def test_a_deletion_is_not_missed(committer):
    committer.start({"spvguard.toml": 'ignore = ["arithmetic-result"]'})
    os.remove("spvguard.toml")
    assert committer.commit({"README.md": "three"}).result[0] == 1


def test_other_options_are_another_run(committer):
    committer.start({})
    assert not committer.commit({"README.md": "three"}, "--quiet").is_recalled
    assert not committer.commit({"README.md": "four"}).is_recalled


def test_a_header_of_any_name_is_no_bystander(committer):
    source = '#version 450\n#include "body.txt"\n'
    config = '[[source]]\nfiles = ["*.comp"]'
    committer.start({"spvguard.toml": config, "a.comp": source, "body.txt": "void main() {}"})
    assert committer.commit({"README.md": "three"}).is_recalled
    assert committer.commit({"body.txt": "broken"}).result[0] == 1


def test_only_the_sources_that_a_module_mentions_matter(committer):
    write(".", {"a.comp": SHADER})
    compile_glsl("a.comp", "a.spv", "-g")
    committer.start({})
    assert not committer.commit({"src/main.h": "1"}).is_recalled
    # This run has the names from the cache, and loads no module.
    Path(".git/spvguard-bystanders").unlink()
    committer.commit({"src/main.h": "2"})
    assert committer.commit({"src/main.h": "3"}).is_recalled
    assert "stale-module" in committer.commit({"a.comp": SHADER + "int n;"}).result[1]


@not_on_windows("Windows has no change times, so nothing read from the disk is saved there")
def test_by_hand_the_working_tree_counts(committer):
    committer.env = committer.repository.env
    committer.start({"spvguard.toml": "", "data.txt": BAD})
    assert committer.hook("data.txt").is_recalled
    Path("spvguard.toml").write_text('include = ["*.txt"]')
    assert committer.hook("data.txt").result[0] == 1


def test_a_submodule_is_no_bystander(committer):
    library = Repository(committer.repository.folder / "lib", committer.repository.env)
    library.commit_unchecked({"m.spv": GOOD})
    committer.start({})
    assert committer.commit({"README.md": "three"}).is_recalled
    library.commit_unchecked({"m.spv": BAD})
    assert not committer.commit({"README.md": "four"}).is_recalled
