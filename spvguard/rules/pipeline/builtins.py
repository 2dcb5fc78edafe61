"""Built-ins that depend on the other stages of the pipeline."""

from __future__ import annotations

from itertools import pairwise
from typing import Final

from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.interface.builtins import BuiltInVariable, declared_builtins
from spvguard.engine.registry import checks_pipeline
from spvguard.engine.wording import either
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    declared_here,
)
from spvguard.rules.pipeline.stages import adjacent_stages
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, StorageClass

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
BLOCK: Final = PIPELINES.rule(
    "pipeline-builtin-block",
    "The block of built-ins that a tessellation or geometry shader takes has the members of the "
    "block that the stage before it writes, in the same order.",
    vuid="08746",
    fix="Redeclare gl_PerVertex with the same members in both stages, or in neither.",
)


@checks_pipeline
def primitive_id_is_written(cx: PipelineContext) -> None:
    source, fragment = cx.stage(stages.GEOMETRY | stages.MESH), cx.stage(stages.FRAGMENT)
    if not (source and fragment):
        return
    accesses = fragment.accesses(BuiltIn.PrimitiveId)
    reads = [access.inst for access in accesses if can_run(fragment.module, access.inst)]
    if reads and not source.writes(BuiltIn.PrimitiveId):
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
        for access in stage.accesses(getattr(BuiltIn, name))[:1]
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
    for builtin in declared_builtins(mesh.module, mesh.entry):
        if builtin.kind == BuiltIn.DrawIndex:
            message = f"{builtin} is not available to a mesh shader that follows {task}"
            subject = Remark(mesh, builtin.variable, message)
            cx.report(DRAW_INDEX, subject, cause="DrawIndex", notes=[declared_here(task)])


@checks_pipeline
def built_in_blocks_match(cx: PipelineContext) -> None:
    for earlier, later in adjacent_stages(cx):
        if later.entry.model in stages.FRAGMENT:
            continue
        written, taken = _block(earlier, StorageClass.Output), _block(later, StorageClass.Input)
        # Compilers for HLSL declare each built-in alone, and Vulkan matches only blocks.
        if written and taken and _members(written) != _members(taken):
            ours, theirs = taken[0].variable, written[0].variable
            cx.report(
                BLOCK,
                Remark(later, ours, f"the input block {ours} has {_members(taken)}"),
                Remark(earlier, theirs, f"the output block of {earlier} has {_members(written)}"),
                cause="gl_PerVertex",
                notes=[Remark(earlier, theirs, "the output block is declared here")],
            )


def _block(stage: Stage, storage: int) -> list[BuiltInVariable]:
    declared = declared_builtins(stage.module, stage.entry)
    members = [
        builtin for builtin in declared if builtin.storage == storage and builtin.member is not None
    ]
    return sorted(members, key=lambda builtin: builtin.member or 0)


def _members(block: list[BuiltInVariable]) -> str:
    return either([builtin.name for builtin in block], "and")
