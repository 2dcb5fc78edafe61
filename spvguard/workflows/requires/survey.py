"""Reads modules, and keeps of each only what it asks of a device and where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from spvguard.config.project import Job, Project
from spvguard.engine.input_rules import NEWER_SPIRV, UNCHECKED
from spvguard.inputs.kind import NamedModule
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.pipeline import Pipeline
from spvguard.reflection.requirements.of_module import Demand, Reason
from spvguard.rules.device.requirements import Requirement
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
        #: For each file that is newer than the grammar, its first unknown part, even if muted.
        self.newer: dict[str, Reason] = {}
        self.demands: list[Demand] = []
        # Results come in any order, but the first reason for a need must always be the same.
        self._waiting: dict[int, tuple[Job, NamedModule, ModuleSurvey | TaskFailure]] = {}
        self._requested = self._added = 0
        self._of_pipelines: dict[tuple[str, str | None, Requirement], Demand] = {}

    @staticmethod
    def of(
        project: Project, jobs: Sequence[Job], scheduler: Scheduler, loader: Loader | None = None
    ) -> Survey:
        """Raises SetupError for a file that cannot be read."""
        survey, loader = Survey(), loader or Loader(project.snapshot, scheduler)
        loader.prepare(jobs)
        scheduler.run(survey._requests(project, loader, jobs), len(jobs))
        survey.demands += survey._of_pipelines.values()
        return survey

    def _requests(
        self, project: Project, loader: Loader, jobs: Sequence[Job]
    ) -> Iterator[WorkItem]:
        for file_job in jobs:
            for unit in loader.stream(file_job):
                for diagnostic in unit.diagnostics:
                    self._add_fault(file_job, diagnostic)
                for pipeline in unit.pipelines:
                    self._add_pipeline(project, file_job, pipeline)
                for module in unit.modules:
                    job = project.module_job(file_job, module.name)
                    job = job._replace(settings=unit.settings_of(module, job.settings))
                    bare = module._replace(content=b"", uses=())
                    receive = partial(self._receive, self._requested, job, bare)
                    self._requested += 1
                    task = partial(_task, job, module.content)
                    work = Work(task, ("survey", job.settings), [module.content], _may_cache)
                    yield work.then(receive)

    def _add_pipeline(self, project: Project, job: Job, pipeline: Pipeline) -> None:
        from spvguard.workflows.requires.pipeline_needs import demands_of

        for requirement, reason in demands_of(job.name, pipeline):
            assumed = tuple(sorted(set(project.module_job(job, reason.module).assumed)))
            demand = replace(requirement, assumed=assumed), reason
            self._of_pipelines.setdefault((job.name, reason.module, requirement), demand)

    def _receive(
        self, number: int, job: Job, module: NamedModule, result: ModuleSurvey | TaskFailure
    ) -> None:
        self._waiting[number] = job, module, result
        while self._added in self._waiting:
            self._add(*self._waiting.pop(self._added))
            self._added += 1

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
        if diagnostic.rule == NEWER_SPIRV.id:
            self.newer.setdefault(job.name, Reason.of(job.name, diagnostic))
        if job.policy.is_error(diagnostic):
            self.invalid.setdefault(job.name, Reason.of(job.name, diagnostic))


def _task(job: Job, content: bytes | str) -> Task[ModuleSurvey]:
    return partial(survey_content, job.name, content, job.settings)


def _may_cache(result: ModuleSurvey) -> bool:
    return is_complete(result.errors)
