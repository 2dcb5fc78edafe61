"""Finds a compiler's program, but never one that came with the project."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers import locating, process
from spvguard.inputs.compilers.compiler import Compiler
from spvguard.storage import evidence
from spvguard.storage.trust import Trust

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
        self._root = str(root)
        self._trust = Trust(root)
        self._search_path = self._trust.search_path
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
        if refused := [
            path for compiler in compilers for path in locating.installed(compiler.programs)
        ]:
            if shared := self._trust.shared_folder(refused[0]):
                return (
                    f"{text}. {refused[0]} is not used, since it may have come with the project in "
                    f"{shared}; if it has not, mark the project's top with `git init` or a README"
                )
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
        evidence.doubt("a compiler that only running it can identify")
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
            location = locating.locate(self._trust, compiler.name, compiler.programs)
            question = self._root, compiler.name, tuple(compiler.programs)
            evidence.note("compiler", question, locating.fingerprint(location))
            if location:
                path, identity, is_complete = location
                self._found[compiler.name] = Program(compiler, path, identity, not is_complete)
        return self._found[compiler.name]
