"""The stages of a pipeline go in, the faults between them come out. No files, no printing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from spvguard.engine.context import Finding
from spvguard.engine.targets import Target, targets
from spvguard.model.device import Device
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError, nearest
from spvguard.model.settings import Settings, Specialization
from spvguard.rules.pipeline import bindings, builtins, interfaces, payloads, stages
from spvguard.rules.pipeline.link import ORDER, Fault, Link, Stage
from spvguard.spirv import environment
from spvguard.spirv.module import EntryPoint, Module
from spvguard.validation import specializer, validator
from spvguard.validation.locator import Locator
from spvguard.validation.validator import Loaded

_CHECKS: Final = (stages.check, interfaces.check, builtins.check, payloads.check, bindings.check)


class Source(NamedTuple):
    content: bytes | str
    settings: Settings


class Pipeline(NamedTuple):
    #: Where it is written, for messages.
    origin: str
    #: The name of a source, and of an entry point or "" for all that it has.
    stages: tuple[tuple[str, str], ...]
    #: None for those of the modules.
    profiles: tuple[Device, ...] | None = None


class NotLoadedError(Exception):
    """The arguments are the name of a source that is no module, and the cause."""


class Linker:
    """Decodes each source once, however many pipelines use it."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources
        self._loaded: dict[tuple[str, str], Loaded] = {}

    def link(self, pipeline: Pipeline) -> list[tuple[str, Diagnostic]]:
        """Each diagnostic with the name of its source. Raises NotLoadedError or SetupError."""
        settings = {name: self._sources[name].settings for name, _ in pipeline.stages}
        profiles = _shared_profiles(list(settings.values()))
        chosen = next(iter(settings.values()))._replace(
            profiles=profiles if pipeline.profiles is None else pipeline.profiles
        )
        found, said = [], set()
        for variant in _variants(settings):
            loaded = {name: self._load(name, variant.get(name)) for name in settings}
            on = targets(chosen, next(iter(loaded.values())).module)
            if on[0].env.family != environment.VULKAN:
                break
            link = Link(_stages(pipeline, loaded))
            for check in _CHECKS:
                check(link)
            values = {key: v for each in variant.values() for key, v in each.values.items()}
            for fault in link.faults:
                key = fault.rule, fault.place.stage.file, fault.place.inst.index
                failing = [target for target in on if _holds_on(fault, target)]
                if failing and not (variant and key in said):
                    diagnostic = _diagnostic(fault, failing, loaded)
                    diagnostic = diagnostic._replace(specialization=values or None)
                    found.append((fault.place.stage.file, diagnostic))
                if not variant:
                    said.add(key)
        return found

    def _load(self, name: str, specialization: Specialization | None) -> Loaded:
        key = name, str(specialization and specialization.values)
        if key not in self._loaded:
            loaded = validator.load(*self._sources[name])
            if isinstance(loaded, Diagnostic):
                raise NotLoadedError(name, loaded.message)
            if not loaded.module.entry_points:
                raise NotLoadedError(name, "it has no entry point")
            if specialization:
                specializer.specialize(name, loaded, specialization)
            self._loaded[key] = loaded
        return self._loaded[key]


def _shared_profiles(settings: Sequence[Settings]) -> tuple[Device, ...]:
    """A pipeline runs where all of its stages do."""
    named = {device.name: device for each in settings for device in each.profiles}
    limited = [{device.name for device in each.profiles} for each in settings if each.profiles]
    shared = [device for name, device in named.items() if all(name in each for each in limited)]
    return tuple(shared or named.values())


def _variants(settings: Mapping[str, Settings]) -> list[dict[str, Specialization]]:
    """The defaults, and each set of values that all the specialized sources have."""
    specialized = {name: each for name, each in settings.items() if each.specializations}
    by_values: dict[object, dict[str, Specialization]] = {}
    for name, each in specialized.items():
        for values in each.specializations:
            by_values.setdefault(frozenset(values.values.items()), {})[name] = values
    shared = [variant for variant in by_values.values() if len(variant) == len(specialized)]
    first = {
        name: each.specializations[0] for name, each in specialized.items() if not each.defaults
    }
    return shared if first and shared else [first, *shared]


def _stages(pipeline: Pipeline, loaded: Mapping[str, Loaded]) -> list[Stage]:
    found: dict[object, Stage] = {}
    for name, wanted in pipeline.stages:
        module = loaded[name].module
        named = module.fact(_entry_points_by_name)
        if wanted and wanted not in named:
            hint = nearest(wanted, named)
            raise SetupError(f"{pipeline.origin}: {name} has no entry point '{wanted}'{hint}")
        for entry in named[wanted] if wanted else module.entry_points:
            stage = Stage(name, module, entry)
            # Only ray tracing has several shaders of one stage.
            known = found.setdefault(ORDER.get(entry.model, entry), stage)
            if known != stage:
                raise SetupError(
                    f"{pipeline.origin}: {known} and {stage} are the same stage; "
                    "list one of them, as file#entry if its module has several"
                )
    return list(found.values())


def _entry_points_by_name(module: Module) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in module.entry_points:
        found.setdefault(entry.name, []).append(entry)
    return found


def _holds_on(fault: Fault, target: Target) -> bool:
    if not fault.unless:
        return True
    return target.device is not None and fault.unless not in target.device.features


def _diagnostic(fault: Fault, failing: list[Target], loaded: Mapping[str, Loaded]) -> Diagnostic:
    stage, inst, message = fault.place
    finding = Finding(fault.rule, inst, message, fault.help, entry=stage.entry)
    related = [
        Locator(*loaded[other.file]).related(there, text)._replace(path=other.file)
        for other, there, text in fault.related
    ]
    return Locator(*loaded[stage.file]).diagnostic(finding, failing)._replace(related=related)
