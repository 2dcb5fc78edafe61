"""The work of comparing the blocks of the modules that share a pipeline layout."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.engine.context import Finding
from spvguard.engine.targets import targets
from spvguard.inputs.kind import NamedModule, Unit
from spvguard.model.application import PipelineLayout, is_capture
from spvguard.model.diagnostic import Diagnostic, Related
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.rules.application.shared_blocks import (
    DIFFERENT_LAYOUT,
    BlockShape,
    disagreement,
    named_blocks,
)
from spvguard.runs.discovery import BrokenFolder, files_in, sources_below, walk
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem
from spvguard.storage import paths
from spvguard.storage.dependencies import Dependencies
from spvguard.validation.decoded import open_module
from spvguard.validation.locator import Locator

#: A block with more layouts than this is generated code, in which its name means nothing.
_MOST_SHAPES: Final = 16


class DeclaredBlock(NamedTuple):
    name: str
    shape: BlockShape
    #: All of a diagnostic at the block's variable but its message. The cause is the binding.
    located: Diagnostic


class _Declaration(NamedTuple):
    file: str
    module: str
    path: Path
    located: Diagnostic


class SharedLayouts:
    """Of each layout of a block, it keeps the first declaration in each file."""

    def __init__(self, project: Project) -> None:
        self._project = project
        #: By a layout's name and identity, a binding and a block's name.
        self._shapes: dict[tuple[str, object, str, str], dict[BlockShape, dict[str, _Declaration]]]
        self._shapes = {}
        #: By a config's layout, the jobs under it that have blocks.
        self._users: dict[PipelineLayout, dict[Path, Job]] = {}

    def requests(self, job: Job, unit: Unit) -> Iterator[WorkItem]:
        """Raises SetupError."""
        of_pipelines = self._pipeline_layouts(job) if unit.modules else []
        for module in unit.modules:
            settings = self._project.module_job(job, module.name).settings
            declared = filter(None, [settings.application.layout, *of_pipelines])
            # A built-in layout only says where bindings go, and not that buffers are shared.
            layouts: set[tuple[str, object]] = {
                (layout.name, layout) for layout in declared if not layout.is_ordered
            }
            layouts |= {(use.layout, job.path) for use in module.uses if use.layout}
            if layouts:
                work = Work(
                    partial(_task, module, settings), ("blocks", settings), [module.content]
                )
                yield work.then(partial(self._receive, job, module._replace(content=b""), layouts))

    def add_peers(
        self, loader: Loader, scheduler: Scheduler, dependencies: Mapping[Path, Dependencies]
    ) -> None:
        """Reads the other shaders under the same layouts, which the run may not have been given.

        `dependencies` are those of the run's jobs, and gain these reads.
        """
        users = {layout: dict(jobs) for layout, jobs in self._users.items()}
        given = {path: job for jobs in users.values() for path, job in jobs.items()}
        with self._project.snapshot.recording() as shared:
            peers = list(self._under(users.keys(), self._neighbours(given.values())))
            shared.parts += [dependencies[job.path] for job in peers if job.path in dependencies]
            unread = [job for job in peers if job.path not in dependencies]
            # What keeps a peer from being read is reported by its own check.
            with suppress(SetupError):
                loader.prepare(unread)
                units = ((job, unit) for job in unread for unit in loader.stream(job))
                scheduler.run(work for job, unit in units for work in self.requests(job, unit))
        for path in given:
            dependencies[path].parts.append(shared)

    def _neighbours(self, jobs: Collection[Job]) -> Iterator[Job | BrokenFolder]:
        """The project's shaders. A build tree is not walked, since it holds outdated copies."""
        project, roots = self._project, sorted({job.folder.root for job in jobs})
        if not project.places.source:
            for root in roots:
                yield from walk(project, paths.display(root), root, with_unguarded=False)
            return
        built_from = {job.built_from.place for job in jobs if job.built_from}
        for root in roots:
            sources = (job for job in sources_below(project, root) if job.compilations)
            yield from (job for job in sources if job.place not in built_from)
        folders = {job.path.parent for job in jobs if not (job.built_from or job.compilations)}
        for folder in sorted(folders):
            yield from (job for job in files_in(project, folder) if not job.compilations)

    def _under(
        self, layouts: Set[PipelineLayout], jobs: Iterable[Job | BrokenFolder]
    ) -> Iterator[Job]:
        for job in jobs:
            self._project.snapshot.replay(job.dependencies)
            with suppress(SetupError):
                if isinstance(job, Job) and not layouts.isdisjoint(
                    [job.settings.application.layout, *self._pipeline_layouts(job)]
                ):
                    yield job

    def _pipeline_layouts(self, job: Job) -> list[PipelineLayout | None]:
        finder = self._project.pipelines
        instances = finder.of(job.place) if finder else []
        linked = [found for found in instances if job.place in found.linked_places]
        return [found.table.layout_in(job.folder.stack) for found in linked]

    def faults(self) -> Iterator[tuple[Path, Diagnostic]]:
        """Neither side is known to be the right one, so both are reported."""
        seen = set()
        for (layout, _, place, name), shapes in sorted(self._shapes.items(), key=_by_names):
            for shape, declarations in shapes.items() if 1 < len(shapes) <= _MOST_SHAPES else ():
                for ours in declarations.values():
                    conflict = _conflict(shape, ours, shapes)
                    if conflict and (ours.path, ours.module, place) not in seen:
                        seen.add((ours.path, ours.module, place))
                        where = f"at {place} of the layout '{layout}', '{name}'"
                        yield ours.path, _diagnostic(where, ours, *conflict)

    def _receive(
        self,
        job: Job,
        module: NamedModule,
        layouts: set[tuple[str, object]],
        blocks: list[DeclaredBlock] | TaskFailure,
    ) -> None:
        """The check of the module itself reports why it cannot be read."""
        for block in blocks if isinstance(blocks, list) else ():
            new = _Declaration(job.name, module.name or "", job.path, module.locate(block.located))
            for name, identity in layouts:
                if isinstance(identity, PipelineLayout):
                    self._users.setdefault(identity, {})[job.path] = job
                key = name, identity, block.located.cause or "", block.name
                shapes = self._shapes.setdefault(key, {})
                if block.shape in shapes or len(shapes) <= _MOST_SHAPES:
                    by_file = shapes.setdefault(block.shape, {})
                    if new.module < by_file.setdefault(job.name, new).module:
                        by_file[job.name] = new


def _by_names(item: tuple[tuple[str, object, str, str], object]) -> tuple[str, str, str]:
    layout, _, place, name = item[0]
    return layout, place, name


def _conflict(
    shape: BlockShape, ours: _Declaration, shapes: dict[BlockShape, dict[str, _Declaration]]
) -> tuple[_Declaration, tuple[str, str]] | None:
    """Variants of one source are built for different data, so they do not count as others."""
    found = [
        (theirs, texts)
        for other, declarations in shapes.items()
        if ours.file not in declarations or is_capture(ours.file)
        if (texts := disagreement(shape, other))
        for theirs in [declarations[min(declarations)]]
        if theirs.file not in shapes[shape] or is_capture(ours.file)
    ]
    return min(found, key=lambda conflict: (conflict[0][:2], conflict[1]), default=None)


def _diagnostic(
    where: str, ours: _Declaration, theirs: _Declaration, texts: tuple[str, str]
) -> Diagnostic:
    other = f"{theirs.file}#{theirs.module}" if theirs.module else theirs.file
    at = theirs.located
    note = Related("the other is declared here", theirs.file, at.instruction, at.line, at.source)
    message = f"{where} has {texts[0]}, but {other} has {texts[1]}"
    return ours.located._replace(message=message, related=[note])


def _task(module: NamedModule, settings: Settings) -> Task[list[DeclaredBlock]]:
    return partial(_blocks, module.content, settings)


def _blocks(content: bytes | str, settings: Settings) -> list[DeclaredBlock]:
    decoded = open_module(content, settings)
    if isinstance(decoded, Diagnostic):
        return []
    found = []
    with decoded.view() as loaded:
        locator, target = Locator(*loaded), targets(settings, loaded.module)[0]
        for resource, name, shape in named_blocks(loaded.module):
            finding = Finding(DIFFERENT_LAYOUT, resource.variable, "", cause=resource.place)
            located = locator.diagnostic([(finding, target)])._replace(profiles=[])
            found.append(DeclaredBlock(name, shape, located))
    decoded.close()
    return found
