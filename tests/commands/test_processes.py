"""Workers, signals and pipes, which need a real process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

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


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_workers_give_the_same_report(enough_work, method):
    prelude = (
        f"import atexit, multiprocessing, sys; multiprocessing.set_start_method('{method}')\n"
        "atexit.register(lambda: print('spvguard.runs.pool' in sys.modules, file=sys.stderr))"
    )
    alone, together = (
        run_after(prelude, "--jobs", jobs, "--profile", "vulkan1.3") for jobs in "12"
    )
    assert (alone.stderr.split()[-1], together.stderr.split()[-1]) == ("False", "True")
    assert (together.returncode, together.stdout) == (1, alone.stdout)
    assert alone.stdout.count("\n") == 4


def test_a_killed_worker_is_exit_2(enough_work):
    done = run_after(in_a_worker("os.kill(os.getpid(), signal.SIGKILL)"), "--jobs", "2")
    assert done.returncode == 2
    assert done.stdout.count("a worker process was killed") == 16
    assert "Traceback" not in done.stderr
    assert not Path("stamp").exists()


def test_ctrl_c_is_quiet(enough_work):
    done = run_after(in_a_worker("os.killpg(0, signal.SIGINT)"), "--jobs", "2")
    assert (done.returncode, done.stderr) == (128 + signal.SIGINT, "")
    assert not Path("stamp").exists()


def test_a_file_that_vanishes_in_mid_run_is_exit_2(project):
    project({"a.spv": GOOD, "b.spv": GOOD})
    prelude = (
        "import os\nfrom spvguard.runs.loader import Loader\nload = Loader.load\n"
        "Loader.load = lambda it, j: (j.name == 'a.spv' and os.unlink('b.spv')) or load(it, j)"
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
