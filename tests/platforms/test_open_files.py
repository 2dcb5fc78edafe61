"""Windows replaces and deletes no file that another program has open."""

import ctypes
import errno
import os
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from spvguard.commands import watch
from spvguard.storage import writing
from spvguard.workflows.watch.file_events import FileEvents
from tests.platforms.marks import IS_WINDOWS
from tests.samples import BAD, GOOD

IN_USE = "cannot be written: another program has it open"


@contextmanager
def really_held(name, allows_writing):
    kernel = ctypes.windll.kernel32
    read_access, open_existing = ctypes.c_uint(0x80000000), 3
    sharing = 3 if allows_writing else 1
    handle = kernel.CreateFileW(name, read_access, sharing, None, open_existing, 0, None)
    assert handle != -1
    try:
        yield
    finally:
        kernel.CloseHandle(handle)


@contextmanager
def seemingly_held(name, allows_writing):
    def refusing(method, position):
        def call(*arguments, **options):
            if Path(arguments[position]).name == name:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            return method(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", refusing(Path.replace, 1))
        patch.setattr(Path, "unlink", refusing(Path.unlink, 0))
        if not allows_writing:
            patch.setattr(Path, "write_bytes", refusing(Path.write_bytes, 0))
        yield


held = really_held if IS_WINDOWS else seemingly_held


@pytest.fixture(autouse=True)
def as_on_windows(monkeypatch):
    monkeypatch.setattr(writing, "LOCKS_OPEN_FILES", True)


def test_a_report_that_a_viewer_has_open_is_written(project, cli):
    project({"m.spv": BAD, "report.txt": "old " * 1000})
    with held("report.txt", allows_writing=True):
        assert cli("check", "--format=concise", "--output=report.txt").code == 1
    assert Path("report.txt").read_text().endswith("[arithmetic-result]\n")
    assert sorted(os.listdir()) == [".git", "m.spv", "report.txt"]


def test_a_report_that_is_locked_is_exit_2_and_is_kept(project, cli):
    project({"m.spv": GOOD, "report.txt": "old"})
    with held("report.txt", allows_writing=False):
        code, _, err = cli("check", "--output=report.txt", "--stamp=stamp")
    assert (code, IN_USE in err, Path("report.txt").read_text()) == (2, True, "old")
    assert sorted(os.listdir()) == [".git", "m.spv", "report.txt"]


def test_a_file_that_is_held_for_a_moment_is_waited_for(project, cli, monkeypatch):
    project({"m.spv": GOOD, "stamp": ""})
    with ExitStack() as scanner:
        scanner.enter_context(held("stamp", allows_writing=False))
        monkeypatch.setattr(writing.time, "sleep", lambda seconds: scanner.close())
        assert cli("check", "--stamp=stamp").code == 0


def test_the_watcher_writes_a_locked_report_once_it_is_free(project, cli, monkeypatch):
    project({"m.spv": BAD, "report.txt": "old"})
    seen = []

    def wait(events, concerns):
        seen.append(Path("report.txt").read_text())
        if len(seen) == 2:
            viewer.close()
        if len(seen) == 3:
            raise KeyboardInterrupt
        return False

    monkeypatch.setattr(FileEvents, "wait", wait)
    monkeypatch.setattr(watch, "_prepare_the_process", lambda: None)
    with ExitStack() as viewer:
        viewer.enter_context(held("report.txt", allows_writing=False))
        code, _, err = cli("watch", "--format=concise", "--output=report.txt")
    assert (code, err.count(IN_USE)) == (130, 1)
    assert ["arithmetic-result" in content for content in seen] == [False, False, True]
