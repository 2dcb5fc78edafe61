import multiprocessing
import os
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from spvguard.config.overrides import Overrides
from spvguard.inputs.compilers import process
from spvguard.model.cancellation import Cancellation, Cancelled
from spvguard.runs.work.cache import Cache
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import Work
from spvguard.workflows.watch.watcher import Watch
from tests.samples import BAD, GOOD


def hang(started):
    started.touch()
    threading.Event().wait()


def cancel_once_started(run, started):
    """The work never ends by itself, so this returns only if cancelling stops it."""
    cancellation = Cancellation()

    def cancel():
        while not started.exists():
            time.sleep(0.01)
        cancellation.cancel()

    threading.Thread(target=cancel, daemon=True).start()
    with cancellation.scope(), pytest.raises(Cancelled):
        run()


def test_a_compiler_is_stopped_and_nothing_is_cached(tmp_path):
    script = "import threading; open('started', 'w'); threading.Event().wait()"
    task = partial(process.run, [sys.executable, "-c", script], tmp_path, os.environ["PATH"], 600)
    results, scheduler = [], Scheduler(2, Cache(tmp_path / "cache"))
    items = [Work(lambda: task, ["compile"], []).then(results.append)]
    cancel_once_started(partial(scheduler.run_on_threads, items), tmp_path / "started")
    assert not results
    assert not (tmp_path / "cache").exists()


def test_workers_are_stopped(tmp_path):
    results, started = [], tmp_path / "started"
    work = Work(lambda: partial(hang, started), ["hang"], [bytes(1 << 20)])
    cancel_once_started(partial(Scheduler(2).run, [work.then(results.append)] * 10), started)
    assert not results
    assert not multiprocessing.active_children()


def test_the_next_refresh_checks_what_a_cancelled_one_left(project):
    project({"a.spvasm": GOOD})
    watch, cancellation = Watch(Overrides(), ["."]), Cancellation()
    watch.refresh(Scheduler(1))
    watch.snapshot.edit(Path.cwd() / "a.spvasm", BAD.encode())
    cancellation.cancel()
    with cancellation.scope(), pytest.raises(Cancelled):
        watch.refresh(Scheduler(1))
    assert watch.refresh(Scheduler(1)).checked.exit_code == 1
