"""Times `spvguard check` on shader sources against compiling them, two at a time.

    python -m benchmarks.sources FOLDER [--compiler glslang] [--rounds 3]

FOLDER holds GLSL that is named by its stage, and its headers. A copy of it is checked. The sides
take turns, and the best time of each counts. Exits 1 if a ratio of wall times is past its goal.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spvguard.inputs.compilers.compiler import STAGE_SUFFIXES

SUFFIXES = [f".{suffix}" for suffix in STAGE_SUFFIXES.values()]
COMPILERS = {
    "glslc": ["glslc", "--target-env=vulkan1.3"],
    "glslang": ["glslang", "--target-env", "vulkan1.3"],
}
CHECK = ["spvguard", "check", "--jobs", "2", "--target-env", "vulkan1.3"]
PEER = "compiling two at a time"
GOALS = {"check, without the cache": 1.3, "check, unchanged, with the cache": 0.1}


class Seconds(NamedTuple):
    wall: float
    cpu: float


def timed(work: Callable[[], object]) -> Seconds:
    before, start = os.times(), time.perf_counter()
    work()
    wall, after = time.perf_counter() - start, os.times()
    user = after.children_user - before.children_user
    return Seconds(wall, user + after.children_system - before.children_system)


def run(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")


def compile_all(compiler: list[str], sources: list[Path]) -> None:
    commands = [[*compiler, str(source), "-o", f"{source}.out"] for source in sources]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(run, commands))


def measure(compiler: str, rounds: int) -> tuple[int, dict[str, list[Seconds]]]:
    """Times both sides on the sources in the working directory."""
    sources = [path for path in Path().rglob("*") if path.suffix in SUFFIXES]
    globs = [f"*{suffix}" for suffix in SUFFIXES]
    config = f"root = true\n[[source]]\nfiles = {globs}\ncompiler = '{compiler}'\n"
    Path("spvguard.toml").write_text(config, encoding="utf-8")
    cached = [*CHECK, "--cache-dir", "../cache"]
    run(cached)
    sides = [
        partial(compile_all, COMPILERS[compiler], sources),
        partial(run, [*CHECK, "--no-cache"]),
        partial(run, cached),
    ]
    times: dict[str, list[Seconds]] = {name: [] for name in (PEER, *GOALS)}
    for _ in range(rounds):
        for found, side in zip(times.values(), sides, strict=True):
            found.append(timed(side))
    return len(sources), times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--compiler", choices=COMPILERS, default="glslc")
    parser.add_argument("--rounds", type=int, default=3)
    args, start = parser.parse_args(), Path.cwd()
    with tempfile.TemporaryDirectory() as scratch:
        ignored = shutil.ignore_patterns("*.spv", ".git")
        os.chdir(shutil.copytree(args.folder, Path(scratch, "project"), ignore=ignored))
        try:
            count, times = measure(args.compiler, args.rounds)
        finally:
            os.chdir(start)
    best = {name: Seconds(*map(min, zip(*found, strict=True))) for name, found in times.items()}
    peer = best[PEER]
    print(f"| {count} sources, {args.compiler} | Wall time | Ratio | Goal | CPU time | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (wall, cpu) in best.items():
        ratios = f"{wall / peer.wall:.2f}", f"{cpu / peer.cpu:.2f}" if peer.cpu else ""
        goal = GOALS.get(name, "")
        print(f"| {name} | {wall:.2f} s | {ratios[0]} | {goal} | {cpu:.2f} s | {ratios[1]} |")
    return int(any(best[name].wall > goal * peer.wall for name, goal in GOALS.items()))


if __name__ == "__main__":
    sys.exit(main())
