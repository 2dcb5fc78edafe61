"""Times `spvguard check` and `init` on shader sources against compiling them one by one.

    python -m benchmarks.sources FOLDER [--rows glslc init] [--sample 20] [--rounds 3]

FOLDER has the subfolders `glsl`, `hlsl` and `slang`, as `shaders` of SaschaWillems/Vulkan does.
GLSL and HLSL are named by their stage. Copies are checked, less the sources that the compiler
rejects by itself. Both sides get two jobs and take turns, and the best time of each counts.
"""

import argparse
import json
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

STAGES = tuple(f".{suffix}" for suffix in STAGE_SUFFIXES.values())
DXC_PROFILES = {
    ".vert": "vs",
    ".tesc": "hs",
    ".tese": "ds",
    ".geom": "gs",
    ".frag": "ps",
    ".comp": "cs",
    ".task": "as",
    ".mesh": "ms",
}
CHECK = ["spvguard", "check", "--jobs", "2", "--target-env", "vulkan1.3"]


class Seconds(NamedTuple):
    wall: float
    cpu: float


class Row(NamedTuple):
    compiler: str
    subfolder: str
    suffixes: tuple[str, ...]


ROWS = {
    "glslc": Row("glslc", "glsl", STAGES),
    "glslang": Row("glslang", "glsl", STAGES),
    "dxc": Row("dxc", "hlsl", STAGES),
    "slangc": Row("slangc", "slang", (".slang",)),
    "init": Row("glslc", "glsl", STAGES),
}


def compile_command(compiler: str, source: Path) -> list[str]:
    output = f"../{source.as_posix().replace('/', '-')}.spv"
    profile = f"{DXC_PROFILES.get(source.suffix, 'lib')}_6_6"
    options = {
        "glslc": ["--target-env=vulkan1.3", "-o", output],
        "glslang": ["--target-env", "vulkan1.3", "-o", output],
        "dxc": ["-spirv", "-fspv-target-env=vulkan1.3", "-T", profile, "-Fo", output],
        "slangc": ["-target", "spirv", "-profile", "spirv_1_6", "-o", output],
    }
    return [compiler, *options[compiler], str(source)]


def compile_all(compiler: str, sources: list[Path]) -> list[Path]:
    """Returns those that compile."""
    commands = [compile_command(compiler, source) for source in sources]
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(partial(subprocess.run, capture_output=True), commands))
    return [source for source, done in zip(sources, results, strict=True) if not done.returncode]


def run(command: list[str]) -> None:
    """Findings are welcome, but a source that was not compiled would flatter the time."""
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode > 1 or "[compile-error]" in done.stdout:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")


def run_init() -> None:
    for written in ("spvguard.toml", "spvguard-sources.toml"):
        Path(written).unlink(missing_ok=True)
    shutil.rmtree(os.environ["SPVGUARD_CACHE_DIR"], ignore_errors=True)
    run(["spvguard", "init"])


def timed(work: Callable[[], object]) -> Seconds:
    before, start = os.times(), time.perf_counter()
    work()
    wall, after = time.perf_counter() - start, os.times()
    user = after.children_user - before.children_user
    return Seconds(wall, user + after.children_system - before.children_system)


def measure(name: str, sample: int | None, rounds: int) -> tuple[int, list[Seconds]]:
    """The number of sources in the working directory, and the times of the peer and of ours."""
    row = ROWS[name]
    found = sorted(path for path in Path().rglob("*") if path.suffix in row.suffixes)
    step = max(len(found) // (sample or len(found) or 1), 1)
    sources = compile_all(row.compiler, found[::step][:sample])
    if not sources:
        sys.exit(f"{row.compiler} compiles none of the sources")
    sides: list[Callable[[], object]] = [partial(compile_all, row.compiler, sources)]
    if name == "init":
        for path in set(found) - set(sources):
            path.unlink()
        sides.append(run_init)
    else:
        is_all = sources == found
        files = [f"*{suffix}" for suffix in row.suffixes] if is_all else map(Path.as_posix, sources)
        others = [] if is_all else [path.as_posix() for path in sorted(set(found) - set(sources))]
        config = (
            f"root = true\nexclude = {json.dumps(others)}\n"
            f"[[source]]\nfiles = {json.dumps(list(files))}\ncompiler = '{row.compiler}'\n"
        )
        Path("spvguard.toml").write_text(config, encoding="utf-8")
        run(CHECK)
        sides += [partial(run, [*CHECK, "--no-cache"]), partial(run, CHECK)]
    times = [[timed(side) for side in sides] for _ in range(rounds)]
    best = [Seconds(*map(min, zip(*side, strict=True))) for side in zip(*times, strict=True)]
    return len(sources), best


def measure_copy(folder: Path, name: str, args: argparse.Namespace) -> tuple[int, list[Seconds]]:
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPVGUARD_CACHE_DIR"] = os.path.join(scratch, "cache")
        ignored = shutil.ignore_patterns("*.spv", ".git", "*.py", "*.sh", "*.bat")
        os.chdir(shutil.copytree(folder, Path(scratch, "project"), ignore=ignored))
        try:
            return measure(name, args.sample, args.rounds)
        finally:
            os.chdir(start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--sample", type=int, help="take only so many sources")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print("| Work | Sources | Compiling | spvguard | Ratio | CPU ratio | Ratio, cached |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in args.rows:
        row = ROWS[name]
        count, (peer, ours, *cached) = measure_copy(args.folder / row.subfolder, name, args)
        cells = [
            f"`{'init' if name == 'init' else 'check'}`, {row.compiler}",
            str(count),
            f"{peer.wall:.2f} s",
            f"{ours.wall:.2f} s",
            f"{ours.wall / peer.wall:.3f}",
            f"{ours.cpu / peer.cpu:.3f}" if peer.cpu else "",
            f"{cached[0].wall / peer.wall:.3f}" if cached else "",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
