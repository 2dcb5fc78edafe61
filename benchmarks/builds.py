"""Times builds that use the spvguard on PATH against builds with one spirv-val for each module.

    python -m benchmarks.builds SAMPLES

SAMPLES is a folder of modules, of which those without errors are used. The two sides
alternate, with two jobs each, and the best time of each is kept. Configuring is not timed.
The shell makes spirv-val's stamps by redirection, which is the cheapest way.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
TARGET = "vulkan1.3"
TOOLS = ("CMake", "Meson", "SCons")

CMAKE = "cmake_minimum_required(VERSION 3.21)\nproject(b LANGUAGES NONE)\nset(names NAMES)\n"
CMAKE_OURS = "find_package(spvguard REQUIRED)\nspvguard_check(check FILES ${names})\n"
CMAKE_THEIRS = f"""
foreach(name IN LISTS names)
  string(MD5 stamp "${{name}}")
  add_custom_command(OUTPUT ${{stamp}}.stamp DEPENDS ${{name}} VERBATIM
    COMMAND spirv-val --target-env {TARGET} "${{CMAKE_SOURCE_DIR}}/${{name}}" > ${{stamp}}.stamp)
  list(APPEND stamps ${{stamp}}.stamp)
endforeach()
add_custom_target(check ALL DEPENDS ${{stamps}})
"""
MESON = "project('b')\nnames = NAMES\n"
MESON_OURS = """
spvguard = find_program('spvguard')
modules = []
paths = []
foreach name : names
  paths += meson.current_source_dir() / name
endforeach
"""
MESON_THEIRS = f"""
sh = find_program('sh')
foreach name : names
  custom_target(input: name, output: name.underscorify() + '.stamp', build_by_default: true,
    command: [sh, '-c', 'spirv-val --target-env {TARGET} $0 > $1', '@INPUT@', '@OUTPUT@'])
endforeach
"""
SCONS = "import os\nnames = NAMES\nSConsignFile('out/signatures')\n"
SCONS_OURS = """
from spvguard.scons import generate
Environment(tools=[generate]).SpvGuard(names)
"""
SCONS_THEIRS = f"""
env = Environment(tools=[], ENV={{"PATH": os.environ["PATH"]}})
command = "spirv-val --target-env {TARGET} $SOURCE > $TARGET"
for number, name in enumerate(names):
    env.Command(f"out/{{number}}.stamp", name, command)
"""


class Build:
    def __init__(self, tool: str, is_ours: bool, folder: Path, modules: Path) -> None:
        self.tool, self.folder = tool, folder
        shutil.copytree(modules, folder / "shaders")
        (folder / "spvguard.toml").write_text(f'root = true\ntarget-env = "{TARGET}"\n')
        self.names = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*.spv"))
        if tool == "CMake":
            script = CMAKE + (CMAKE_OURS if is_ours else CMAKE_THEIRS)
            self._write("CMakeLists.txt", script, " ".join(self.names))
            self._run("cmake", "-GNinja", "-Bout", f"-Dspvguard_DIR={ROOT}/integrations/cmake")
        elif tool == "Meson":
            script = MESON + (MESON_OURS + meson_recipe() if is_ours else MESON_THEIRS)
            self._write("meson.build", script, str(self.names))
            shutil.copy(ROOT / "integrations/meson/example/shaders.txt.in", folder)
            self._run("meson", "setup", "out")
        else:
            script = SCONS + (SCONS_OURS if is_ours else SCONS_THEIRS)
            self._write("SConstruct", script, str(self.names))

    def clean(self) -> None:
        """Removes spvguard's cache too."""
        stale = ["out", ".spvguard"] if self.tool == "SCons" else ["out/**/*cache/results"]
        for folder in [path for pattern in stale for path in self.folder.glob(pattern)]:
            shutil.rmtree(folder)
        for stamp in self.folder.glob("out/**/*.stamp"):
            stamp.unlink()

    def change_one_module(self) -> None:
        """Raises the id bound of the module of median size."""
        modules = sorted((self.folder / n for n in self.names), key=lambda p: p.stat().st_size)
        module = modules[len(modules) // 2]
        data = module.read_bytes()
        bound = int.from_bytes(data[12:16], "little") + 1
        module.write_bytes(data[:12] + bound.to_bytes(4, "little") + data[16:])

    def seconds(self, by_cpu: bool) -> float:
        def now() -> float:
            return sum(os.times()[2:4]) if by_cpu else time.perf_counter()

        start = now()
        self._run(*(["scons", "-Q"] if self.tool == "SCons" else ["ninja", "-C", "out"]), "-j2")
        return now() - start

    def _write(self, name: str, script: str, names: str) -> None:
        (self.folder / name).write_text(script.replace("NAMES", names), "utf-8")

    def _run(self, *command: str) -> None:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")


def meson_recipe() -> str:
    """The Meson example, without the part that defines the paths of its modules."""
    example = (ROOT / "integrations/meson/example/meson.build").read_text("utf-8")
    return example[example.index("list = ") :]


def copy_valid_modules(samples: Path, folder: Path) -> int:
    for sample in samples.rglob("*.spv"):
        name = re.sub(r"[^\w./]", "_", sample.relative_to(samples).as_posix())
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sample, folder / name)
    check = ["spvguard", "check", "--isolated", "--no-cache", "--format=json", "--target-env"]
    report = subprocess.run([*check, TARGET, folder], capture_output=True).stdout
    for file in json.loads(report)["files"]:
        if any(diagnostic["severity"] == "error" for diagnostic in file["diagnostics"]):
            os.unlink(file["path"])
    return len(list(folder.rglob("*.spv")))


def print_row(work: str, ours: float, theirs: float) -> None:
    print(f"| {work} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--tool", action="append", choices=TOOLS, help="only these")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    args = parser.parse_args()
    print("| Work | spvguard | Clean build with `spirv-val` | Ratio |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        modules = Path(name, "modules")
        count = copy_valid_modules(args.samples, modules)
        for tool in args.tool or TOOLS:
            ours = Build(tool, True, Path(name, tool, "ours"), modules)
            theirs = Build(tool, False, Path(name, tool, "theirs"), modules)
            runs = []
            for _ in range(args.runs):
                ours.clean()
                theirs.clean()
                clean, peer = ours.seconds(args.cpu), theirs.seconds(args.cpu)
                ours.change_one_module()
                runs.append((clean, peer, ours.seconds(args.cpu)))
            clean, peer, changed = map(min, zip(*runs, strict=True))
            print_row(f"{tool}, clean, {count} modules", clean, peer)
            print_row(f"{tool}, one module changed", changed, peer)


if __name__ == "__main__":
    main()
