"""Chooses the module that a pipeline's stage stands for, where its file holds several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from spvguard.inputs.kind import NamedModule
from spvguard.model.errors import SetupError
from spvguard.model.pipeline import Pipeline, StageName

#: The chosen modules, each with the name of its file, by the key that the stages use for it.
Choice = dict[str, tuple[str, NamedModule]]


class _AbsentStageError(SetupError):
    """A file lacks the variant, module or entry point that a stage names."""


def module_choices(
    pipelines: Sequence[Pipeline], modules: Mapping[str, Sequence[NamedModule]]
) -> Iterator[tuple[list[Pipeline], Choice]]:
    """One choice for each variant of any stage, with the closest variants of the others.

    `modules` is by file. Raises SetupError.
    """
    seen = set()
    for variant in _paired_variants(modules) or [None]:
        choice: Choice = {}
        chosen = []
        for pipeline in pipelines:
            try:
                chosen.append(_with_modules(pipeline, modules, variant, choice))
            except _AbsentStageError:
                if not pipeline.is_optional:
                    raise
        if (picked := tuple((key, found.name) for key, (_, found) in choice.items())) not in seen:
            seen.add(picked)
            yield chosen, choice


def unpaired_variants(
    pipelines: Sequence[Pipeline], modules: Mapping[str, Sequence[NamedModule]]
) -> list[tuple[str, str | None]]:
    """The file and name of each variant whose macros contradict all those of another stage."""
    stages = [stage for pipeline in pipelines for stage in pipeline.stages]
    if any(_named_variant(stage, modules[stage.file]) for stage in stages):
        return []
    linked = set(_paired_variants(modules)) or {found[0].name for found in modules.values()}
    return [
        (file, name)
        for file, found in modules.items()
        for name in _variants(found)
        if name not in linked and len(found) > 1
    ]


def _paired_variants(modules: Mapping[str, Sequence[NamedModule]]) -> list[str | None]:
    """The variants of all stages for which every stage has a counterpart."""
    stages = [names for found in modules.values() if len(names := _variants(found)) > 1]
    every = dict.fromkeys(name for names in stages for name in names)
    return [
        name
        for name in every
        if all(name in names or any(_agree(name, other) for other in names) for names in stages)
    ]


def _words(variant: str | None) -> dict[str, str]:
    """The macros and options in a variant's name, with their values."""
    return {key: value for key, _, value in (w.partition("=") for w in (variant or "").split())}


def _agree(first: str | None, second: str | None) -> bool:
    values = _words(second)
    return all(values.get(key, value) == value for key, value in _words(first).items())


def _closest(names: Sequence[str | None], wanted: str | None) -> str | None:
    """The variant that shares the most macros with `wanted`, and has the fewest others."""
    if wanted is None:
        return names[0]
    macros = _words(wanted).keys()

    def distance(name: str | None) -> tuple[bool, int, int]:
        return not _agree(name, wanted), len(macros - _words(name).keys()), len(_words(name))

    return min(names, key=distance)


def _with_modules(
    pipeline: Pipeline,
    modules: Mapping[str, Sequence[NamedModule]],
    variant: str | None,
    choice: Choice,
) -> Pipeline:
    """Adds the pipeline's modules to `choice`, and makes its stages name their keys."""
    named = [_named_variant(stage, modules[stage.file]) for stage in pipeline.stages]
    # A stage that names no variant follows one that does, if it can.
    preferred = [*filter(None, named), variant]
    stages = [
        chosen
        for stage in pipeline.stages
        for chosen in _choose(pipeline, stage, modules[stage.file], preferred, choice)
    ]
    return pipeline._replace(stages=tuple(stages))


def _variants(modules: Sequence[NamedModule]) -> list[str | None]:
    return list(dict.fromkeys(module.name for module in modules if module.is_variant))


def _named_variant(stage: StageName, modules: Sequence[NamedModule]) -> str | None:
    wanted = stage.entry.partition("#")[0]
    return wanted if wanted in _variants(modules) else None


def _choose(
    pipeline: Pipeline,
    stage: StageName,
    modules: Sequence[NamedModule],
    preferred: Sequence[str | None],
    choice: Choice,
) -> Iterator[StageName]:
    """Adds a stage's modules to `choice`, and yields a stage that names each one's key."""
    names = list(dict.fromkeys(module.name for module in modules))
    listed = ", ".join(filter(None, names[:10]))
    wanted, _, entry = stage.entry.partition("#")
    if wanted in names:
        stage = stage._replace(entry=entry)
        modules = [module for module in modules if module.name == wanted]
    elif modules[0].is_variant and "=" in wanted:
        raise _AbsentStageError(
            f"{pipeline.origin}: {stage.file} has no variant '{wanted}'; it has {listed}"
        )
    elif len(names) > 1 and not modules[0].is_variant:
        raise (_AbsentStageError if wanted else SetupError)(
            f"{pipeline.origin}: {stage.file} holds several modules ({listed}); "
            f"name one of them, as {stage.file}#{names[0]}"
        )
    # Another pipeline of the same files may name another variant, which needs another key.
    is_usual = wanted not in names and len(preferred) == 1
    by_entry: dict[object, dict[str | None, NamedModule]] = {}
    for module in _with_entry_point(pipeline, stage, modules):
        by_entry.setdefault(module.entry, {})[module.name] = module
    for variants in by_entry.values():
        exact = [variant for variant in preferred if variant in variants]
        name = exact[0] if exact else _closest(list(variants), preferred[0])
        module = variants[name]
        key = f"{stage.file}#{name}" if name and not is_usual else stage.file
        own_key = f"{key}#{':'.join(module.entry)}" if module.entry else key
        choice[own_key] = stage.file, module
        yield StageName(own_key) if module.entry else stage._replace(file=key)


def _with_entry_point(
    pipeline: Pipeline, stage: StageName, modules: Sequence[NamedModule]
) -> list[NamedModule]:
    """The modules with the stage's entry point; most HLSL compilers make one module for each."""
    found = [
        module
        for module in modules
        if module.entry is None
        or (stage.entry in ("", *module.entry) and stage.stage in ("", module.entry[1]))
    ]
    if not found:
        known = ", ".join(":".join(module.entry) for module in modules if module.entry)
        raise _AbsentStageError(
            f"{pipeline.origin}: {stage.file} has only the entry points {known}"
        )
    # A file may also be built for another kind of pipeline, as a .rgen is for compute.
    kinds = {_kind(module) for module in found if module.name == found[0].name}
    return [module for module in found if _kind(module) in kinds]


def _kind(module: NamedModule) -> str:
    """The kind of pipeline that takes the module's stage."""
    stage = module.entry[1] if module.entry else ""
    if stage in ("raygen", "intersection", "any_hit", "closest_hit", "miss", "callable"):
        return "ray tracing"
    return "compute" if stage == "compute" else "graphics"
