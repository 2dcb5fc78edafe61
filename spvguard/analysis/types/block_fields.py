"""The members of a buffer or push-constant block, flattened so that two blocks can be compared."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.accesses import accesses
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.layout import (
    STD430,
    Layout,
    matrix_layout,
    measures,
    offset_of,
    stride_of,
)
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import EntryPoint, Module

#: Comparing two blocks is quadratic, and nested structs can hold any number of members.
_MOST_FIELDS: Final = 256


class BlockField(NamedTuple):
    """A member that holds no struct. Of an array of structs, only the first element is listed."""

    #: Such as `lights.colour`; empty in a stripped module.
    name: str
    type: Type
    offset: int
    end: int
    #: Of the arrays around and in it, and then of its matrices.
    strides: tuple[int | None, ...]
    #: Whether the entry point accesses the block's member that holds it.
    is_used: bool

    @property
    def vector(self) -> Type:
        """The scalar or vector that it is made of."""
        inner = self.type.without_arrays
        return inner.element if inner.is_matrix else inner

    def __str__(self) -> str:
        what = f"'{self.name}' ({self.type})" if self.name else str(self.type)
        stride = f" with a stride of {self.strides[0]}" if self.strides else ""
        is_plain_matrix = self.type.is_matrix and len(self.strides) == 1
        return f"{what} at offset {self.offset}{'' if is_plain_matrix else stride}"


def fields_of(module: Module, entry: EntryPoint, variable: Instruction) -> list[BlockField]:
    """In the order of their declarations."""
    block = data_type(variable).without_arrays
    used = _used_members(module, entry, variable)
    sizes = measures(module, Layout(STD430), at_defaults=True)
    found: list[BlockField] = []
    whole = BlockField("", block, 0, 0, (), False)
    pending = [(whole, member) for member in reversed(range(len(block.members)))]
    for _ in range(4 * _MOST_FIELDS):
        if not pending or len(found) == _MOST_FIELDS:
            break
        outer, member = pending.pop()
        struct = outer.type.without_arrays
        type = struct.members[member]
        offset = outer.offset + (offset_of(struct, member) or 0)
        # A runtime array measures nothing, but has at least its first element.
        size = sizes.of_member(struct, member).size or sizes.of(type.without_arrays).size
        name = struct.member_names.get(member, "")
        field = BlockField(
            f"{outer.name}.{name}" if outer.name and name else name,
            type,
            offset,
            offset + size,
            outer.strides + _strides(struct, member),
            outer.is_used or (outer is whole and (None in used or member in used)),
        )
        if type.without_arrays.is_struct:
            count = min(len(type.without_arrays.members), _MOST_FIELDS)
            pending += [(field, inner) for inner in reversed(range(count))]
        else:
            found.append(field)
    return found


def _array_levels(type: Type) -> list[Type]:
    levels = []
    while type.is_array:
        levels.append(type)
        type = type.element
    return levels


def _strides(struct: Type, member: int) -> tuple[int | None, ...]:
    type = struct.members[member]
    strides = tuple(map(stride_of, _array_levels(type)))
    return (
        (*strides, matrix_layout(struct, member)[1]) if type.without_arrays.is_matrix else strides
    )


def _used_members(module: Module, entry: EntryPoint, variable: Instruction) -> set[int | None]:
    """None stands for an access to the whole block."""
    depth, functions = len(_array_levels(data_type(variable))), set(entry.functions)
    return {
        access.indices[depth].int_value if len(access.indices) > depth else None
        for access in accesses(module, variable)
        if access.inst.function in functions
    }
