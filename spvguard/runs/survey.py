"""Reads modules, and keeps of each only what it asks of a device and where."""

from __future__ import annotations

from collections.abc import Sequence

from spvguard.config.project import Job, Project
from spvguard.engine.input_rules import UNCHECKED
from spvguard.engine.targets import targets
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import SetupError
from spvguard.runs.loader import Loader
from spvguard.runs.scheduler import Scheduler
from spvguard.spirv import environment
from spvguard.validation.requirements.of_module import Demand, Reason, requirements_of
from spvguard.validation.specializer import specialize
from spvguard.validation.validator import Loaded, load


class Survey:
    def __init__(self, project: Project, jobs: Sequence[Job], scheduler: Scheduler) -> None:
        """Raises SetupError for a file that cannot be read."""
        self.modules = 0
        #: The paths of those to which profiles do not apply.
        self.not_vulkan: list[str] = []
        #: For each file that no device would accept, its first error.
        self.invalid: dict[str, Reason] = {}
        self.demands: list[Demand] = []
        self._loader = Loader(project.snapshot, scheduler)
        self._loader.prepare(jobs)
        for done, job in enumerate(jobs):
            scheduler.progress(done, len(jobs))
            self._file(job)

    def _file(self, job: Job) -> None:
        unit = self._loader.load(job)
        for diagnostic in unit.diagnostics:
            if diagnostic.rule in UNCHECKED:
                raise SetupError(f"{job.name}: {diagnostic.message}")
            self._fault(job, diagnostic)
        for content in unit.modules:
            loaded = load(content.content, job.settings)
            if isinstance(loaded, Diagnostic):
                self._fault(job, loaded)
            elif targets(job.settings, loaded.module)[0].env.family != environment.VULKAN:
                self.not_vulkan.append(job.name)
            else:
                self.modules += 1
                if job.settings.defaults:
                    self._module(job, loaded)
                self._specializations(job, content.content)

    def _specializations(self, job: Job, source: bytes | str) -> None:
        for specialization in job.settings.specializations:
            loaded = load(source, job.settings)
            if isinstance(loaded, Loaded):
                specialize(job.name, loaded, specialization)
                self._module(job, loaded)

    def _module(self, job: Job, loaded: Loaded) -> None:
        demands, errors = requirements_of(job.name, loaded, job.settings.options)
        self.demands += demands
        for error in errors:
            self._fault(job, error)

    def _fault(self, job: Job, diagnostic: Diagnostic) -> None:
        if any(each.severity == ERROR for each in job.policy.apply([diagnostic])[0]):
            self.invalid.setdefault(job.name, _reason(job, diagnostic))


def _reason(job: Job, found: Diagnostic) -> Reason:
    return Reason(job.name, found.message, found.rule, found.vuid, found.instruction, found.line)
