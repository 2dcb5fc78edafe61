"""Conversions between pointers and integers, and between storage classes."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    INTS,
    POINTER,
    POINTERS,
    RESULT_COUNT,
    UINTS,
    Shape,
    Signature,
    bits,
    checks_signatures,
    components,
    of_opcode,
)
from spvguard.engine.wording import any_of
from spvguard.rules.core.conversions import CONVERSIONS, OPERAND_TYPE, RESULT_TYPE
from spvguard.spirv.enums import AddressingModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type

NO_ADDRESS: Final = CONVERSIONS.rule(
    "conversion-logical-pointer",
    "Only a physical pointer can be converted to or from an integer.",
)
ADDRESS_WIDTH: Final = CONVERSIONS.rule(
    "conversion-address-width",
    "In Vulkan, a buffer device address can be converted only to or from a 64-bit integer.",
    vuid="04710",
    fix="Keep the address in a uint64_t, or bit-cast it from a uvec2.",
)

_SPECIFIC_CLASSES: Final = (
    StorageClass.Workgroup,
    StorageClass.CrossWorkgroup,
    StorageClass.Function,
    StorageClass.CodeSectionINTEL,
)


def _pointer(type: Type) -> Type:
    return type.element if type.is_vector else type


def _as_many_as_result(type: Type, inst: Instruction) -> bool:
    result = inst.type
    return type.is_vector == result.is_vector and (not type.is_vector or type.count == result.count)


def _pointer_into(*classes: int) -> Shape:
    text = f"into {any_of('StorageClass', classes)}"
    return POINTER & Shape(text, lambda t, _: t.storage in classes)


_AS_MANY: Final = Shape(RESULT_COUNT.text, _as_many_as_result)
_GENERIC: Final = _pointer_into(StorageClass.Generic)
_SPECIFIC: Final = _pointer_into(*_SPECIFIC_CLASSES)
_SAME_POINTEE: Final = Shape(
    "with the same pointee type as {result}", lambda t, i: t.pointee is i.type.pointee
)
_NAMED_CLASS: Final = Shape(
    "that matches its 'Storage' operand", lambda t, i: t.storage == i.literal(1)
)
_ADDRESS_SIGNATURES: Final[dict[int, Signature]] = {
    Op.ConvertPtrToU: Signature(UINTS, POINTERS & _AS_MANY),
    Op.ConvertUToPtr: Signature(POINTERS, INTS & _AS_MANY),
}

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "PtrCastToGeneric": Signature(_GENERIC, _SPECIFIC & _SAME_POINTEE),
        "GenericCastToPtr": Signature(_SPECIFIC, _GENERIC & _SAME_POINTEE),
        "GenericCastToPtrExplicit": Signature(_SPECIFIC & _NAMED_CLASS, _GENERIC & _SAME_POINTEE),
        "ConvertUToAccelerationStructureKHR": Signature(
            of_opcode(Op.TypeAccelerationStructureKHR, "an acceleration structure"),
            Shape("a u64", lambda t, _: t.is_int and t.width == 64 and not t.signed)
            | UINTS & components(2) & bits(32),
        ),
    },
)


@checks(*_ADDRESS_SIGNATURES)
def address(cx: Context, inst: Instruction) -> None:
    if not _ADDRESS_SIGNATURES[inst.opcode].check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    pointer, integer = inst.type, inst.refs[0].type
    if inst.opcode == Op.ConvertPtrToU:
        pointer, integer = integer, pointer
    model = cx.module.addressing_model
    has_only_buffers = model == AddressingModel.PhysicalStorageBuffer64
    is_buffer = _pointer(pointer).storage == StorageClass.PhysicalStorageBuffer
    if model == AddressingModel.Logical or (has_only_buffers and not is_buffer):
        message = (
            f"{inst.opname} needs a physical pointer, but {pointer} is a logical pointer in this "
            "addressing model"
        )
        cx.report(NO_ADDRESS, inst, message)
    elif has_only_buffers and cx.vulkan and integer.width != 64:
        message = f"{inst.opname} uses {integer} as an address, but Vulkan needs a 64-bit integer"
        cx.report(ADDRESS_WIDTH, inst, message)
