"""Time `spvguard watch` from the end of a save to the error in its output.

python benchmarks/watch.py FOLDER

A copy of the folder is watched, with and without its modules. A shader with an error is saved into
it again and again, each time with new content, so that the cache never answers. For comparison,
spirv-val is started on each saved file.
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


def unique_module(number: int) -> bytes:
    words = array("I", assemble(SHADER.read_text("utf-8"), (1, 4)).words)
    generator = 2
    words[generator] = number
    return words.tobytes()


def cpu_seconds(pid: int) -> float:
    """Of all threads, as Linux counts them."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def time_saves(
    folder: Path, save: Callable[[Path, bytes, int], Path], read_until: Callable[[str], str]
) -> str:
    ours, theirs = [], []
    for _ in range(SAVES):
        number = int.from_bytes(os.urandom(4), "little")
        path = save(folder, unique_module(number), number)
        saved = time.perf_counter()
        read_until(f"{path.name}:1:1: error")
        ours.append(time.perf_counter() - saved)
        read_until("Checked ")
        started = time.perf_counter()
        subprocess.run(["spirv-val", "--target-env", "vulkan1.3", path], capture_output=True)
        theirs.append(time.perf_counter() - started)
    median, peer = statistics.median(ours), statistics.median(theirs)
    return f"median {median:.3f} s, worst {max(ours):.3f} s, {median / peer:.0f} x spirv-val"


def measure(folder: Path, cache: Path) -> None:
    command = [sys.executable, "-m", "spvguard", "watch", "--target-env", "vulkan1.3", str(folder)]
    env = os.environ | {"SPVGUARD_CACHE_DIR": str(cache)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=env) as watcher:

        def read_until(words: str) -> str:
            return next(line for line in watcher.stdout or () if words in line)

        try:
            print(read_until("Checked "), end="")
            for save in (in_place, by_rename, as_a_new_file):
                print(
                    f"  {save.__name__.replace('_', ' '):14}", time_saves(folder, save, read_until)
                )
            if sys.platform == "linux":
                before = cpu_seconds(watcher.pid)
                time.sleep(IDLE_SECONDS)
                share = (cpu_seconds(watcher.pid) - before) / IDLE_SECONDS
                print(f"  {'idle':14} {share:.2%} of a core")
        finally:
            watcher.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="the other modules")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "alone").mkdir()
        measure(scratch / "alone", scratch / "cache")
        measure(shutil.copytree(folder, scratch / "among others"), scratch / "cache")


if __name__ == "__main__":
    main()
