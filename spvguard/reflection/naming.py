"""Types as an inspection spells them: without ids, which change with the code."""

from __future__ import annotations

from spvguard.analysis.constants.folding import default_count
from spvguard.analysis.types.block_members import array_levels
from spvguard.spirv import grammar
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module


def lengths(module: Module, type: Type) -> tuple[int, ...]:
    return tuple(default_count(module, level) for level in array_levels(type))


def spelling(module: Module, type: Type) -> str:
    """The name of a type, without its array levels."""
    type = type.without_arrays
    if type.opcode == Op.TypeSampledImage:
        type = type.element
    if type.is_struct:
        return "struct"
    if type.is_pointer:
        return f"ptr<{grammar.name_of('StorageClass', type.storage)}>"
    if type.opcode == Op.TypeVectorIdEXT:
        return f"vector<{type.element}, {default_count(module, type)}>"
    if type.is_scalar or type.is_vector or type.is_matrix or type.opcode == Op.TypeImage:
        return str(type)
    return type.opname.removeprefix("OpType")
