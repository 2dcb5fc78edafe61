"""The one way to check a pipeline, whether a config or an input declared it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from spvguard.config.project import Job, Project
from spvguard.device.assumptions import all_assuming
from spvguard.engine import input_rules
from spvguard.engine.rule import Rule
from spvguard.inputs.kind import NamedModule
from spvguard.model.diagnostic import Diagnostic, Excerpt
from spvguard.model.pipeline import Pipeline, StageName
from spvguard.model.settings import Specialization
from spvguard.rules.pipeline.stages import MISSING
from spvguard.runs.work.tasks import TaskFailure, Work, WorkItem, is_complete
from spvguard.validation.pipeline import (
    AbsentEntryError,
    FileDiagnostic,
    StageError,
    StageModule,
    check_pipelines,
)
from spvguard.validation.specializer import merged


class Unlinkable(NamedTuple):
    """A stage that is not a module with an entry point."""

    stage: str
    cause: str


class AbsentEntry(NamedTuple):
    """A stage whose module lacks the entry point."""

    stage: str
    entry: str
    cause: str
    #: The cause, after the pipeline's origin.
    message: str


_Checked = list[FileDiagnostic] | Unlinkable | AbsentEntry
#: A list has each fault with the job of the stage that it is in.
LinkResult = list[tuple[Job, Diagnostic]] | Unlinkable | AbsentEntry | TaskFailure


def link(
    project: Project,
    pipelines: Sequence[Pipeline],
    stages: Mapping[str, tuple[Job, NamedModule]],
    receive: Callable[[LinkResult], None],
) -> WorkItem:
    """`stages` is by the `file` of a stage. Stages that share one must share their values."""
    jobs = {key: project.module_job(job, module.name) for key, (job, module) in stages.items()}
    settings = {key: job.settings for key, job in jobs.items()}
    for pipeline in pipelines:
        for stage in pipeline.stages:
            if stage.specialization is not None:
                own = (_specialization(pipeline, stage),) if stage.specialization else ()
                settings[stage.file] = settings[stage.file]._replace(specializations=own)
    # The application loads the pipeline only where it would load every one of its stages.
    if assumed := [name for job in jobs.values() for name in job.assumed]:
        for key, known in settings.items():
            settings[key] = known._replace(profiles=all_assuming(known.profiles, assumed))
        pipelines = [
            pipeline._replace(profiles=all_assuming(pipeline.profiles, assumed))
            if pipeline.profiles
            else pipeline
            for pipeline in pipelines
        ]
    modules = {key: StageModule(stages[key][1].content, settings[key]) for key in stages}

    def located(key: str, fault: Diagnostic) -> tuple[Job, Diagnostic]:
        related = [note._replace(path=jobs[note.path or key].name) for note in fault.related]
        return jobs[key], stages[key][1].locate(fault._replace(related=related))

    def finish(result: _Checked | TaskFailure) -> None:
        receive([located(*fault) for fault in result] if isinstance(result, list) else result)

    return Work(
        lambda: partial(_check, pipelines, modules),
        ("pipeline", (list(modules), pipelines), *settings.values()),
        [module.content for module in modules.values()],
        _is_complete,
    ).then(finish)


def missing_stage(message: str, rule: Rule = MISSING) -> Diagnostic:
    fault = input_rules.failure(rule, message)
    return fault._replace(vuid=rule.vuid, excerpt=Excerpt(fix=rule.fix))


def distinct_faults(faults: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Merges repeated faults, in an order that does not depend on which worker finished first."""
    by_module: dict[str, list[Diagnostic]] = {}
    for fault in sorted(
        faults, key=lambda found: (found.module or "", found.message, found.profiles)
    ):
        by_module.setdefault(fault.module or "", []).append(fault)
    return [fault for found in by_module.values() for fault in merged(found)]


def _specialization(pipeline: Pipeline, stage: StageName) -> Specialization:
    return Specialization(pipeline.origin, dict(stage.specialization or ()), defaults=False)


def _is_complete(result: _Checked) -> bool:
    return not isinstance(result, list) or is_complete(fault.diagnostic for fault in result)


def _check(pipelines: Sequence[Pipeline], modules: dict[str, StageModule]) -> _Checked:
    try:
        return check_pipelines(pipelines, modules)
    except StageError as problem:
        return Unlinkable(problem.file, problem.cause)
    except AbsentEntryError as problem:
        return AbsentEntry(problem.stage.file, problem.stage.entry, problem.cause, str(problem))
