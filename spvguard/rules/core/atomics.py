"""Atomic loads, stores and read-modify-write operations."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    BOOL,
    FLOAT,
    INT,
    INT32,
    NUMBER,
    POINTER,
    RESULT,
    Shape,
    Signature,
)
from spvguard.engine.wording import any_of, capability_name, defined_here, storage_name
from spvguard.rules.shared.remedies import declare
from spvguard.rules.shared.semantics import check_ordering
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type

_ATOMICS: Final = Topic(
    "atomics",
    why="Hardware supports atomics only on a few types, and only in memory that invocations share.",
    link=f"{SPIRV_SPEC}#_atomic_instructions",
)

RESULT_TYPE: Final = _ATOMICS.rule(
    "atomic-result",
    "The result type of an atomic instruction must be the kind of scalar that it operates on.",
)
OPERAND_TYPE: Final = _ATOMICS.rule(
    "atomic-operand",
    "The pointee, the value operands and the result of an atomic instruction must have the same "
    "type.",
)
CAPABILITY: Final = _ATOMICS.rule(
    "atomic-capability",
    "Atomics on 64-bit integers, and atomic float arithmetic, need a capability for that type.",
    fix="Declare the capability, or use a 32-bit integer.",
)
STORAGE: Final = _ATOMICS.rule(
    "atomic-storage-class",
    "The pointer of an atomic instruction must be in a storage class for which the environment "
    "supports atomics.",
    vuid="04686",
    fix="Move the variable to a storage buffer or to shared memory. A variable that only one "
    "invocation sees needs no atomics.",
)

_VULKAN_STORAGE: Final = frozenset(
    [
        StorageClass.Uniform,
        StorageClass.Workgroup,
        StorageClass.Image,
        StorageClass.StorageBuffer,
        StorageClass.PhysicalStorageBuffer,
        StorageClass.TaskPayloadWorkgroupEXT,
    ]
)
_OPENCL_STORAGE: Final = frozenset(
    [
        StorageClass.Function,
        StorageClass.Workgroup,
        StorageClass.CrossWorkgroup,
        StorageClass.Generic,
    ]
)
_KERNEL_STORAGE: Final = _VULKAN_STORAGE | _OPENCL_STORAGE | {StorageClass.AtomicCounter}
_SHADER_STORAGE: Final = _KERNEL_STORAGE - {StorageClass.Function}

_FLOAT_ADD: Final = {
    16: Capability.AtomicFloat16AddEXT,
    32: Capability.AtomicFloat32AddEXT,
    64: Capability.AtomicFloat64AddEXT,
}
_FLOAT_MIN_MAX: Final = {
    16: Capability.AtomicFloat16MinMaxEXT,
    32: Capability.AtomicFloat32MinMaxEXT,
    64: Capability.AtomicFloat64MinMaxEXT,
}
_FLOAT_CAPABILITIES: Final = {
    Op.AtomicFAddEXT: _FLOAT_ADD,
    Op.AtomicFMinEXT: _FLOAT_MIN_MAX,
    Op.AtomicFMaxEXT: _FLOAT_MIN_MAX,
}


def _is_untyped(type: Type) -> bool:
    return type.opcode == Op.TypeUntypedPointerKHR


def _is_storable(type: Type, inst: Instruction) -> bool:
    pointer = inst.refs[0].type
    return _is_untyped(pointer) or type is pointer.pointee


_HALF_VECTOR: Final = Shape(
    "a vector of 2 or 4 16-bit floats",
    lambda t, _: t.is_vector and t.component.is_float and t.width == 16 and t.count in (2, 4),
)
_TO_RESULT: Final = POINTER & Shape(
    "to {result}", lambda t, i: t.pointee is i.type or _is_untyped(t)
)
_TO_NUMBER: Final = POINTER & Shape(
    "to an integer or float scalar", lambda t, i: NUMBER.accepts(t.pointee, i) or _is_untyped(t)
)
_TO_FLAG: Final = POINTER & Shape("to a 32-bit integer", lambda t, i: INT32.accepts(t.pointee, i))
_STORABLE: Final = NUMBER & Shape("of the type that {0} points to", _is_storable)

_SIGNATURES: Final = opcodes.expand(
    {
        "AtomicLoad": Signature(NUMBER, _TO_RESULT),
        "AtomicStore": Signature(None, _TO_NUMBER, None, None, _STORABLE),
        "AtomicExchange": Signature(NUMBER | _HALF_VECTOR, _TO_RESULT, None, None, RESULT),
        "AtomicCompareExchange AtomicCompareExchangeWeak": Signature(
            INT, _TO_RESULT, None, None, None, RESULT, RESULT
        ),
        "AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax "
        "AtomicUMax AtomicAnd AtomicOr AtomicXor": Signature(INT, _TO_RESULT, None, None, RESULT),
        "AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT": Signature(
            FLOAT | _HALF_VECTOR, _TO_RESULT, None, None, RESULT
        ),
        "AtomicFlagTestAndSet": Signature(BOOL, _TO_FLAG),
        "AtomicFlagClear": Signature(None, _TO_FLAG),
    }
)


@checks(*_SIGNATURES)
def atomic(cx: Context, inst: Instruction) -> None:
    if _SIGNATURES[inst.opcode].check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        _check_capability(cx, inst)
    _check_storage(cx, inst)
    check_ordering(cx, inst, 1)


def _check_capability(cx: Context, inst: Instruction) -> None:
    type = inst.refs[3].type if inst.opcode == Op.AtomicStore else inst.type
    needed = None
    if type.is_vector:
        needed = Capability.AtomicFloat16VectorNV
    elif type.is_int and type.width == 64:
        needed = Capability.Int64Atomics
    # If the module has none of the opcode's capabilities, capability-missing reports that.
    elif inst.opcode in _FLOAT_CAPABILITIES and cx.module.has(*inst.spec.capabilities):
        needed = _FLOAT_CAPABILITIES[inst.opcode].get(type.width)
    if needed is not None and not cx.module.has(needed):
        name = capability_name(needed)
        message = f"{inst.opname} on {type} needs the {name} capability"
        cx.report(CAPABILITY, inst, message, f"use a 32-bit integer, or {declare(needed)}")


def _check_storage(cx: Context, inst: Instruction) -> None:
    pointer = inst.refs[0]
    if cx.vulkan:
        allowed = _VULKAN_STORAGE
    elif cx.opencl:
        allowed = _OPENCL_STORAGE
    else:
        allowed = _SHADER_STORAGE if cx.module.has(Capability.Shader) else _KERNEL_STORAGE
    if pointer.type.is_pointer and pointer.type.storage not in allowed:
        found = f"{pointer} points to {storage_name(pointer.type.storage)} memory"
        message = f"{found}, but {inst.opname} works only on {any_of('StorageClass', allowed)}"
        cx.report(STORAGE, inst, message, related=defined_here(pointer))
