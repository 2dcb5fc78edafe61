"""spvguard-sources.toml: what it says now, and how the build differs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.config_file import CONFIG_NAME, PYPROJECT_NAME, SOURCES_NAME, read_config
from spvguard.config.overrides import Overrides
from spvguard.config.project import Job, Project
from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.compilers.programs import Programs
from spvguard.model.sources import Compilation
from spvguard.runs.discovery import walk
from spvguard.storage import paths
from spvguard.storage.snapshot import Snapshot
from spvguard.workflows.sync.factoring import distinct
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.tables import source_tables

_HEAD: Final = """\
# How the build compiles each shader. `spvguard sync` writes this file: commit it, and put your
# own tables in spvguard.toml. For each source, the last table that matches counts.

"""


class SourcesUpdate(NamedTuple):
    #: All that the file is to hold.
    compilations: list[Compilation]
    added: list[Compilation]
    removed: list[Compilation]
    #: The globs of the file that no longer stand for any source.
    stale_globs: list[str]
    #: What is carried over, because this machine lacks the compiler.
    kept_for_compiler: list[Compilation]
    #: What is carried over, because an incremental build had no need to compile it.
    kept_as_built: list[Compilation]

    @property
    def is_needed(self) -> bool:
        return bool(self.added or self.removed or self.stale_globs)


def home_of_sources(snapshot: Snapshot, start: Path) -> Path:
    """The folder of the nearest config, or else the top of the repository."""
    for folder in (start, *start.parents):
        if any(snapshot.has(folder, name) for name in (CONFIG_NAME, SOURCES_NAME, ".git")):
            return folder
        if snapshot.has(folder, PYPROJECT_NAME) and read_config(folder / PYPROJECT_NAME, snapshot):
            return folder
    return start


def unguarded_sources(top: Path) -> list[str]:
    """The names of the sources that `check` will find no table for. Raises SetupError."""
    found = walk(Project(Overrides()), paths.display(top), top)
    return sorted(job.name for job in found if isinstance(job, Job) and job.is_unguarded)


def sources_text(project: ProjectFiles, compilations: Sequence[Compilation]) -> str:
    """The content of the file."""
    return _HEAD + source_tables(project.top, compilations, project.files)


def plan_update(
    project: ProjectFiles, found: Sequence[Compilation], is_partial: bool
) -> SourcesUpdate:
    """Compares what the tables mean, so that neither their form nor their order is a change.

    `is_partial` says that a source may be missing from `found` for being up to date.
    """
    old, stale_globs = _declared(project, {compilation.source for compilation in found})
    used, programs = {compilation.compiler for compilation in found}, Programs(project.top)
    unused = {compilation.compiler for compilation in old} - used - {""}
    lacking = {name for name in unused if not programs.find([COMPILERS[name]])}
    for_compiler = [compilation for compilation in old if compilation.compiler in lacking]
    compiled = {compilation.source for compilation in found}
    as_built = [c for c in old if c.source not in compiled and c.compiler not in lacking]
    as_built = as_built if is_partial else []
    new = distinct([*found, *for_compiler, *as_built])
    old_keys, new_keys = set(map(repr, old)), set(map(repr, new))
    added = [compilation for compilation in new if repr(compilation) not in old_keys]
    removed = [compilation for compilation in old if repr(compilation) not in new_keys]
    return SourcesUpdate(new, added, removed, stale_globs, for_compiler, as_built)


def _declared(project: ProjectFiles, sources: set[Path]) -> tuple[list[Compilation], list[str]]:
    """The compilations of the present file, and its stale globs. Raises SetupError."""
    path, snapshot = project.top / SOURCES_NAME, project.snapshot
    config = read_config(path, snapshot) if snapshot.exists(path) else None
    tables = (config.top.value("source") if config else None) or []
    idle = {layer: globs.patterns for globs, layer, _ in tables}
    # A glob matches by the name's end, and testing for that first is far cheaper.
    endings = tuple({re.split(r"[*?\]/\\]", p)[-1] for globs, *_ in tables for p in globs.patterns})
    compilations: list[Compilation] = []
    for file in {*project.files, *sources}:
        if file.name.endswith(endings):
            matching = (layer for globs, layer, _ in tables[::-1] if globs.verdict(file.as_posix()))
            if layer := next(matching, None):
                compilations += layer.value("source").compilations(file)
                idle.pop(layer, None)
    stale = [pattern for patterns in idle.values() for pattern in patterns]
    stale += [
        pattern
        for globs, *_ in tables
        for pattern in globs.patterns
        if not (
            re.search(r"[*?\[\\!]", pattern) or snapshot.exists(project.top / pattern.strip("/"))
        )
    ]
    return distinct(compilations), list(dict.fromkeys(stale))
