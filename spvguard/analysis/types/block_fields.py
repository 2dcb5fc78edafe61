"""The bytes that a stage reads through a block, for comparison with another stage's block."""

from __future__ import annotations

from itertools import islice
from typing import Final, NamedTuple

from spvguard.analysis.accesses import accesses
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.block_members import array_levels, flatten
from spvguard.analysis.types.layout import STD430, Layout, measures
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import EntryPoint, Module

#: Nested structs can hold any number of members. This many vectors fill 64 KiB.
MOST_MEMBERS: Final = 4096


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
    """In memory order."""
    used = _used_members(module, entry, variable)
    sizes = measures(module, Layout(STD430), at_defaults=True)
    found = []
    for member in islice(flatten(module, data_type(variable).without_arrays), MOST_MEMBERS):
        element, path = member.type.without_arrays, (*member.parents, member)
        if element.is_struct:
            continue
        strides = tuple(stride for part in path for stride in part.array_strides)
        found.append(
            BlockField(
                member.name.replace("[]", ""),
                member.type,
                member.offset,
                # A runtime array has size 0, but at least its first element can be read.
                member.offset + (member.size or sizes.of(element).size),
                (*strides, member.matrix_stride) if element.is_matrix else strides,
                None in used or path[0].position in used,
            )
        )
    return found


def _used_members(module: Module, entry: EntryPoint, variable: Instruction) -> set[int | None]:
    """None stands for an access to the whole block."""
    depth, functions = len(array_levels(data_type(variable))), set(entry.functions)
    return {
        access.indices[depth].int_value if len(access.indices) > depth else None
        for access in accesses(module, variable)
        if access.inst.function in functions
    }
