"""Times the spvguard on PATH against spirv-val, and prints the table of docs/performance.md.

    python -m benchmarks.compare SAMPLES KERNELS LARGE_MODULE [--compiled FOLDER]

SAMPLES and KERNELS are folders of modules. All commands take turns on two cores, and the best wall
time of each counts.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import synthetic

Command = tuple[str, ...]

TARGET = ("--target-env", "vulkan1.3")
CACHED = ("spvguard", "check", "--jobs", "2", *TARGET)
FRESH = (*CACHED, "--no-cache")
PEER = ("spirv-val", *TARGET)
LOOP = "`spirv-val` once per file, two at a time"
KERNEL_COPIES = 10
LIBRARIES = "import argparse, json, tomllib, msgspec, pathspec, platformdirs"

# Each profile supports all the modules, so that the rows time checking and not reporting.
PROFILES = """
[profile.b]
extends = ["a", "VP_KHR_roadmap_2022"]
features = ["scalarBlockLayout"]
[profile.c]
extends = ["a", "VP_KHR_roadmap_2024"]
[profile.d]
extends = ["a", "vulkan1.4"]
"""


class Row(NamedTuple):
    work: str
    peer: str
    bound: float | None
    ours: Command
    theirs: Command


def copy_modules(source: Path, folder: Path) -> list[Path]:
    copies = []
    for path in sorted(source.rglob("*.spv")):
        copies.append(folder / path.relative_to(source))
        copies[-1].parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copies[-1])
    return copies


def loop_over(modules: list[Path], list_file: Path) -> Command:
    list_file.write_bytes(b"\0".join(map(bytes, modules)))
    return "sh", "-c", f"xargs -0 -n1 -P2 {' '.join(PEER)} < {list_file.name}"


def prepare(folder: Path, samples: Path, kernels: Path, large: Path) -> list[Row]:
    (folder / ".git").mkdir()
    modules = copy_modules(samples, folder / "all")
    copies = [
        module
        for n in range(KERNEL_COPIES)
        for module in copy_modules(kernels, folder / f"kernels/{n}")
    ]
    shutil.copyfile(large, folder / "large.spv")
    (folder / "one").mkdir()
    by_size = sorted(modules, key=lambda path: path.stat().st_size)
    shutil.copyfile(by_size[len(modules) // 2], folder / "one/m.spv")
    (folder / "one/spvguard.toml").write_text('target-env = "vulkan1.3"\nexclude = ["old/"]\n')
    text = synthetic.ifs_in_a_row(8000).encode()
    subprocess.run(["spirv-as", *TARGET, "-o", "ifs.spv", "-"], input=text, cwd=folder, check=True)
    requires = ["spvguard", "requires", "--no-cache", "--format", "toml", "--name", "a", *TARGET]
    needed = subprocess.run([*requires, "all"], cwd=folder, capture_output=True, text=True).stdout
    (folder / "profiles.toml").write_text(needed + PROFILES)

    loop = loop_over(modules, folder / "all.list")
    kernel_loop = loop_over(copies, folder / "kernels.list")
    one = (*FRESH, "--config", "profiles.toml", "all", "--profile=a")
    return [
        Row(f"{len(modules)} small shaders, no cache", LOOP, 0.75, (*FRESH, "all"), loop),
        Row("the same", "`spirv-val` given the folder", None, (*FRESH, "all"), (*PEER, "all")),
        Row("the same, unchanged, with the cache", LOOP, 0.2, (*CACHED, "all"), loop),
        Row("the same, with `spvguard-val`", LOOP, 0.6, ("spvguard-val", *TARGET, "all"), loop),
        Row(
            "the same, no cache, on four profiles",
            "spvguard on one",
            1.5,
            (*one, "--profile=b", "--profile=c", "--profile=d"),
            one,
        ),
        Row(f"{len(copies)} large kernels, no cache", LOOP, 1.2, (*FRESH, "kernels"), kernel_loop),
        Row(
            "the same, with `--ignore hazards`",
            LOOP,
            None,
            (*FRESH, "kernels", "--ignore=hazards"),
            kernel_loop,
        ),
        Row(
            f"one module of {round(large.stat().st_size / 1000)} KB",
            "`spirv-val`",
            0.7,
            (*FRESH, "large.spv"),
            (*PEER, "large.spv"),
        ),
        Row("8,000 `if`s in a row", "`spirv-val`", 0.25, (*FRESH, "ifs.spv"), (*PEER, "ifs.spv")),
        Row(
            "one small shader with a config, no cache",
            "Python importing six libraries",
            1.5,
            ("spvguard", "check", "--no-cache", "one/m.spv"),
            (sys.executable, "-c", LIBRARIES),
        ),
    ]


def in_build(command: Command, programs: Path) -> Command:
    """The command with the spvguard of this folder, if it runs spvguard at all."""
    program, *arguments = command
    if not program.startswith("spvguard"):
        return command
    own = ["PYTHONPATH=", "SPVGUARD_CACHE_DIR=compiled-cache"]
    return "env", *own, str(programs.absolute() / program), *arguments


def seconds(command: Command, folder: Path) -> float:
    env = os.environ | {"SPVGUARD_CACHE_DIR": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    elapsed = time.perf_counter() - start
    # 1 is an invalid module, which xargs passes on as 123.
    if done.returncode not in (0, 1, 123):
        sys.exit(f"{' '.join(command)} failed: {done.stderr.decode()}")
    return elapsed


def best_times(commands: list[Command], folder: Path, runs: int) -> dict[Command, float]:
    times: dict[Command, list[float]] = {command: [] for command in commands}
    for _ in range(1 + runs):
        for command, found in times.items():
            found.append(seconds(command, folder))
    # The first round fills the caches: the system's, Python's and ours.
    return {command: min(found[1:]) for command, found in times.items()}


def print_table(rows: list[Row], folder: Path, runs: int, compiled: Path | None) -> None:
    commands = []
    for row in rows:
        commands += [row.ours, row.theirs]
        if compiled:
            commands += [in_build(row.ours, compiled), in_build(row.theirs, compiled)]
    best = best_times(commands, folder, runs)
    print("| Work | Peer | Plain | Compiled | Bound | Plain: seconds | Peer: seconds |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for work, peer, bound, ours, theirs in rows:
        ratios = [f"{best[ours] / best[theirs]:.2f}", ""]
        if compiled:
            ratios[1] = f"{best[in_build(ours, compiled)] / best[in_build(theirs, compiled)]:.2f}"
        cells = [work, peer, *ratios, str(bound or ""), f"{best[ours]:.2f}", f"{best[theirs]:.2f}"]
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("kernels", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--compiled", type=Path, help="the folder with a compiled build's commands")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--row", type=int, action="append", help="only these, counted from 1")
    args = parser.parse_args()
    if sys.platform == "linux":
        # spvguard-val and spirv-val have no option for the number of jobs.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as name:
        rows = prepare(Path(name), args.samples, args.kernels, args.large)
        chosen = [rows[number - 1] for number in args.row] if args.row else rows
        print_table(chosen, Path(name), args.runs, args.compiled)


if __name__ == "__main__":
    main()
