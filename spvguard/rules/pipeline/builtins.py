"""Built-ins that depend on the other stages of the pipeline."""

from __future__ import annotations

from itertools import pairwise
from typing import Final

from spvguard.analysis.accesses import Access
from spvguard.analysis.builtins import accesses_of, declared_builtins
from spvguard.analysis.reachability import can_run
from spvguard.engine.registry import checks_pipeline
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    declared_here,
)
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn

PRIMITIVE_ID: Final = PIPELINES.rule(
    "pipeline-primitive-id",
    "After a geometry shader, a fragment shader gets its PrimitiveId from that shader.",
    vuid="04331",
    fix="Write gl_PrimitiveID (SV_PrimitiveID in HLSL) for each primitive in the earlier stage.",
)
PRIMITIVE_ID_OF_MESH: Final = PRIMITIVE_ID.tagged(
    "04332", "After a mesh shader, a fragment shader gets its PrimitiveId from that shader."
)
VIEWPORT: Final = PIPELINES.rule(
    "pipeline-viewport-choice",
    "The stages before rasterization choose viewports by ViewportIndex or by ViewportMaskNV, but "
    "not by both.",
    vuid="04674",
    fix="Use one of the two in all stages.",
)
DRAW_INDEX: Final = PIPELINES.rule(
    "pipeline-draw-index",
    "After a task shader, a mesh shader has no DrawIndex.",
    vuid="09631",
    fix="Read it in the task shader, and pass it on in the payload.",
)


def _accesses(stage: Stage, kind: int) -> list[Access]:
    builtins = [each for each in declared_builtins(stage.module, stage.entry) if each.kind == kind]
    return [access for each in builtins for access in accesses_of(stage.module, stage.entry, each)]


@checks_pipeline
def primitive_id_is_written(cx: PipelineContext) -> None:
    source, fragment = cx.stage(stages.GEOMETRY | stages.MESH), cx.stage(stages.FRAGMENT)
    if not (source and fragment):
        return
    accesses = _accesses(fragment, BuiltIn.PrimitiveId)
    reads = [each.inst for each in accesses if can_run(fragment.module, each.inst)]
    if reads and not any(each.writes for each in _accesses(source, BuiltIn.PrimitiveId)):
        rule = PRIMITIVE_ID_OF_MESH if source.entry.model in stages.MESH else PRIMITIVE_ID
        message = f"{fragment.entry} reads PrimitiveId, but {source} never writes it"
        read = Remark(fragment, reads[0], message)
        cx.report(rule, read, cause="PrimitiveId", notes=[declared_here(source)])


@checks_pipeline
def viewports_are_chosen_in_one_way(cx: PipelineContext) -> None:
    uses = [
        (stage, access.inst, name)
        for stage in cx.graphics
        if stage.entry.model not in stages.FRAGMENT
        for name in ("ViewportIndex", "ViewportMaskNV")
        for access in _accesses(stage, getattr(BuiltIn, name))[:1]
    ]
    for (earlier, first, first_name), (stage, inst, name) in pairwise(uses):
        if name != first_name:
            message = f"{stage.entry} uses {name}, but {earlier} uses {first_name}"
            note = Remark(earlier, first, f"{first_name} is used here")
            cx.report(VIEWPORT, Remark(stage, inst, message), cause=name, notes=[note])
            return


@checks_pipeline
def mesh_after_task_has_no_draw_index(cx: PipelineContext) -> None:
    task, mesh = cx.stage(stages.TASK), cx.stage(stages.MESH)
    if not (task and mesh):
        return
    for each in declared_builtins(mesh.module, mesh.entry):
        if each.kind == BuiltIn.DrawIndex:
            message = f"{each} is not available to a mesh shader that follows {task}"
            subject = Remark(mesh, each.variable, message)
            cx.report(DRAW_INDEX, subject, cause="DrawIndex", notes=[declared_here(task)])
