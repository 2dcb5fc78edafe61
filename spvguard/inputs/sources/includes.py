"""Gathers every file that compiling a source can read, for any of the compilers.

The compiler decides which of them it includes. They are gathered from the text because a commit
that touches no shader must need no compiler. A file too many costs a needless check when it
changes, but one too few would be a false error.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Final

from spvguard.inputs.compilers.compiler import LINKER
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import Directives, Include, is_path
from spvguard.inputs.sources.headers import LARGEST_SOURCE as LARGEST_SOURCE
from spvguard.inputs.sources.headers import Headers, ScannedFile, scanned
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError, Snapshot

#: Godot's name for the top of its project.
GODOT_ROOT: Final = "res://"
_MOST_FILES: Final = 10_000
_MOST_BYTES: Final = 128 << 20
_PATH_IN_MACRO: Final = r'"([^"]+)"|(?<![\w./\\-])([\w./\\-]+)'
#: It has two names or more, so that a division by `tmp` is none.
_BARE_ABSOLUTE_PATH: Final = r'(?<![\w./"-])(?:[A-Za-z]:)?(?:/[\w.-]+){2,}'
_UPWARD_PATH: Final = r'(?<![\w./"-])\.\.(?:/[\w.-]+)+'


class SourceTree:
    """A source and what it includes. The folders in all paths here are free of links."""

    def __init__(
        self,
        snapshot: Snapshot,
        source: Path,
        include_dirs: Sequence[Path],
        macros: Iterable[tuple[str, str]],
        headers: Headers | None = None,
    ) -> None:
        """`macros` are those of the command line. Raises ReadError."""
        self.files: dict[Path, bytes] = {}
        #: The links that includes lead through, with their final targets.
        self.links: dict[Path, Path] = {}
        #: The folders that they lead through, as `a/../b.h` does through `a`.
        self.folders: set[Path] = set()
        #: The names of the includes that are nowhere to be found.
        self.missing: set[str] = set()
        #: The file that each include from the root names, if there is one.
        self.absolute: dict[str, Path | None] = {}
        #: The absolute files and folders that macros name without quotes, to paste includes from.
        self.pasted: dict[str, Path] = {}
        #: The file that each quoted include names beside its includer, by folder and name.
        self.beside: dict[tuple[Path, str], Path] = {}
        self._snapshot = snapshot
        self._headers = headers or Headers(snapshot)
        self._texts: dict[Path, ScannedFile] = {}
        self._size = 0
        #: For each file, the folders of the files through which it was first reached.
        self._chains: dict[Path, tuple[Path, ...]] = {}
        self._pending: deque[Path] = deque()
        #: The files whose includes or imports can be named by macros.
        self._macro_users: dict[Path, None] = {}
        #: The includes that are neither beside their includer nor in an include folder.
        self._strays: dict[str, None] = {}
        #: The files that each include leads to, from any folder.
        self._found: dict[str, set[Path]] = {}
        self._past_root: set[str] = set()
        self.include_dirs = [
            snapshot.real(folder) for folder in include_dirs if snapshot.is_folder(folder)
        ]
        self.source = snapshot.real(source.parent) / source.name
        self.real_source = snapshot.real(source)
        #: For each macro and each of its bodies, the folder of the file that defines it.
        self._macros: dict[str, dict[str, Path]] = {}
        self._define(macros, self.source.parent)
        self.folders.update([self.source.parent, *self.include_dirs])
        # Standard input is known only by the name that the user gave it.
        self.content = snapshot.read(source, LARGEST_SOURCE)
        self._add(self.source, scanned(self.content))
        self._reach(self.source, ())
        self._follow_all()

    def link(self, modules: Sequence[Path]) -> None:
        """Adds a LINKER that imports these Slang modules. Raises ReadError."""
        folder, lines = self.source.parent, []
        for module in map(self._snapshot.real, modules):
            self._add(module, self._headers.text(module))
            lines.append(f'import "{Path(os.path.relpath(module, folder)).as_posix()}";\n')
        self._add(folder / LINKER, scanned(os.fsencode("".join(lines))))
        self._reach(folder / LINKER, ())
        self._follow_all()

    def add_preamble(self, path: Path) -> Path:
        """Returns its key in `files`. Raises ReadError."""
        if not self._snapshot.is_file(path):
            raise ReadError(f"its preamble {paths.display(path)} does not exist")
        real = self._snapshot.real(path)
        self._add(real, self._headers.text(real))
        self._reach(real, (self.source.parent,))
        self._follow_all()
        return real

    @property
    def directives(self) -> list[Directives]:
        """Those of each file, the source's first."""
        return [text.directives for text in self._texts.values()]

    @cached_property
    def has_computed_includes(self) -> bool:
        return any(directives.computed_includes for directives in self.directives)

    @cached_property
    def digest(self) -> bytes:
        """Covers all that a compiler can see of the files. Ask only once the tree is complete."""
        shape = (
            [str(path) for path in (*self.files, self.real_source)],
            [str(folder) for folder in self.include_dirs],
            sorted(map(str, self.folders)),
            sorted((str(link), str(target)) for link, target in self.links.items()),
        )
        digests = b"".join(text.digest for text in self._texts.values())
        return hashlib.sha256(ascii(shape).encode() + digests).digest()

    def missing_include_in(self, message: str) -> str | None:
        """The missing include that a compiler's message is about, if any."""
        named = [name for name in sorted(self.missing) if name in message.replace("\\", "/")]
        return max(named, key=len, default=None)

    def _follow_all(self) -> None:
        while self._pending:
            while self._pending:
                self._follow(self._pending.popleft())
            for file in self._macro_users:
                self._follow_macros(file)
            # glslang and DXC search the folders of all includers, and any file may be one.
            homes = tuple(sorted({file.parent for file in self._chains})) if self._strays else ()
            for name in self._strays:
                for home in homes:
                    self._look(home, name, ())
        self.missing = {name.replace("\\", "/") for name in self._strays} - self._found.keys()
        for name in self._past_root:
            if len(files := self._found.get(name.replace("\\", "/"), ())) < 2:
                self.absolute[name] = next(iter(files), None)

    def _follow(self, file: Path) -> None:
        directives = self._texts[self.links.get(file, file)].directives
        self._define(directives.macros, file.parent)
        if directives.computed_includes or directives.imports:
            self._macro_users[file] = None
        self._include_all([*directives.includes, *_imported(directives.imports)], file)

    def _follow_macros(self, file: Path) -> None:
        directives = self._texts[self.links.get(file, file)].directives
        if directives.computed_includes:
            folders = {file.parent, *self._chains[file], *self.include_dirs}
            self._include_all(list(self._computed(directives.computed_includes, folders)), file)
        for module in directives.imports:
            # Slang looks for such a module beside the file that defines the macro.
            for body, home in self._macros.get(module, {}).items():
                self._include_all(_imported([body.strip()]), file, home)

    def _include_all(self, includes: Iterable[Include], file: Path, *more: Path) -> None:
        # Slang resolves a link before it looks beside the file.
        own = tuple(dict.fromkeys([file.parent, self.links.get(file, file).parent, *more]))
        chain = tuple(dict.fromkeys([*own, *self._chains[file]]))
        for include in includes:
            for name in dict.fromkeys([include.name, include.name.replace("\\", "/")]):
                self._include(name, include.is_quoted, own, chain)

    def _include(
        self, name: str, is_quoted: bool, own: tuple[Path, ...], chain: tuple[Path, ...]
    ) -> None:
        if name.startswith(GODOT_ROOT):
            top = self._godot_project()
            self.absolute[name] = top and self._look(top, name.removeprefix(GODOT_ROOT), chain)
            return
        if name.startswith("/") or os.path.isabs(name):
            self.absolute[name] = self._look(own[0], name, chain)
            # glslc and glslang append even such a name to the folders that they search.
            name = name.lstrip("/")
        beside = {folder: self._look(folder, name, chain) for folder in own}
        self.beside.update({(folder, name): file for folder, file in beside.items() if file})
        if is_quoted and all(beside.values()):
            return
        for folder in chain[len(own) :]:
            self._look(folder, name, chain)
        is_on_path = any(self._look(folder, name, chain) for folder in self.include_dirs)
        if not (is_on_path or any(beside.values())):
            self._strays[name] = None

    def _look(self, folder: Path, name: str, chain: tuple[Path, ...]) -> Path | None:
        """Adds the file that a name leads to from one folder, if there is one."""
        file, folders, links, passes_root = self._headers.find(folder, name)
        if passes_root:
            self._past_root.add(name)
        if file is None:
            return None
        self._found.setdefault(name.replace("\\", "/"), set()).add(file)
        self.folders.update(folders)
        self.links.update(link for link in links if link[0] != self.source)
        if (real := self.links.get(file, file)) not in self._texts:
            self._add(real, self._headers.text(real))
        self._reach(file, chain)
        return file

    def _godot_project(self) -> Path | None:
        tops = (top for top in self.source.parents if self._snapshot.has(top, "project.godot"))
        return next(tops, None)

    def _computed(self, arguments: Sequence[str], folders: set[Path]) -> Iterator[Include]:
        """Every file that a macro names. If macros can build a name, every shader file in reach."""
        texts = [*arguments, *(body for bodies in self._macros.values() for body in bodies)]
        for text in texts:
            for quoted, word in re.findall(_PATH_IN_MACRO, text):
                if (quoted or re.search(r"\.[A-Za-z]", word)) and is_path(quoted or word):
                    yield Include(quoted or word, False)
        if any("#" in text or "<" in text for text in texts):
            ways = ["", *(f"{word}/" for word in re.findall(_UPWARD_PATH, "\n".join(texts)))]
            for folder, way in product(sorted(folders), dict.fromkeys(ways)):
                yield from (Include(way + name, False) for name in self._shader_files(folder / way))
            for word in re.findall(_BARE_ABSOLUTE_PATH, "\n".join(texts)):
                yield from self._pasted_from(word)

    def _pasted_from(self, word: str) -> Iterator[Include]:
        path = Path(word)
        if path.is_absolute() and self._snapshot.is_folder(path):
            self.pasted[word] = self._snapshot.real(path)
            self.folders.add(self.pasted[word])
            yield from (Include(f"{word}/{name}", False) for name in self._shader_files(path))
        elif path.is_absolute() and self._snapshot.is_file(path):
            self.pasted[word] = self._snapshot.real(path.parent) / path.name
            yield Include(word, False)

    def _shader_files(self, top: Path) -> Iterator[str]:
        pending = [""]
        while pending:
            below = pending.pop()
            for name, is_folder in self._snapshot.listing(top / below).items():
                if is_folder and not name.startswith("."):
                    pending.append(f"{below}{name}/")
                elif names.is_source_or_header(name):
                    yield below + name

    def _define(self, macros: Iterable[tuple[str, str]], folder: Path) -> None:
        for name, body in macros:
            self._macros.setdefault(name, {})[body] = folder

    def _add(self, file: Path, text: ScannedFile) -> None:
        self._texts[file], self.files[file] = text, text.content
        self._size += len(text.content)
        if len(self.files) > _MOST_FILES or self._size > _MOST_BYTES:
            raise ReadError(
                f"it includes more than the limit of {_MOST_FILES:,} files "
                f"or {_MOST_BYTES >> 20} MiB"
            )

    def _reach(self, file: Path, chain: tuple[Path, ...]) -> None:
        if file not in self._chains:
            self._chains[file] = chain
            self._pending.append(file)


def _imported(modules: Sequence[str]) -> Iterator[Include]:
    for module in filter(is_path, modules):
        if module.startswith('"'):
            stem = module.strip('"').removesuffix(".slang")
        else:
            stem = module.replace(".", "/")
        for name in dict.fromkeys([stem, stem.replace("_", "-")]):
            yield Include(f"{name}.slang", True)
            yield Include(f"{name}.slang.md", True)
            yield Include(f"{name}.slang-module", True)


def macros_in(defines: Iterable[Mapping[str, str]], args: Sequence[str]) -> list[tuple[str, str]]:
    """The name and value of each macro that a command line can define."""
    in_args = [word.removeprefix("-D").partition("=") for word in args]
    in_tables = [pair for table in defines for pair in table.items()]
    return [*in_tables, *((name, value) for name, _, value in in_args if value)]
