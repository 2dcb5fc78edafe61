"""The work of checking each module of a file on its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from spvguard.config.project import Job, Project
from spvguard.inputs.kind import NamedModule, Unit
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.runs.work.scheduler import Work
from spvguard.runs.work.tasks import Task, TaskFailure


class ModuleChecks:
    """Gathers the diagnostics of one file, in the order of its modules."""

    def __init__(self, job: Job, unit: Unit) -> None:
        self._job = job
        self._of_the_file = unit.diagnostics
        self._results: list[list[Diagnostic] | TaskFailure] = [[] for _ in unit.modules]
        # Without their content, which is let go as soon as it has been checked.
        self._modules = [module._replace(content=b"") for module in unit.modules]

    def work(self, project: Project, unit: Unit) -> Iterator[Work]:
        for number, module in enumerate(unit.modules):
            settings = project.module_job(self._job, module.name).settings
            name = f"{self._job.name}#{module.name}" if module.name else self._job.name
            task = partial(_task, name, module.content, settings)
            receive: Callable[[list[Diagnostic]], None] = partial(self._results.__setitem__, number)
            yield Work(task, ("module", settings), [module.content], receive)

    @property
    def count(self) -> int:
        return len(self._modules)

    def diagnostics(self) -> list[Diagnostic]:
        """Raises SetupError if the config names what a module does not have."""
        found = list(self._of_the_file)
        for module, result in zip(self._modules, self._results, strict=True):
            diagnostics = [result.diagnostic()] if isinstance(result, TaskFailure) else result
            found += [placed(diagnostic, module) for diagnostic in diagnostics]
        return found


def placed(diagnostic: Diagnostic, module: NamedModule) -> Diagnostic:
    """The diagnostic of a module as one of its file."""
    if module.line is not None:
        diagnostic = diagnostic._replace(line=module.line, column=1)
    return diagnostic._replace(module=module.name) if module.name else diagnostic


def _task(name: str, content: bytes | str, settings: Settings) -> Task:
    # Imported here, before any worker is forked, and not at all if the cache has every result.
    from spvguard.runs.module_task import check_content

    return partial(check_content, name, content, settings)
