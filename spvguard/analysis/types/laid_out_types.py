"""Finds the types that need an explicit layout, and the kind of memory that each is in."""

from typing import Final

from spvguard.analysis.interface.heaps import heap_of
from spvguard.analysis.pointers import data_type, root_of
from spvguard.analysis.types.layout import is_block
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type
from spvguard.spirv.module import Module

# The kinds of memory whose layout rules differ, as messages name them.
UNIFORM_BUFFER: Final = "a uniform buffer"
OTHER_BUFFER: Final = "a buffer"
WORKGROUP_MEMORY: Final = "workgroup memory"
SHADER_RECORD: Final = "a shader record"

_MEMORY: Final[dict[int, str]] = {
    StorageClass.Uniform: UNIFORM_BUFFER,
    StorageClass.StorageBuffer: OTHER_BUFFER,
    StorageClass.PhysicalStorageBuffer: OTHER_BUFFER,
    StorageClass.PushConstant: OTHER_BUFFER,
    StorageClass.Workgroup: WORKGROUP_MEMORY,
    StorageClass.ShaderRecordBufferKHR: SHADER_RECORD,
}

# An instruction, the pointer that it defines or uses, and the type that it expects there.
_TypedPointer = tuple[Instruction, Instruction, Type]


def laid_out_types(module: Module) -> dict[str, dict[Type, Instruction]]:
    """For each kind of memory, the structs and arrays in it, each with its first use."""
    uses: dict[str, dict[Type, Instruction]] = {}
    for inst, pointer, type in _in_variables(module) + _through_pointers(module):
        memory = _MEMORY.get(pointer.type.storage)
        if memory is None and heap_of(root_of(module, pointer)):
            memory = OTHER_BUFFER
        elif is_block(type.without_arrays):
            # Each block of an array is a separate buffer, so the array itself has no layout.
            type = type.without_arrays
        if memory == UNIFORM_BUFFER and type.decoration(Decoration.BufferBlock):
            memory = OTHER_BUFFER
        if memory is not None and (type.is_struct or type.is_array):
            uses.setdefault(memory, {}).setdefault(type, inst)
    return dict(sorted(uses.items())) if len(uses) > 1 else uses


def _in_variables(module: Module) -> list[_TypedPointer]:
    found: list[_TypedPointer] = []
    for variable in module.globals:
        type = data_type(variable).without_arrays
        if is_block(type) and variable not in module.broken:
            found.append((variable, variable, type))
    return found


def _through_pointers(module: Module) -> list[_TypedPointer]:
    found = [(inst, inst, inst.type.pointee) for inst in module.all(Op.BufferPointerEXT)]
    if module.has(Capability.PhysicalStorageBufferAddresses):
        found += [
            (inst, inst, inst.type.pointee)
            for inst in module.instructions
            if inst.type.storage == StorageClass.PhysicalStorageBuffer and inst not in module.broken
        ]
    if Op.TypeUntypedPointerKHR in module.by_opcode:
        typed_by_operand = *opcodes.UNTYPED_ACCESS_CHAINS, Op.UntypedArrayLengthKHR
        for inst in module.all(Op.Load, Op.Store, *typed_by_operand):
            pointer, type = _untyped_access(inst)
            if pointer.type.is_pointer and pointer.type.pointee is NO_TYPE:
                found.append((inst, pointer, type))
    return found


def _untyped_access(inst: Instruction) -> tuple[Instruction, Type]:
    """The pointer operand, and the type that the instruction accesses through it."""
    if inst.opcode == Op.Load:
        return inst.ref(0), inst.type
    if inst.opcode == Op.Store:
        pointer, value = inst.ids(2)
        return pointer, value.type
    return inst.ref(1), inst.type_ref(0)
