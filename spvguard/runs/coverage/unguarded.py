"""Finds the shader sources that no [[source]] table covers, and tells them from headers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Final

from spvguard.config.project import Job, Project
from spvguard.inputs.compilers.compiler import GLSL
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import code_of, scan, text_of
from spvguard.inputs.sources.entry_points import has_entry_point
from spvguard.inputs.sources.includes import LARGEST_SOURCE
from spvguard.runs.coverage.source_reads import headers_of
from spvguard.storage import paths
from spvguard.storage.build_trees import is_tool_folder
from spvguard.storage.snapshot import ReadError, Remembered, Snapshot

#: Other languages use these too, so the text must look like a shader.
_SHARED_SUFFIXES: Final = frozenset(
    [
        *("vs", "fs", "gs", "ps", "hs", "vsh", "fsh", "gsh", "csh", "tcs", "tes", "vp", "fp", "fx"),
        *("vertex", "fragment", "pixel", "geometry", "compute", "glslv", "glslf"),
    ]
)
_MAIN: Final = r"\bvoid\s+main\s*\("


class SourceRole(Enum):
    """What a file's own text says that it is."""

    NO_SOURCE = auto()
    #: It has an entry point, or includes one. It is a header if another source includes it.
    SOURCE_OR_HEADER = auto()
    SOURCE = auto()


def has_source_suffix(name: str) -> bool:
    suffix = names.suffix_of(name)
    return suffix in names.LANGUAGES or suffix in _SHARED_SUFFIXES


def role_of(snapshot: Snapshot, path: Path) -> SourceRole:
    try:
        content = snapshot.read(path, LARGEST_SOURCE)
    except ReadError:
        return SourceRole.NO_SOURCE
    if "\0" in text_of(content):
        return SourceRole.NO_SOURCE
    facts, suffix = scan(content), names.suffix_of(path.name)
    if facts.has_version and _has_main(content):
        # No compiler takes a second #version, so nothing can include this.
        return SourceRole.SOURCE
    if facts.is_part_of_module or not (
        suffix in names.LANGUAGES or facts.has_version or facts.has_semantics
    ):
        return SourceRole.NO_SOURCE
    if facts.has_version and (names.stage_in(path.name) or facts.stage_pragmas):
        return SourceRole.SOURCE_OR_HEADER
    is_glsl = facts.has_version or (names.LANGUAGES.get(suffix) == GLSL and not facts.has_semantics)
    is_source = any(
        _has_main(text) or (not is_glsl and has_entry_point(text))
        for text in _with_included(snapshot, path, content)
    )
    return SourceRole.SOURCE_OR_HEADER if is_source else SourceRole.NO_SOURCE


def _has_main(content: bytes) -> bool:
    return bool(re.search(_MAIN, code_of(content)))


def _with_included(snapshot: Snapshot, path: Path, content: bytes) -> Iterator[bytes]:
    """The text, and that of each file that it includes from its own folder on.

    A source may only set some macros, and include its entry point.
    """
    yield content
    for include in scan(content).includes:
        with suppress(ReadError):
            if not include.name.startswith(("/", "\\")):
                yield snapshot.read(paths.absolute(path.parent / include.name), LARGEST_SOURCE)


class UnguardedSources:
    def __init__(self, project: Project, sources_below: Callable[[Path], Iterable[Job]]) -> None:
        """`sources_below` gives the files of a folder that have a table, or a source's suffix."""
        self._project = project
        self._snapshot = snapshot = project.snapshot
        # Through `Remembered`, so that a watcher walks again when one of these answers changes.
        self._role = Remembered(snapshot, partial(role_of, snapshot))
        self._included = Remembered(snapshot, self._find_included)
        self._is_left_alone = Remembered(snapshot, self._find_left_alone)
        self._sources_below = sources_below
        self._ignored: dict[Path, set[Path]] = {}

    def among(self, suspects: Sequence[Job]) -> list[Job]:
        """The sources among some files that have a source's suffix and no table."""
        self._snapshot.prefetch(suspect.path for suspect in suspects)
        return list(filter(self._is_source, suspects))

    def _is_source(self, suspect: Job) -> bool:
        with self._snapshot.recording(suspect.dependencies):
            role = self._role_in_project(suspect)
            if role is not SourceRole.SOURCE_OR_HEADER:
                return role is SourceRole.SOURCE
            top = suspect.folder.stack.source_folders[0]
            return self._snapshot.real(suspect.path) not in self._included(top)

    def _role_in_project(self, job: Job) -> SourceRole:
        top = job.folder.stack.source_folders[0]
        if self._project.places.is_generated(job.path) or job.path.name.startswith("."):
            return SourceRole.NO_SOURCE
        root = self._repository_of(job.path, job.folder.root)
        if self._is_left_alone((job.path.parent, top, root)) or self._is_ignored(job.path, root):
            return SourceRole.NO_SOURCE
        return self._role(job.path)

    def _repository_of(self, file: Path, root: Path) -> Path:
        """`root`, or a submodule below it."""
        inside = (folder for folder in file.parents if root in folder.parents)
        return next((folder for folder in inside if self._snapshot.has(folder, ".git")), root)

    def _find_left_alone(self, place: tuple[Path, Path, Path]) -> bool:
        folder, top, root = place
        if folder == top or not folder.is_relative_to(top):
            return False
        if folder == root:
            # A submodule whose sources the project does not compile is somebody else's affair.
            return not any(job.compilations for job in self._sources_below(folder))
        return (
            self._is_left_alone((folder.parent, top, root))
            or is_tool_folder(self._snapshot, folder)
            or self._is_ignored(folder, root)
        )

    def _is_ignored(self, path: Path, root: Path) -> bool:
        """No clone has such a file, so it is a copy, a download or a draft."""
        from spvguard.storage.ignored_files import ignored_below

        for folder in path.parents:
            if folder.is_relative_to(root):
                self._snapshot.depend_on(folder / ".gitignore")
        if root not in self._ignored:
            self._ignored[root] = ignored_below(self._snapshot, root)
        return path in self._ignored[root]

    def _find_included(self, top: Path) -> set[Path]:
        sources = [
            job
            for job in self._sources_below(top)
            if job.compilations
            or (job.is_unguarded and self._role_in_project(job) is not SourceRole.NO_SOURCE)
        ]
        return headers_of(self._snapshot, sources)
