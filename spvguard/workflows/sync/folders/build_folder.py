"""Follows the commands of a folder that CMake, Meson or another generator has configured."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Final

from spvguard.inputs.sources import names
from spvguard.model.errors import SetupError, naming
from spvguard.storage import paths
from spvguard.storage.trust import PROGRAM_SUFFIX, is_program, on_path
from spvguard.workflows.sync.batch.parser import split
from spvguard.workflows.sync.folders.ninja import Edge, NinjaFile
from spvguard.workflows.sync.interpreter import State
from spvguard.workflows.sync.launcher import Launcher
from spvguard.workflows.sync.msbuild.commands import PROJECT_SUFFIX, follow_project
from spvguard.workflows.sync.script_files import LARGEST_BUILD_FILE
from spvguard.workflows.sync.steps import MENTIONS_SHADERS, compiler_named, unknown

_MAKEFILES: Final = ("GNUmakefile", "makefile", "Makefile")
_MAKES: Final = ("make", "gmake", "mingw32-make")
_MESON_PLACEHOLDER: Final = r"@(?!INPUT@)[A-Z_]+\d*@"
_BUILD_TYPES: Final = {
    "CMakeCache.txt": r"(?m)^CMAKE_(?:BUILD_TYPE|SYSTEM_NAME):\w+=([\w.-]+)",
    "meson-info/intro-buildoptions.json": r'"name": "buildtype",\s*"value": "(\w+)"',
}


def is_configured(listing: Mapping[str, bool]) -> bool:
    """Whether a generator has written the folder. Reading such a folder starts no program."""
    return not {"build.ninja", "CMakeCache.txt", "meson-info"}.isdisjoint(listing)


def _has_source(inputs: Sequence[str]) -> bool:
    return any(names.suffix_of(name) in names.LANGUAGES for name in inputs)


class BuildFolder:
    def __init__(self, launcher: Launcher, folder: Path) -> None:
        self._launcher = launcher
        self._files = launcher.files
        self._folder = folder
        self._name = paths.display(folder)
        #: The files that the build writes.
        self.generated: set[Path] = set()

    def follow(self) -> None:
        """Raises SetupError."""
        with naming(self._name):
            listing = self._files.snapshot.listing(self._folder)
        makefile = next((name for name in _MAKEFILES if name in listing), None)
        if "build.ninja" in listing:
            # A build with several configurations has a file for each.
            several = sorted(name for name in listing if re.fullmatch(r"build-\w+\.ninja", name))
            for name in several or ["build.ninja"]:
                for edge in NinjaFile(self._files, self._folder).edges(name, {}):
                    self._follow_edge(edge)
        elif "Makefile" in listing and "CMakeCache.txt" in listing:
            self._follow_cmake_makefiles()
        elif is_configured(listing) and (projects := self._projects()):
            for project in projects:
                follow_project(self._launcher, project)
        elif makefile and not is_configured(listing):
            self._follow_dry_run(makefile)
        else:
            raise SetupError(
                f"{self._name}: this is no configured build: it has no build.ninja, Makefile "
                "or Visual Studio project; run `cmake -B` or `meson setup` first"
            )

    def configuration(self) -> str:
        """Its build type, such as `debug` or `android-release`. Raises SetupError."""
        for name, pattern in _BUILD_TYPES.items():
            if self._files.snapshot.is_file(self._folder / name):
                values = re.findall(pattern, self._files.text(self._folder / name))
                if values:
                    return "-".join(reversed(values)).lower()
        return "default"

    def _follow_edge(self, edge: Edge) -> None:
        if not edge.command:
            return
        self._note_generated(edge.outputs)
        origin = self._origin("".join(edge.outputs[:1]))
        name, text = edge.response_file
        self._launcher.response_files = (
            {self._files.locate(self._folder, name): text} if name else {}
        )
        if "--unpickle" in edge.command and (words := self._meson_command(edge)):
            self._launcher.start(words, State(self._folder), origin)
        else:
            self._follow_line(edge.command, self._folder, origin, _has_source(edge.inputs))

    def _follow_line(
        self, line: str, folder: Path, origin: str, reads_sources: bool = False
    ) -> None:
        if not (reads_sources or re.search(MENTIONS_SHADERS, line)):
            return
        self._files.allow(len(line))
        steps, state = self._launcher.steps, State(folder)
        known = len(steps)
        with naming(origin):
            if inner := re.fullmatch(r'(?i)\S*cmd(?:\.exe)? /c "(.*)"', line):
                self._launcher.follow_batch(inner[1], state, origin)
            elif os.name != "nt":
                self._launcher.follow_shell(line, state, origin)
            elif "&&" in line:
                self._launcher.follow_batch(line, state, origin)
            else:
                self._launcher.start(split(line), state, origin)
        if reads_sources and not any(compiler_named(step.words[0]) for step in steps[known:]):
            steps[known:] = [step._replace(reads_sources=True) for step in steps[known:]]

    def _origin(self, output: str) -> str:
        return f"{self._name}, for {os.path.basename(output)}" if output else self._name

    def _note_generated(self, outputs: Sequence[str]) -> None:
        shaders = filter(names.is_source_or_header, outputs)
        self.generated.update(filter(None, (self._files.locate(self._folder, n) for n in shaders)))

    def _meson_command(self, edge: Edge) -> list[str]:
        """Meson hides a command in a pickle if it has variables of the environment."""
        output = self._files.locate(self._folder, "".join(edge.outputs[:1]))
        command = self._meson_commands.get(output, [])
        words = [re.sub(_MESON_PLACEHOLDER, unknown("meson"), word) for word in command]
        return [name for word in words for name in (edge.inputs if word == "@INPUT@" else [word])]

    @cached_property
    def _meson_commands(self) -> Mapping[Path | None, list[str]]:
        text = self._files.text(self._folder / "meson-info/intro-targets.json", LARGEST_BUILD_FILE)
        with suppress(AttributeError, ValueError, LookupError, TypeError, RecursionError):
            return {
                self._files.locate(None, target["filename"][0]): list(
                    map(str, target["target_sources"][0]["compiler"])
                )
                for target in json.loads(text)
                if target["type"] == "custom"
            }
        raise SetupError(f"{self._name}: meson-info/intro-targets.json is damaged; configure again")

    def _target_folders(self) -> Iterator[Path]:
        """The list leaves out the targets that the project no longer has."""
        listed = self._files.text(self._folder / "CMakeFiles/TargetDirectories.txt")
        return filter(None, (self._files.locate(self._folder, n) for n in listed.splitlines()))

    def _follow_cmake_makefiles(self) -> None:
        for makefile in (folder / "build.make" for folder in self._target_folders()):
            if self._files.may_follow(makefile):
                self._follow_recipes(self._files.text(makefile, LARGEST_BUILD_FILE))

    def _follow_recipes(self, text: str) -> None:
        variables = {"$": "$", "CMAKE_COMMAND": "cmake", "EQUALS": "="}
        target, readers = "", set()
        for line in text.replace("\\\n", " ").split("\n"):
            if rule := re.match(r"([^\s#].*?):(?: (.*)|$)", line):
                target = rule[1].replace("\\ ", " ")
                readers.update([target] * _has_source([rule[2] or ""]))
            elif line.startswith("\t"):
                self._note_generated([target])
                command = re.sub(
                    r"\$(?:\((\w+)\)|(\$))",
                    lambda found: variables.get(found[1] or found[2], unknown(found[0])),
                    line.lstrip("\t@-"),
                )
                self._follow_line(command, self._folder, self._origin(target), target in readers)

    def _projects(self) -> list[Path]:
        """Those that the solution names, since a generator leaves the ones of former targets."""
        listing = self._files.snapshot.listing(self._folder)
        solutions = [self._folder / name for name in listing if name.endswith((".sln", ".slnx"))]
        text = "".join(map(self._files.text, sorted(solutions)))
        named = dict.fromkeys(re.findall(rf'"([^"\n]*\{PROJECT_SUFFIX})"', text))
        found = filter(None, (self._files.locate(self._folder, name) for name in named))
        return list(filter(self._files.may_follow, found))

    def _follow_dry_run(self, makefile: str) -> None:
        """Only make can tell what a Makefile that people have written does."""
        # On Windows, shutil.which would find a project's own make.bat, which runs the build.
        places = (Path(folder, name + PROGRAM_SUFFIX) for name in _MAKES for folder in on_path())
        make = next(filter(is_program, map(str, places)), None)
        if make is None:
            raise SetupError(f"{self._name}: reading a Makefile needs make, which is not on PATH")
        # Even in a dry run, make would write the Makefile itself again.
        options = ["--dry-run", "--always-make", "--print-directory", f"--old-file={makefile}"]
        done = subprocess.run(
            [make, *options],
            cwd=self._folder,
            env={**os.environ, "LC_ALL": "C", "MAKEFLAGS": ""},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
            raise SetupError(f"{self._name}: `make --dry-run` failed: {said}")
        folders = [self._folder]
        for line in re.split(r"(?<!\\)\n", os.fsdecode(done.stdout).replace("\r\n", "\n")):
            if move := re.fullmatch(r"\S+: (Entering|Leaving) directory [`'](.*)'", line):
                folders = [*folders, Path(move[2])] if move[1] == "Entering" else folders[:-1]
            else:
                self._follow_line(line, (folders or [self._folder])[-1], self._name)
