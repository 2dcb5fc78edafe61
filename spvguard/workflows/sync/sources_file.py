"""spvguard-sources.toml: what it says now, and how the build differs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.config_file import CONFIG_NAME, PYPROJECT_NAME, SOURCES_NAME, read_config
from spvguard.config.globs import GlobIndex
from spvguard.config.layer import GlobLayer
from spvguard.config.overrides import Overrides
from spvguard.config.project import Job, Project
from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.compilers.programs import Programs
from spvguard.model.sources import Compilation
from spvguard.runs.discovery import walk
from spvguard.storage import paths
from spvguard.storage.snapshot import Snapshot
from spvguard.workflows.sync.configurations import merged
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
    #: What is carried over, because only other configurations of the build have it.
    kept_for_others: list[Compilation]
    #: Whether several folders show that the file is wrong about which of them have what.
    is_regrouped: bool

    @property
    def is_needed(self) -> bool:
        return bool(self.added or self.removed or self.stale_globs or self.is_regrouped)


class Shortfall(NamedTuple):
    """What is not checked as the build compiles it, although the file is up to date."""

    #: The sources of the build for which a config decides otherwise, with the cause.
    overruled: dict[Path, str]
    #: The sources that no table covers.
    unguarded: list[Path]
    #: Whether a config governs those, so that it is too late for `init`.
    has_config: bool


def home_of_sources(snapshot: Snapshot, start: Path) -> Path:
    """The folder of the nearest config, or else the top of the repository."""
    for folder in (start, *start.parents):
        for name in (CONFIG_NAME, PYPROJECT_NAME):
            if snapshot.has(folder, name) and (config := read_config(folder / name, snapshot)):
                return folder if config.is_root else present_home(snapshot, folder) or folder
        if snapshot.has(folder, SOURCES_NAME) or snapshot.has(folder, ".git"):
            return folder
    return start


def present_home(snapshot: Snapshot, project: Path) -> Path | None:
    """The folder that already has the file for this project's sources, and for no others.

    It lies above the project if `sync` has run before there was a config.
    """
    if snapshot.has(project, SOURCES_NAME):
        return project
    below = project
    for folder in project.parents:
        if snapshot.has(below, ".git"):
            break
        if tables := _tables(snapshot, folder):
            starts = (Path(start) for globs, *_ in tables for start in globs.starts())
            return folder if all(start.is_relative_to(project) for start in starts) else None
        below = folder
    return None


def _tables(snapshot: Snapshot, folder: Path) -> list[GlobLayer]:
    """Those of the file in this folder. Raises SetupError."""
    is_there = snapshot.has(folder, SOURCES_NAME)
    config = read_config(folder / SOURCES_NAME, snapshot) if is_there else None
    return (config.top.value("source") if config else None) or []


def find_shortfall(top: Path, compilations: Sequence[Compilation]) -> Shortfall:
    """Looks at the project as `check` will. Raises SetupError."""
    project = Project(Overrides())
    found = list(walk(project, paths.display(top), top))
    jobs = {job.path: job for job in found if isinstance(job, Job)}
    broken = [folder.path for folder in found if not isinstance(folder, Job)]
    overruled = {}
    for source in sorted({compilation.source for compilation in compilations}):
        job = jobs.get(source)
        if job and job.compilations:
            if SOURCES_NAME not in (origin := job.compilations[0].origin):
                overruled[source] = f"{origin} outranks the build's command"
        elif not (job or any(map(source.is_relative_to, broken))):
            root = project.folder(source.parent).root
            overruled[source] = (
                f"{paths.display(root)}/ is a project of its own, which needs a table for it"
                if top in root.parents
                else "`exclude` takes it out"
            )
    unguarded = sorted(job.path for job in jobs.values() if job.is_unguarded)
    has_config = any(
        layer.config.name != SOURCES_NAME
        for job in jobs.values()
        if job.is_unguarded
        for layer in job.folder.stack.layers[:-1]
    )
    return Shortfall(overruled, unguarded, has_config)


def sources_text(project: ProjectFiles, compilations: Sequence[Compilation]) -> str:
    """The content of the file."""
    # `check` would take a generated source or a copy too, if a glob matched it.
    local = project.local_files({compilation.source for compilation in compilations})
    return _HEAD + source_tables(project.top, compilations, [*project.files, *local])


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
    possible = [compilation for compilation in old if compilation.compiler not in lacking]
    current, for_others = merged(found, possible)
    as_built = _not_repeated(possible, current) if is_partial else []
    new = distinct([*current, *for_compiler, *as_built])
    old_keys, new_keys = set(map(_key, old)), set(map(_key, new))
    added = [compilation for compilation in new if _key(compilation) not in old_keys]
    removed = [compilation for compilation in old if _key(compilation) not in new_keys]
    is_regrouped = len({compilation.configurations for compilation in found}) > 1 and new != old
    return SourcesUpdate(
        new, added, removed, stale_globs, for_compiler, as_built, for_others, is_regrouped
    )


def _key(compilation: Compilation) -> str:
    return repr(compilation._replace(configurations=()))


def _not_repeated(old: Sequence[Compilation], found: Sequence[Compilation]) -> list[Compilation]:
    """Those that an incremental build may have left alone, and has not replaced.

    Where no output tells which is which, a source is rebuilt if it has as many variants as before.
    """
    repeated, written = set(map(_key, found)), {compilation.output for compilation in found}
    before, now = (Counter(compilation.source for compilation in side) for side in (old, found))
    return [
        c
        for c in old
        if _key(c) not in repeated
        and (c.output not in written if c.output else now[c.source] < before[c.source])
    ]


def _declared(project: ProjectFiles, sources: set[Path]) -> tuple[list[Compilation], list[str]]:
    """The compilations of the present file, and its stale globs. Raises SetupError."""
    snapshot = project.snapshot
    tables = _tables(snapshot, project.top)
    idle = {layer: globs.patterns for globs, layer, _ in tables}
    index = GlobIndex((globs, layer) for globs, layer, _ in tables)
    compilations: list[Compilation] = []
    for file in {*project.files, *sources}:
        for layer in index.matching(file.as_posix())[-1:]:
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
