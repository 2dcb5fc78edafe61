"""The memory operands of loads, stores and copies, whichever instruction set they come from."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import any_of
from spvguard.rules.shared.scopes import check_memory_scope
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import MemoryAccess, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type

_OPERANDS: Final = Topic(
    "memory operands",
    why="The driver picks machine instructions and cache behaviour by what these operands promise.",
    link=f"{SPIRV_SPEC}#Memory_Operands",
)

AVAILABILITY: Final = _OPERANDS.rule(
    "memory-operand-availability",
    "MakePointerAvailable can be used only on a write, and MakePointerVisible only on a read. Both "
    "also need NonPrivatePointer.",
)
NON_PRIVATE: Final = _OPERANDS.rule(
    "memory-operand-non-private",
    "NonPrivatePointer can be used only on storage classes that other invocations can access.",
)
ALIGNMENT: Final = _OPERANDS.rule(
    "memory-operand-alignment", "The Aligned memory operand must be a power of two."
)
ALIGNMENT_MISSING: Final = _OPERANDS.rule(
    "memory-operand-alignment-missing",
    "An access through a PhysicalStorageBuffer pointer must have the Aligned memory operand.",
    vuid="04708",
)
ALIGNMENT_TOO_SMALL: Final = _OPERANDS.rule(
    "memory-operand-alignment-too-small",
    "The alignment of an access through a PhysicalStorageBuffer pointer must be at least the size "
    "of the largest scalar that it accesses.",
    vuid="06314",
    fix="Raise the alignment of the pointer: buffer_reference_align in GLSL, or the alignment "
    "argument of vk::RawBufferLoad in HLSL.",
)

_SHARED: Final = frozenset(
    [
        StorageClass.Uniform,
        StorageClass.Workgroup,
        StorageClass.CrossWorkgroup,
        StorageClass.Generic,
        StorageClass.Image,
        StorageClass.StorageBuffer,
        StorageClass.PhysicalStorageBuffer,
    ]
)
_ADDRESS_BYTES: Final = 8


def check_memory_operands(
    cx: Context,
    inst: Instruction,
    position: int,
    reads: Instruction | None = None,
    writes: Instruction | None = None,
    accessed: Type = NO_TYPE,
) -> None:
    """Check the mask at `position`, which may be absent, against the pointers that it applies to.

    `accessed` is the type that is read or written, if the alignment must be checked against it.
    """
    given = inst.mask_refs(position)
    for bit, pointer, access in (
        (MemoryAccess.MakePointerAvailable, writes, "write"),
        (MemoryAccess.MakePointerVisible, reads, "read"),
    ):
        if bit not in given:
            continue
        name = grammar.name_of("MemoryAccess", bit)
        if pointer is None:
            message = (
                f"{name} is for a {access}, but these memory operands of {inst.opname} do not "
                "apply to one"
            )
            cx.report(AVAILABILITY, inst, message)
        elif MemoryAccess.NonPrivatePointer not in given:
            cx.report(AVAILABILITY, inst, f"{inst.opname} has {name} without NonPrivatePointer")
        else:
            check_memory_scope(cx, inst, given[bit][0])
    pointers = [pointer for pointer in (writes, reads) if pointer is not None]
    private = [pointer for pointer in pointers if pointer.type.storage not in _SHARED]
    if private and MemoryAccess.NonPrivatePointer in given:
        shared = any_of("StorageClass", _SHARED)
        message = f"{private[0]} is {private[0].type}, but NonPrivatePointer needs {shared} storage"
        cx.report(NON_PRIVATE, inst, message)
    physical = [p for p in pointers if p.type.storage == StorageClass.PhysicalStorageBuffer]
    alignment = inst.mask_literal(position, MemoryAccess.Aligned)
    if alignment is not None:
        _check_alignment(cx, inst, alignment, accessed if physical else NO_TYPE)
    elif physical:
        message = (
            f"{inst.opname} uses the PhysicalStorageBuffer pointer {physical[0]} without the "
            "Aligned memory operand"
        )
        cx.report(ALIGNMENT_MISSING, inst, message)


def _check_alignment(cx: Context, inst: Instruction, alignment: int, accessed: Type) -> None:
    widest = max([scalar.width // 8 for scalar in accessed.held_scalars], default=0)
    if not accessed.held_opcodes.isdisjoint(opcodes.POINTERS):
        widest = max(widest, _ADDRESS_BYTES)
    if alignment.bit_count() != 1:
        message = f"the alignment of {inst.opname} is {alignment}, but must be a power of two"
        cx.report(ALIGNMENT, inst, message)
    elif alignment < widest:
        message = (
            f"{inst.opname} of {accessed} has the alignment {alignment}, but needs at least "
            f"{widest}"
        )
        cx.report(ALIGNMENT_TOO_SMALL, inst, message)
