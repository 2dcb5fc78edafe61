"""Workers, signals and pipes, which need a real process."""

import errno
import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path

import pytest

from spvguard.commands import spirv_val
from spvguard.runs.work import pool
from tests.platforms.marks import needs_devices, needs_signals
from tests.samples import BAD, GOOD, SPVGUARD, binary

PADDING = "; " + "x" * 60_000 + "\n"
ARGUMENTS = ["check", "--no-cache", "--format", "concise", "--stamp", "stamp"]


@pytest.fixture
def enough_work(project):
    project({f"{n:02}.spvasm": PADDING + (BAD if n % 5 == 0 else GOOD) for n in range(16)})


def run_after(prelude, *arguments):
    """Runs the command once the prelude has prepared its process."""
    script = f"{prelude}\nfrom spvguard.commands.main import main\nraise SystemExit(main())"
    command = [sys.executable, "-c", script, *ARGUMENTS, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, start_new_session=True
    )


def in_a_worker(action):
    return (
        "import multiprocessing, os, signal\n"
        "from spvguard.validation import validator\n"
        "multiprocessing.set_start_method('fork')\n"
        f"validator.validate = lambda *_: {action}"
    )


FORKING = [pytest.param(method, marks=needs_signals) for method in ("fork", "forkserver")]


@pytest.mark.parametrize("method", ["spawn", *FORKING])
def test_workers_give_the_same_report(enough_work, method):
    prelude = (
        f"import atexit, multiprocessing, sys; multiprocessing.set_start_method('{method}')\n"
        "atexit.register(lambda: print('spvguard.runs.work.pool' in sys.modules, file=sys.stderr))"
    )
    alone, together = (
        run_after(prelude, "--jobs", jobs, "--profile", "vulkan1.3") for jobs in "12"
    )
    assert (alone.stderr.split()[-1], together.stderr.split()[-1]) == ("False", "True")
    assert (together.returncode, together.stdout) == (1, alone.stdout)
    assert alone.stdout.count("\n") == 4


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("cache", [["--no-cache"], []])
def test_one_large_module_starts_no_workers_but_two_do(project, cli, monkeypatch, count, cache):
    project({f"{n}.spvasm": PADDING * 8 + GOOD for n in range(count)} | {"small.spv": GOOD})
    asked = []
    monkeypatch.setattr(pool, "can_start", lambda: asked.append(True))
    assert cli("check", "--jobs", "2", *cache).code == 0
    assert bool(asked) == (count == 2)


def test_more_workers_are_asked_for_than_windows_can_wait_for():
    results = []
    with closing(pool.Pool(64)) as workers:
        for number in range(70):
            workers.send([partial(abs, -number)], results.extend)
        workers.drain()
    assert sorted(results) == list(range(70))


@pytest.mark.parametrize("started", [0, 1])
def test_a_worker_that_cannot_start_is_named_as_the_cause(enough_work, cli, monkeypatch, started):
    start = BaseProcess.start

    def start_unless_too_many(process):
        if len(multiprocessing.active_children()) == started:
            raise OSError(errno.EMFILE, "Too many open files")
        start(process)

    monkeypatch.setattr(BaseProcess, "start", start_unless_too_many)
    code, out, err = cli(*ARGUMENTS, "--jobs", "2")
    assert (code, out) == (2, "")
    assert "a worker process cannot be started: Too many open files; pass a lower --jobs" in err
    assert not multiprocessing.active_children()
    assert not Path("stamp").exists()


@needs_signals
def test_a_killed_worker_is_exit_2(enough_work):
    done = run_after(in_a_worker("os.kill(os.getpid(), signal.SIGKILL)"), "--jobs", "2")
    assert done.returncode == 2
    assert done.stdout.count("a worker process was killed") == 16
    assert "Traceback" not in done.stderr
    assert not Path("stamp").exists()


#: One Ctrl-C, once the parent waits. Python drops an exception that lands in an import's clean-up.
CTRL_C = """
import time
from spvguard.runs.work.pool import Pool

collect, presses = Pool._collect, multiprocessing.get_context("fork").Semaphore(0)

def collect_after_ctrl_c(pool, timeout=None):
    if timeout is None:
        presses.release()
    collect(pool, timeout)

def press():
    presses.acquire()
    os.killpg(0, signal.SIGINT)
    time.sleep(100)

Pool._collect = collect_after_ctrl_c
"""


@needs_signals
def test_ctrl_c_is_quiet(enough_work):
    done = run_after(in_a_worker("press()") + CTRL_C, "--jobs", "2")
    assert (done.returncode, done.stderr) == (128 + signal.SIGINT, "")
    assert not Path("stamp").exists()


def test_a_file_that_vanishes_in_mid_run_is_exit_2(project):
    project({"a.spv": GOOD, "b.spv": GOOD})
    prelude = (
        "import os\nfrom spvguard.runs.loader import Loader\nload = Loader.stream\n"
        "Loader.stream = lambda it, j: (j.name == 'a.spv' and os.unlink('b.spv')) or load(it, j)"
    )
    done = run_after(prelude)
    assert (done.returncode, done.stdout.count("b.spv")) == (2, 1)


def test_a_closed_pipe_is_quiet(project):
    project({"m.spv": BAD})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*SPVGUARD, "check"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")


@needs_devices
def test_a_full_disk_is_exit_2_without_a_stamp(project):
    project({"m.spv": GOOD})
    with open("/dev/full", "w") as full:
        command = [*SPVGUARD, "check", "--format", "json", "--stamp", "stamp"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "spvguard: error: the output: No space left on device\n"
    assert not Path("stamp").exists()


def test_names_that_the_terminal_cannot_encode_are_spelt_out(project):
    project({"ü.spv": BAD})
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*SPVGUARD, "check"], env=env, capture_output=True, text=True)
    assert done.stdout.startswith("\\xfc.spv:1:1: error: ")


@pytest.mark.parametrize(
    ("arguments", "module"),
    [
        ([], GOOD),
        (["-"], BAD),
        (["m.spv", "--target-env", "opencl1.2"], GOOD),
        (["m.spv", "--target-env", "vulkan1.3.0"], GOOD),
        (["m.spv", "--target-env", "opencl2.2.0"], GOOD),
        (["m.spv", "--target-env", "vulkan1"], GOOD),
        pytest.param(["/dev/stdin"], GOOD, marks=needs_devices),
        pytest.param(["/dev/stdin"], BAD, marks=needs_devices),
        (["--max-id-bound", "3", "m.spv"], GOOD),
        (["--relax-block-layout", "."], GOOD),
        (["missing.spv"], GOOD),
        (["m.spv", "m.spv"], GOOD),
        (["--no-such-option"], GOOD),
        ([], GOOD.replace("OpExecutionMode", ";")),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_the_stand_in_exits_as_spirv_val_does(project, arguments, module):
    project({"m.spv": module, "spvguard.toml": "never read", "bad.spvasm": BAD})
    stand_in = "from spvguard.commands.spirv_val import main; raise SystemExit(main())"
    ours, theirs = (
        subprocess.run([*program, *arguments], input=binary(module), capture_output=True)
        for program in ([sys.executable, "-c", stand_in], ["spirv-val"])
    )
    assert (ours.returncode, ours.stdout) == (theirs.returncode, b"")
    assert bool(ours.stderr) == bool(ours.returncode)


@needs_devices
@pytest.mark.parametrize(("module", "code"), [(GOOD, 0), (BAD, 1)], ids=["good", "bad"])
@pytest.mark.parametrize(
    "script",
    [
        "spvguard-val <(cat m.spv)",
        "spvguard-val /dev/stdin < m.spv",
        "mkfifo pipe; cat m.spv > pipe & spvguard-val pipe",
    ],
)
def test_the_stand_in_reads_streams(project, script, module, code):
    project({"m.spv": module})
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, "[arithmetic-result]" in done.stderr) == (code, bool(code))


def test_the_stand_in_takes_the_longest_environment_that_fits(project):
    project({"m.spv": binary(GOOD, (1, 4))})
    for name, code in [("vulkan1.1spv1.4.0", 0), ("vulkan1.1.0", 1)]:
        assert spirv_val.main(["--target-env", name, "m.spv"]) == code
