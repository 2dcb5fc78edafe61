"""Files that workers load give the verdicts, and leave the records, of files that the run loads."""

import multiprocessing
import os
import signal
import zlib
from pathlib import Path

import pytest

from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.runs import file_queue, file_task
from spvguard.runs.discovery import discover
from spvguard.runs.runner import Run
from spvguard.runs.work.cache import Cache
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import evidence, paths, working_tree
from spvguard.storage.dependencies import CONTENT
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.watch.watcher import Watch
from tests.inputs.test_stale_text import EDITED, embedding
from tests.platforms.marks import needs_links, needs_signals
from tests.repositories import commit_all, git
from tests.samples import BAD, GOOD, MENDED, OFFSET, binary

FILES = {
    "good.spv": GOOD,
    "a/bad.spv": BAD,
    "a/empty.spv": b"",
    "a/b/offset.spvasm": OFFSET,
    "a/b/spvguard.toml": 'profiles = ["vulkan1.3"]',
    "a/b/syntax.spvasm": "OpNo",
    "debug/stale.spv": embedding("a.comp"),
    "debug/again.spv": embedding("a.comp"),
    "debug/a.comp": EDITED,
}
TWINS = {"a.spv": MENDED, "b.spv": MENDED}


@pytest.fixture(autouse=True)
def workers_for_any_file(monkeypatch):
    monkeypatch.setattr("spvguard.runs.work.scheduler._BATCH_BYTES", 0)
    for name in ("_FIRST_BATCH", "_SMALLEST_BATCH", "_LARGEST_BATCH"):
        monkeypatch.setattr(file_queue, name, 1)


@pytest.fixture(params=["spawn", pytest.param("fork", marks=needs_signals)])
def start_method(request):
    before = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method(request.param, force=True)
    yield
    multiprocessing.set_start_method(before, force=True)


@pytest.fixture
def read_here(monkeypatch):
    """The names of the modules that this process has read."""
    names, read = [], working_tree.content_on_disk

    def spy(path, *sizes):
        names.extend([os.path.basename(path)] if ".spv" in path else [])
        return read(path, *sizes)

    monkeypatch.setattr(working_tree, "content_on_disk", spy)
    return names


def records(workers, cache=None):
    project = Project(Overrides())
    with evidence.collecting() as found, paths.displayed_in_full(True):
        run = Run(project, Scheduler(workers, cache))
        run.check(discover(project, ["."]))
    reads = {path: set(dependencies) for path, dependencies in run.dependencies.items()}
    snapshot = project.snapshot
    # A young folder has no signature, so its answer depends on the time.
    answers = {read: answer for read, answer in snapshot.answers.items() if read[0] != "listing"}
    return run.report().as_json(), reads, set(snapshot.dependencies), answers, vars(found)


@needs_links
def test_the_verdicts_and_the_reads_are_the_same(project, start_method, read_here):
    project(FILES)
    os.symlink("a/bad.spv", "link.spv")
    os.symlink("nothing", "dangling.spv")
    together = records(2)
    assert read_here == []
    assert together == records(1)
    rules = {found["rule"] for file in together[0]["files"] for found in file["diagnostics"]}
    assert rules >= {"stale-module", "unreadable", "not-spirv", "arithmetic-result"}


def test_workers_fill_and_ask_the_cache(project, start_method, tmp_path_factory):
    project(FILES)
    folder = tmp_path_factory.mktemp("results")

    def entries():
        return {entry: entry.stat().st_mtime_ns for entry in folder.glob("results/*/*")}

    report = records(2, Cache(folder))[0]
    for entry in entries():
        os.utime(entry, (1, 1))
    filled = entries()
    assert len(filled) == 5
    assert records(2, Cache(folder))[0] == records(1, Cache(folder))[0] == report
    assert entries() == filled


def test_workers_start_during_the_walk(project, check, monkeypatch):
    project(FILES)
    working, begin = [], Run.check

    def spy(run, *arguments):
        working.append(bool(multiprocessing.active_children()))
        begin(run, *arguments)

    monkeypatch.setattr(Run, "check", spy)
    assert check("--no-cache", "-j2", ".", "a") == check("--no-cache", "-j1", ".", "a")
    assert working == [True, False]


def test_a_faulty_config_late_in_the_walk_ends_the_workers(project, check):
    project(FILES | {"a/b/spvguard.toml": "wrong"})
    assert check("--no-cache", "-j2").code == 2
    assert not multiprocessing.active_children()


def test_a_watcher_checks_again_only_what_has_changed(project, start_method):
    project(TWINS)
    watch = Watch(Overrides(), ["."])
    assert watch.refresh(Scheduler(2)).checked.exit_code == 0
    assert watch.refresh(Scheduler(2)) is None
    project({"b.spv": BAD})
    [file] = watch.refresh(Scheduler(2)).checked.files
    assert (file.path, len(file.errors)) == ("b.spv", 1)


@pytest.mark.parametrize("differing", [0, 1], ids=["signature", "checksum"])
def test_a_file_that_two_workers_saw_differently_has_changed(project, differing):
    project(TWINS)
    read, snapshot = (CONTENT, os.path.realpath("a.spv")), WorkingTree()
    now = [{read: working_tree.signature_of(read[1])}, {read: zlib.crc32(binary(MENDED))}]
    earlier = [{read: 0} if part == differing else now[part] for part in (0, 1)]
    with evidence.collecting() as found:
        snapshot.adopt(*now)
        snapshot.adopt(*now)
        assert not (found.doubts or snapshot.changes().reads)
        snapshot.adopt(*earlier)
        snapshot.adopt(*now)
    assert found.doubts
    assert snapshot.changes().reads == {read}


def test_unsaved_text_is_not_taken_from_the_disk(project):
    project(TWINS)
    watch = Watch(Overrides(), ["."])
    watch.snapshot.edit(Path.cwd() / "a.spv", binary(BAD))
    assert watch.refresh(Scheduler(2)).checked.exit_code == 1


def test_a_commit_is_not_taken_from_the_disk(project, cli):
    commit_all({"README": ""})
    project({"a.spv": BAD, "b.spv": BAD})
    git("add", ".")
    project(TWINS)
    assert cli("hook", "--no-cache", "-j2").code == 1


@needs_signals
@pytest.mark.parametrize("start_method", ["fork"], indirect=True)
def test_a_killed_worker_loses_one_batch(project, start_method, monkeypatch):
    project({f"{n}.spv": GOOD for n in range(6)})
    load = file_task._load

    def load_or_die(file, *others):
        if file.name == "2.spv":
            os.kill(os.getpid(), signal.SIGKILL)
        return load(file, *others)

    monkeypatch.setattr(file_task, "_load", load_or_die)
    watch = Watch(Overrides(), ["."])
    with evidence.collecting() as found:
        report = watch.refresh(Scheduler(2)).checked
    assert [file.path for file in report.files if file.errors] == ["2.spv"]
    assert report.exit_code == 2
    assert found.doubts
    project({"2.spv": BAD})
    assert watch.refresh(Scheduler(1)).checked.exit_code == 1
