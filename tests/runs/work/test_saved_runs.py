"""A check of an unchanged tree is answered from the last one, and no other check is."""

import os
import shutil
import time
from pathlib import Path

import pytest

from tests.platforms.marks import not_on_windows
from tests.repositories import commit_all
from tests.samples import BAD, GOOD, MENDED, binary
from tests.workflows.recalling import let_files_settle, spvguard

pytestmark = not_on_windows("Windows has no change times, so no check is saved there")

SOURCE = {
    "spvguard.toml": '[[source]]\nfiles = ["*.comp"]',
    "a.comp": "#version 450\nvoid main() {}",
}


def saved(*arguments, **options):
    """Runs it twice, and gives the second run."""
    let_files_settle()
    first, second = (spvguard("check", *arguments, **options) for _ in range(2))
    assert first.result == second.result
    return second


@pytest.mark.parametrize("format", ["full", "concise", "summary", "json", "junit"])
def test_a_saved_run_prints_what_a_fresh_one_does(project, cli, format):
    project({"good.spv": GOOD, "ü/bad.spv": BAD, "spvguard.toml": 'exclude = ["old/"]'})
    assert saved("--format", format) == (
        tuple(cli("check", "--no-cache", "--format", format)),
        True,
    )


def test_it_is_fitted_to_the_terminal_of_the_later_run(project):
    project({"ü.spv": BAD})
    saved()
    done = spvguard("check", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.is_recalled
    assert done.result[1].startswith("\\xfc.spv:")


def keep_size_and_mtime():
    old = os.stat("a/m.spv")
    Path("a/m.spv").write_bytes(binary(BAD))
    os.utime("a/m.spv", ns=(old.st_atime_ns, old.st_mtime_ns))
    assert os.stat("a/m.spv").st_size == old.st_size


def add_with_the_folders_mtime():
    old = os.stat("a")
    Path("a/new.spv").write_bytes(binary(BAD))
    os.utime("a", ns=(old.st_atime_ns, old.st_mtime_ns))


def point_the_link_elsewhere():
    os.unlink("a/link.spv")
    os.symlink("../bad", "a/link.spv")


@pytest.mark.parametrize(
    "change",
    [
        keep_size_and_mtime,
        add_with_the_folders_mtime,
        point_the_link_elsewhere,
        lambda: Path("spvguard.toml").write_text('target-env = "opencl1.2"'),
        lambda: Path("a/spvguard.toml").write_text('target-env = "opencl1.2"'),
    ],
)
def test_a_change_is_seen(project, change):
    project({"a/m.spv": MENDED, "good": binary(GOOD), "bad": binary(BAD)})
    os.symlink("../good", "a/link.spv")
    assert saved("a").is_recalled
    change()
    assert spvguard("check", "a").result[0] == 1


def test_other_flags_are_another_run(project):
    project({"m.spv": BAD})
    one_file = "from spvguard.commands import shortcuts; shortcuts._SAVED_CHECKS = 1"
    assert saved("--ignore", "arithmetic-result", prelude=one_file).result[0] == 0
    assert spvguard("check", prelude=one_file).result[0] == 1


def test_a_file_as_young_as_the_run_is_not_trusted(project):
    project({"m.spv": GOOD})
    os.utime("m.spv", (time.time() + 60,) * 2)
    assert not saved().is_recalled


@pytest.mark.parametrize(
    "arguments",
    [
        ["--no-cache"],
        ["--stamp", "../stamp"],
        ["--format", "sarif"],
        ["--coverage"],
        ["gone.spv"],
        ["-"],
    ],
    ids=" ".join,
)
def test_what_does_more_than_read_files_and_print_is_not_saved(project, arguments):
    project({"m.spv": GOOD})
    assert not saved(*arguments, input=GOOD).is_recalled


def test_a_damaged_record_is_a_miss(project, tmp_path_factory):
    project({"m.spv": BAD})
    cache = tmp_path_factory.mktemp("own")
    expected = saved(f"--cache-dir={cache}")
    [record] = (cache / "runs").iterdir()
    record.write_bytes(record.read_bytes().replace(b"1 error", b"0 error"))
    assert spvguard("check", f"--cache-dir={cache}") == (expected.result, False)


def test_another_installation_is_another_run(project):
    project({"m.spv": GOOD})
    assert saved().is_recalled
    newer = "from spvguard.runs.work import installation; installation.__version__ = '99'"
    assert not spvguard("check", prelude=newer).is_recalled


def test_another_compiler_is_seen(project, tmp_path_factory):
    project(SOURCE)
    folder = tmp_path_factory.mktemp("programs")
    env = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    assert saved(env=env) == (spvguard("check", "--no-cache").result, True)
    shutil.copy(shutil.which("false"), folder / "glslc")
    assert spvguard("check", env=env).result[0] != 0


def test_what_git_ignores_is_asked_again(project):
    project(SOURCE | {"lib/common.glsl": "void main() {}"})
    commit_all()
    project({".git/info/exclude": "made/", "made/b.geom": SOURCE["a.comp"]})
    assert saved().is_recalled
    Path(".git/info/exclude").write_text("")
    assert spvguard("check") == (spvguard("check", "--no-cache").result, False)
