"""Runs commands in turns, and keeps the best time of each."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    words: tuple[str, ...]
    folder: Path
    variables: tuple[tuple[str, str], ...] = ()
    #: A file that it writes, and refuses to write over.
    leaves: str = ""


def use_two_cores() -> None:
    """spirv-val and several of our commands have no option for the number of jobs."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def seconds(command: Command, cpu: bool = False) -> float:
    env = os.environ | {"PYTHONPATH": ""} | dict(command.variables)
    env.pop("SPVGUARD_CACHE_DIR", None)
    start = time.perf_counter()
    process = subprocess.Popen(
        command.words,
        cwd=command.folder,
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    with process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    elapsed = time.perf_counter() - start
    # 1 is an invalid module, which xargs passes on as 123.
    if process.returncode not in (0, 1, 123) or "Traceback" in said:
        sys.exit(f"{' '.join(command.words)} failed: {said}")
    if command.leaves:
        (command.folder / command.leaves).unlink(missing_ok=True)
    return usage.ru_utime + usage.ru_stime if cpu else elapsed


def best_times(
    commands: Iterable[Command], runs: int, cpu: bool = False
) -> Mapping[Command, float]:
    times: dict[Command, list[float]] = {command: [] for command in commands}
    for _ in range(runs):
        for command, found in times.items():
            found.append(seconds(command, cpu))
    return {command: min(found) for command, found in times.items()}
