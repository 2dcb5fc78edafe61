"""Subgroup operations: the stages, types and operands for which a device has them."""

from typing import Final

from spvguard.analysis.flow.reachability import can_run
from spvguard.device.limits import limit_of
from spvguard.engine.registry import checks_device
from spvguard.model.device import Device
from spvguard.model.diagnostic import WARNING
from spvguard.rules.device.needs import (
    FEATURES,
    LIMITS,
    Needs,
    by_stage,
    default_integer,
    reached_from,
)
from spvguard.rules.device.requirements import Requirement
from spvguard.rules.shared.named_operands import operand_named
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import ExecutionMode, GroupOperation, Op, Scope
from spvguard.spirv.grammar import Version
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module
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
    "A broadcast from an invocation index that is not constant needs subgroupBroadcastDynamicId.",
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
CLUSTER_SIZE: Final = LIMITS.rule(
    "device-cluster-size",
    "The cluster of a subgroup operation is no wider than the device's largest subgroup; otherwise "
    "the result is undefined. This is judged only where the profile gives a subgroup size.",
    fix="Use a smaller cluster, or combine the results of subgroups through shared memory.",
    severity=WARNING,
)

_GROUP_OPERATIONS: Final = frozenset(
    [opcode for opcode, row in INSTRUCTIONS.items() if row[0].startswith("OpGroupNonUniform")]
)
_QUAD_OPERATIONS: Final = opcodes.named("GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap")
_BROADCASTS: Final = {
    Op.GroupNonUniformBroadcast: DYNAMIC_BROADCAST,
    Op.GroupNonUniformQuadBroadcast: DYNAMIC_BROADCAST.tagged("06276"),
}
#: The position of the value, for operations whose result has another type.
_VALUE_POSITIONS: Final = {Op.GroupNonUniformAllEqual: 1, Op.GroupNonUniformPartitionEXT: 0}
_REPACKING: Final = opcodes.named(
    "TraceRayKHR TraceRayMotionNV ReorderThreadWithHintNV ReorderThreadWithHitObjectNV "
    "ReorderThreadWithHintEXT ReorderThreadWithHitObjectEXT HitObjectTraceRayEXT "
    "HitObjectReorderExecuteShaderEXT HitObjectTraceReorderExecuteEXT HitObjectTraceRayMotionEXT "
    "HitObjectTraceMotionReorderExecuteEXT ReportIntersectionKHR ExecuteCallableKHR"
)


class _FitsSubgroup(Requirement, frozen=True):
    size: int

    @property
    def cause(self) -> str:
        return "maxSubgroupSize"

    @property
    def amount_needed(self) -> int:
        return self.size

    def holds(self, device: Device, version: Version) -> bool:
        return self.size <= (_largest_subgroup(device) or self.size)

    def shortfall(self, device: Device) -> str:
        return f"the largest subgroup of the profile {device.name} is {_largest_subgroup(device)}"


def _largest_subgroup(device: Device) -> int:
    """0 if the profile does not say."""
    return max(limit_of(device, "maxSubgroupSize") or 0, limit_of(device, "subgroupSize") or 0)


@checks_device()
def subgroup_operations(needs: Needs, module: Module) -> None:
    operations = needs.all(_GROUP_OPERATIONS)
    for inst in operations:
        _operands(needs, inst)
        _cluster(needs, inst)
    for inst, entry in by_stage(
        [operation for operation in operations if _spans_subgroup(needs, operation)]
    ):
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
    return not has_scope or default_integer(needs.module, inst.ref(0)) == Scope.Subgroup


def _operands(needs: Needs, inst: Instruction) -> None:
    position = _VALUE_POSITIONS.get(inst.opcode)
    type = inst.type if position is None else inst.ref(position).type
    if type.width in (8, 16) or (type.width == 64 and type.component.is_int):
        what = f"{inst.opname} on {type}"
        needs.any_of(EXTENDED_TYPES, inst, what, "shaderSubgroupExtendedTypes")
    if inst.opcode in _BROADCASTS:
        # Before SPIR-V 1.5 no feature allows it.
        if needs.module.version >= (1, 5) and not inst.ref(2).is_constant:
            what = f"{inst.opname} from the invocation {inst.ref(2)}, which is not a constant,"
            needs.any_of(_BROADCASTS[inst.opcode], inst, what, "subgroupBroadcastDynamicId")
    elif inst.opcode == Op.GroupNonUniformRotateKHR and len(inst.operands) > 3:
        what = "a rotation with a ClusterSize"
        needs.any_of(CLUSTERED_ROTATE, inst, what, "shaderSubgroupRotateClustered")


def _cluster(needs: Needs, inst: Instruction) -> None:
    operand = operand_named(inst, "ClusterSize")
    if operand is None:
        return
    # A partitioned operation has its mask in the same operand.
    is_rotation = inst.opcode == Op.GroupNonUniformRotateKHR
    if not (is_rotation or inst.literal(1) == GroupOperation.ClusteredReduce):
        return
    size = default_integer(needs.module, operand)
    if size and can_run(needs.module, inst):
        message = f"{inst.opname} has clusters of {size}, so a subgroup must be at least that wide"
        needs.add(CLUSTER_SIZE, inst, message, _FitsSubgroup(size))


def _uniform_control_flow(needs: Needs, entry: EntryPoint, mode: Instruction) -> None:
    rule, what = UNIFORM_CONTROL_FLOW, "the SubgroupUniformControlFlowKHR mode"
    feature = "shaderSubgroupUniformControlFlow"
    needs.any_of(rule, mode, what, feature, entry)
    needs.stage_in(rule, mode, what, "subgroupSupportedStages", entry)
    for inst in reached_from(entry, needs.all(_REPACKING))[:1]:
        needs.never(
            rule, inst, f"{entry} has {what}, which rules out {inst.opname}", feature, entry
        )
