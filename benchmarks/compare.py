"""Times the spvguard on PATH against spirv-val, and prints the table of docs/performance.md.

    python -m benchmarks.compare SAMPLES LARGE_MODULE

SAMPLES is a folder of modules. The two sides take turns, and the best wall time of each counts.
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

TARGET = ["--target-env", "vulkan1.3"]
CACHED = ["spvguard", "check", "--jobs", "2", *TARGET]
FRESH = [*CACHED, "--no-cache"]
PEER = ["spirv-val", *TARGET]
LIBRARIES = "import argparse, json, tomllib, msgspec, pathspec, platformdirs"

# Each has all that the modules need, so that the rows time checking and not reporting.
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
    must: float | None
    ours: list[str]
    theirs: list[str]


def seconds(command: list[str], folder: Path) -> float:
    env = os.environ | {"SPVGUARD_CACHE_DIR": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    elapsed = time.perf_counter() - start
    # 1 is an invalid module, which xargs passes on as 123.
    if done.returncode not in (0, 1, 123):
        sys.exit(f"{' '.join(command)} failed: {done.stderr.decode()}")
    return elapsed


def prepare(folder: Path, samples: Path, large: Path) -> list[Row]:
    (folder / ".git").mkdir()
    modules = sorted(samples.rglob("*.spv"))
    names = [f"all/{each.relative_to(samples).as_posix()}" for each in modules]
    small = sorted(modules, key=lambda each: each.stat().st_size)[len(modules) // 2]
    for name, source in [
        *zip(names, modules, strict=True),
        ("one/m.spv", small),
        ("large.spv", large),
    ]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    (folder / "list").write_text("\0".join(names), encoding="utf-8")
    (folder / "one/spvguard.toml").write_text('target-env = "vulkan1.3"\nexclude = ["old/"]\n')
    text = synthetic.ifs_in_a_row(8000).encode()
    subprocess.run(["spirv-as", *TARGET, "-o", "ifs.spv", "-"], input=text, cwd=folder, check=True)
    requires = ["spvguard", "requires", "--format", "toml", "--name", "a", *TARGET, "all"]
    needed = subprocess.run(requires, cwd=folder, capture_output=True, text=True).stdout
    (folder / "profiles.toml").write_text(needed + PROFILES)

    loop = ["sh", "-c", f"xargs -0 -n1 -P2 {' '.join(PEER)} < list"]
    each_file = "`spirv-val` once per file, two at a time"
    one = [*FRESH, "--config", "profiles.toml", "all", "--profile=a"]
    return [
        Row(f"{len(names)} modules, no cache", each_file, 0.7, [*FRESH, "all"], loop),
        Row("the same", "`spirv-val` given the folder", None, [*FRESH, "all"], [*PEER, "all"]),
        Row("the same, unchanged, with the cache", each_file, 0.2, [*CACHED, "all"], loop),
        Row(
            f"one module of {round(large.stat().st_size / 1000)} KB",
            "`spirv-val`",
            0.7,
            [*FRESH, "large.spv"],
            [*PEER, "large.spv"],
        ),
        Row("8,000 `if`s in a row", "`spirv-val`", 0.25, [*FRESH, "ifs.spv"], [*PEER, "ifs.spv"]),
        Row(
            "one small shader with a config, no cache",
            "Python importing six libraries",
            1.5,
            ["spvguard", "check", "--no-cache", "one/m.spv"],
            [sys.executable, "-c", LIBRARIES],
        ),
        Row(
            f"the {len(names)} on four profiles",
            "spvguard on one",
            1.5,
            [*one, "--profile=b", "--profile=c", "--profile=d"],
            one,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--row", type=int, action="append", help="only these, counted from 1")
    args = parser.parse_args()
    print("| Work | Peer | spvguard | Peer's time | Ratio | Bound |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, row in enumerate(prepare(folder, args.samples, args.large), 1):
            if number in (args.row or [number]):
                seconds(row.ours, folder)  # Fills the caches: the system's, Python's and ours.
                runs = [
                    (seconds(row.ours, folder), seconds(row.theirs, folder))
                    for _ in range(args.runs)
                ]
                ours, theirs = map(min, zip(*runs, strict=True))
                figures = f"{ours:.3f} s | {theirs:.3f} s | {ours / theirs:.2f} | {row.must or ''}"
                print(f"| {row.work} | {row.peer} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
