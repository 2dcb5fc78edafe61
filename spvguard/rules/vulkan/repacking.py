"""Maximal reconvergence cannot be combined with instructions that repack invocations."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.spirv import opcodes
from spvguard.spirv.enums import ExecutionMode
from spvguard.spirv.instruction import Instruction

_REPACKING: Final = Topic(
    "invocation repacking",
    why="After these instructions an invocation may resume in another subgroup, so it cannot "
    "reconverge with its original one.",
    link=f"{VULKAN_SPEC}#ray-tracing-repack",
    fix="Remove the maximally_reconverges attribute from this entry point.",
)

RECONVERGENCE: Final = _REPACKING.rule(
    "mode-reconvergence-repack",
    "An entry point with MaximallyReconvergesKHR does not trace rays, call shaders, report "
    "intersections or reorder invocations.",
    "09565",
)

_REPACKS: Final = opcodes.named(
    "TraceRayKHR TraceRayMotionNV ReportIntersectionKHR ExecuteCallableKHR "
    "ReorderThreadWithHintNV ReorderThreadWithHitObjectNV ReorderThreadWithHintEXT "
    "ReorderThreadWithHitObjectEXT HitObjectTraceRayEXT HitObjectTraceRayMotionEXT "
    "HitObjectReorderExecuteShaderEXT HitObjectTraceReorderExecuteEXT "
    "HitObjectTraceMotionReorderExecuteEXT"
)


@checks(*_REPACKS)
def repack(cx: Context, inst: Instruction) -> None:
    if inst.function is None:
        return
    for entry in inst.function.entry_points:
        if mode := entry.modes.get(ExecutionMode.MaximallyReconvergesKHR):
            message = (
                f"{inst.opname} may repack invocations, but {entry} is MaximallyReconvergesKHR"
            )
            notes = [(mode, "the mode is declared here")]
            cx.report(RECONVERGENCE, inst, message, related=notes, entry=entry)
