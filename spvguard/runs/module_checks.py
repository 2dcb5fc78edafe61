"""The work of checking each module of a file, and the pipelines that the file declares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from spvguard.config.project import Job, Project
from spvguard.inputs.kind import NamedModule, Unit
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.runs.loader import merged_parts
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem, is_complete

if TYPE_CHECKING:
    from spvguard.runs.pipelines.from_input import InputPipelines


class ModuleChecks:
    """Gathers the diagnostics of one file, in the order of its modules. It keeps no content."""

    def __init__(self, project: Project, job: Job) -> None:
        self._project = project
        self._job = job
        self._parts: list[Sequence[Diagnostic]] = []
        self._results: list[list[Diagnostic] | TaskFailure] = []
        self._pipelines: InputPipelines | None = None
        self.modules: list[NamedModule] = []

    def requests(self, unit: Unit) -> Iterator[WorkItem]:
        """For one more part of the file."""
        self._parts.append(unit.diagnostics)
        of_stages = {}
        if unit.pipelines:
            from spvguard.runs.pipelines.from_input import InputPipelines

            self._pipelines = self._pipelines or InputPipelines(self._project, self._job)
            of_stages = self._pipelines.module_settings(unit)
            yield from self._pipelines.requests(unit)
        for module in unit.modules:
            job = self._project.module_job(self._job, module.name)
            settings = of_stages.get(module.name, job.settings)
            name = f"{self._job.name}#{module.name}" if module.name else self._job.name
            task = partial(_task, name, module.content, settings)
            work = Work(task, ("module", settings), [module.content], is_complete)
            self.modules.append(module._replace(content=b""))
            self._results.append([])
            yield work.then(partial(self._receive, len(self._results) - 1))

    def diagnostics(self) -> list[Diagnostic]:
        """Raises SetupError if the config names what a module does not have."""
        found = merged_parts(self._parts)
        for module, result in zip(self.modules, self._results, strict=True):
            diagnostics = [result.diagnostic()] if isinstance(result, TaskFailure) else result
            found += map(module.locate, diagnostics)
        return found + self._pipelines.diagnostics(found) if self._pipelines else found

    def _receive(self, position: int, result: list[Diagnostic] | TaskFailure) -> None:
        self._results[position] = result


def _task(name: str, content: bytes | str, settings: Settings) -> Task[list[Diagnostic]]:
    from spvguard.runs.module_task import check_content

    return partial(check_content, name, content, settings)
