"""The real watcher in its own process, with real saves."""

import errno
import json
import os
import queue
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from watchdog.observers import Observer

from spvguard.config.overrides import Overrides
from spvguard.runs.work.scheduler import Scheduler
from spvguard.workflows.watch.file_events import FileEvents
from spvguard.workflows.watch.watcher import Watch
from tests.manual import blocks
from tests.platforms.marks import needs_links, needs_signals, needs_terminal, not_on_windows
from tests.runs.pipelines.shaders import fragment, vertex
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, SPVGUARD, binary, compile_glsl
from tests.workflows.build.builds import ALLOW_OFFSET, GOOD_GLSL, PIPELINE, UNFED_VUID, VERTEX_GLSL

ERROR = "[arithmetic-result]"
PATIENCE_SECONDS = 60
each_observer = pytest.mark.parametrize("flags", [[], ["--poll"]], ids=["events", "poll"])


class Watcher:
    def __init__(self, arguments):
        self.process = subprocess.Popen(
            [*SPVGUARD, "watch", *arguments], encoding="utf-8",
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        self.lines = queue.SimpleQueue()
        self.reader = threading.Thread(target=lambda: [*map(self.lines.put, self.process.stdout)])
        self.reader.start()

    def until(self, *wanted):
        """What it says up to the first status line after all that is wanted."""
        said = line = ""
        while not (line.startswith("Checked ") and all(phrase in said for phrase in wanted)):
            try:
                line = self.lines.get(timeout=PATIENCE_SECONDS)
            except queue.Empty:
                pytest.fail(f"waited in vain for {wanted} in:\n{said}")
            said += line
        return said


@pytest.fixture
def watch(project):
    """Call it with the files to start from and the arguments."""
    started = []

    def start(files, *arguments):
        project(files)
        started.append(Watcher(arguments))
        return started[-1]

    yield start
    for watcher in started:
        watcher.process.kill()
        watcher.process.wait()


def save_by_rename(draft, path, text):
    Path(draft).write_bytes(binary(text))
    os.replace(draft, path)


@each_observer
def test_every_way_of_saving_is_followed(project, watch, flags):
    watcher = watch({"s/m.spv": GOOD, "s/other.spv": GOOD}, "s", *flags)
    watcher.until("Checked 2, watching 2 modules: no errors")
    project({"s/m.spv": BAD})
    watcher.until(ERROR, "Checked 1, watching 2 modules: 1 error in 1 file")
    save_by_rename("s/m.tmp", "s/m.spv", GOOD)
    watcher.until("s/m.spv: fixed", "no errors")
    save_by_rename("outside.tmp", "s/m.spv", BAD)
    watcher.until("s/m.spv:1:1", ERROR)
    project({"s/new/é deep/N.SPV": BAD})
    watcher.until("s/new/é deep/N.SPV:1:1", "2 errors in 2 files")
    os.rename("s/new", "s/moved")
    watcher.until("s/new/é deep/N.SPV: gone", "s/moved/é deep/N.SPV:1:1")
    project({"s/moved/é deep/N.SPV": GOOD})
    watcher.until("N.SPV: fixed")
    os.rename("s/moved", "away")
    watcher.until("N.SPV: gone")
    os.rename("away", "s/back")
    watcher.until("watching 3 modules")
    project({"s/back/é deep/N.SPV": BAD})
    watcher.until("s/back/é deep/N.SPV:1:1")
    os.unlink("s/m.spv")
    watcher.until("s/m.spv: gone", "watching 2 modules: 1 error")


@pytest.mark.parametrize(
    "flags",
    [pytest.param([], marks=not_on_windows("Windows holds on to a watched folder")), ["--poll"]],
    ids=["events", "poll"],
)
def test_the_folder_may_be_deleted_or_swapped(project, watch, flags):
    watcher = watch({"out/s/m.spv": BAD}, "out/s", *flags)
    watcher.until(ERROR)
    shutil.rmtree("out")
    watcher.until("out/s/m.spv: gone")
    for name, remove in [("a", str), ("b", shutil.rmtree), ("c", lambda top: os.rename(top, "x"))]:
        remove("out")
        project({f"out/s/{name}.spv": BAD})
        watcher.until(f"{name}.spv:1:1", ERROR)
        project({f"out/s/{name}.spv": GOOD})
        watcher.until(f"{name}.spv: fixed")


@each_observer
def test_a_new_folder_is_followed_when_its_parent_is_renamed_at_once(project, watch, flags):
    watcher = watch({"a/m.spv": GOOD}, *flags)
    watcher.until("no errors")
    os.mkdir("a/new")
    os.rename("a", "b")
    watcher.until("a/m.spv: gone")
    project({"b/new/n.spv": BAD})
    watcher.until("b/new/n.spv:1:1", ERROR)


def test_a_save_before_the_watch_takes_effect_is_seen(project, monkeypatch):
    project({"s/m.spv": GOOD})
    monkeypatch.setattr(Observer, "schedule", lambda *_, **__: None)
    watch, scheduler = Watch(Overrides(), ["s"]), Scheduler(1)
    with FileEvents(watch.tops, poll=False) as events:
        assert not watch.refresh(scheduler).checked.exit_code
        project({"s/n.spv": BAD})
        assert events.wait(watch.concerns)
        assert watch.refresh(scheduler).checked.exit_code
        assert not events.wait(watch.concerns)


def test_a_partner_outside_the_watched_folder_counts(project, watch):
    config = '[[pipeline]]\nstages = ["vert/{name}.spv", "frag/{name}.spv"]'
    stages = {"vert/a.spv": vertex(0), "frag/a.spv": fragment(0)}
    watcher = watch({"spvguard.toml": config, **stages}, "vert")
    watcher.until("no errors")
    project({"vert/a.spv": vertex(1)})
    watcher.until("frag/a.spv:1:1", UNFED_VUID, "1 error")
    project({"frag/a.spv": fragment(1)})
    watcher.until("frag/a.spv: fixed", "no errors")


def test_a_constant_that_one_module_lacks_does_not_stop_the_others(project, watch):
    config = '[[specialization]]\nfiles = ["a/*.spv"]\nvalues = [{ TILE = 4 }]'
    watcher = watch({"spvguard.toml": config, "a/m.spv": GOOD, "b/m.spv": GOOD})
    watcher.until()
    project({"b/m.spv": BAD})
    watcher.until("b/m.spv:1:1", ERROR)


@not_on_windows("Windows deletes no working directory of a process")
def test_the_working_directory_may_be_deleted(project, watch, monkeypatch, tmp_path):
    project({"out/m.spv": BAD})
    monkeypatch.chdir("out")
    watcher = watch({})
    watcher.until(ERROR)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree("out")
    watcher.until("m.spv: gone")
    project({"out/n.spv": BAD})
    assert "out/" not in watcher.until("n.spv:1:1", ERROR)


def test_a_save_in_several_writes_is_judged_once_whole(watch):
    watcher = watch({"m.spv": GOOD})
    watcher.until()
    data = binary(BAD)
    with open("m.spv", "wb", buffering=0) as file:
        for part in (data[:10], data[10:64], data[64:]):
            time.sleep(0.1)
            file.write(part)
    assert watcher.until(ERROR).count("error:") == 1


def test_what_is_no_change_to_a_module_is_met_with_silence(project, watch):
    files = {"spvguard.toml": 'exclude = ["vendor/"]', "a.spv": BAD, "b.spv": GOOD}
    watcher = watch(files)
    watcher.until()
    Path("a.spv").read_bytes()
    project({"notes.txt": "", "vendor/m.spv": BAD, ".git/m.spv": BAD, "new/notes.txt": ""})
    time.sleep(1)
    project({"b.spv": BAD})
    said = watcher.until()
    assert said.startswith("b.spv:1:1")
    assert "Checked 1, watching 2 modules" in said


def test_configs_recheck_what_they_govern(project, watch):
    watcher = watch({"s/a/m.spv": OFFSET, "s/b/m.spv": GOOD, "s/c/m.shader": BAD}, "s")
    watcher.until(OFFSET_VUID)
    project({"spvguard.toml": ALLOW_OFFSET})
    watcher.until("s/a/m.spv: fixed", "Checked 2,")
    project({"s/a/spvguard.toml": "options = []"})
    watcher.until(OFFSET_VUID, "Checked 1,")
    os.unlink("s/a/spvguard.toml")
    watcher.until("s/a/m.spv: fixed", "Checked 1,")
    project({"s/c/pyproject.toml": '[tool.spvguard]\ninclude = ["*.shader"]'})
    watcher.until("s/c/m.shader:", ERROR)
    os.unlink("spvguard.toml")
    watcher.until(OFFSET_VUID)


@needs_links
def test_profiles_baselines_and_links_outside_the_folder_count(project, watch):
    profile = '{"capabilities": {}, "profiles": {"P": {"api-version": "%s", "capabilities": []}}}'
    files = {"s/m.spvasm": "; Version: 1.6\n" + GOOD, "d/d.json": profile % "1.3.0", "t.spv": GOOD}
    project(files)
    os.symlink("../t.spv", "s/link.spv")
    watcher = watch({"spvguard.toml": 'profiles = ["d/d.json"]'}, "s")
    watcher.until("no errors")
    project({"t.spv": BAD})
    watcher.until("s/link.spv:1:1")
    project({"spvguard-baseline.json": "{"})
    watcher.until("spvguard: error: spvguard-baseline.json", "not checked")
    known = {"path": "s/link.spv", "rule": "arithmetic-result", "count": 1}
    project({"spvguard-baseline.json": json.dumps({"version": 1, "errors": [known]})})
    watcher.until("s/link.spv: fixed", "no errors.")
    project({"d/d.json": profile % "1.1.0"})
    watcher.until("s/m.spvasm:")


@needs_links
def test_a_write_through_a_hard_link_counts(project, watch):
    project({"cache/m.spv": GOOD, "s/other.spv": GOOD})
    os.link("cache/m.spv", "s/m.spv")
    watcher = watch({}, "s")
    watcher.until("no errors")
    Path("cache/m.spv").write_bytes(binary(BAD))
    watcher.until(ERROR)


def test_a_stage_is_checked_again_when_its_partner_changes(project, watch):
    project({"m.frag": GOOD_GLSL, "0.vert": VERTEX_GLSL % 0, "1.vert": VERTEX_GLSL % 1})
    compile_glsl("m.frag", "m.frag.spv")
    compile_glsl("0.vert", "m.vert.spv")
    watcher = watch({"spvguard.toml": PIPELINE, "other.spv": GOOD})
    watcher.until("no errors")
    compile_glsl("1.vert", "m.vert.spv")
    watcher.until("m.frag.spv:1:1", UNFED_VUID, "Checked 2,")
    os.unlink("m.vert.spv")
    assert UNFED_VUID not in watcher.until("m.vert.spv: gone", "m.frag.spv:1:1", "Checked 1,")
    compile_glsl("0.vert", "m.vert.spv")
    watcher.until("m.frag.spv: fixed", "no errors")


def test_a_broken_config_stops_only_what_it_governs_and_only_until_mended(project, watch):
    watcher = watch({"a/m.spv": BAD, "b/m.spv": GOOD, "b/spvguard.toml": "="})
    watcher.until("b/spvguard.toml: not valid TOML", "a/m.spv:1:1")
    project({"b/spvguard.toml": "", "a/spvguard.toml": "profile = 1"})
    assert "gone" not in watcher.until("spvguard: error: a/spvguard.toml", "watching 1 module")
    project({"a/m.spv": GOOD, "b/m.spv": BAD})
    watcher.until("b/m.spv:1:1")
    project({"a/spvguard.toml": ""})
    watcher.until("a/m.spv: fixed", "watching 2 modules: 1 error in 1 file.")


def test_the_files_of_check_are_kept_current(project, watch):
    flags = ["--format", "json", "--output", "r.json", "--stamp", "stamp", "--ignore", "10213"]
    watcher = watch({"a.spv": OFFSET, "b.spv": GOOD}, *flags)
    watcher.until("no errors")
    assert Path("stamp").exists()
    project({"b.spv": BAD})
    watcher.until("1 error")
    files = json.loads(Path("r.json").read_text("utf-8"))["files"]
    assert [(file["path"], len(file["diagnostics"])) for file in files] == [
        ("a.spv", 0),
        ("b.spv", 1),
    ]
    assert not Path("stamp").exists()


@needs_signals
def test_workers_start_beside_the_threads_and_ctrl_c_is_quiet(watch):
    padded = "; " + "x" * 60_000 + "\n" + BAD
    watcher = watch({f"{n}.spvasm": padded for n in range(10)}, "--jobs", "2", "--no-cache")
    watcher.until("10 errors in 10 files")
    watcher.process.send_signal(signal.SIGINT)
    assert watcher.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGINT
    watcher.reader.join()
    assert watcher.lines.empty()


def test_the_example_of_the_manual(project, watch):
    [example] = blocks("watch", "console")
    command, _, printed = example.partition("\n")
    watcher = watch({"shaders/blur.spv": GOOD, "shaders/sky.spv": GOOD}, *command.split()[3:])
    said = watcher.until()
    for text in (OFFSET, GOOD):
        project({"shaders/blur.spv": text})
        said += watcher.until()
    assert said == printed


@needs_terminal
def test_a_terminal_shows_what_fails_now(project):
    project({f"{n:02}.spv": BAD for n in range(40)})
    screen, terminal = os.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "200", "LINES": "24"}
    process = subprocess.Popen([*SPVGUARD, "watch"], stdout=terminal, env=env)
    os.close(terminal)
    alarm = threading.Timer(PATIENCE_SECONDS, process.kill)
    alarm.start()

    def frame(last_words):
        shown = b""
        while last_words not in shown.rpartition(b"\x1b[H")[2]:
            shown += os.read(screen, 1 << 16)
        return shown.rpartition(b"\x1b[H")[2].decode()

    try:
        first = frame(b"lists the rest")
        project({"00.spv": GOOD})
        second = frame(b"lists the rest")
    finally:
        alarm.cancel()
        process.kill()
        process.wait()
        os.close(screen)
    assert "40 errors in 40 files" in first and "00.spv:1:1" in first
    assert "00.spv: fixed" in second and "00.spv:1:1" not in second
    assert second.count("\n") < 24


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["missing"], "no such folder"), (["m.spv"], "not a folder"), (["--shard", "3/2"], "K/N")],
)
def test_bad_usage_is_exit_2(project, cli, arguments, complaint):
    project({"m.spv": GOOD})
    done = cli("watch", *arguments)
    assert (done.code, complaint in done.err) == (2, True)


def test_when_the_system_has_no_watches_left_poll_is_advised(cli, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(Observer, "schedule", refuse)
    monkeypatch.setattr("multiprocessing.set_start_method", lambda *_, **__: None)
    done = cli("watch")
    assert (done.code, "limit reached; try --poll" in done.err) == (2, True)


@needs_links
def test_a_compiler_that_is_installed_later_is_found(watch, tmp_path_factory, monkeypatch):
    glslc, programs = shutil.which("glslc"), tmp_path_factory.mktemp("programs")
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.delenv("VULKAN_SDK", raising=False)
    watcher = watch(
        {"spvguard.toml": '[[source]]\nfiles = ["*.frag"]', "a.frag": "#version 450\n?"}
    )
    watcher.until("this needs glslc")
    os.symlink(glslc, programs / "glslc")
    watcher.until("[compile-error]")
