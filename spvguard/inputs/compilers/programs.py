"""Finds a compiler's program, but never one that came with the project."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers.compiler import Compiler
from spvguard.storage import paths

#: Windows runs a .bat or .cmd file through its shell, which would interpret the arguments.
_SUFFIX: Final = ".exe" if os.name == "nt" else ""


class Program(NamedTuple):
    compiler: Compiler
    path: str
    #: The path with its links resolved.
    real: str
    #: Changes when the program is replaced.
    identity: str


class Programs:
    """The compilers on PATH or under VULKAN_SDK that may be run for one project."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._working_directory = str(paths.base())

    def find(self, compilers: Sequence[Compiler]) -> Program | None:
        """The program of the first compiler that is installed outside the project."""
        return next(filter(self._may_run, _installed(compilers)), None)

    def why_missing(self, compilers: Sequence[Compiler]) -> str:
        names = " or ".join(compiler.name for compiler in compilers)
        text = (
            f"this needs {names}, which is not on PATH or under VULKAN_SDK; "
            f"install the Vulkan SDK or {compilers[0].package}"
        )
        if refused := next(_installed(compilers), None):
            return (
                f"{text}. {refused.path} is not used, since spvguard runs no program from the "
                "project or the working directory"
            )
        return text

    def search_path(self) -> str:
        """PATH for the compiler itself, which may load libraries or start programs through it."""
        return os.pathsep.join(each for each in _on_path() if not self._is_untrusted(each))

    def _may_run(self, program: Program) -> bool:
        return not any(self._is_untrusted(os.path.dirname(p)) for p in (program.path, program.real))

    def _is_untrusted(self, folder: str) -> bool:
        return _is_untrusted(folder, self._root, self._working_directory, os.path.expanduser("~"))


@lru_cache(maxsize=1024)
def _is_untrusted(folder: str, root: Path, working_directory: str, home: str) -> bool:
    """Whether the folder is the working directory, or lies in the project or its repository.

    A path that only leads through the project counts too, since the project may hold a link.
    """
    repository = next((each for each in (root, *root.parents) if _has_git(each)), root)
    tops = {os.path.realpath(each) for each in (root, repository)}
    real = os.path.realpath(folder)
    if real == os.path.realpath(working_directory) or real in tops:
        return True
    # The home folder and those above it hold the user's own programs, whatever else they are.
    tops = {top for top in tops if not Path(os.path.realpath(home)).is_relative_to(top)}
    places = (real, *map(os.path.realpath, Path(folder).parents))
    return any(Path(place).is_relative_to(top) for place in places for top in tops)


def _has_git(folder: Path) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _on_path() -> list[str]:
    """An empty or relative entry would be looked up from the working directory."""
    return [each for each in os.get_exec_path() if os.path.isabs(each)]


def _installed(compilers: Sequence[Compiler]) -> Iterator[Program]:
    folders = _on_path()
    if os.path.isabs(sdk := os.environ.get("VULKAN_SDK", "")):
        folders.append(os.path.join(sdk, "bin"))
    for compiler in compilers:
        for folder in folders:
            for name in compiler.programs:
                path = os.path.join(folder, name + _SUFFIX)
                try:
                    status = os.stat(path)
                except OSError:
                    continue
                if stat.S_ISREG(status.st_mode) and os.access(path, os.X_OK):
                    real = os.path.realpath(path)
                    identity = real, status.st_size, status.st_mtime_ns
                    yield Program(compiler, path, real, repr(identity))
