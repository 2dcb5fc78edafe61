"""The observable uses of a value: side effects and branch conditions."""

from __future__ import annotations

from operator import attrgetter
from typing import Final, NamedTuple

from spvguard.analysis.dataflow.frames import Frame
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: How a message names the memory in which a store has an effect.
DESTINATIONS: Final[dict[int, str]] = {
    StorageClass.Output: "an output",
    StorageClass.StorageBuffer: "a buffer",
    StorageClass.Uniform: "a buffer",
    StorageClass.PhysicalStorageBuffer: "a buffer",
    StorageClass.Workgroup: "shared memory",
    StorageClass.Image: "an image",
    StorageClass.RayPayloadKHR: "a payload",
    StorageClass.IncomingRayPayloadKHR: "a payload",
    StorageClass.CallableDataKHR: "callable data",
    StorageClass.IncomingCallableDataKHR: "callable data",
    StorageClass.HitAttributeKHR: "a hit attribute",
    StorageClass.TaskPayloadWorkgroupEXT: "a payload",
}
#: Instructions for which every number that they take has an effect.
_COMMANDS: Final = opcodes.expand(
    {
        "TraceRayKHR TraceNV RayQueryInitializeKHR": "a ray",
        "ReportIntersectionKHR RayQueryGenerateIntersectionKHR": "an intersection",
        "SetMeshOutputsEXT EmitMeshTasksEXT": "a count",
    }
)
_ATOMICS: Final = opcodes.named(
    "AtomicStore AtomicExchange AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax "
    "AtomicAnd AtomicOr AtomicXor AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT"
)
_STORES: Final = opcodes.named("Store CooperativeMatrixStoreKHR CooperativeMatrixStoreNV")
_CONDITIONAL: Final = opcodes.named("BranchConditional Switch")
_WITH_EFFECT: Final = _STORES | _ATOMICS | _CONDITIONAL | CHAINS | {*_COMMANDS, Op.ImageWrite}


class Effect(NamedTuple):
    frame: Frame
    inst: Instruction
    operand: Instruction
    #: The scalars of the operand.
    values: list[Value]
    #: How a message names what the value reaches: "a buffer", "a branch".
    role: str
    #: Where a store puts the value; -1 for other effects.
    storage: int

    @property
    def is_store(self) -> bool:
        return self.storage >= 0


def effects_of(module: Module, operands: set[Instruction] | None = None) -> list[Effect]:
    """The module's effects in the order of the instructions, once for each frame that runs them.

    If `operands` is given, the effects of other operands are left out.
    """
    graph = module.fact(ValueGraph)
    if operands is None:
        found = module.all(*_WITH_EFFECT)
    else:
        users = {user for operand in operands for user in operand.users}
        found = [user for user in users - module.broken if user.opcode in _WITH_EFFECT]
        found.sort(key=attrgetter("index"))
    return [
        Effect(frame, inst, operand, graph.operands(frame, inst, operand), role, storage)
        for inst in found
        for operand, role, storage in _used_operands(inst)
        if operand.value is None and (operands is None or operand in operands)
        for frame in graph.calls.running(inst)
    ]


def _used_operands(inst: Instruction) -> list[tuple[Instruction, str, int]]:
    first = inst.refs[0]
    if inst.opcode in _CONDITIONAL:
        return [(first, "a branch", -1)]
    if inst.opcode in CHAINS:
        return [(operand, "an index", -1) for operand in inst.refs[1:]]
    if inst.opcode == Op.ImageWrite:
        return [(inst.refs[2], "an image", StorageClass.Image), (inst.refs[1], "an index", -1)]
    if inst.opcode in _COMMANDS:
        numbers = [operand for operand in inst.refs if operand.type.component.is_scalar]
        return [(operand, _COMMANDS[inst.opcode], -1) for operand in numbers]
    role = DESTINATIONS.get(first.type.storage)
    stored = inst.refs[1 if inst.opcode in _STORES else -1]
    return [(stored, role, first.type.storage)] if role else []
