"""Times every way in beside `check` on the same modules, and prints a table of docs/performance.md.

    python -m benchmarks.interfaces FOLDER...

The large input is the valid modules of the folders, and the small one is a vertex and a fragment
shader among them. Nothing is cached, and the best CPU time of each command counts.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Command, best_times, use_two_cores

API = (
    "import pathlib, spvguard\n"
    "for path in pathlib.Path('modules').iterdir(): spvguard.{}(path.read_bytes())"
)
CONFIGS = {
    "pipelines.toml": """
        [[pipeline]]
        stages = ["modules/{name}.vert.spv", "modules/{name}.frag.spv"]
        optional = true
    """,
    "specializations.toml": """
        [[specialization]]
        files = ["*.spv"]
        values = [{ 0 = 0 }, { 0 = 1 }]
    """,
}


def spvguard(*arguments: str) -> tuple[str, ...]:
    return "spvguard", *arguments, "--no-cache"


#: The command of each way in, and the file that it leaves behind.
WAYS = {
    "`check`": (spvguard("check", "modules"), ""),
    "`inspect`": (spvguard("inspect", "modules"), ""),
    "`diff` of all": (spvguard("diff", "modules", "copy"), ""),
    "`requires`": (spvguard("requires", "modules"), ""),
    "`baseline`": (spvguard("baseline", "modules"), "spvguard-baseline.json"),
    "`init`": (spvguard("init", "modules"), "modules/spvguard.toml"),
    "`sync`, a command for each": (("spvguard", "sync", "src/build.sh"), "spvguard-sources.toml"),
    "`header`": (spvguard("header", "modules"), ""),
    "`validate()`": (("python", "-c", API.format("validate")), ""),
    "`inspect()`": (("python", "-c", API.format("inspect")), ""),
    "assembly": (spvguard("check", "assembly"), ""),
    "pipelines": (spvguard("check", "modules", "--config", "pipelines.toml"), ""),
    "two specializations": (spvguard("check", "modules", "--config", "specializations.toml"), ""),
}


def valid_modules(folders: list[Path]) -> dict[Path, str]:
    """Each with its assembly."""
    command = [*spvguard("check", "--isolated", "--format", "json"), *folders]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return {
        Path(file["path"]): subprocess.check_output(
            ["spirv-dis", "--raw-id", file["path"]], text=True
        )
        for file in report["files"]
        if file["path"].endswith(".spv")
        and all(found["severity"] != "error" for found in file["diagnostics"])
    }


def named_by_stage(modules: dict[Path, str]) -> dict[str, Path]:
    """The nth vertex and the nth fragment shader make a pipeline, whether they fit or not."""
    suffixes = {("Vertex",): "vert", ("Fragment",): "frag"}
    by_suffix: dict[str, list[Path]] = {}
    for path, text in modules.items():
        stages = tuple(re.findall(r"OpEntryPoint (\w+)", text))
        by_suffix.setdefault(suffixes.get(stages, "other"), []).append(path)
    return {
        f"m{number}.{suffix}.spv": path
        for suffix, paths in by_suffix.items()
        for number, path in enumerate(paths)
    }


def prepare(folder: Path, names: dict[str, Path], assembly: dict[Path, str]) -> None:
    for inner in (".git", "modules", "copy", "assembly", "src"):
        (folder / inner).mkdir(parents=True)
    commands = []
    for number, (name, path) in enumerate(names.items()):
        shutil.copyfile(path, folder / "modules" / name)
        # Another generator's version, since `diff` passes over files that are the same.
        copy = bytearray(path.read_bytes())
        copy[8] ^= 1
        (folder / "copy" / name).write_bytes(copy)
        (folder / "assembly" / f"{name}asm").write_text(assembly[path])
        (folder / "src" / f"s{number}.comp").write_text("#version 450\nvoid main() {}\n")
        commands.append(f"glslc -DN={number % 7} s{number}.comp -o s{number}.spv\n")
    (folder / "src/build.sh").write_text("".join(commands))
    for name, text in CONFIGS.items():
        (folder / name).write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    use_two_cores()
    assembly = valid_modules(args.folders)
    large = named_by_stage(assembly)
    small = {name: large[name] for name in ("m0.vert.spv", "m0.frag.spv") if name in large}
    if len(small) < 2:
        sys.exit("the folders must hold a valid vertex shader and a valid fragment shader")
    columns = []
    with tempfile.TemporaryDirectory() as top:
        for size, names in {"small": small, "large": large}.items():
            folder = Path(top, size)
            prepare(folder, names, assembly)
            commands = [Command(words, folder, leaves=leaves) for words, leaves in WAYS.values()]
            times = list(best_times(commands, args.runs, cpu=True).values())
            columns.append([f"{seconds:.2f} | {seconds / times[0]:.1f}" for seconds in times])
    megabytes = sum(path.stat().st_size for path in large.values()) / 1e6
    heading = f"{len(large)} modules, {megabytes:.1f} MB: seconds"
    print(f"| Way in | 2 modules: seconds | Over `check` | {heading} | Over `check` |")
    print("|---|--:|--:|--:|--:|")
    for cells in zip(WAYS, *columns, strict=True):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
