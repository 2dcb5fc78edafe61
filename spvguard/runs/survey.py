"""Reads modules, and keeps of each only what it asks of a device and where."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from spvguard.config.project import Job
from spvguard.engine.context import Finding
from spvguard.engine.input_rules import NOT_SPIRV, failure
from spvguard.engine.targets import Target, targets
from spvguard.inputs.content import NotSpirvError, modules_in
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.rules.device.demands import AnyOf, Demand, Within
from spvguard.rules.device.judge import needs_of
from spvguard.rules.device.needs import Condition
from spvguard.runs import runner
from spvguard.spirv import environment
from spvguard.validation.locator import Locator
from spvguard.validation.requirements.standalone import Probe
from spvguard.validation.requirements.wishes import Reason, Wish
from spvguard.validation.specializer import specialize
from spvguard.validation.validator import Loaded, load


class Survey:
    def __init__(self, jobs: Sequence[Job], progress: Callable[[int, int], None]) -> None:
        """Raises SetupError for a file that cannot be read."""
        self.modules = 0
        #: The paths of those to which profiles do not apply.
        self.not_vulkan: list[str] = []
        #: For each file that no device would accept, its first error.
        self.invalid: dict[str, Reason] = {}
        self._wishes: dict[object, Wish] = {}
        for done, job in enumerate(jobs):
            progress(done, len(jobs))
            self._file(job)

    @property
    def wishes(self) -> list[Wish]:
        return list(self._wishes.values())

    def _file(self, job: Job) -> None:
        try:
            with naming(job.name):
                contents = modules_in(job.name, runner.read(job))
        except NotSpirvError as problem:
            self._fault(job, failure(NOT_SPIRV, str(problem)))
            return
        for content in contents:
            loaded = load(content.source, job.settings)
            if isinstance(loaded, Diagnostic):
                self._fault(job, loaded)
            elif targets(job.settings, loaded.module)[0].env.family != environment.VULKAN:
                self.not_vulkan.append(job.name)
            else:
                self.modules += 1
                if job.settings.defaults:
                    self._module(job, loaded)
                self._specializations(job, content.source)

    def _specializations(self, job: Job, source: bytes | str) -> None:
        for specialization in job.settings.specializations:
            loaded = load(source, job.settings)
            if isinstance(loaded, Loaded):
                specialize(job.name, loaded, specialization)
                self._module(job, loaded)

    def _module(self, job: Job, loaded: Loaded) -> None:
        module = loaded.module
        probe = Probe(module, job.settings.options)
        locator, target = Locator(*loaded), Target(probe.env, probe.options)
        for error in probe.errors:
            self._fault(job, locator.diagnostic(error, [target]))
        for demand, finding in probe.demands:
            reason = Reason(job.name, f"the module is SPIR-V {environment.dotted(module.version)}")
            if finding:
                reason = _reason(job, locator.diagnostic(finding, [target]))
            self._wish(Condition(demand), reason)
        for need in module.fact(needs_of):
            if not need.inst.broken:
                found = locator.diagnostic(Finding(need.rule, need.inst, need.message), [target])
                demand = need.condition.demand
                if type(demand) is Demand:
                    self._fault(job, found)
                elif isinstance(demand, AnyOf | Within):
                    self._wish(need.condition, _reason(job, found))

    def _wish(self, condition: Condition, reason: Reason) -> None:
        demand = condition.demand
        if isinstance(demand, AnyOf):
            key: object = *demand.options, condition.when, condition.unless
        else:
            key = reason.vuid, reason.message, demand.amount
        reasons = self._wishes.setdefault(key, Wish(condition, [])).reasons
        if not reasons or reasons[-1].path != reason.path:
            reasons.append(reason)

    def _fault(self, job: Job, diagnostic: Diagnostic) -> None:
        if any(each.severity == ERROR for each in job.policy.apply([diagnostic])[0]):
            self.invalid.setdefault(job.name, _reason(job, diagnostic))


def _reason(job: Job, found: Diagnostic) -> Reason:
    return Reason(job.name, found.message, found.rule, found.vuid, found.instruction, found.line)
