"""The members of a block, flattened into the list that the application has to match."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from spvguard.analysis.types.layout import (
    STD430,
    Layout,
    is_block,
    matrix_layout,
    measures,
    offset_of,
    stride_of,
)
from spvguard.model.errors import SetupError
from spvguard.model.reflection import DEEPEST_MEMBER, BlockLayout, BlockMember
from spvguard.reflection.naming import (
    array_levels,
    lengths,
    member_name,
    name_of,
    spelling,
)
from spvguard.spirv.enums import StorageClass
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

#: Structs that each hold the next one twice would otherwise flatten to any number of members.
_MOST_MEMBERS: Final = 100_000
#: DXC calls the author's Camera "type.ConstantBuffer.Camera", and Slang "Camera_std140".
#: Slang calls the block of every structured buffer "StructuredBuffer".
_ADDED_TO_NAME: Final = re.compile(
    r"^type\.(\w+Buffer\.|PushConstant\.)?|_(std140|std430|natural)$|^(RW)?StructuredBuffer$"
)
#: Slang wraps an array or a matrix in such a struct, as a member that the author never wrote.
_WRAPPERS: Final = ("_MatrixStorage_", "_Array_")


class TooLargeError(SetupError):
    pass


class MemberBudget:
    """Counts what is listed for one module. Get it as `module.fact(MemberBudget)`."""

    def __init__(self, _: Module) -> None:
        self._left = _MOST_MEMBERS

    def spend(self, count: int, nesting: int = 0) -> None:
        self._left -= count
        if self._left < 0:
            raise TooLargeError(f"it has more than {_MOST_MEMBERS:,} members and variables to list")
        if nesting > DEEPEST_MEMBER:
            raise TooLargeError(f"it nests structs more than {DEEPEST_MEMBER} deep")


class _Enclosing(NamedTuple):
    """Where a struct lies in its block."""

    prefix: str = ""
    offset: int = 0
    #: How many arrays of structs, and how many structs, it is inside.
    arrays: int = 0
    structs: int = 0


def layout_of(module: Module, struct: Type) -> BlockLayout:
    layout = module.fact_for(_layout, struct)
    module.fact(MemberBudget).spend(len(layout.members))
    return layout


def _layout(module: Module, struct: Type) -> BlockLayout:
    sizes = measures(module, Layout(STD430), at_defaults=True)
    members = []
    pending = _members(module, struct, _Enclosing())
    while pending:
        parent, index, around = pending.pop()
        type = parent.members[index]
        inner = type.without_arrays
        offset = around.offset + (offset_of(parent, index) or 0)
        name = member_name(parent, index)
        path = around.prefix + name if name else ""
        if len(parent.members) == 1 and name_of(parent).startswith(_WRAPPERS):
            name = path = around.prefix.removesuffix(".")
        if not type.is_struct:
            row_major, matrix_stride = matrix_layout(parent, index)
            members.append(
                BlockMember(
                    name=path,
                    offset=offset,
                    size=sizes.of_member(parent, index).size,
                    type=spelling(module, type),
                    array=lengths(module, type),
                    array_strides=tuple(stride_of(level) or 0 for level in array_levels(type)),
                    matrix_stride=matrix_stride if inner.is_matrix else None,
                    row_major=row_major and inner.is_matrix,
                    depth=around.arrays,
                )
            )
        if inner.is_struct:
            prefix = f"{path}{'[]' if type.is_array else ''}." if name else around.prefix
            within = _Enclosing(prefix, offset, around.arrays + type.is_array, around.structs + 1)
            pending += _members(module, inner, within)
    name = _ADDED_TO_NAME.sub("", name_of(struct))
    return BlockLayout(name=name, size=sizes.of(struct).size, members=tuple(members))


def _members(
    module: Module, struct: Type, around: _Enclosing
) -> list[tuple[Type, int, _Enclosing]]:
    """The members by descending offset, so that a stack pops them in memory order."""
    module.fact(MemberBudget).spend(len(struct.members), around.structs)
    order = sorted(range(len(struct.members)), key=lambda member: offset_of(struct, member) or 0)
    return [(struct, index, around) for index in reversed(order)]


def buffer_references(module: Module) -> tuple[BlockLayout, ...]:
    """The structs that buffer device addresses point to.

    GLSL marks them as blocks. Slang does not, so a pointer in a member of any struct counts too.
    """
    held = {member.without_arrays for type in module.types for member in type.members}
    structs = {
        type.pointee
        for type in module.types
        if type.storage == StorageClass.PhysicalStorageBuffer
        and type.pointee.is_struct
        and (type in held or is_block(type.pointee))
    }
    layouts = {layout_of(module, struct) for struct in structs}
    return tuple(sorted(layouts, key=lambda layout: (layout.name, layout.size, repr(layout))))
