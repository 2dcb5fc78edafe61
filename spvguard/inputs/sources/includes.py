"""Gathers every file that compiling a source can read, for any of the compilers.

A file too many costs a needless check when it changes, but one too few would be a false error.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final

from spvguard.inputs.compilers.compiler import LINKER
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import Include, is_path, scan
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError, Snapshot

LARGEST_SOURCE: Final = 32 << 20
_MOST_FILES: Final = 10_000
_MOST_BYTES: Final = 128 << 20
_PATH_IN_MACRO: Final = r'"([^"]+)"|(?<![\w./\\-])([\w./\\-]+)'


class SourceTree:
    """A source and what it includes. The folders in all paths here are free of links."""

    def __init__(
        self,
        snapshot: Snapshot,
        source: Path,
        include_dirs: Sequence[Path],
        macros: Iterable[tuple[str, str]],
    ) -> None:
        """`macros` are those of the command line. Raises ReadError."""
        self.files: dict[Path, bytes] = {}
        #: The links that includes lead through, with their final targets.
        self.links: dict[Path, Path] = {}
        #: The folders that they lead through, as `a/../b.h` does through `a`.
        self.folders: set[Path] = set()
        #: The names of the includes that are nowhere to be found.
        self.missing: set[str] = set()
        self._snapshot = snapshot
        self._size = 0
        #: For each file, the folders of all files on the way to it. glslang and DXC search those.
        self._ancestors: dict[Path, frozenset[Path]] = {}
        self._pending: list[Path] = []
        self._uses_macros = False
        self.include_dirs = [
            snapshot.real(each) for each in include_dirs if snapshot.is_folder(each)
        ]
        self.source = snapshot.real(source.parent) / source.name
        #: The name and body of each macro, with the folder of the file that defines it.
        self._macros = dict.fromkeys(macros, self.source.parent)
        self.folders.update([self.source.parent, *self.include_dirs])
        # Standard input is known only by the name that the user gave it.
        self.content = self.files[self.source] = snapshot.read(source, LARGEST_SOURCE)
        self._reach(self.source, frozenset())
        self._follow_all()

    def link(self, modules: Sequence[Path]) -> None:
        """Adds a LINKER that imports these Slang modules. Raises ReadError."""
        folder, lines = self.source.parent, []
        for module in map(self._snapshot.real, modules):
            self._read(module)
            lines.append(f'import "{Path(os.path.relpath(module, folder)).as_posix()}";\n')
        self.files[folder / LINKER] = os.fsencode("".join(lines))
        self._reach(folder / LINKER, frozenset())
        self._follow_all()

    def missing_include_in(self, message: str) -> str | None:
        """The missing include that a compiler's message is about, if any."""
        named = [each for each in sorted(self.missing) if each in message.replace("\\", "/")]
        return max(named, key=len, default=None)

    def _follow_all(self) -> None:
        while self._pending:
            known_macros = len(self._macros)
            while self._pending:
                self._follow(self._pending.pop())
            if self._uses_macros and len(self._macros) > known_macros:
                self._pending = list(self._ancestors)

    def _follow(self, file: Path) -> None:
        directives = scan(self.files[self.links.get(file, file)])
        self._macros.update(dict.fromkeys(directives.macros, file.parent))
        self._uses_macros |= bool(directives.computed_includes or directives.imports)
        # Slang resolves a link before it looks beside the file.
        own = {file.parent, self.links.get(file, file).parent}
        folders = self._ancestors[file] | own
        includes = [*directives.includes, *_imported(directives.imports)]
        if directives.computed_includes:
            includes += self._computed(directives.computed_includes, folders)
        for include in includes:
            self._include(include, own, folders)
        if directives.imports:
            self._import_by_macro(directives.imports, own, folders)

    def _import_by_macro(
        self, modules: Sequence[str], own: set[Path], folders: frozenset[Path]
    ) -> None:
        """Slang looks for such a module beside the file that defines the macro."""
        for (macro, body), home in self._macros.items():
            if macro in modules:
                for include in _imported([body.strip()]):
                    self._include(include, {*own, home}, folders)

    def _include(self, include: Include, own: set[Path], folders: frozenset[Path]) -> None:
        portable = include.name.replace("\\", "/")
        found = [
            file
            for name in dict.fromkeys([include.name, portable])
            for file in self._candidates(name, include.is_quoted, own, folders)
        ]
        if not found:
            self.missing.add(portable)
        for file in found:
            self._reach(file, folders)

    def _candidates(
        self, name: str, is_quoted: bool, own: set[Path], folders: frozenset[Path]
    ) -> list[Path]:
        beside = [self._find(folder, name) for folder in sorted(own)]
        found = list(filter(None, beside))
        if is_quoted and all(beside):
            return found
        found += filter(None, (self._find(folder, name) for folder in sorted(folders - own)))
        on_path = filter(None, (self._find(folder, name) for folder in self.include_dirs))
        return [*found, first] if (first := next(on_path, None)) else found

    def _computed(self, arguments: Sequence[str], folders: frozenset[Path]) -> Iterator[Include]:
        """Every file that a macro names. If macros can build a name, every shader file in reach."""
        texts = [*arguments, *(body for _, body in self._macros)]
        for text in texts:
            for quoted, word in re.findall(_PATH_IN_MACRO, text):
                if (quoted or re.search(r"\.[A-Za-z]", word)) and is_path(quoted or word):
                    yield Include(quoted or word, False)
        if any("#" in text or "<" in text for text in texts):
            for folder in sorted({*folders, *self.include_dirs}):
                yield from (Include(name, False) for name in self._shader_files(folder))

    def _shader_files(self, top: Path) -> Iterator[str]:
        pending = [""]
        while pending:
            below = pending.pop()
            for name, is_folder in self._snapshot.listing(top / below).items():
                if is_folder and not name.startswith("."):
                    pending.append(f"{below}{name}/")
                elif names.is_source_or_header(name):
                    yield below + name

    def _find(self, folder: Path, name: str) -> Path | None:
        """Walks the name step by step, as the system does for the compiler."""
        relative = Path(os.path.normpath(name) if os.name == "nt" else name)
        # For a network path, Windows would log in to the server.
        if not relative.name or relative.drive.startswith("\\\\"):
            return None
        for part in relative.parts[:-1]:
            step = folder.parent if part == os.pardir else folder / part
            if not self._snapshot.is_folder(step):
                return None
            folder = self._through_link(step)
            self.folders.add(folder)
        file = folder / relative.name
        if file == self.source:
            return file
        if not self._snapshot.is_file(file):
            exists = self._snapshot.exists(self._snapshot.real(file))
            if exists and not self._snapshot.is_folder(file):
                # The compiler could read a device without end. Reading it here names the cause.
                self._read(file)
            return None
        real = self._through_link(file)
        if real not in self.files:
            self._read(real)
        return file

    def _through_link(self, path: Path) -> Path:
        real = self._snapshot.real(path)
        if real != path:
            self.links[path] = real
        return real

    def _read(self, file: Path) -> None:
        try:
            self.files[file] = self._snapshot.read(file, LARGEST_SOURCE)
        except ReadError as problem:
            raise ReadError(f"it includes {paths.display(file)}: {problem}") from None
        self._size += len(self.files[file])
        if len(self.files) > _MOST_FILES or self._size > _MOST_BYTES:
            raise ReadError(
                f"it includes more than the limit of {_MOST_FILES:,} files "
                f"or {_MOST_BYTES >> 20} MiB"
            )

    def _reach(self, file: Path, ancestors: frozenset[Path]) -> None:
        """Queues a file if it is new, or is now reached through further folders."""
        known = self._ancestors.get(file)
        if known is None or not ancestors <= known:
            self._ancestors[file] = ancestors.union(known or ())
            self._pending.append(file)


def _imported(modules: Sequence[str]) -> Iterator[Include]:
    for module in filter(is_path, modules):
        if module.startswith('"'):
            stem = module.strip('"').removesuffix(".slang")
        else:
            stem = module.replace(".", "/")
        for each in dict.fromkeys([stem, stem.replace("_", "-")]):
            yield Include(f"{each}.slang", True)
            yield Include(f"{each}.slang.md", True)
            yield Include(f"{each}.slang-module", True)


def macros_in(defines: Iterable[Mapping[str, str]], args: Sequence[str]) -> list[tuple[str, str]]:
    """The name and value of each macro that a command line can define."""
    in_args = [each.removeprefix("-D").partition("=") for each in args]
    in_tables = [pair for table in defines for pair in table.items()]
    return [*in_tables, *((name, value) for name, _, value in in_args if value)]
