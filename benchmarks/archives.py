"""Peak memory and time of a command on generated Fossilize archives of several sizes.

python -m benchmarks.archives MODULE.spv --megabytes 50 200

Each archive holds distinct copies of one compute module, with two pipelines for each. The archives
and the cache lie in a temporary folder. It needs Linux or macOS.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.inputs.captures import writer

_SOURCE_EXTENSION = 4


def generate(path: Path, module: bytes, megabytes: int, padding: int) -> int:
    """Gives the number of modules. The generator word of the header makes each one distinct."""
    module = _padded(module, padding)
    start, rest = writer.varints(module[:8]), writer.varints(module[12:])
    count = 0
    with path.open("wb") as file:
        file.write(writer.START)
        while file.tell() < megabytes * 1_000_000:
            count += 1
            archive = writer.ArchiveWriter(compress=False)
            encoded = start + writer.varints(struct.pack("<I", count)) + rest
            stage = writer.stage("compute", archive.encoded_module(encoded, len(module)))
            for size in (4, 8):
                archive.compute(stage, archive.layout(push=[(32, size)]))
            file.writelines(archive.entries.values())
    return count


def _padded(module: bytes, kilobytes: int) -> bytes:
    """Adds debug text, which makes a module large without making it slow to check."""
    at = 20
    while struct.unpack_from("<H", module, at)[0] in (10, 11, 14, 15, 16, 17, 331):
        at += 4 * struct.unpack_from("<H", module, at + 2)[0]
    text = struct.pack("<HH", _SOURCE_EXTENSION, 251) + b"x" * 999 + b"\0"
    return module[:at] + kilobytes * text + module[at:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="a compute module without descriptors")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--padding", type=int, default=0, help="kB of debug text for each module")
    parser.add_argument("--command", default="check", choices=["check", "requires", "inspect"])
    parser.add_argument("--jobs", default="2")
    args = parser.parse_args()
    print("archive MB  modules  largest process MB  CPU s  wall s")
    for megabytes in args.megabytes:
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "game.foz")
            count = generate(archive, args.module.read_bytes(), megabytes, args.padding)
            command = [sys.executable, "-m", "spvguard", args.command, archive, "--jobs", args.jobs]
            started = time.perf_counter()
            process = subprocess.Popen(
                [*command, "--target-env", "vulkan1.3"],
                stdout=subprocess.DEVNULL,
                env=os.environ | {"SPVGUARD_CACHE_DIR": folder},
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"spvguard {args.command} failed on the archive")
            peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - started
            print(f"{megabytes:10} {count:8} {peak:19.0f} {cpu:6.1f} {wall:7.1f}", flush=True)


if __name__ == "__main__":
    main()
