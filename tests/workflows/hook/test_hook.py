"""Real commits through the real pre-commit, with the hook installed from this repository."""

import pytest

from tests.repositories import Repository, git_environment
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, write
from tests.workflows.build.builds import ALLOW_OFFSET, copy_repository

pytestmark = pytest.mark.xdist_group("pre-commit")


@pytest.fixture(scope="module")
def hook_source(tmp_path_factory):
    """A commit of the working tree, so that uncommitted changes are tested too."""
    home = tmp_path_factory.mktemp("hook")
    env = git_environment(home)
    env.pop("PYTHONPATH", None)
    source = Repository(copy_repository(home / "source"), env)
    source.commit({})
    return source


@pytest.fixture
def repository(hook_source, tmp_path):
    repository = Repository(tmp_path, hook_source.env)
    revision = hook_source.run("git", "rev-parse", "HEAD").stdout.strip()
    config = (
        f"repos:\n- repo: {hook_source.folder.as_posix()}\n  rev: {revision}\n  hooks:\n"
        "  - id: spvguard\n    args: [--target-env, vulkan1.3]\n"
    )
    repository.run("pre-commit", "install")
    first = repository.commit({".pre-commit-config.yaml": config, "notes.txt": "no shader"})
    assert first.returncode == 0, first.stdout
    return repository


def test_bad_shaders_of_any_name_block_the_commit(repository):
    names = ["a b/ü.spv", "-x.spv", "@y.spv", "LOUD.SPV", "text.SpvAsm"]
    done = repository.commit(dict.fromkeys(names, OFFSET) | {"empty.spv": b""})
    assert done.returncode == 1
    assert [name for name in [*names, "empty.spv"] if f"{name}:" not in done.stdout] == []
    assert done.stdout.count(OFFSET_VUID) == len(names)
    assert repository.commit(dict.fromkeys([*names, "empty.spv"], GOOD)).returncode == 0


def test_what_is_staged_is_judged(repository):
    repository.stage({"m.spv": BAD})
    write(repository.folder, {"m.spv": GOOD})
    assert repository.commit().returncode == 1
    repository.stage({"m.spv": GOOD})
    write(repository.folder, {"m.spv": BAD})
    assert repository.commit().returncode == 0


def test_include_and_exclude_are_honoured(repository):
    config = 'exclude = ["vendor/"]\ninclude = ["*.shader"]'
    assert repository.commit({"spvguard.toml": config, "vendor/m.spv": BAD}).returncode == 0
    assert repository.commit({"m.shader": BAD}).returncode == 1


def test_old_errors_block_neither_another_change_nor_their_deletion(repository):
    repository.commit({"a/m.spv": BAD}, "--no-verify")
    assert repository.commit({"a/notes.json": "{}", "b/spvguard.toml": ""}).returncode == 0
    repository.run("git", "rm", "a/m.spv")
    assert repository.commit().returncode == 0


@pytest.mark.parametrize("change", ["edit", "delete", "rename"])
def test_a_config_change_alone_rechecks_the_tracked_modules(repository, change):
    assert repository.commit({"a/spvguard.toml": ALLOW_OFFSET, "a/b/m.spv": OFFSET}).returncode == 0
    if change == "edit":
        repository.stage({"a/spvguard.toml": ""})
    elif change == "delete":
        repository.run("git", "rm", "a/spvguard.toml")
    else:
        repository.run("git", "mv", "a/spvguard.toml", "a/other.toml")
    write(repository.folder, {"a/untracked.spv": BAD})
    done = repository.commit()
    assert done.returncode == 1
    assert "a/b/m.spv" in done.stdout
    assert "untracked" not in done.stdout


def test_a_change_to_a_file_that_a_config_reads_rechecks(repository):
    profile = '{"capabilities": {}, "profiles": {"P": {"api-version": "%s", "capabilities": []}}}'
    files = {"a/spvguard.toml": 'profiles = ["../d.json"]', "a/m.spvasm": "; Version: 1.6\n" + GOOD}
    assert repository.commit(files | {"d.json": profile % "1.3.0"}).returncode == 0
    assert "a/m.spvasm" in repository.commit({"d.json": profile % "1.1.0"}).stdout


def test_a_config_change_passes_over_what_a_sparse_checkout_lacks(repository):
    assert repository.commit({"a/m.spv": GOOD, "b/m.spv": GOOD}).returncode == 0
    repository.run("git", "sparse-checkout", "set", "a")
    assert not (repository.folder / "b/m.spv").exists()
    assert repository.commit({"spvguard.toml": ""}).returncode == 0


def test_a_typo_in_a_profile_that_nothing_uses_yet_blocks_its_commit(repository):
    assert repository.commit({"m.spv": GOOD}).returncode == 0
    done = repository.commit({"spvguard.toml": '[profile.later]\nfeatures = ["shaderInt46"]'})
    assert done.returncode == 1
    assert "unknown feature 'shaderInt46'" in done.stdout


def test_the_baseline_applies_and_its_deletion_rechecks(repository):
    baseline = (
        '{"version": 1, "errors": [{"path": "m.spv", "rule": "arithmetic-result", "count": 1}]}'
    )
    assert repository.commit({"m.spv": BAD, "spvguard-baseline.json": baseline}).returncode == 0
    repository.run("git", "rm", "spvguard-baseline.json")
    assert repository.commit().returncode == 1
