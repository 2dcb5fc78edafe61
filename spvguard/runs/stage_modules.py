"""Chooses the module that a pipeline's stage stands for, where its file holds several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from spvguard.inputs.kind import NamedModule
from spvguard.model.application import Pipeline, StageName
from spvguard.model.errors import SetupError

#: A file's name and one of its modules, by the name that the stages and messages give it.
Choice = dict[str, tuple[str, NamedModule]]


def module_choices(
    pipelines: Sequence[Pipeline], modules: Mapping[str, Sequence[NamedModule]]
) -> Iterator[tuple[list[Pipeline], Choice]]:
    """One choice for each variant that the sources have in common, or else for their first ones.

    `modules` is by file. Raises SetupError.
    """
    variants = [
        [each.name for each in found]
        for found in modules.values()
        if len(found) > 1 and found[0].is_variant
    ]
    common = [name for name in variants[0] if all(name in v for v in variants)] if variants else []
    for variant in common or [None]:
        choice: Choice = {}
        chosen = [
            pipeline._replace(
                stages=tuple(
                    _choose(pipeline, stage, modules[stage.file], variant, choice)
                    for stage in pipeline.stages
                )
            )
            for pipeline in pipelines
        ]
        yield chosen, choice


def _choose(
    pipeline: Pipeline,
    stage: StageName,
    modules: Sequence[NamedModule],
    variant: str | None,
    choice: Choice,
) -> StageName:
    wanted, _, entry = stage.entry.partition("#")
    for module in modules:
        if module.name == wanted and not module.is_variant:
            choice[f"{stage.file}#{wanted}"] = stage.file, module
            return stage._replace(file=f"{stage.file}#{wanted}", entry=entry)
    if len(modules) > 1 and not modules[0].is_variant:
        names = ", ".join(str(each.name) for each in modules[:10])
        raise SetupError(
            f"{pipeline.origin}: {stage.file} holds several modules ({names}); "
            f"name one of them, as {stage.file}#{modules[0].name}"
        )
    choice[stage.file] = stage.file, next((m for m in modules if m.name == variant), modules[0])
    return stage
