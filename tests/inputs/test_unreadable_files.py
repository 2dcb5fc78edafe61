"""A file that cannot be read is no pass."""

import os
from pathlib import Path

import pytest

from spvguard.storage import working_tree
from tests.platforms.marks import needs_devices
from tests.samples import GOOD


@needs_devices
def test_what_cannot_be_read_is_exit_2_and_hangs_nothing(project, check):
    project({"a/good.spv": GOOD, "a/huge.spv": b""})
    os.truncate("a/huge.spv", 8 << 30)
    os.symlink("nowhere", "a/dangling.spv")
    os.symlink("itself.spv", "a/itself.spv")
    os.symlink("..", "a/cycle")
    os.mkfifo("a/pipe.spv")
    run = check("a", "missing.spv")
    os.unlink("a/huge.spv")
    messages = {path: "".join(d["message"] for d in found) for path, found in run.files.items()}
    assert run.code == 2
    assert run.out.count('"status": "unreadable"') == 5
    assert "loop" in messages.pop("a/itself.spv")
    assert messages == {
        "a/good.spv": "",
        "a/huge.spv": "the file is larger than the limit of 128 MiB",
        "a/dangling.spv": "this link points at nothing",
        "a/pipe.spv": "this is a pipe or a device, not a file",
        "missing.spv": "there is no such file",
    }


@pytest.mark.parametrize(
    ("module", "function", "path"), [(working_tree, open, "a/m.spv"), (os, os.scandir, "a")]
)
def test_a_refused_file_or_folder_is_no_pass(project, check, monkeypatch, module, function, path):
    project({"a/m.spv": GOOD})

    def refuse(wanted, *arguments, **keywords):
        if Path(wanted) == Path(path).absolute():
            raise PermissionError(13, "Permission denied")
        return function(wanted, *arguments, **keywords)

    monkeypatch.setattr(module, function.__name__, refuse, raising=False)
    run = check()
    assert run.code == 2
    assert "Permission denied" in run.files[path][0]["message"]
