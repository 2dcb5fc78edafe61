"""The work of checking the pipelines that an input declares itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from spvguard.config.project import Job, Project
from spvguard.inputs.kind import NamedModule, StageUse, Unit
from spvguard.model.diagnostic import ERROR, Diagnostic, Related
from spvguard.model.pipeline import Pipeline
from spvguard.rules.pipeline.stages import NO_ENTRY_POINT
from spvguard.runs.pipelines.linking import (
    AbsentEntry,
    LinkResult,
    Unlinkable,
    distinct_faults,
    link,
    missing_stage,
)
from spvguard.runs.work.tasks import TaskFailure, WorkItem


class InputPipelines:
    """Those of one file."""

    def __init__(self, project: Project, job: Job) -> None:
        self._project = project
        self._job = job
        self._faults: list[Diagnostic] = []
        #: Each fault of the stages once, with the first pipeline that has it and their number.
        self._shared: dict[object, tuple[Diagnostic, str, int]] = {}
        self._unlinkable: list[Diagnostic] = []

    def requests(self, unit: Unit) -> Iterator[WorkItem]:
        modules = {module.name: module for module in (*unit.modules, *unit.linked)}
        for pipeline in unit.pipelines:
            if absent := [stage.file for stage in pipeline.stages if stage.file not in modules]:
                self._faults.append(missing_stage(f"{pipeline.origin}: no module {absent[0]}"))
            elif pipeline.stages:
                yield self._link(pipeline, modules)

    def diagnostics(self, of_modules: list[Diagnostic]) -> list[Diagnostic]:
        """A stage that cannot be linked is not reported again if its module has an error."""
        invalid = {found.module for found in of_modules if found.severity == ERROR}
        unexplained = [found for found in self._unlinkable if found.module not in invalid]
        # A limit that the module itself exceeds is exceeded by its layouts too.
        exceeded = {_limit(own) for own in of_modules if own.amount and own.severity == ERROR}
        shared = [
            self._with_pipelines(fault, origin, count)
            for fault, origin, count in self._shared.values()
            if _limit(fault) not in exceeded
        ]
        return distinct_faults(self._faults + shared + unexplained)

    def _with_pipelines(self, fault: Diagnostic, origin: str, count: int) -> Diagnostic:
        others = f" and {count - 1} more" if count > 1 else ""
        note = Related(f"in {origin}{others}", self._job.name)
        return fault._replace(related=[*fault.related, note])

    def _link(self, pipeline: Pipeline, modules: dict[str | None, NamedModule]) -> WorkItem:
        values = {stage.file: stage.specialization for stage in pipeline.stages}
        stages, by_key = [], {}
        for number, stage in enumerate(pipeline.stages):
            key = f"{self._job.name}#{stage.file}"
            if stage.specialization != values[stage.file]:
                # Two stages specialize one module differently.
                key += f" (stage {number})"
            stages.append(stage._replace(file=key))
            by_key[key] = self._job, modules[stage.file]
        names = {key: module.name for key, (_, module) in by_key.items()}
        receive = partial(self._receive, pipeline.origin, names)
        return link(self._project, [pipeline._replace(stages=tuple(stages))], by_key, receive)

    def _receive(self, origin: str, names: dict[str, str | None], result: LinkResult) -> None:
        if isinstance(result, Unlinkable):
            fault = missing_stage(f"{origin}: {result.stage} cannot be linked: {result.cause}")
            self._unlinkable.append(fault._replace(module=names[result.stage]))
        elif isinstance(result, AbsentEntry):
            fault = missing_stage(result.cause, NO_ENTRY_POINT)
            self._add(origin, [fault._replace(module=names[result.stage], cause=result.entry)])
        elif isinstance(result, TaskFailure):
            # The file declared this pipeline, so a wrong stage is no fault of the config.
            self._faults.append(
                result.diagnostic() if result.rule else missing_stage(result.message)
            )
        else:
            self._add(origin, [fault for _, fault in result])

    def _add(self, origin: str, faults: list[Diagnostic]) -> None:
        for key, fault in {_identity(fault): fault for fault in faults}.items():
            first, least, count = self._shared.get(key, (fault, origin, 0))
            # Workers finish in any order, but the report must not depend on that.
            if (_rank(fault), origin) < (_rank(first), least):
                first, least = fault, origin
            self._shared[key] = first, least, count + 1


def once_for_all_uses(diagnostics: list[Diagnostic], uses: Sequence[StageUse]) -> list[Diagnostic]:
    """Each fault of a module once. One that only some values cause names a pipeline with them."""
    origins = {repr(dict(use.specialization or ())): use.origin for use in reversed(uses)}
    worst: dict[object, Diagnostic] = {}
    for found in sorted(diagnostics, key=_rank):
        worst.setdefault(_identity(found), found)
    kept = []
    for found in diagnostics:
        if found.specialization == worst[_identity(found)].specialization:
            if found.specialization and (origin := origins.get(repr(dict(found.specialization)))):
                found = found._replace(related=[*found.related, Related(f"in {origin}")])
            kept.append(found)
    return kept


def _limit(fault: Diagnostic) -> object:
    return fault.module, fault.vuid, fault.cause, *fault.profiles


def _rank(fault: Diagnostic) -> float:
    """Of the pipelines that exceed a limit, the report shows the one that exceeds it most."""
    return -(fault.amount or 0)


def _identity(fault: Diagnostic) -> object:
    """Without the message and the amount, which depend on the values and the layout."""
    place = fault.module, fault.instruction, fault.entry_point
    return fault.rule, fault.vuid, place, fault.cause, *fault.profiles
