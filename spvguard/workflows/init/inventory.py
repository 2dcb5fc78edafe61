"""The files of a project, and what their names and its build scripts imply."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.sources.directives import text_of
from spvguard.spirv.grammar import Version
from spvguard.storage.build_trees import is_tool_folder
from spvguard.storage.git import GitError, Repository
from spvguard.storage.snapshot import ReadError, Snapshot

_VENDOR_FOLDER: Final = (
    r"(?i)(third|3rd)[-_]?party|vendor(ed)?|extern(als?)?|_?deps|node_modules|site-packages"
    r"|subprojects"
)
_BUILD_SCRIPT: Final = (
    r"(?i)CMakeLists\.txt|meson\.build|Makefile|SCons(truct|cript)|build\.(rs|zig)"
    r"|.*\.(cmake|mk|bat|cmd|ps1|sh|py|lua|vcxproj|gradle)"
)
_TARGET_ENV: Final = r"target-env\W{1,8}vulkan1\.(\d)"
_LARGEST_SCRIPT: Final = 1 << 20
#: Where the binary of a source usually is, relative to the config.
_OUTPUTS: Final = ("{file}.spv", "{stem}.spv")


class CommittedBinary(NamedTuple):
    #: The value of `output` that names it.
    output: str
    path: Path


class Inventory:
    def __init__(self, snapshot: Snapshot, top: Path) -> None:
        self.top = top
        self.snapshot = snapshot
        #: Every file that a glob could match.
        self.files = sorted(self._walk())
        kept = _kept_by_git(snapshot, top)
        is_for_tools = cache(partial(is_tool_folder, snapshot))
        #: The files without build products, submodules and hidden folders.
        self.kept = [
            path
            for path in self.files
            if (kept is None or path in kept)
            and not path.name.startswith(".")
            and not any(map(is_for_tools, path.parents[: len(self._folders_of(path))]))
        ]
        self._by_name: dict[str, list[Path]] = {}
        for path in self.files:
            # A config could not name the folder of any other.
            if str(path.parent.relative_to(top)).isprintable():
                self._by_name.setdefault(path.name, []).append(path)
        self._kept = set(self.kept)

    def is_vendored(self, path: Path) -> bool:
        return self.vendor_folder(path) is not None

    def vendor_folder(self, path: Path) -> Path | None:
        """The outermost folder of third parties that the file lies in."""
        folder = self.top
        for name in self._folders_of(path):
            folder /= name
            if re.fullmatch(_VENDOR_FOLDER, name):
                return folder
        return None

    def include_dir_for(self, source: Path, include: str) -> Path | None:
        """The nearest folder in which an include of this name is found."""
        parts = Path(os.path.normpath(include)).parts
        if not parts:
            return None
        folders = {
            path: path.parents[len(parts) - 1]
            for path in self._by_name.get(parts[-1], ())
            if path.relative_to(self.top).parts[-len(parts) :] == parts
        }
        best = min(folders, key=lambda path: self._distance(source, path), default=None)
        return folders[best] if best else None

    def outputs_for(self, source: Path) -> Iterator[CommittedBinary]:
        """The committed binaries that are named after a source, the nearest first."""
        for output, name in zip(_OUTPUTS, (source.name, source.stem), strict=True):
            if (beside := source.with_name(f"{name}.spv")) in self._kept:
                yield CommittedBinary(output, beside)
        elsewhere = self._kept.intersection(self._by_name.get(f"{source.name}.spv", ()))
        for path in sorted(elsewhere, key=lambda path: self._distance(source, path)):
            if path.parent.parent == source.parent:
                yield CommittedBinary(f"{{folder}}/{path.parent.name}/{{name}}.spv", path)
            elif path.parent != source.parent:
                folder = path.parent.relative_to(self.top).as_posix()
                yield CommittedBinary(f"{folder}/{{name}}.spv", path)

    def scripts_naming(self, compiler: str) -> int:
        return sum(compiler in script for script in self._scripts)

    def vulkan_in_scripts(self) -> Version:
        """The newest Vulkan that a build script compiles for, or else the compilers' default."""
        minors = [minor for script in self._scripts for minor in re.findall(_TARGET_ENV, script)]
        return 1, int(max(minors, default=0))

    @cached_property
    def _scripts(self) -> list[str]:
        """The text of the build scripts that name a compiler, in lower case."""
        texts = []
        for path in self.kept:
            if re.fullmatch(_BUILD_SCRIPT, path.name) and not self.is_vendored(path):
                with suppress(ReadError):
                    texts.append(text_of(self.snapshot.read(path, _LARGEST_SCRIPT)).lower())
        return [text for text in texts if any(name in text for name in COMPILERS)]

    def _distance(self, source: Path, path: Path) -> tuple[bool, int, int, Path]:
        shared = len(Path(os.path.commonpath([source, path])).parts)
        return path not in self._kept, -shared, len(path.parts), path

    def _folders_of(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.top.parts) : -1]

    def _walk(self) -> Iterator[Path]:
        pending = [self.top]
        while pending:
            folder = pending.pop()
            with suppress(ReadError):
                for name, is_folder in self.snapshot.listing(folder).items():
                    if not is_folder:
                        yield folder / name
                    elif name != ".git":
                        pending.append(folder / name)


def _kept_by_git(snapshot: Snapshot, top: Path) -> set[Path] | None:
    """The files that git tracks or would add. None if it knows of none there."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    with suppress(GitError):
        # A checkout's own git config could name a program as its file system monitor.
        options = ("-c", "core.fsmonitor=false", "-C", str(snapshot.real(top)))
        return {top / name for name in Repository().records(*options, *listing)} or None
    return None
