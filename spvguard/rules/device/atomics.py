"""Atomics on 64-bit integers and on floats, and the scopes of the Vulkan memory model."""

from typing import Final

from spvguard.device.tables.features import FEATURES as KNOWN_FEATURES
from spvguard.engine.registry import checks_device
from spvguard.rules.device.needs import FEATURES, Needs, default_integer
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, Scope, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

INT64: Final = FEATURES.rule(
    "device-int64-atomics",
    "Atomics on 64-bit integers need a feature: one for buffers, one for shared memory and one "
    "for images.",
    "06278",
)
FLOAT_MEMORY: Final = FEATURES.rule(
    "device-float-atomics",
    "Atomics on floats need the feature for their kind of memory, their width and the operation.",
    "06284",
)
FLOAT_VECTORS: Final = FLOAT_MEMORY.tagged("09581")
DEVICE_SCOPE: Final = FEATURES.rule(
    "device-memory-scope",
    "Once vulkanMemoryModel is enabled, the Device memory scope needs "
    "vulkanMemoryModelDeviceScope, also in modules of the older memory model.",
    "06265",
)
QUEUE_FAMILY_SCOPE: Final = DEVICE_SCOPE.tagged(
    "06266", "The QueueFamily memory scope needs vulkanMemoryModel."
)

_ATOMICS: Final = opcodes.named(
    "AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange AtomicIIncrement "
    "AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd "
    "AtomicOr AtomicXor AtomicFMinEXT AtomicFMaxEXT AtomicFAddEXT"
)
#: The position of the memory scope among the operands.
_SCOPE_POSITIONS: Final = {**dict.fromkeys(_ATOMICS, 1), Op.ControlBarrier: 1, Op.MemoryBarrier: 0}

# These words make up the names of the features.
_MEMORIES: Final = {
    StorageClass.StorageBuffer: "Buffer",
    StorageClass.PhysicalStorageBuffer: "Buffer",
    StorageClass.Uniform: "Buffer",
    StorageClass.Workgroup: "Shared",
    StorageClass.Image: "Image",
}
_OPERATIONS: Final = {
    Op.AtomicFAddEXT: "AtomicAdd",
    Op.AtomicFMinEXT: "AtomicMinMax",
    Op.AtomicFMaxEXT: "AtomicMinMax",
}
_VECTOR_FEATURE: Final = "shaderFloat16VectorAtomics"

_INT64_RULES: Final = {
    "Buffer": INT64,
    "Shared": INT64.tagged("06279"),
    "Image": INT64.tagged("06288"),
}
_MEMORY_RULES: Final = {
    "Buffer": FLOAT_MEMORY,
    "Shared": FLOAT_MEMORY.tagged("06285"),
    "Image": FLOAT_MEMORY.tagged("06286"),
}
_WIDTH_RULES: Final = {
    16: FLOAT_MEMORY.tagged("06337"),
    32: FLOAT_MEMORY.tagged("06338"),
    64: FLOAT_MEMORY.tagged("06339"),
}


@checks_device()
def atomics_and_scopes(needs: Needs, module: Module) -> None:
    kinds = set()
    for inst in needs.all(_SCOPE_POSITIONS):
        _memory_scope(needs, inst)
        if inst.opcode in _ATOMICS:
            type = inst.ref(3).type if inst.opcode == Op.AtomicStore else inst.type
            memory = _MEMORIES.get(inst.ref(0).type.storage)
            if memory and (inst.opcode, type, memory) not in kinds:
                kinds.add((inst.opcode, type, memory))
                _atomic(needs, inst, type, memory)


def _memory_scope(needs: Needs, inst: Instruction) -> None:
    scope = default_integer(needs.module, inst.ref(_SCOPE_POSITIONS[inst.opcode]))
    if scope == Scope.Device:
        what = "with vulkanMemoryModel enabled, the Device memory scope"
        feature = "vulkanMemoryModelDeviceScope"
        needs.any_of(DEVICE_SCOPE, inst, what, feature, when="vulkanMemoryModel")
    elif scope == Scope.QueueFamily:
        needs.any_of(QUEUE_FAMILY_SCOPE, inst, "the QueueFamily memory scope", "vulkanMemoryModel")


def _atomic(needs: Needs, inst: Instruction, type: Type, memory: str) -> None:
    what = f"{inst.opname} on {type} in {memory.lower()} memory"
    if type.is_int and type.width == 64:
        needs.any_of(_INT64_RULES[memory], inst, what, f"shader{memory}Int64Atomics")
    elif type.is_vector and type.component.is_float and type.width == 16:
        needs.any_of(FLOAT_VECTORS, inst, what, _VECTOR_FEATURE)
    elif type.is_float:
        family = f"shader{memory}Float"
        feature = f"{family}{type.width}{_OPERATIONS.get(inst.opcode, 'Atomics')}"
        if feature in KNOWN_FEATURES:
            # One VUID is for a device with no float atomics in this memory, another for the rest.
            others = " ".join([feature for feature in KNOWN_FEATURES if feature.startswith(family)])
            others += "" if memory == "Image" else f" {_VECTOR_FEATURE}"
            needs.any_of(_MEMORY_RULES[memory], inst, what, feature, unless=others)
            needs.any_of(_WIDTH_RULES[type.width], inst, what, feature, when=others)
