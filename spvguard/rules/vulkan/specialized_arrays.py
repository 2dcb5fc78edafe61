"""Where Vulkan allows an array whose length is a specialization constant."""

from typing import Final

from spvguard.analysis.interface.interfaces import is_arrayed
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.layout import is_block
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.model.diagnostic import OFF
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

_ARRAYS: Final = Topic(
    "specialized arrays",
    why="Offsets, strides and locations are fixed at compile time, and do not follow the length.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
    fix="Give the array its maximum length, or make it a runtime array at the end of a buffer.",
)

# glslang emits these for any such array in a block, and drivers accept them.
NESTED: Final = _ARRAYS.rule(
    "specialized-array-nested",
    "An array with a specialized length is the outermost type of its variable, except in Function, "
    "Private and non-Block Workgroup storage. It may also be the element of a per-vertex array.",
    vuid="04681",
    severity=OFF,
)


@checks(Op.SpecConstant, Op.SpecConstantOp)
def specialized_length(cx: Context, length: Instruction) -> None:
    for array in [user for user in length.users if user.opcode == Op.TypeArray]:
        for variable in cx.module.fact(_variables_by_nested_array).get(array, ()):
            message = f"{variable} holds {array}, whose length is a specialization constant"
            cx.report(NESTED, variable, message, related=defined_here(array))


def _variables_by_nested_array(module: Module) -> dict[Instruction, list[Instruction]]:
    # For each type, one array with a specialized length that it holds.
    held: dict[Type, Type] = {}
    for type in module.types:
        for part in (type.element, *type.members):
            if part.opcode == Op.TypeArray and part.ref(1).is_spec_constant:
                held[type] = part
            elif part in held:
                held[type] = held[part]
    found: dict[Instruction, list[Instruction]] = {}
    for variable in module.all(*opcodes.VARIABLES):
        type, storage = data_type(variable), variable.type.storage
        if type not in held or storage in (StorageClass.Function, StorageClass.Private):
            continue
        if storage == StorageClass.Workgroup and not is_block(type):
            continue
        if storage in INPUT_OUTPUT and type.is_array and _is_per_vertex(module, variable):
            type = type.element
        if type in held:
            found.setdefault(held[type], []).append(variable)
    return found


def _is_per_vertex(module: Module, variable: Instruction) -> bool:
    listing = [entry for entry in module.entry_points if variable in entry.interface]
    return all(is_arrayed(entry.model, variable) for entry in listing)
