"""Finds a compiler's program, but never one that came with the project."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers import process, wrappers
from spvguard.inputs.compilers.compiler import Compiler
from spvguard.storage import paths

#: Windows runs a .bat or .cmd file through its shell, which would interpret the arguments.
_SUFFIX: Final = ".exe" if os.name == "nt" else ""
#: A folder with one of these is the top of a checkout or of a project.
_TOP_MARKS: Final = (".git", ".hg", ".svn", "spvguard.toml")
_VERSION_TIMEOUT: Final = 10


class Program(NamedTuple):
    compiler: Compiler
    path: str
    #: Changes when the program is replaced, or one that it starts.
    identity: str
    #: Whether it is a shim, so that only asking it tells which compiler it starts.
    is_shim: bool


class Programs:
    """The compilers on PATH or under VULKAN_SDK that may be run for one project, in one run."""

    def __init__(self, root: Path) -> None:
        self._working_directory = os.path.realpath(paths.base())
        self._tops = _tops_around(root, self._working_directory)
        self._search_path = os.pathsep.join(filter(self._is_trusted, _on_path()))
        self._found: dict[str, Program | None] = {}
        self._versions: dict[str, str] = {}

    def find(self, compilers: Sequence[Compiler]) -> Program | None:
        """The program of the first compiler that is installed outside the project."""
        return next(filter(None, map(self._program_of, compilers)), None)

    def why_missing(self, compilers: Sequence[Compiler]) -> str:
        names = " or ".join(compiler.name for compiler in compilers)
        text = (
            f"this needs {names}, which is not on PATH or under VULKAN_SDK; "
            f"install the Vulkan SDK or {compilers[0].package}"
        )
        if refused := [path for compiler in compilers for path in _installed(compiler)]:
            return (
                f"{text}. {refused[0]} is not used, since spvguard runs no program from the "
                "project or the working directory"
            )
        return text

    def search_path(self) -> str:
        """PATH for the compiler itself, which may load libraries or start programs through it."""
        return self._search_path

    def version_of(self, program: Program, timeout: float) -> str:
        """What the program prints as its version."""
        if program.path not in self._versions:
            command = [program.path, "-v" if program.compiler.name == "slangc" else "--version"]
            limit = min(timeout, _VERSION_TIMEOUT)
            try:
                with tempfile.TemporaryDirectory(prefix="spvguard-") as folder:
                    said = process.run(command, Path(folder), self._search_path, limit).printed
            except (process.CompilerFailure, OSError) as problem:
                said = str(problem)
            self._versions[program.path] = said
        return self._versions[program.path]

    def _program_of(self, compiler: Compiler) -> Program | None:
        if compiler.name not in self._found:
            self._found[compiler.name] = None
            if path := next(filter(self._may_run, _installed(compiler)), None):
                identity, is_complete = wrappers.trace(path, compiler.name, self._search_path)
                self._found[compiler.name] = Program(compiler, path, identity, not is_complete)
        return self._found[compiler.name]

    def _may_run(self, path: str) -> bool:
        spellings = (path, os.path.realpath(path))
        return all(self._is_trusted(os.path.dirname(spelling)) for spelling in spellings)

    def _is_trusted(self, folder: str) -> bool:
        """A path that only leads through the project is not, since the project may hold a link."""
        real = os.path.realpath(folder)
        if real == self._working_directory or real in self._tops:
            return False
        # The home folder and those above it hold the user's own programs, whatever else they are.
        home = Path(os.path.realpath(os.path.expanduser("~")))
        tops = [top for top in self._tops if not home.is_relative_to(top)]
        places = (real, *map(os.path.realpath, Path(folder).parents))
        return not any(Path(place).is_relative_to(top) for place in places for top in tops)


def _tops_around(root: Path, working_directory: str) -> set[str]:
    """The project, and each checkout that it is part of, as a submodule or a subfolder."""
    real_root = Path(os.path.realpath(root))
    marked = [
        folder
        for folder in {*root.parents, *real_root.parents}
        if any(os.path.lexists(folder / mark) for mark in _TOP_MARKS)
    ]
    # A download has no mark at its top, but that is where the user is likely to stand.
    above = [working_directory] if real_root.is_relative_to(working_directory) else []
    return {*map(os.path.realpath, (root, *marked)), *above}


def _on_path() -> list[str]:
    """An empty or relative entry would be looked up from the working directory."""
    return [folder for folder in os.get_exec_path() if os.path.isabs(folder)]


def _installed(compiler: Compiler) -> Iterator[str]:
    folders = _on_path()
    if os.path.isabs(sdk := os.environ.get("VULKAN_SDK", "")):
        folders.append(os.path.join(sdk, "bin"))
    for folder in folders:
        for name in compiler.programs:
            path = os.path.join(folder, name + _SUFFIX)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                yield path
