"""Types as an inspection spells them: without ids, which change with the code."""

from __future__ import annotations

from itertools import islice
from typing import Final

from spvguard.analysis.constants.folding import default_count, default_value
from spvguard.analysis.types.block_members import array_levels, flatten
from spvguard.spirv import grammar
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

_MOST_LISTED: Final = 64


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


def contents(module: Module, type: Type) -> str | None:
    """What `spelling` leaves out of a pointer, a struct or a tensor. It has no names in it."""
    return module.fact_for(_contents, type.without_arrays)


def _contents(module: Module, type: Type) -> str | None:
    if type.opcode == Op.TypeTensorARM:
        sizes = zip(("rank", "shape"), type.refs[1:], strict=False)
        parts = [f"{noun} {default_value(module, operand)}" for noun, operand in sizes]
        return ", ".join([str(type.type_ref(0)), *parts])
    if type.is_pointer and type.pointee.id:
        type = type.pointee
    elif not type.is_struct:
        return None
    if not type.without_arrays.is_struct:
        return _with_lengths(module, type)
    members = islice(flatten(module, type.without_arrays), _MOST_LISTED)
    parts = [
        _with_lengths(module, member.type) + (f" at {member.offset}" if member.offset else "")
        for member in members
        if not member.type.is_struct
    ]
    return f"{{{', '.join(parts)}}}"


def _with_lengths(module: Module, type: Type) -> str:
    return spelling(module, type) + "".join(f"[{count or ''}]" for count in lengths(module, type))
