"""Names and types as an inspection spells them: without ids, which change with the code."""

from __future__ import annotations

import re
from typing import Final

from spvguard.analysis.constants.folding import default_count
from spvguard.spirv import grammar
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

#: The names that compilers and disassemblers make up from an id or an index.
_NUMBERED: Final = re.compile(r"(_|_struct_|_m|_Global_)?\d*")
_LONGEST_NAME: Final = 200
#: Deeper arrays count as one level, so that each use of a type costs a bounded amount.
_MOST_LEVELS: Final = 16


def name_of(inst: Instruction) -> str:
    """Prefers an OpName to the name in the assembly, so that text and binary give one name."""
    given = [user.string(1) for user in inst.users[:4] if user.opcode == Op.Name]
    return _meaningful(given[-1] if given else inst.name)


def member_name(struct: Type, member: int) -> str:
    return _meaningful(struct.member_names.get(member, ""))


def _meaningful(name: str) -> str:
    return "" if _NUMBERED.fullmatch(name) else name[:_LONGEST_NAME]


def array_levels(type: Type) -> list[Type]:
    """The arrays that a type consists of, outermost first."""
    levels: list[Type] = []
    while type.is_array and len(levels) < _MOST_LEVELS:
        levels.append(type)
        type = type.element
    return levels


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
