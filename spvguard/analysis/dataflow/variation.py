"""The sources of divergence: inputs and instructions that differ between invocations."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.interface.builtins import named
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.images import image_of
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import (
    BuiltIn,
    Decoration,
    Dim,
    ExecutionModel,
    GroupOperation,
    Op,
    StorageClass,
)
from spvguard.spirv.instruction import Instruction

# The scopes: the invocations that are compared with each other.
QUAD: Final = 0
SUBGROUP: Final = 1
#: A workgroup, or the patch of a tessellation control shader.
WORKGROUP: Final = 2
#: One invocation with itself in the other views of a multiview pass.
VIEWS: Final = 3

# The levels of divergence, by increasing certainty.
UNIFORM: Final = 0
#: Loaded from a divergent address, so it depends on the data.
LOADED: Final = 1
#: Uniform within a primitive or an instance, and a draw may have only one.
FLAT: Final = 2
VARYING: Final = 3

_PER_INVOCATION: Final = named(
    "LocalInvocationId LocalInvocationIndex GlobalInvocationId SubgroupLocalInvocationId "
    "SubgroupEqMask SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask VertexIndex "
    "InvocationId TessCoord FragCoord PointCoord HelperInvocation SampleMask BaryCoordKHR "
    "BaryCoordNoPerspKHR LaunchIdKHR WorldRayOriginKHR WorldRayDirectionKHR ObjectRayOriginKHR "
    "ObjectRayDirectionKHR RayTmaxKHR"
)
_PER_PRIMITIVE: Final = named(
    "InstanceIndex InstanceId InstanceCustomIndexKHR RayGeometryIndexKHR PrimitiveId Layer "
    "ViewportIndex FrontFacing HitKindKHR"
)
_PER_RAY: Final = (
    StorageClass.RayPayloadKHR,
    StorageClass.IncomingRayPayloadKHR,
    StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR,
    StorageClass.HitAttributeKHR,
    StorageClass.ShaderRecordBufferKHR,
)
#: The result is divergent even if the operands are uniform.
_COUNTING: Final = opcodes.named(
    "AtomicIAdd AtomicISub AtomicIIncrement AtomicIDecrement AtomicExchange GroupNonUniformElect "
    "GroupNonUniformInverseBallot IsHelperInvocationEXT"
)
_QUAD_WIDE: Final = opcodes.named(
    "GroupNonUniformQuadBroadcast GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR"
)
#: Shuffles and ballot queries: the result is divergent only if an operand is.
_PERMUTING: Final = _QUAD_WIDE | opcodes.named(
    "GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown "
    "GroupNonUniformQuadSwap GroupNonUniformRotateKHR GroupNonUniformBallotBitExtract"
)
_SCANS: Final = (GroupOperation.InclusiveScan, GroupOperation.ExclusiveScan)


def of_source(value: Value, scope: int, has_subgroups: bool) -> int:
    """The level at which a value is a source of divergence, whatever its operands.

    `has_subgroups` says whether the scope is known to span several subgroups.
    """
    if scope == VIEWS:
        return VARYING if builtin_of(value) == BuiltIn.ViewIndex else UNIFORM
    if value.kind == nodes.READ:
        level = _of_input(value, has_subgroups)
        if level == FLAT and value.frame.entry.model in stages.RAY_TRACING:
            # The rays of a subgroup hit whatever they hit: no draw holds them together.
            return VARYING
        return UNIFORM if level == FLAT and scope in (QUAD, WORKGROUP) else level
    inst = value.inst
    if value.kind != nodes.OPERATION:
        return UNIFORM
    if inst.opcode in _COUNTING or (is_group_operation(inst) and _is_scan(inst)):
        return VARYING
    if inst.opcode == Op.ImageRead and (image := image_of(inst.refs[0].type)):
        # An input attachment is read at the fragment's own position.
        return LOADED if image.dim == Dim.SubpassData else UNIFORM
    return LOADED if inst.spec.name.startswith("OpRayQueryGetIntersection") else UNIFORM


def _of_input(read: Value, has_subgroups: bool) -> int:
    variable, builtin = read.variable, builtin_of(read)
    if builtin in _PER_INVOCATION or (builtin == BuiltIn.SubgroupId and has_subgroups):
        return VARYING
    if builtin >= 0:
        return FLAT if builtin in _PER_PRIMITIVE else UNIFORM
    if variable.type.storage != StorageClass.Input:
        return FLAT if variable.type.storage in _PER_RAY else UNIFORM
    if read.frame.entry.model != ExecutionModel.Fragment:
        # A vertex attribute may advance with the instance.
        return FLAT
    held = data_type(variable)
    member = read.path[0] if read.path and held.is_struct else None
    is_flat = any(
        variable.decoration(kind) or (member is not None and held.decoration(kind, member))
        for kind in (Decoration.Flat, Decoration.PerVertexKHR, Decoration.PerPrimitiveEXT)
    )
    return FLAT if is_flat else VARYING


def is_group_operation(inst: Instruction) -> bool:
    return inst.spec.name.startswith(("OpGroup", "OpSubgroup"))


def _is_scan(inst: Instruction) -> bool:
    return len(inst.operands) > 2 and inst.literal(1) in _SCANS


def is_shared_by_subgroup(inst: Instruction, scope: int) -> bool:
    """Whether the result is uniform in a subgroup, or in the scope if that is smaller."""
    if inst.opcode in _QUAD_WIDE:
        return scope == QUAD
    return is_group_operation(inst) and inst.opcode not in _PERMUTING


def is_load(value: Value) -> bool:
    """Whether a value comes from memory, at an address that its operands give."""
    if value.kind == nodes.OPERATION:
        name = value.inst.spec.name
        return name.startswith(("OpImage", "OpAtomic")) and value.inst.opcode != Op.Image
    return value.kind == nodes.READ
