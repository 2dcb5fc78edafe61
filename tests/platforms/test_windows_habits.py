"""What Windows and macOS do differently. Linux runs these with the difference switched on."""

import errno
import io
import os
import stat
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from spvguard.commands import output, path_lists, spirv_val
from spvguard.storage import paths, working_tree
from tests.samples import BAD, GOOD

#: The header of an AppleDouble file without entries.
METADATA = b"\0\5\x16\7\0\2\0\0Mac OS X        \0\0"
JUNCTION_TAG = 0xA0000003


@pytest.mark.parametrize(
    "glob", [r"Shaders\*.spv", r"**\*.spv", r"a\?.spv", r"a\b.spv", r"a\_b", r"!a\\*.spv"]
)
@pytest.mark.parametrize("key", ["exclude = ['%s']", "[per-file-ignores]\n'%s' = []"])
def test_a_backslash_between_folders_is_refused(project, check, key, glob):
    project({"spvguard.toml": key % glob, "Shaders/m.spv": BAD})
    code, _, err = check()
    assert (code, "separates folders with /" in err) == (2, True)


def test_a_backslash_still_escapes(project, check):
    project({"spvguard.toml": r"exclude = ['\[a\].spv', '\#*', '*\.spvasm']", "m.spv": GOOD})
    project({"[a].spv": BAD, "#b.spv": BAD, "c.spvasm": BAD})
    assert check().names == {"m.spv": []}


def test_the_stand_in_expands_wildcards(project, capfd, monkeypatch):
    monkeypatch.setattr(path_lists, "SHELL_EXPANDS_WILDCARDS", False)
    project({"a1.spv": GOOD, "a2.spv": GOOD, "b1.spv": GOOD, "b2.spv": BAD})
    assert (spirv_val.main(["a*.spv"]), spirv_val.main(["b?.spv"])) == (0, 1)
    assert capfd.readouterr().err.startswith("b2.spv:1:1: error")
    assert spirv_val.main(["c*.spv"]) == 1
    assert capfd.readouterr().err.startswith("c*.spv:1:1: error: there is no such file")


def test_a_pipe_gets_utf8_whatever_the_code_page(project, cli, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    project({"着色.spv": BAD})
    with monkeypatch.context() as patch:
        patch.setattr(output, "PIPES_HAVE_A_CODE_PAGE", True)
        patch.delenv("PYTHONIOENCODING", raising=False)
        patch.setattr(sys, "stdout", pipe)
        cli("check")
    assert pipe.buffer.getvalue().decode().startswith("着色.spv:1:1: error")


def test_the_metadata_of_macos_is_no_module(project, check):
    project({"m.spv": GOOD, "._m.spv": METADATA, "a/._n.spvasm": METADATA, "._bad.spv": BAD})
    assert check().names == {"._bad.spv": ["arithmetic-result"], "m.spv": []}
    [named] = check("._m.spv").files["._m.spv"]
    assert "metadata that macOS keeps" in named["message"]


@pytest.mark.parametrize(
    ("target", "kind"),
    [(r"\\?\D:\vendor", "link"), (r"\\?\Volume{1b3b1146}" "\\", "folder"), (None, "folder")],
)
def test_a_junction_is_a_link_but_a_mounted_volume_is_not(monkeypatch, target, kind):
    """Wine 8 makes no junctions, so the answers of the system are made up."""

    def readlink(path):
        if target is None:
            raise OSError(errno.EINVAL, "not a reparse point")
        return target

    status = SimpleNamespace(st_mode=stat.S_IFDIR, st_reparse_tag=JUNCTION_TAG)
    entry = SimpleNamespace(name="a", path="a", is_dir=lambda **_: True, stat=lambda **_: status)
    system = SimpleNamespace(
        name="nt",
        lstat=lambda path: status,
        readlink=readlink,
        scandir=lambda folder: nullcontext([entry]),
    )
    monkeypatch.setattr(working_tree, "os", system)
    assert working_tree.kind_on_disk("a") == kind
    # A walk enters only what the listing calls a folder.
    assert working_tree.names_on_disk(".") == {"a": kind == "folder"}


@pytest.mark.parametrize(
    ("path", "plain"),
    [(r"\\?\C:\a", r"C:\a"), (r"\\?\UNC\server\a", r"\\server\a"), (r"\\server\a", r"\\server\a")],
)
def test_the_prefix_of_long_paths_is_dropped(path, plain):
    assert paths.without_device_prefix(path) == plain


def test_every_spelling_of_a_path_meets_the_same_config(project, check):
    project({"spvguard.toml": 'exclude = ["a/b/bad.spv"]', "a/b/bad.spv": BAD, "a/b/m.spv": GOOD})
    folder = Path("a/b").absolute()
    spellings = [str(folder), folder.as_posix(), os.path.join(".", "a", "b", "")]
    if drive := folder.drive:
        rest = str(folder).removeprefix(drive)
        spellings += [drive.lower() + rest, rest, f"{drive}a\\b", f"\\\\?\\{folder}", "a\\b."]
    assert [
        spelling for spelling in spellings if list(check(spelling).names.values()) != [[]]
    ] == []
