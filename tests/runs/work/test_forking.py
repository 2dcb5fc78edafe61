"""Workers of a process that has not imported multiprocessing, which Linux forks directly."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks directly")

PRELUDE = """
import errno, os, signal, sys, time
from contextlib import closing
from functools import partial
from spvguard.model.errors import SetupError
from spvguard.runs.work import pool

def results_of(*tasks):
    results = []
    with closing(pool.Pool(2)) as workers:
        for task in tasks:
            workers.send([task], results.extend)
        workers.drain()
    return results

def has_children():
    try:
        return bool(os.waitpid(-1, os.WNOHANG))
    except ChildProcessError:
        return False
"""


def output_of(script):
    """It returns only when the workers have ended too, since they hold the same output."""
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, start_new_session=True
    )
    assert done.stderr == ""
    return done.stdout


def test_tasks_and_results_may_be_larger_than_a_pipe():
    script = """
texts = [letter * 3_000_000 for letter in "abcde"]
results = results_of(*[partial(str.upper, text) for text in texts])
print(sorted(results) == [text.upper() for text in texts], has_children())
print("multiprocessing" in sys.modules)
"""
    assert output_of(script) == "True False\nFalse\n"


def test_a_killed_worker_loses_only_its_batch():
    script = "print(results_of(partial(signal.raise_signal, 9), *[partial(abs, -7)] * 3))"
    output = output_of(script)
    assert (output.count("a worker process was killed"), output.count("7")) == (1, 3)


def test_workers_end_with_a_parent_that_is_killed():
    script = """
workers = pool.Pool(3)
for _ in range(3):
    workers.send([os.getpid], list)
print(has_children(), flush=True)
signal.raise_signal(9)
"""
    assert output_of(script) == "True\n"


def test_ctrl_c_reaches_only_the_parent_which_ends_the_workers():
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with closing(pool.Pool(2)) as workers:
        workers.send([partial(signal.raise_signal, signal.SIGINT)], print)
        workers.drain()
        workers.send([partial(time.sleep, 1000)], print)
        signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print(has_children())
"""
    assert output_of(script) == "[None]\nFalse\n"


def test_a_fork_that_fails_is_named_as_the_cause():
    script = """
def refuse():
    raise OSError(errno.EAGAIN, "No more processes")
os.fork = refuse
try:
    results_of(os.getpid)
except SetupError as problem:
    print(problem)
"""
    assert "a worker process cannot be started: No more processes" in output_of(script)
