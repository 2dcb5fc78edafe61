"""Time `spvguard watch` from the end of a save to the error in its output.

python -m benchmarks.watch FOLDER

A copy of the folder is watched, with and without its modules. A shader with an error is saved into
it again and again, each time with new content, so that it always misses the cache.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Callable
from pathlib import Path

from spvguard.spirv.assembler import assemble

SHADER = Path(__file__).parent.parent / "examples/shaders/blur.frag.spvasm"
SAVES = 21
IDLE_SECONDS = 5


def in_place(folder: Path, data: bytes, number: int) -> Path:
    (folder / "saved.spv").write_bytes(data)
    return folder / "saved.spv"


def by_rename(folder: Path, data: bytes, number: int) -> Path:
    (folder / "draft").write_bytes(data)
    return (folder / "draft").replace(folder / "saved.spv")


def as_a_new_file(folder: Path, data: bytes, number: int) -> Path:
    (folder / f"{number}.spv").write_bytes(data)
    return folder / f"{number}.spv"


WAYS = {
    "in place": in_place,
    "by rename": by_rename,
    "a new file, for which the folders are listed again": as_a_new_file,
}


def unique_module(number: int) -> bytes:
    words = array("I", assemble(SHADER.read_text("utf-8"), (1, 4)).words)
    generator = 2
    words[generator] = number
    return words.tobytes()


def cpu_seconds(pid: int) -> float:
    """The CPU time of all threads, as Linux counts it."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def time_saves(
    folder: Path, save: Callable[[Path, bytes, int], Path], read_until: Callable[[str], str]
) -> float:
    """The median of the seconds from a save to its error."""
    times = []
    for _ in range(SAVES):
        number = int.from_bytes(os.urandom(4), "little")
        path = save(folder, unique_module(number), number)
        saved = time.perf_counter()
        read_until(f"{path.name}:1:1: error")
        times.append(time.perf_counter() - saved)
        read_until("Checked ")
    return statistics.median(times)


def measure(folder: Path, cache: Path) -> dict[str, str]:
    """One column of the table, by row."""
    command = [sys.executable, "-m", "spvguard", "watch", "--target-env", "vulkan1.3", str(folder)]
    env = os.environ | {"SPVGUARD_CACHE_DIR": str(cache)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=env) as watcher:

        def read_until(words: str) -> str:
            return next(line for line in watcher.stdout or () if words in line)

        try:
            read_until("Checked ")
            column = {
                row: f"{time_saves(folder, save, read_until):.2f} s" for row, save in WAYS.items()
            }
            if sys.platform == "linux":
                before = cpu_seconds(watcher.pid)
                time.sleep(IDLE_SECONDS)
                share = (cpu_seconds(watcher.pid) - before) / IDLE_SECONDS
                column["none: the share of a core that the idle watcher uses"] = f"{share:.2%}"
            return column
        finally:
            watcher.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="the other modules")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "alone").mkdir()
        alone = measure(scratch / "alone", scratch / "cache")
        among = measure(shutil.copytree(folder, scratch / "among others"), scratch / "cache")
    print(f"| Save | Alone | Among {len(list(folder.rglob('*.spv')))} modules |\n|---|--:|--:|")
    for row in alone:
        print(f"| {row} | {alone[row]} | {among[row]} |")


if __name__ == "__main__":
    main()
