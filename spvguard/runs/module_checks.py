"""The work of checking each module of a file, and the pipelines that the file declares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from spvguard.config.project import Job, Project
from spvguard.inputs.kind import IgnoreComment, NamedModule, Unit
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.runs.loader import merged_parts
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem, is_complete

if TYPE_CHECKING:
    from spvguard.runs.pipelines.from_input import InputPipelines

ModuleResult = list[Diagnostic] | TaskFailure


class ModuleChecks:
    """Gathers the diagnostics of one file, in the order of its modules. It keeps no content."""

    def __init__(self, project: Project, job: Job) -> None:
        self._project = project
        self._job = job
        self._parts: list[Sequence[Diagnostic]] = []
        #: By position, and only of the modules that have any, since an archive may hold millions.
        self._results: dict[int, tuple[NamedModule, ModuleResult]] = {}
        self._pipelines: InputPipelines | None = None
        self.module_count = 0
        self.comments: list[IgnoreComment] = []

    def requests(self, unit: Unit) -> Iterator[WorkItem]:
        """For one more part of the file."""
        # Of the parts without diagnostics, it only matters whether there is one.
        if unit.diagnostics or all(self._parts):
            self._parts.append(unit.diagnostics)
        self.comments += unit.comments
        if unit.pipelines:
            from spvguard.runs.pipelines.from_input import InputPipelines

            self._pipelines = self._pipelines or InputPipelines(self._project, self._job)
            yield from self._pipelines.requests(unit)
        for module in unit.modules:
            job = self._project.module_job(self._job, module.name)
            settings = unit.settings_of(module, job.settings)
            name = f"{self._job.name}#{module.name}" if module.name else self._job.name
            work = module_work(name, module.content, settings)
            self.module_count += 1
            yield work.then(partial(self._receive, self.module_count, module._replace(content=b"")))

    def add_checked(
        self,
        diagnostics: Sequence[Diagnostic],
        comments: Sequence[IgnoreComment],
        results: Sequence[ModuleResult],
    ) -> None:
        """In place of `requests`: the file's only unit, whose nameless module is checked."""
        self._parts.append(diagnostics)
        self.comments += comments
        for result in results:
            self.module_count += 1
            if result:
                self._receive(self.module_count, NamedModule(b""), result)

    def diagnostics(self) -> list[Diagnostic]:
        """Raises SetupError if the config names what a module does not have."""
        found = merged_parts(self._parts)
        for position in sorted(self._results):
            module, result = self._results[position]
            diagnostics = [result.diagnostic()] if isinstance(result, TaskFailure) else result
            found += map(module.locate, diagnostics)
        return found + self._pipelines.diagnostics(found) if self._pipelines else found

    def _receive(self, position: int, module: NamedModule, result: ModuleResult) -> None:
        if module.uses and isinstance(result, list) and result:
            from spvguard.runs.pipelines.from_input import once_for_all_uses

            result = once_for_all_uses(result, module.uses)
        if result:
            self._results[position] = module._replace(uses=()), result


def module_work(name: str, content: bytes | str, settings: Settings) -> Work[list[Diagnostic]]:
    task = partial(_task, name, content, settings)
    return Work(task, ("module", settings), [content], is_complete)


def _task(name: str, content: bytes | str, settings: Settings) -> Task[list[Diagnostic]]:
    from spvguard.runs.module_task import check_content

    return partial(check_content, name, content, settings)
