"""OpArrayLength, and the comparison and subtraction of pointers."""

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
    "OpArrayLength needs a pointer to a struct whose last member is a runtime array. Its result "
    "must be a 32- or 64-bit unsigned integer.",
)
UNIFORM_LENGTH: Final = _QUERIES.rule(
    "pointer-uniform-array-length",
    "Vulkan cannot query the length of a runtime array in a uniform buffer.",
    vuid="11805",
    fix="Pass the length to the shader, or use a storage buffer.",
)
COMPARISON: Final = _QUERIES.rule(
    "pointer-comparison",
    "The two operands of a pointer comparison or subtraction must have the same type. A comparison "
    "must return a bool, and a subtraction an integer.",
)
COMPARED_STORAGE: Final = _QUERIES.rule(
    "pointer-comparison-storage",
    "Comparing logical pointers needs a variable pointers capability for their storage class. "
    "PhysicalStorageBuffer pointers must be converted to integers first.",
)

_LENGTH: Final = UINT & bits(32, 64)


@checks(Op.ArrayLength, Op.UntypedArrayLengthKHR)
def array_length(cx: Context, inst: Instruction) -> None:
    pointer, member = inst.refs[-1], inst.literal(-1)
    is_typed = inst.opcode == Op.ArrayLength
    if not expect_result(cx, ARRAY_LENGTH, inst, _LENGTH):
        return
    if not (is_typed or expect_operand(cx, ARRAY_LENGTH, inst, 1, UNTYPED_POINTER)):
        return
    struct = pointer.type.pointee if is_typed else inst.refs[0]
    rule = ARRAY_LENGTH
    if not (isinstance(struct, Type) and struct.is_struct):
        problem = f"needs a pointer to a struct, but has {pointer.type if is_typed else struct}"
    elif member != len(struct.members) - 1:
        problem = f"queries member {member}, which is not the last member of {struct}"
    elif struct.members[member].opcode != Op.TypeRuntimeArray:
        problem = f"queries {struct.member_label(member)}, which is not a runtime array"
    elif (
        cx.vulkan
        and pointer.type.storage == StorageClass.Uniform
        and struct.decoration(Decoration.Block)
    ):
        rule = UNIFORM_LENGTH
        problem = f"queries {struct.member_label(member)}, which is in a uniform buffer"
    else:
        return
    cx.report(rule, inst, f"{inst.opname} {problem}")


@checks(Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff)
def comparison(cx: Context, inst: Instruction) -> None:
    is_difference = inst.opcode == Op.PtrDiff
    if not expect_result(cx, COMPARISON, inst, INT if is_difference else BOOL):
        return
    if not all(expect_operand(cx, COMPARISON, inst, position, POINTER) for position in (0, 1)):
        return
    left, right = inst.ids(2)
    storage = left.type.storage
    has_untyped = Op.TypeUntypedPointerKHR in (left.type.opcode, right.type.opcode)
    may_differ = has_untyped and not is_difference
    if storage != right.type.storage or not (may_differ or left.type is right.type):
        cx.report(
            COMPARISON,
            inst,
            f"{inst.opname} needs pointers of the same type: {left} is {left.type}, but {right} is "
            f"{right.type}",
        )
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
