"""Measure the peak memory of checking a 5 MB module in each form, against that of the binary.

    python -m benchmarks.embedded

It needs Linux or macOS, which report a child process's peak memory.
"""

import os
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from spvguard.spirv.assembler import assemble

ADDITIONS = 262_000
HEAD = """\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%one = OpConstant %uint 1
%main = OpFunction %void None %fn
%start = OpLabel
"""


def forms() -> Iterator[tuple[str, bytes]]:
    body = "".join(f"%sum{n} = OpIAdd %uint %one %one\n" for n in range(ADDITIONS))
    words = array("I", assemble(f"{HEAD}{body}OpReturn OpFunctionEnd", (1, 0)).words)
    data = words.tobytes()

    def listed(values: Iterable[int], form: str) -> bytes:
        return "".join(map(form.format, values)).encode()

    yield "binary.spv", data
    yield "container.pak", b"PAK%b." % data
    yield "words.h", b"uint32_t code[] = {%b};" % listed(words, "{:#010x}, ")
    yield "casts.h", b"uint32_t code[] = {%b};" % listed(words, "(uint32_t){:#010x}u, ")
    yield "bytes.h", b"uint8_t code[] = {%b};" % listed(data, "{:#04x}, ")
    yield "string.h", b'char code[] = "%b";' % listed(data, "\\x{:02x}")
    yield "dump.txt", data.hex(" ").encode()


def write_forms(folder: str) -> None:
    for name, content in forms():
        Path(folder, name).write_bytes(content)


def peak_memory(path: Path) -> int:
    """The peak memory in bytes, with an empty cache."""
    command = [sys.executable, "-m", "spvguard", "check", "--isolated", "-j1", str(path)]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"SPVGUARD_CACHE_DIR": cache}
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{path.name} did not pass")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak starts from that of its parent, so this process must stay small.
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write_forms, folder).result()
        peaks = {path: peak_memory(path) for path in sorted(Path(folder).iterdir())}
        print("| File | Size, MB | Peak, MB | Against the binary |\n|---|--:|--:|--:|")
        for path, peak in peaks.items():
            size, ratio = path.stat().st_size, peak / peaks[Path(folder, "binary.spv")]
            print(f"| {path.name} | {size / 1e6:.1f} | {peak / 1e6:.0f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
