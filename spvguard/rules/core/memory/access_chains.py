"""Access chains, typed and untyped."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.pointers import indexed_type
from spvguard.analysis.types.layout import is_block
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    INT,
    POINTER,
    UNTYPED_POINTER,
    expect_operand,
    expect_result,
    of_opcode,
)
from spvguard.engine.wording import capability_name, defined_here, storage_name
from spvguard.model.diagnostic import WARNING
from spvguard.rules.core.memory.logical_pointers import is_strictly_logical
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type
from spvguard.spirv.module import Module

_CHAINS: Final = Topic(
    "access chains",
    why="A driver computes an address from the indices and the types that they index, without "
    "checking them.",
    link=f"{SPIRV_SPEC}#OpAccessChain",
)

RESULT: Final = _CHAINS.rule(
    "access-chain-result",
    "The result of an access chain must be a pointer to the type that its indices select, in the "
    "same storage class as its base.",
)
BASE: Final = _CHAINS.rule(
    "access-chain-base",
    "The base of an access chain must be a pointer. An untyped access chain also needs a base type "
    "that is not a pointer, and cannot reinterpret an array of blocks.",
)
INDEX: Final = _CHAINS.rule(
    "access-chain-index",
    "Each index must be an integer scalar, and must index a composite. An index into a struct must "
    "be a constant that selects an existing member.",
)
NEGATIVE_INDEX: Final = _CHAINS.rule(
    "access-chain-negative-index",
    "A constant index in an access chain on a logical pointer must not be negative.",
    fix="Correct the index. A loop that was unrolled may have run past the start of an array.",
)
TOO_LONG: Final = _CHAINS.rule(
    "access-chain-limit",
    "An access chain can have at most 255 indices, or as many as --max-access-chain-indexes "
    "allows.",
    fix="Nest the type less deeply.",
)
ELEMENT: Final = _CHAINS.rule(
    "access-chain-element",
    "The Element operand of a pointer access chain must be an integer, and cannot step from one "
    "block to another. In explicitly laid out storage, the base's pointer type needs an "
    "ArrayStride.",
)
IN_BOUNDS_ELEMENT: Final = _CHAINS.rule(
    "access-chain-in-bounds-element",
    "The Element operand of OpInBoundsPtrAccessChain must be an integer too. spirv-val does not "
    "check this, but a driver may rely on it.",
    severity=WARNING,
)
ELEMENT_STORAGE: Final = _CHAINS.rule(
    "access-chain-element-storage",
    "Vulkan allows pointer arithmetic only in Workgroup, StorageBuffer and PhysicalStorageBuffer "
    "storage.",
    vuid="07650",
)
_ELEMENT_CAPABILITY: Final = {
    StorageClass.Workgroup: ELEMENT_STORAGE.tagged(
        "07651", "Pointer arithmetic in Workgroup storage needs the VariablePointers capability."
    ),
    StorageClass.StorageBuffer: ELEMENT_STORAGE.tagged(
        "07652", "Pointer arithmetic in StorageBuffer storage needs a variable pointers capability."
    ),
}

_TYPED: Final = of_opcode(Op.TypePointer, "a typed pointer")
_LAID_OUT: Final = (
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
    StorageClass.PhysicalStorageBuffer,
    StorageClass.PushConstant,
)


@checks(*opcodes.TYPED_ACCESS_CHAINS)
def typed_chain(cx: Context, inst: Instruction) -> None:
    base = inst.refs[0]
    if inst.type.opcode != Op.TypePointer:
        expect_result(cx, RESULT, inst, _TYPED)
    elif base.type.opcode != Op.TypePointer:
        expect_operand(cx, BASE, inst, 0, _TYPED)
    else:
        reached = _follow(cx, inst, base, base.type.pointee, 1)
        if reached is not inst.type.pointee and reached is not NO_TYPE:
            message = (
                f"the indices of {inst.opname} select {reached}, but its result is {inst.type}"
            )
            cx.report(RESULT, inst, message, related=[(base, f"its base is {base}")])


@checks(*opcodes.UNTYPED_ACCESS_CHAINS)
def untyped_chain(cx: Context, inst: Instruction) -> None:
    read_as, base = inst.ids(2)
    if not expect_result(cx, RESULT, inst, UNTYPED_POINTER):
        return
    if not isinstance(read_as, Type) or read_as.is_pointer:
        message = f"the base type of {inst.opname} is {read_as}, but must be a non-pointer type"
        cx.report(BASE, inst, message)
    elif expect_operand(cx, BASE, inst, 1, POINTER):
        _follow(cx, inst, base, read_as, 2)
        declared = pointers.data_type(cx.module.fact(_originals).get(base, base))
        has_blocks = pointers.is_block_array(read_as) or pointers.is_block_array(declared)
        if has_blocks and declared is not read_as and declared is not NO_TYPE:
            message = (
                f"{inst.opname} reads {declared} as {read_as}, "
                "but an array of blocks cannot be reinterpreted"
            )
            cx.report(BASE, inst, message, related=[(base, f"its base is {base}")])


def _originals(module: Module) -> dict[Instruction, Instruction]:
    originals: dict[Instruction, Instruction] = {}
    for copy in module.all(Op.CopyObject):
        originals[copy] = originals.get(copy.refs[0], copy.refs[0])
    return originals


def _follow(cx: Context, inst: Instruction, base: Instruction, reached: Type, first: int) -> Type:
    """The type selected by the indices starting at `first`; NO_TYPE if an error was reported."""
    if inst.type.storage != base.type.storage:
        message = (
            f"the result of {inst.opname} is {inst.type}, but must have the storage class of its "
            f"base, {base.type}"
        )
        cx.report(RESULT, inst, message, related=[(base, f"its base is {base}")])
        return NO_TYPE
    if inst.opcode in pointers.ELEMENT_CHAINS:
        rule = IN_BOUNDS_ELEMENT if inst.opcode == Op.InBoundsPtrAccessChain else ELEMENT
        if not expect_operand(cx, rule, inst, first, INT):
            return NO_TYPE
        _check_element(cx, inst, base, reached, inst.refs[first])
        first += 1
    indices = inst.refs[first:]
    option = "max-access-chain-indexes"
    if len(indices) > (limit := cx.limit(option)):
        message = f"{inst.opname} has {len(indices)} indices, but the limit is {limit}"
        cx.report(TOO_LONG, inst, message, cause=option, amount=len(indices))
        return NO_TYPE
    for index in indices:
        part = indexed_type(reached, index)
        if part is NO_TYPE:
            cx.report(INDEX, inst, f"the index {index} {_index_problem(reached, index)}")
            return NO_TYPE
        is_negative = index.value is not None and index.value < 0
        if is_negative and is_strictly_logical(cx, base):
            cx.report(NEGATIVE_INDEX, inst, f"the index {index} into {reached} is negative")
        reached = part
    return reached


def _index_problem(composite: Type, index: Instruction) -> str:
    if not index.type.is_int:
        return f"is {index.type}, but must be an integer scalar"
    if not composite.is_struct:
        return f"is applied to {composite}, which is not a composite"
    if index.value is None:
        return f"into {composite} must be a constant"
    return f"is out of range for {composite}, which has {len(composite.members)} member(s)"


def _check_element(
    cx: Context, inst: Instruction, base: Instruction, stepped: Type, element: Instruction
) -> None:
    storage = base.type.storage
    is_laid_out = storage in _LAID_OUT or (
        storage == StorageClass.Workgroup
        and cx.module.has(Capability.WorkgroupMemoryExplicitLayoutKHR)
    )
    stride = base.type.decoration(Decoration.ArrayStride)
    if element.value and is_block(stepped):
        message = (
            f"'Element' of {inst.opname} is {element}, but must be 0 because the base points to "
            f"the block {stepped}"
        )
        cx.report(ELEMENT, inst, message)
    elif is_laid_out and cx.module.has(Capability.Shader) and not stride:
        message = (
            f"{inst.opname} does pointer arithmetic on {base}, but its type {base.type} has no "
            "ArrayStride"
        )
        cx.report(ELEMENT, inst, message, related=defined_here(base.type))
    if not cx.vulkan or storage == StorageClass.PhysicalStorageBuffer:
        return
    message = f"{inst.opname} does pointer arithmetic in {storage_name(storage)} storage"
    if storage not in _ELEMENT_CAPABILITY:
        cx.report(ELEMENT_STORAGE, inst, f"{message}, which Vulkan does not allow")
    elif not pointers.may_vary(cx.module, storage):
        needed = pointers.VARIABLE_POINTER_CAPABILITY[storage]
        message += f" without the {capability_name(needed)} capability"
        cx.report(_ELEMENT_CAPABILITY[storage], inst, message, declare(needed))
