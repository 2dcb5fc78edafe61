"""Shows what ten times the input costs the spvguard on PATH, in CPU time and peak memory.

    python -m benchmarks.scaling

The cost of a run on one trivial module is subtracted, so that start-up hides nothing.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import synthetic

Files = dict[str, str]
TRIVIAL = synthetic.ifs_in_a_row(0)


def one(text: Callable[[int], str]) -> Callable[[int], Files]:
    return lambda size: {"m.spvasm": text(size)}


def instructions(size: int) -> str:
    chain = "".join(f"%v{n + 1} = OpNot %uint %v{n}\n" for n in range(size))
    return TRIVIAL.replace("OpReturn", f"%v0 = OpNot %uint %first\n{chain}OpReturn")


def types(size: int) -> str:
    """Each struct holds the one before it twice, in chains of 100."""
    lines = [
        f"%s{n} = OpTypeStruct " + (f"%s{n - 1} %s{n - 1}" if n % 100 else "%uint")
        for n in range(size)
    ]
    return TRIVIAL.replace("%test =", "\n".join([*lines, "%test ="]))


def entry_points(size: int) -> str:
    def repeated(template: str) -> str:
        return "".join(template.format(n) for n in range(size))

    entries = repeated('OpEntryPoint GLCompute %f{0} "f{0}"\n')
    modes = repeated("OpExecutionMode %f{0} LocalSize 1 1 1\n")
    functions = repeated(
        "%f{0} = OpFunction %void None %function %l{0} = OpLabel OpReturn OpFunctionEnd\n"
    )
    return TRIVIAL.replace("OpExecutionMode", entries + modes + "OpExecutionMode") + functions


def modules(size: int) -> Files:
    return {f"{n // 100}/{n}.spvasm": TRIVIAL for n in range(size)}


def configs(size: int) -> Files:
    files = {"m.spvasm": TRIVIAL, "spvguard.toml": 'target-env = "vulkan1.3"\nexclude = ["old/"]'}
    return {f"{n}/{name}": text for n in range(size) for name, text in files.items()}


SERIES: dict[str, tuple[Callable[[int], Files], int]] = {
    "modules": (modules, 1000),
    "instructions": (one(instructions), 30_000),
    "blocks": (one(synthetic.ifs_in_a_row), 4000),
    "nesting": (lambda size: {f"{n}.spvasm": synthetic.nested_ifs(size) for n in range(40)}, 100),
    "types": (one(types), 6000),
    "entry points": (one(entry_points), 2000),
    "config files": (configs, 400),
}


def cost(files: Files) -> tuple[float, float]:
    """The minimum CPU seconds and peak megabytes over three runs."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        runs = [measure(folder) for _ in range(3)]
    return min(time for time, _ in runs), min(memory for _, memory in runs)


def measure(folder: str) -> tuple[float, float]:
    # A child's peak memory starts from its parent's, so start it from a small process.
    script = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True)\n"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", script, "spvguard", "check", "-q", "--no-cache", "--jobs", "1"]
    time, memory = subprocess.check_output(command, cwd=folder).split()
    return float(time), float(memory)


def main() -> None:
    base_time, base_memory = cost({"m.spvasm": TRIVIAL})
    print("| Input | From | Time at ten times, as a ratio | Memory | Memory at ten times |")
    print("|---|--:|--:|--:|--:|")
    for name, (make, size) in SERIES.items():
        (time, memory), (more_time, more_memory) = cost(make(size)), cost(make(10 * size))
        ratio = (more_time - base_time) / (time - base_time)
        memories = f"{memory - base_memory:.0f} MB | {more_memory - base_memory:.0f} MB"
        print(f"| {name} | {size:,} | {ratio:.1f} | {memories} |", flush=True)


if __name__ == "__main__":
    main()
