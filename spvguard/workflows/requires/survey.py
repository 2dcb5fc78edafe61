"""Reads modules, and keeps of each only what it asks of a device and where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from spvguard.config.project import Job, Project
from spvguard.engine.input_rules import UNCHECKED
from spvguard.inputs.kind import NamedModule
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.reflection.requirements.of_module import Demand, Reason
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem, is_complete
from spvguard.workflows.requires.survey_task import ModuleSurvey, survey_content


class Survey:
    def __init__(self) -> None:
        #: How many modules are for Vulkan.
        self.modules = 0
        #: The path of each module to which profiles do not apply.
        self.not_vulkan: list[str] = []
        #: For each file that no device would accept, its first error.
        self.invalid: dict[str, Reason] = {}
        self.demands: list[Demand] = []
        self._surveyed: list[tuple[Job, NamedModule]] = []
        # Results come in any order, but the first reason for a need must always be the same.
        self._results: dict[int, ModuleSurvey | TaskFailure] = {}

    @staticmethod
    def of(project: Project, jobs: Sequence[Job], scheduler: Scheduler) -> Survey:
        """Raises SetupError for a file that cannot be read."""
        survey, loader = Survey(), Loader(project.snapshot, scheduler)
        loader.prepare(jobs)
        scheduler.run(survey._requests(project, loader, jobs), len(jobs))
        for number, (job, module) in enumerate(survey._surveyed):
            survey._add(job, module, survey._results.pop(number))
        return survey

    def _requests(
        self, project: Project, loader: Loader, jobs: Sequence[Job]
    ) -> Iterator[WorkItem]:
        for file_job in jobs:
            unit = loader.load(file_job)
            for diagnostic in unit.diagnostics:
                self._add_fault(file_job, diagnostic)
            for module in unit.modules:
                job = project.module_job(file_job, module.name)
                receive = partial(self._results.__setitem__, len(self._surveyed))
                self._surveyed.append((job, module._replace(content=b"")))
                task = partial(_task, job, module.content)
                yield Work(task, ("survey", job.settings), [module.content], _may_cache).then(
                    receive
                )

    def _add(self, job: Job, module: NamedModule, result: ModuleSurvey | TaskFailure) -> None:
        if isinstance(result, TaskFailure):
            result = ModuleSurvey(None, [result.diagnostic()])
        for error in result.errors:
            self._add_fault(job, module.locate(error))
        if result.is_vulkan:
            self.modules += 1
        elif result.is_vulkan is not None:
            self.not_vulkan.append(job.name)
        assumed = tuple(sorted(set(job.assumed)))
        for requirement, reason in result.demands:
            line = module.line or reason.line
            reason = reason._replace(path=job.name, module=module.name, line=line)
            self.demands.append((replace(requirement, assumed=assumed), reason))

    def _add_fault(self, job: Job, diagnostic: Diagnostic) -> None:
        if diagnostic.rule in UNCHECKED:
            raise SetupError(f"{job.name}: {diagnostic.message}")
        if job.policy.is_error(diagnostic):
            self.invalid.setdefault(job.name, Reason.of(job.name, diagnostic))


def _task(job: Job, content: bytes | str) -> Task[ModuleSurvey]:
    return partial(survey_content, job.name, content, job.settings)


def _may_cache(result: ModuleSurvey) -> bool:
    return is_complete(result.errors)
