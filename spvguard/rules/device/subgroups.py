"""Subgroup operations: the stages, types and operands for which a device has them."""

from typing import Final

from spvguard.rules.device.needs import FEATURES, Needs, by_stage, number, reached_from
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import ExecutionMode, Op, Scope
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint
from spvguard.spirv.tables.core import INSTRUCTIONS

STAGES: Final = FEATURES.rule(
    "device-subgroup-stage",
    "Subgroup operations run only in the stages of subgroupSupportedStages. Vulkan guarantees "
    "compute alone.",
    "06343",
)
QUAD_STAGES: Final = STAGES.tagged(
    "06342",
    "Quad operations outside fragment and compute shaders need subgroupQuadOperationsInAllStages.",
)
EXTENDED_TYPES: Final = FEATURES.rule(
    "device-subgroup-types",
    "Subgroup operations on 8-, 16- and 64-bit integers and on 16-bit floats need "
    "shaderSubgroupExtendedTypes.",
    "06275",
)
DYNAMIC_BROADCAST: Final = FEATURES.rule(
    "device-subgroup-broadcast",
    "A broadcast from an invocation that no constant names needs subgroupBroadcastDynamicId.",
    "06277",
)
CLUSTERED_ROTATE: Final = FEATURES.rule(
    "device-subgroup-rotate", "Rotating in clusters needs shaderSubgroupRotateClustered.", "09566"
)
UNIFORM_CONTROL_FLOW: Final = FEATURES.rule(
    "device-subgroup-control-flow",
    "Subgroup-uniform control flow needs its feature, a stage with subgroups, and code that never "
    "moves invocations between subgroups, as tracing a ray may.",
    "06379",
)

_GROUP_OPERATIONS: Final = frozenset(
    [opcode for opcode, row in INSTRUCTIONS.items() if row[0].startswith("OpGroupNonUniform")]
)
_QUAD_OPERATIONS: Final = opcodes.named("GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap")
_BROADCASTS: Final = {
    Op.GroupNonUniformBroadcast: DYNAMIC_BROADCAST,
    Op.GroupNonUniformQuadBroadcast: DYNAMIC_BROADCAST.tagged("06276"),
}
#: Those whose result has not the type of their value, and where that stands.
_VALUE_POSITIONS: Final = {Op.GroupNonUniformAllEqual: 1, Op.GroupNonUniformPartitionEXT: 0}
_REPACKING: Final = opcodes.named(
    "TraceRayKHR TraceRayMotionNV ReorderThreadWithHintNV ReorderThreadWithHitObjectNV "
    "ReorderThreadWithHintEXT ReorderThreadWithHitObjectEXT HitObjectTraceRayEXT "
    "HitObjectReorderExecuteShaderEXT HitObjectTraceReorderExecuteEXT HitObjectTraceRayMotionEXT "
    "HitObjectTraceMotionReorderExecuteEXT ReportIntersectionKHR ExecuteCallableKHR"
)


def collect(needs: Needs) -> None:
    operations = needs.all(_GROUP_OPERATIONS)
    for inst in operations:
        _operands(needs, inst)
    for inst, entry in by_stage([each for each in operations if _spans_subgroup(needs, each)]):
        needs.stage_in(STAGES, inst, inst.opname, "subgroupSupportedStages", entry)
    for inst, entry in by_stage(needs.all(_QUAD_OPERATIONS)):
        if entry.model not in stages.FRAGMENT | stages.COMPUTE:
            what = f"{inst.opname} in {entry}"
            needs.any_of(QUAD_STAGES, inst, what, "subgroupQuadOperationsInAllStages=", entry)
    for entry in needs.entries:
        if mode := entry.modes.get(ExecutionMode.SubgroupUniformControlFlowKHR):
            _uniform_control_flow(needs, entry, mode)


def _spans_subgroup(needs: Needs, inst: Instruction) -> bool:
    has_scope = inst.spec.operands[0].kind.name == "IdScope"
    return not has_scope or number(needs.module, inst.operands[0]) == Scope.Subgroup


def _operands(needs: Needs, inst: Instruction) -> None:
    position = _VALUE_POSITIONS.get(inst.opcode)
    type = inst.type if position is None else inst.operands[position].type
    if type.width in (8, 16) or (type.width == 64 and type.component.is_int):
        what = f"{inst.opname} on {type}"
        needs.any_of(EXTENDED_TYPES, inst, what, "shaderSubgroupExtendedTypes")
    if inst.opcode in _BROADCASTS:
        # Before SPIR-V 1.5 no feature allows it.
        if needs.module.version >= (1, 5) and not inst.operands[2].is_constant:
            what = f"{inst.opname} from {inst.operands[2]}, which is no constant,"
            needs.any_of(_BROADCASTS[inst.opcode], inst, what, "subgroupBroadcastDynamicId")
    elif inst.opcode == Op.GroupNonUniformRotateKHR and len(inst.operands) > 3:
        what = "a rotation with a ClusterSize"
        needs.any_of(CLUSTERED_ROTATE, inst, what, "shaderSubgroupRotateClustered")


def _uniform_control_flow(needs: Needs, entry: EntryPoint, mode: Instruction) -> None:
    rule, what = UNIFORM_CONTROL_FLOW, "the SubgroupUniformControlFlowKHR mode"
    needs.any_of(rule, mode, what, "shaderSubgroupUniformControlFlow", entry)
    needs.stage_in(rule, mode, what, "subgroupSupportedStages", entry)
    for inst in reached_from(entry, needs.all(_REPACKING))[:1]:
        needs.never(rule, inst, f"{entry} has {what}, which rules out {inst.opname}", entry)
