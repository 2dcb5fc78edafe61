"""Resources that the stages of a pipeline use at one set and binding."""

from __future__ import annotations

from spvguard.analysis.interface.descriptors import Resource, resources_of
from spvguard.engine.registry import checks_pipeline
from spvguard.rules.pipeline.context import (
    PipelineContext,
    Remark,
    Stage,
    declared_here,
)
from spvguard.rules.vulkan.binding_kinds import KINDS, need_different_descriptors


@checks_pipeline
def stages_agree_on_descriptor_kinds(cx: PipelineContext) -> None:
    first_at: dict[tuple[int, int], tuple[Stage, Resource]] = {}
    for stage in cx.stages:
        layout = cx.pipeline.layout or stage.application.layout
        for resource in resources_of(stage.module, stage.entry):
            other, first = first_at.setdefault((resource.set, resource.binding), (stage, resource))
            if other is not stage and need_different_descriptors(first, resource, layout):
                ours, theirs = resource.variable, first.variable
                cx.report(
                    KINDS,
                    Remark(stage, ours, f"{ours} at {resource.place} is {resource.description}"),
                    Remark(other, theirs, f"{theirs} of {other} is {first.description} there"),
                    cause=resource.place,
                    notes=[declared_here(other, theirs)],
                )
