"""Questions about pointers: the length of a run-time array, and comparisons."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    BOOL,
    INT,
    POINTER,
    UINT,
    UNTYPED_POINTER,
    bits,
    expect_operand,
    expect_result,
)
from spvguard.engine.wording import capability_name
from spvguard.rules.shared.remedies import declare
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type

_QUERIES: Final = Topic(
    "pointer queries",
    why="A driver can answer these only where it knows the address or the extent of the memory.",
    link=f"{SPIRV_SPEC}#_memory_instructions",
)

ARRAY_LENGTH: Final = _QUERIES.rule(
    "pointer-array-length",
    "The length of a run-time array is asked through a pointer to the struct that ends in it, "
    "and is an unsigned integer of 32 or 64 bits.",
)
UNIFORM_LENGTH: Final = _QUERIES.rule(
    "pointer-uniform-array-length",
    "Vulkan cannot tell the length of an unsized array in a uniform buffer.",
    vuid="11805",
    fix="Pass the length to the shader, or use a storage buffer.",
)
COMPARISON: Final = _QUERIES.rule(
    "pointer-comparison",
    "Two pointers of one type are compared to a bool, or subtracted to an integer.",
)
COMPARED_STORAGE: Final = _QUERIES.rule(
    "pointer-comparison-storage",
    "Logical pointers are compared only where they may be variable pointers, and "
    "PhysicalStorageBuffer pointers only after a conversion to integers.",
)

_LENGTH: Final = UINT & bits(32, 64)


@checks(Op.ArrayLength, Op.UntypedArrayLengthKHR)
def array_length(cx: Context, inst: Instruction) -> None:
    pointer, member = inst.operands[-2:]
    is_typed = inst.opcode == Op.ArrayLength
    if not expect_result(cx, ARRAY_LENGTH, inst, _LENGTH):
        return
    if not (is_typed or expect_operand(cx, ARRAY_LENGTH, inst, 1, UNTYPED_POINTER)):
        return
    struct = pointer.type.pointee if is_typed else inst.operands[0]
    rule = ARRAY_LENGTH
    if not (isinstance(struct, Type) and struct.is_struct):
        problem = f"needs a pointer to a struct, but has {pointer.type if is_typed else struct}"
    elif member != len(struct.members) - 1:
        problem = f"asks for member {member}, which is not the last of {struct}"
    elif struct.members[member].opcode != Op.TypeRuntimeArray:
        problem = f"asks for {struct.member_label(member)}, which is no run-time array"
    elif (
        cx.vulkan
        and pointer.type.storage == StorageClass.Uniform
        and struct.decoration(Decoration.Block)
    ):
        rule = UNIFORM_LENGTH
        problem = f"asks for {struct.member_label(member)}, which is in a uniform buffer"
    else:
        return
    cx.report(rule, inst, f"{inst.opname} {problem}")


@checks(Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff)
def comparison(cx: Context, inst: Instruction) -> None:
    is_difference = inst.opcode == Op.PtrDiff
    if not expect_result(cx, COMPARISON, inst, INT if is_difference else BOOL):
        return
    if not all(expect_operand(cx, COMPARISON, inst, each, POINTER) for each in (0, 1)):
        return
    left, right = inst.operands
    storage = left.type.storage
    has_untyped = Op.TypeUntypedPointerKHR in (left.type.opcode, right.type.opcode)
    may_differ = has_untyped and not is_difference
    if storage != right.type.storage or not (may_differ or left.type is right.type):
        cx.report(COMPARISON, inst, f"{left} is {left.type}, but {right} is {right.type}")
    elif storage == StorageClass.PhysicalStorageBuffer or (
        pointers.is_logical(cx.module, left.type) and not pointers.may_vary(cx.module, storage)
    ):
        message = f"{inst.opname} cannot take {left.type}"
        help = "compare the addresses as integers"
        if capability := pointers.VARIABLE_POINTER_CAPABILITY.get(storage):
            message += f" without the {capability_name(capability)} capability"
            help = declare(capability)
        elif storage != StorageClass.PhysicalStorageBuffer:
            help = "compare indices instead of pointers"
        cx.report(COMPARED_STORAGE, inst, message, help)
