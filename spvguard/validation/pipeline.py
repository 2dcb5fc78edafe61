"""Checks the stages of pipelines against each other. No files, no printing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spvguard.analysis.descriptions import Descriptions
from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.engine import registry
from spvguard.engine.context import Finding
from spvguard.engine.targets import Target, targets
from spvguard.engine.wording import either
from spvguard.model.application import Pipeline, StageName
from spvguard.model.device import Device
from spvguard.model.diagnostic import Diagnostic, Related
from spvguard.model.errors import SetupError, nearest
from spvguard.model.settings import Settings, Specialization
from spvguard.rules.pipeline.context import (
    GRAPHICS_ORDER,
    PipelineContext,
    PipelineFinding,
    Remark,
    Stage,
)
from spvguard.spirv import environment
from spvguard.spirv.module import EntryPoint, Module
from spvguard.validation import memory, specializer, validator
from spvguard.validation.locator import Locator
from spvguard.validation.validator import Loaded

#: One set of values for each file that is specialized.
_ValuesByFile = dict[str, Specialization]


class StageModule(NamedTuple):
    content: bytes | str
    settings: Settings


class FileDiagnostic(NamedTuple):
    path: str
    diagnostic: Diagnostic


class StageError(Exception):
    """A stage's file is no module with an entry point."""

    def __init__(self, file: str, cause: str) -> None:
        super().__init__(file, cause)
        self.file = file
        self.cause = cause


class _Failure(NamedTuple):
    finding: PipelineFinding
    target: Target

    def key(self, pipeline: Pipeline) -> tuple[object, ...]:
        """Identifies a fault, whichever values the stages were specialized with."""
        stage, inst, _ = self.finding.subject
        profile = self.target.device.name if self.target.device else None
        return (
            pipeline.stages,
            self.finding.rule,
            stage.file,
            inst.index,
            self.finding.cause,
            profile,
        )


def check_pipelines(
    pipelines: Iterable[Pipeline], modules: Mapping[str, StageModule]
) -> list[FileDiagnostic]:
    """`modules` has each stage's file. Raises StageError or SetupError."""
    by_files: dict[tuple[str, ...], list[Pipeline]] = {}
    for pipeline in pipelines:
        files = tuple(dict.fromkeys(stage.file for stage in pipeline.stages))
        by_files.setdefault(files, []).append(pipeline)
    return [
        each
        for files, group in by_files.items()
        for each in _check_group(group, {file: modules[file] for file in files})
    ]


def _check_group(
    pipelines: list[Pipeline], modules: Mapping[str, StageModule]
) -> Iterator[FileDiagnostic]:
    """Pipelines of the same files share each decode, and only one is in memory at a time."""
    at_defaults: set[tuple[object, ...]] = set()
    for values_by_file in _value_sets({file: each.settings for file, each in modules.items()}):
        loaded = {
            file: _load(file, each, values_by_file.get(file)) for file, each in modules.items()
        }
        for pipeline in pipelines:
            if pipeline.is_optional and not all(
                _entry_points(name, loaded[name.file].module) for name in pipeline.stages
            ):
                continue
            stages = _stages(pipeline, modules, loaded)
            chosen = _targets(pipeline, stages[0], modules, values_by_file)
            for failures in _failures(pipeline, stages, chosen):
                if values_by_file:
                    failures = [each for each in failures if each.key(pipeline) not in at_defaults]
                else:
                    at_defaults.update(each.key(pipeline) for each in failures)
                if failures:
                    yield _diagnostic(failures, loaded, values_by_file)
        for each in loaded.values():
            memory.done_with(each.module)


def _value_sets(settings: Mapping[str, Settings]) -> list[_ValuesByFile]:
    """The defaults, and each set of values that all the specialized files have."""
    specialized = {file: each for file, each in settings.items() if each.specializations}
    by_values: dict[object, _ValuesByFile] = {}
    for file, each in specialized.items():
        for values in each.specializations:
            by_values.setdefault(frozenset(values.values.items()), {})[file] = values
    shared = [
        values_by_file
        for values_by_file in by_values.values()
        if len(values_by_file) == len(specialized)
    ]
    first = {
        file: each.specializations[0]
        for file, each in specialized.items()
        if each.profiles_at_defaults is None
    }
    return shared if first and shared else [first, *shared]


def _load(file: str, module: StageModule, specialization: Specialization | None) -> Loaded:
    loaded = validator.load(module.content, module.settings)
    if isinstance(loaded, Diagnostic):
        raise StageError(file, loaded.message)
    if not loaded.module.entry_points:
        raise StageError(file, "it has no entry point")
    if specialization:
        specializer.specialize(file, loaded, specialization)
    return loaded


def _stages(
    pipeline: Pipeline, modules: Mapping[str, StageModule], loaded: Mapping[str, Loaded]
) -> list[Stage]:
    found: dict[object, Stage] = {}
    for name in pipeline.stages:
        module = loaded[name.file].module
        entries = _entry_points(name, module)
        if not entries:
            raise SetupError(f"{pipeline.origin}: {_why_absent(name, module)}")
        for entry in entries:
            stage = Stage(name.file, module, entry, modules[name.file].settings.application)
            # Only ray tracing has several shaders of one stage.
            known = found.setdefault(GRAPHICS_ORDER.get(entry.model, entry), stage)
            if known != stage:
                raise SetupError(
                    f"{pipeline.origin}: {known} and {stage} are the same stage; "
                    "list one of them, as file#entry or file#entry:stage if its module has several"
                )
    return list(found.values())


def _entry_points(name: StageName, module: Module) -> list[EntryPoint]:
    named = module.entry_points
    if name.entry:
        named = module.fact(_entry_points_by_name).get(name.entry, [])
    return [each for each in named if name.stage in ("", STAGE_OF.get(each.model))]


def _why_absent(name: StageName, module: Module) -> str:
    by_name = module.fact(_entry_points_by_name)
    if name.entry and name.entry not in by_name:
        known = list(by_name)
        if ":" in name.entry:
            known += [
                f"{e.name}:{STAGE_OF[e.model]}" for e in module.entry_points if e.model in STAGE_OF
            ]
        return f"{name.file} has no entry point '{name.entry}'{nearest(name.entry, known)}"
    others = _entry_points(name._replace(stage=""), module)
    return f"{name.file} has no such {name.stage} entry point, only {either(others, 'and')}"


def _entry_points_by_name(module: Module) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in module.entry_points:
        found.setdefault(entry.name, []).append(entry)
    return found


def _targets(
    pipeline: Pipeline,
    first: Stage,
    modules: Mapping[str, StageModule],
    values_by_file: _ValuesByFile,
) -> list[Target]:
    """Empty unless the stages are for Vulkan."""
    profiles = pipeline.profiles
    if profiles is None:
        of_stages = [
            _profiles_of(each.settings, values_by_file.get(file)) for file, each in modules.items()
        ]
        profiles = _common_profiles(of_stages)
    chosen = targets(modules[first.file].settings._replace(profiles=profiles), first.module)
    return chosen if chosen[0].env.family == environment.VULKAN else []


def _profiles_of(settings: Settings, specialization: Specialization | None) -> Sequence[Device]:
    if specialization is None:
        return settings.profiles_at_defaults or ()
    return settings.profiles if specialization.profiles is None else specialization.profiles


def _common_profiles(lists: Sequence[Sequence[Device]]) -> tuple[Device, ...]:
    """The profiles that all stages share. If they share none, the profiles of every stage."""
    by_name = {device.name: device for devices in lists for device in devices}
    limited = [{device.name for device in devices} for devices in lists if devices]
    common = [device for name, device in by_name.items() if all(name in each for each in limited)]
    return tuple(common or by_name.values())


def _failures(
    pipeline: Pipeline, stages: list[Stage], chosen: list[Target]
) -> Iterable[list[_Failure]]:
    """Runs the checks. Each list is one fault, with a failure for each target that has it."""
    found: dict[object, list[_Failure]] = {}
    for check in registry.checks_of(("pipeline", "hazards"))[registry.PIPELINE]:
        cx = None
        for target in chosen:
            if cx is None or cx.target_was_read:
                cx = PipelineContext(pipeline, stages, target)
                check(cx)
            for finding in cx.findings:
                key = finding.rule, finding.subject, finding.but
                found.setdefault(key, []).append(_Failure(finding, target))
    return found.values()


def _diagnostic(
    failures: list[_Failure], loaded: Mapping[str, Loaded], values_by_file: _ValuesByFile
) -> FileDiagnostic:
    finding = failures[0].finding
    stage, inst, _ = finding.subject
    # The validator would describe every id of a message by one module, so it gets no message.
    located = Finding(
        finding.rule, inst, "", entry=stage.entry, cause=finding.cause, amount=finding.amount
    )
    [diagnostic] = validator.diagnose(
        loaded[stage.file],
        [each.target for each in failures],
        [[located._replace(help=each.finding.help)] for each in failures],
    )
    diagnostic = diagnostic._replace(
        message=", but ".join(_explained(each) for each in (finding.subject, finding.but) if each),
        related=[_related(note, loaded) for note in finding.notes],
    )
    return FileDiagnostic(stage.file, _with_values(diagnostic, values_by_file))


def _explained(remark: Remark) -> str:
    return remark.stage.module.fact(Descriptions).explained(remark.text)


def _related(note: Remark, loaded: Mapping[str, Loaded]) -> Related:
    file = note.stage.file
    return Locator(*loaded[file]).related(note.inst, note.text)._replace(path=file)


def _with_values(diagnostic: Diagnostic, values_by_file: _ValuesByFile) -> Diagnostic:
    values = {key: value for each in values_by_file.values() for key, value in each.values.items()}
    labels = dict.fromkeys(each.label for each in values_by_file.values())
    label = ", ".join(labels) if labels and all(labels) else None
    return diagnostic._replace(specialization=values or None, specialization_label=label)
