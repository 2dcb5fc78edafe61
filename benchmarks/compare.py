"""Times the spvguard on PATH against its peers, and prints the table of docs/performance.md.

    python -m benchmarks.compare SAMPLES KERNELS LARGE_MODULE [--compiled FOLDER]

SAMPLES and KERNELS are folders of modules. All commands take turns on two cores, and the best wall
time of each counts. Install both builds with pip, and not as editable.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import synthetic
from benchmarks.timing import Command, best_times, use_two_cores

TARGET = ("--target-env", "vulkan1.3")
CACHED = ("spvguard", "check", "--jobs", "2", *TARGET)
FRESH = (*CACHED, "--no-cache")
PEER = ("spirv-val", *TARGET)
BARE_PYTHON = ("python", "-c", "pass")
LOOP = "`spirv-val` once per file, two at a time"
KERNEL_COPIES = 10
#: The rows that take a few milliseconds are run this many times as often.
MORE_IF_SHORT = 5


class Row(NamedTuple):
    work: str
    peer: str
    ours: tuple[str, ...]
    theirs: tuple[str, ...]
    is_short: bool = False
    #: The folder that it runs in.
    place: str = "."


def copy_modules(source: Path, folder: Path) -> list[Path]:
    copies = []
    for path in sorted(source.rglob("*.spv")):
        copies.append(folder / path.relative_to(source))
        copies[-1].parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copies[-1])
    return copies


def loop_over(modules: list[Path], list_file: Path) -> tuple[str, ...]:
    list_file.write_bytes(b"\0".join(map(bytes, modules)))
    return "sh", "-c", f"xargs -0 -n1 -P2 {' '.join(PEER)} < {list_file.name}"


def stage_a_readme(folder: Path) -> None:
    """Commits the folder, and then stages an edit of its README."""
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    (folder / "README.md").write_text("Shaders\n")
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-mAdd"]):
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    (folder / "README.md").write_text("Many shaders\n")
    subprocess.run([*git, "add", "."], cwd=folder, check=True)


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
    copy_modules(samples, folder / "repository")
    for place in ("one", "repository"):
        config = 'target-env = "vulkan1.3"\nexclude = ["old/"]\n'
        (folder / place / "spvguard.toml").write_text(config)
    stage_a_readme(folder / "repository")
    text = synthetic.ifs_in_a_row(8000).encode()
    subprocess.run(["spirv-as", *TARGET, "-o", "ifs.spv", "-"], input=text, cwd=folder, check=True)

    loop = loop_over(modules, folder / "all.list")
    kernel_loop = loop_over(copies, folder / "kernels.list")
    count, size = len(modules), round(large.stat().st_size / 1000)
    one = ("spvguard", "check", "--no-cache", "one/m.spv")
    hook = ("spvguard", "hook", "README.md")
    python = "`python -c pass`"
    return [
        Row(f"{count} small modules, no cache", LOOP, (*FRESH, "all"), loop),
        Row("the same", "`spirv-val` given the folder", (*FRESH, "all"), (*PEER, "all")),
        Row(f"{len(copies)} large kernels, no cache", LOOP, (*FRESH, "kernels"), kernel_loop),
        Row(f"one module of {size} KB", "`spirv-val`", (*FRESH, "large.spv"), (*PEER, "large.spv")),
        Row("8,000 `if`s in a row", "`spirv-val`", (*FRESH, "ifs.spv"), (*PEER, "ifs.spv")),
        Row(f"{count} modules, unchanged", LOOP, (*CACHED, "all"), loop),
        Row("one shader with a config, no cache", python, one, BARE_PYTHON, True),
        Row(
            f"the hook for a README, among {count} modules",
            python,
            hook,
            BARE_PYTHON,
            True,
            "repository",
        ),
    ]


def command_of(words: tuple[str, ...], row: Row, folder: Path, programs: Path) -> Command:
    """With the spvguard and the Python in `programs`. Each build has its own cache and commit."""
    if words[0] not in ("spvguard", "python"):
        return Command(words, folder)
    own = folder / "builds" / str(programs).replace("/", "_")
    variables = [("XDG_CACHE_HOME", str(own / "cache"))]
    place = folder
    if row.place != ".":
        place = own / row.place
        if not place.exists():
            shutil.copytree(folder / row.place, place)
        # As git and pre-commit run a hook.
        variables += [("GIT_INDEX_FILE", ".git/index"), ("PRE_COMMIT", "1")]
    return Command((str(programs / words[0]), *words[1:]), place, tuple(variables))


def print_table(
    rows: list[Row], folder: Path, builds: dict[str, Path], runs: int, cpu: bool
) -> None:
    pairs = {
        row: [
            [command_of(words, row, folder, programs) for words in (row.ours, row.theirs)]
            for programs in builds.values()
        ]
        for row in rows
    }
    best: dict[Command, float] = {}
    for is_short in (False, True):
        commands = [
            c for row in rows if row.is_short == is_short for pair in pairs[row] for c in pair
        ]
        # The first round fills the caches: the system's, Python's and ours.
        best |= best_times(commands, 1 + runs * (MORE_IF_SHORT if is_short else 1), cpu)
    seconds = [f"{name}: seconds" for name in (*builds, "Peer")]
    print(f"| Work | Peer | {' | '.join([*builds, *seconds])} |")
    print("|---|---|" + "--:|" * (len(builds) + len(seconds)))
    for row in rows:
        ratios = [f"{best[ours] / best[theirs]:.2f}" for ours, theirs in pairs[row]]
        timed = [*(ours for ours, _ in pairs[row]), pairs[row][0][1]]
        cells = [row.work, row.peer, *ratios, *(f"{best[command]:.3f}" for command in timed)]
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("kernels", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--compiled", type=Path, help="the folder with a compiled build's commands")
    parser.add_argument("--older", type=Path, help="that of a release to compare with")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--row", type=int, action="append", help="only these, counted from 1")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine that is busy")
    args = parser.parse_args()
    plain = shutil.which("spvguard") or sys.exit("spvguard is not on PATH")
    folders = {"Plain": Path(plain).parent, "Compiled": args.compiled, "Older": args.older}
    builds = {name: folder.absolute() for name, folder in folders.items() if folder}
    use_two_cores()
    with tempfile.TemporaryDirectory() as name:
        rows = prepare(Path(name), args.samples, args.kernels, args.large)
        chosen = [rows[number - 1] for number in args.row] if args.row else rows
        print_table(chosen, Path(name), builds, args.runs, args.cpu)


if __name__ == "__main__":
    main()
