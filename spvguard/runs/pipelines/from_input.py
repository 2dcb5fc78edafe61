"""The work of checking the pipelines that an input declares itself."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from spvguard.config.project import Job, Project
from spvguard.inputs.kind import NamedModule, Unit
from spvguard.model.application import Pipeline, StageName
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.settings import Settings
from spvguard.runs.pipelines.linking import (
    LinkResult,
    Unlinkable,
    distinct_faults,
    link,
    missing_stage,
    specialized,
)
from spvguard.runs.work.tasks import TaskFailure, WorkItem


class InputPipelines:
    """Those of one file."""

    def __init__(self, project: Project, job: Job) -> None:
        self._project = project
        self._job = job
        self._faults: list[Diagnostic] = []
        self._unlinkable: list[Diagnostic] = []

    def module_settings(self, unit: Unit) -> dict[str | None, Settings]:
        """By name, for the modules that are stages."""
        uses: dict[str, list[tuple[Pipeline, StageName]]] = {}
        for pipeline in unit.pipelines:
            for stage in pipeline.stages:
                uses.setdefault(stage.file, []).append((pipeline, stage))
        return {
            name: specialized(self._project.module_job(self._job, name).settings, stages)
            for name, stages in uses.items()
        }

    def requests(self, unit: Unit) -> Iterator[WorkItem]:
        modules = {module.name: module for module in unit.modules}
        for pipeline in unit.pipelines:
            if absent := [stage.file for stage in pipeline.stages if stage.file not in modules]:
                self._faults.append(missing_stage(f"{pipeline.origin}: no module {absent[0]}"))
            elif pipeline.stages:
                yield self._link(pipeline, modules)

    def diagnostics(self, of_modules: list[Diagnostic]) -> list[Diagnostic]:
        """A stage that cannot be linked is not reported again if its module has an error."""
        invalid = {found.module for found in of_modules if found.severity == ERROR}
        unexplained = [found for found in self._unlinkable if found.module not in invalid]
        return distinct_faults(self._faults + unexplained)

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
        elif isinstance(result, TaskFailure):
            # The file declared this pipeline, so a wrong stage is no fault of the config.
            self._faults.append(
                result.diagnostic() if result.rule else missing_stage(result.message)
            )
        else:
            self._faults += [fault for _, fault in result]
