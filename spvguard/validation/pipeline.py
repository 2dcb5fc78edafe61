"""Checks the stages of pipelines against each other. No files, no printing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial, wraps
from itertools import compress
from typing import Final, NamedTuple

from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.engine import registry
from spvguard.engine.context import Fault, Finding
from spvguard.engine.runner import Runner
from spvguard.engine.targets import Target, targets
from spvguard.engine.wording import either
from spvguard.model.device import Device
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError, nearest
from spvguard.model.pipeline import Pipeline, StageName
from spvguard.model.settings import Settings, Specialization
from spvguard.rules.pipeline.context import GRAPHICS_ORDER, PipelineContext, Stage
from spvguard.spirv import environment
from spvguard.spirv.enums import StorageClass
from spvguard.spirv.mentions import plain
from spvguard.spirv.module import EntryPoint, Module
from spvguard.validation import specializer, validator
from spvguard.validation.decoded import Decoded, Loaded, open_module
from spvguard.validation.locator import Locator

#: One set of values for each file that is specialized.
_ValuesByFile = dict[str, Specialization]
_UNLINKED_CLASSES: Final = (
    StorageClass.UniformConstant,
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
    StorageClass.Private,
    StorageClass.Workgroup,
)


class StageModule(NamedTuple):
    content: bytes | str
    settings: Settings


class FileDiagnostic(NamedTuple):
    path: str
    diagnostic: Diagnostic


class StageError(Exception):
    """A stage's file is not a module with an entry point."""

    def __init__(self, file: str, cause: str) -> None:
        super().__init__(file, cause)
        self.file = file
        self.cause = cause


class AbsentEntryError(SetupError):
    """A stage's module lacks the entry point that the pipeline names."""

    def __init__(self, origin: str, stage: StageName, cause: str) -> None:
        super().__init__(f"{origin}: {cause}")
        self.stage = stage
        self.cause = cause


def check_pipelines(
    pipelines: Iterable[Pipeline], modules: Mapping[str, StageModule]
) -> list[FileDiagnostic]:
    """`modules` has each stage's file. Raises StageError or SetupError."""
    by_files: dict[tuple[str, ...], list[Pipeline]] = {}
    for pipeline in pipelines:
        files = tuple(dict.fromkeys(stage.file for stage in pipeline.stages))
        by_files.setdefault(files, []).append(pipeline)
    last_use = {file: files for files in by_files for file in files}
    decodes: dict[str, Decoded] = {}
    found: list[FileDiagnostic] = []
    for files, group in by_files.items():
        decodes |= {file: _open(file, modules[file]) for file in files if file not in decodes}
        found += _check_group(group, {file: modules[file] for file in files}, decodes)
        for file in files:
            if last_use[file] == files:
                decodes.pop(file).close()
    return found


class _View(NamedTuple):
    """A stage's module, with one set of values."""

    loaded: Loaded
    is_sound: Callable[[], bool]


def _check_group(
    pipelines: list[Pipeline], modules: Mapping[str, StageModule], decodes: Mapping[str, Decoded]
) -> list[FileDiagnostic]:
    found: list[FileDiagnostic] = []
    # The module's own check reports why. Any mismatch with another stage would be a guess.
    if any(_has_unknown_interface(decodes[file].module) for file in modules):
        return found
    at_defaults: set[object] = set()
    for values_by_file in _value_sets({file: module.settings for file, module in modules.items()}):
        with ExitStack() as stack:
            views = {}
            for file in modules:
                values = specializer.values_for(file, decodes[file], values_by_file.get(file))
                loaded = stack.enter_context(decodes[file].view(values))
                is_sound = partial(validator.is_sound, decodes[file], values, loaded.module)
                views[file] = _View(loaded, is_sound)
            for pipeline in pipelines:
                stages = _stages(pipeline, modules, views)
                chosen = _targets(pipeline, stages[0], modules, values_by_file) if stages else []
                findings = list(_findings(pipeline, stages, chosen))
                keys = [_key(pipeline, *finding) for finding in findings]
                if values_by_file:
                    findings = list(compress(findings, [key not in at_defaults for key in keys]))
                else:
                    at_defaults.update(keys)
                found += _diagnostics(validator.faults(findings), views, values_by_file)
    return found


def _has_unknown_interface(module: Module) -> bool:
    """Whether an entry point, an execution mode, an input or an output was not understood."""
    if not module.unknown:
        return False
    return any(part.kind in ("ExecutionModel", "ExecutionMode") for part in module.unknown) or any(
        variable in module.broken and variable.literal(0) not in _UNLINKED_CLASSES
        for variable in module.globals
    )


def _key(pipeline: Pipeline, finding: Finding, target: Target) -> object:
    """Identifies a fault, whichever values the stages were specialized with."""
    profile = target.device.name if target.device else None
    # An internal error has neither a place nor a cause, and its message names the check.
    place = finding.inst or finding.message
    return pipeline.stages, finding.rule, finding.file, place, finding.cause, profile


def _value_sets(settings: Mapping[str, Settings]) -> list[_ValuesByFile]:
    """The defaults, and each set of values that all the specialized files have."""
    specialized = {file: own for file, own in settings.items() if own.specializations}
    by_values: dict[object, _ValuesByFile] = {}
    for file, of_file in specialized.items():
        for values in of_file.specializations:
            by_values.setdefault(frozenset(values.values.items()), {})[file] = values
    shared = [
        values_by_file
        for values_by_file in by_values.values()
        if len(values_by_file) == len(specialized)
    ]
    first = {
        file: own.specializations[0]
        for file, own in specialized.items()
        if own.profiles_at_defaults is None
    }
    return shared if first and shared else [first, *shared]


def _open(file: str, module: StageModule) -> Decoded:
    decoded = open_module(module.content, module.settings)
    if isinstance(decoded, Diagnostic):
        raise StageError(file, decoded.message)
    if not (decoded.module.entry_points or _has_unknown_interface(decoded.module)):
        raise StageError(file, "it has no entry point")
    return decoded


def _stages(
    pipeline: Pipeline, modules: Mapping[str, StageModule], views: Mapping[str, _View]
) -> list[Stage]:
    """Empty for an optional pipeline that lacks an entry point."""
    if pipeline.is_optional and not all(
        _entry_points(name, views[name.file].loaded.module) for name in pipeline.stages
    ):
        return []
    found: dict[object, Stage] = {}
    for name in pipeline.stages:
        (module, _), is_sound = views[name.file]
        entries = _entry_points(name, module)
        if not entries:
            raise AbsentEntryError(pipeline.origin, name, plain(_why_absent(name, module)))
        for entry in entries:
            stage = Stage(
                name.file, module, entry, modules[name.file].settings.application, is_sound
            )
            # Only ray tracing has several shaders of one stage.
            known = found.setdefault(GRAPHICS_ORDER.get(entry.model, entry), stage)
            if known != stage:
                raise SetupError(
                    f"{pipeline.origin}: {plain(f'{known} and {stage}')} are the same stage; "
                    "list one of them, as file#entry or file#entry:stage if its module has several"
                )
    return list(found.values())


def _entry_points(name: StageName, module: Module) -> list[EntryPoint]:
    named = module.entry_points
    if name.entry:
        named = module.fact(_entry_points_by_name).get(name.entry, [])
    return [entry for entry in named if name.stage in ("", STAGE_OF.get(entry.model))]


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
            _profiles_of(module.settings, values_by_file.get(file))
            for file, module in modules.items()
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
    common = [device for name, device in by_name.items() if all(name in names for names in limited)]
    return tuple(common or by_name.values())


def _findings(
    pipeline: Pipeline, stages: list[Stage], chosen: list[Target]
) -> Iterator[tuple[Finding, Target]]:
    for check in registry.checks_of(("pipeline", "hazards"))[registry.PIPELINE]:
        runner, with_subject = None, _taking_a_subject(check)
        for target in chosen:
            if runner is None or runner.target_jobs:
                cx = PipelineContext(pipeline, stages, target)
                runner = Runner(cx, cx.state)
                runner.run([with_subject], [pipeline])
            for finding in runner.findings():
                # An internal error belongs to no stage, so report it in the last.
                yield finding._replace(file=finding.file or stages[-1].file), target


def _taking_a_subject(check: registry.Check) -> registry.Check:
    """The runner passes a subject, but a pipeline check takes its context alone."""
    return wraps(check)(lambda cx, _: check(cx))


def _diagnostics(
    faults: list[Fault], views: Mapping[str, _View], values_by_file: _ValuesByFile
) -> Iterator[FileDiagnostic]:
    locators = {file: Locator(*view.loaded) for file, view in views.items()} if faults else {}
    for fault in faults:
        file = fault[0][0].file
        diagnostic = locators[file].diagnostic(fault, locators)
        yield FileDiagnostic(file, _with_values(diagnostic, values_by_file))


def _with_values(diagnostic: Diagnostic, values_by_file: _ValuesByFile) -> Diagnostic:
    values = {
        key: value
        for specialization in values_by_file.values()
        for key, value in specialization.values.items()
    }
    labels = dict.fromkeys(specialization.label for specialization in values_by_file.values())
    label = ", ".join(labels) if labels and all(labels) else None
    return diagnostic._replace(specialization=values or None, specialization_label=label)
