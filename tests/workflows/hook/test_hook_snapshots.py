"""The hook judges what a fresh clone would check out, whatever the working tree holds."""

import json
import os
import sys

import pytest

from tests.platforms.marks import needs_links, needs_native_git
from tests.repositories import LOCAL_HOOK, Repository, git_environment
from tests.runs.pipelines.shaders import UNWRITTEN, fragment, vertex
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, binary, write
from tests.workflows.build.builds import ALLOW_OFFSET

ERROR = "[arithmetic-result]"
#: The constant's bytes are CR LF, so a conversion of line ends damages the module.
WITH_CRLF = GOOD.replace("OpConstant %uint 1", "OpConstant %uint 0x0A0D")
ACROSS_FOLDERS = '[[pipeline]]\nstages = ["vert/{name}.spv", "frag/{name}.spv"]'


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "work", git_environment(tmp_path))
    repository.install_hook()
    return repository


@pytest.fixture
def with_remote(repository, tmp_path):
    repository.git("init", "-q", "--bare", "-b", "main", tmp_path / "remote")
    repository.git("remote", "add", "origin", tmp_path / "remote")
    return repository


def blocked(done, words):
    return done.returncode == 1 and words in done.stdout


def test_a_module_that_git_damages_is_blocked(repository):
    done = repository.commit({".gitattributes": "* text eol=lf", "m.spv": WITH_CRLF})
    assert blocked(done, "newline conversion")
    assert blocked(repository.run("pre-commit", "run"), "newline conversion")
    assert repository.run("pre-commit", "run", "--all-files").returncode == 0
    assert repository.run("pre-commit", "run", "--files", "m.spv").returncode == 0
    repository.git("rm", "--cached", "m.spv")
    assert repository.commit({".gitattributes": "* text eol=lf\n*.spv binary"}).returncode == 0


def test_an_attribute_that_will_damage_a_module_in_every_clone_is_blocked(repository):
    repository.commit_unchecked({"a/m.spv": GOOD.replace("%uint 1", "%uint 10")})
    write(repository.folder, {".gitattributes": "* text eol=crlf"})
    repository.git("add", ".gitattributes")
    assert blocked(repository.commit(), "newline conversion")


@needs_native_git
def test_a_module_behind_a_filter_like_that_of_lfs_is_judged_by_its_content(repository):
    for step, name in [("clean", "b16encode"), ("smudge", "b16decode")]:
        code = (
            f"import base64, sys; sys.stdout.buffer.write(base64.{name}(sys.stdin.buffer.read()))"
        )
        repository.git("config", f"filter.store.{step}", f"'{sys.executable}' -c '{code}'")
    done = repository.commit({".gitattributes": "*.spv filter=store -text", "m.spv": GOOD})
    assert done.returncode == 0, done.stdout
    assert repository.git("show", "HEAD:m.spv").startswith("03022307")
    assert blocked(repository.commit({"m.spv": BAD}), ERROR)


def test_a_config_that_is_not_added_does_not_count(repository):
    repository.stage({"m.spv": OFFSET})
    write(repository.folder, {"spvguard.toml": ALLOW_OFFSET})
    assert blocked(repository.commit(), OFFSET_VUID)


def test_a_commit_of_named_paths_is_judged_without_the_rest_of_the_index(repository):
    repository.commit_unchecked({"a.spv": GOOD, "b.spv": GOOD})
    repository.stage({"a.spv": WITH_CRLF, "b.spv": BAD})
    assert repository.commit(None, "a.spv").returncode == 0
    assert blocked(repository.commit(None, "-a"), "b.spv")


@pytest.mark.parametrize("how", [["--all-files"], ["--files", "m.spv"]])
def test_a_run_by_hand_judges_the_working_tree(repository, how):
    repository.commit_unchecked({"m.spv": GOOD})
    write(repository.folder, {"m.spv": BAD})
    assert blocked(repository.run("pre-commit", "run", *how), ERROR)


@pytest.mark.parametrize("remote_has_main", [True, False])
def test_a_push_judges_the_branch_that_is_pushed(with_remote, remote_has_main):
    repository = with_remote
    repository.commit_unchecked({"m.spv": GOOD})
    if remote_has_main:
        repository.git("push", "origin", "main")
    for branch, text in [("bad", BAD), ("good", WITH_CRLF)]:
        repository.git("switch", "-c", branch, "main")
        repository.commit_unchecked({"m.spv": text})
    assert blocked(repository.run("git", "push", "origin", "bad"), ERROR)
    repository.git("switch", "bad")
    assert repository.run("git", "push", "origin", "good").returncode == 0


def test_a_push_judges_a_module_that_only_that_branch_has(with_remote):
    repository = with_remote
    repository.git("push", "origin", "main")
    repository.git("switch", "-c", "feature")
    repository.commit_unchecked({"new/m.spv": BAD, "notes.txt": ""})
    repository.git("switch", "main")
    assert blocked(repository.run("git", "push", "origin", "feature"), "new/m.spv")


def test_a_range_without_a_merge_base_is_compared_directly(with_remote, tmp_path):
    repository = with_remote
    repository.commit_unchecked({"m.spv": GOOD})
    repository.git("switch", "-c", "feature")
    repository.commit_unchecked({"m.spv": BAD})
    repository.git("push", "--no-verify", "origin", "main", "feature")
    remote = (tmp_path / "remote").as_uri()
    repository.git("clone", "--depth", "1", "--no-single-branch", remote, tmp_path / "shallow")
    shallow = Repository(tmp_path / "shallow", repository.env)
    span = ["--from-ref", "origin/main", "--to-ref", "origin/feature"]
    assert blocked(shallow.run("pre-commit", "run", *span), ERROR)


@needs_links
def test_the_target_of_a_linked_config_counts(repository):
    write(repository.folder, {"shared/rules.txt": ALLOW_OFFSET, "a/m.spv": OFFSET})
    os.symlink("../shared/rules.txt", repository.folder / "a/spvguard.toml")
    assert repository.commit({}).returncode == 0
    assert blocked(repository.commit({"shared/rules.txt": ""}), OFFSET_VUID)


def test_the_deletion_of_a_parent_profile_counts(repository):
    def profile(name, **more):
        fields = {"api-version": "1.3.0", "capabilities": [], **more}
        return json.dumps({"capabilities": {}, "profiles": {name: fields}})

    files = {"d/child.json": profile("C", profiles=["P"]), "d/parent.json": profile("P")}
    config = {"spvguard.toml": 'profiles = ["d/child.json"]', "m.spv": GOOD}
    assert repository.commit(files | config).returncode == 0
    repository.git("rm", "d/parent.json")
    assert blocked(repository.commit(), "child.json")


def test_a_broken_config_in_an_excluded_folder_stops_nothing(repository):
    files = {"spvguard.toml": 'exclude = ["vendor/"]', "vendor/spvguard.toml": "="}
    repository.commit_unchecked(files | {"vendor/m.spv": BAD})
    assert repository.commit({"vendor/README": "", "m.spv": GOOD}).returncode == 0
    assert repository.run("pre-commit", "run", "--all-files").returncode == 0


def test_a_stage_outside_a_sparse_checkout_is_read_from_git(repository):
    stages = {"vert/a.spv": vertex(0), "frag/a.spv": fragment(0)}
    repository.commit_unchecked({"spvguard.toml": ACROSS_FOLDERS, **stages})
    repository.git("sparse-checkout", "set", "vert")
    assert repository.commit({"vert/a.spv": vertex(0, 1)}).returncode == 0
    assert blocked(repository.commit({"vert/a.spv": vertex(1)}), UNWRITTEN)


@pytest.mark.parametrize("stage", ["commit", "first push"])
def test_what_pre_commit_excludes_is_left_out(with_remote, stage):
    config = "exclude: ^vendor/\n" + LOCAL_HOOK % ""
    with_remote.commit_unchecked({".pre-commit-config.yaml": config})
    if stage == "commit":
        assert with_remote.commit({"vendor/m.spv": BAD}).returncode == 0
    else:
        with_remote.commit_unchecked({"vendor/m.spv": BAD})
        assert with_remote.run("git", "push", "origin", "main").returncode == 0


def test_an_entry_that_passes_no_names_checks_the_whole_commit(repository):
    config = (LOCAL_HOOK % "").replace("always_run", "pass_filenames: false, always_run")
    assert blocked(repository.commit({".pre-commit-config.yaml": config, "m.spv": BAD}), ERROR)


def test_after_a_conflict_the_changes_of_both_sides_meet(repository):
    stages = {"vert/a.spv": vertex(0, 1), "frag/a.spv": fragment(0)}
    repository.commit_unchecked({"spvguard.toml": ACROSS_FOLDERS, "notes": "", **stages})
    repository.git("switch", "-c", "theirs")
    repository.commit_unchecked({"vert/a.spv": vertex(0), "old.spv": BAD, "notes": "theirs"})
    repository.git("switch", "main")
    repository.commit_unchecked({"frag/a.spv": fragment(1), "notes": "ours"})
    assert "CONFLICT" in repository.run("git", "merge", "theirs").stdout
    done = repository.commit({"notes": "both"})
    assert blocked(done, UNWRITTEN)
    assert "old.spv" not in done.stdout


@pytest.fixture
def long_list():
    """More names than one command takes, with a config among the first and errors at both ends."""
    padding = {f"m/{'n' * 100}{n}.txt": "" for n in range(1400)}
    return padding | {"a.spv": BAD, "z/spvguard.toml": "", "z/z.spv": binary(BAD), "b.spv": GOOD}


def test_a_list_in_batches_shows_each_error_once(repository, long_list):
    repository.stage(long_list | {".gitattributes": "*.spv binary"})
    for _ in range(2):
        done = repository.commit()
        assert done.stdout.count("Checked ") > 1
        assert (done.returncode, done.stdout.count(ERROR)) == (1, 2)


def test_a_list_in_batches_gives_one_whole_report(repository, long_list):
    repository.install_hook("--format", "json", "--output", "../report.json")
    assert repository.commit(long_list).stdout.count("Checked ") > 1
    report = json.loads((repository.folder.parent / "report.json").read_bytes())
    assert [file["path"] for file in report["files"]] == ["a.spv", "b.spv", "z/z.spv"]
