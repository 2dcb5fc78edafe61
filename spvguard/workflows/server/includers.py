"""Knows which sources include a header, without compiling them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spvguard.config.project import Job, Project
from spvguard.model.cancellation import raise_if_cancelled
from spvguard.runs.coverage.source_reads import headers_of
from spvguard.runs.discovery import is_reached, sources_below
from spvguard.storage import paths
from spvguard.storage.dependencies import Changes, Dependencies


class _Trace(NamedTuple):
    headers: set[Path]
    dependencies: Dependencies


def checked_for(project: Project, name: str) -> list[str]:
    """The names of the sources that include a header. Any other file stands for itself."""
    path = paths.absolute(name)
    folder = project.folder(path.parent)
    root = folder.root
    if not folder.stack.source_folders or is_reached(project, root, path):
        return [name]
    includers = Includers()
    sources = includers.of(project, path, includers.sources_below(project, root))
    return [source.name for source in sources] or [name]


class Includers:
    def __init__(self) -> None:
        self._sources: dict[Path, list[Job]] = {}
        self._traces: dict[Path, _Trace] = {}

    def forget(self, changes: Changes, is_project_new: bool) -> None:
        if is_project_new:
            self._sources = {}
        self._traces = {
            path: trace
            for path, trace in self._traces.items()
            if not changes.affect(trace.dependencies)
        }

    def sources_below(self, project: Project, top: Path) -> list[Job]:
        if top not in self._sources:
            # A walk from above the working directory would give absolute names.
            self._sources[top] = [
                job._replace(name=paths.display(job.path))
                for job in sources_below(project, top)
                if job.compilations
            ]
        return self._sources[top]

    def of(self, project: Project, header: Path, among: Sequence[Job]) -> list[Job]:
        real = project.snapshot.real(header)
        return [job for job in among if real in self._trace(project, job).headers]

    def _trace(self, project: Project, job: Job) -> _Trace:
        if job.path not in self._traces:
            raise_if_cancelled()
            with project.snapshot.recording(Dependencies([job.dependencies])) as dependencies:
                headers = headers_of(project.snapshot, [job])
            self._traces[job.path] = _Trace(headers, dependencies)
        return self._traces[job.path]
