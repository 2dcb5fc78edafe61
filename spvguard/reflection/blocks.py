"""The layout of a block, which the application has to match."""

from __future__ import annotations

import re
from typing import Final

from spvguard.analysis.types.block_members import flatten, name_of
from spvguard.analysis.types.layout import STD430, Layout, is_block, measures
from spvguard.model.errors import SetupError
from spvguard.model.reflection import DEEPEST_MEMBER, BlockLayout, BlockMember
from spvguard.reflection.naming import contents, lengths, spelling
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


def layout_of(module: Module, struct: Type) -> BlockLayout:
    layout = module.fact_for(_layout, struct)
    module.fact(MemberBudget).spend(len(layout.members))
    return layout


def _layout(module: Module, struct: Type) -> BlockLayout:
    members = []
    for member in flatten(module, struct):
        module.fact(MemberBudget).spend(1, len(member.parents))
        if not member.type.is_struct:
            is_pointer = member.type.without_arrays.is_pointer
            members.append(
                BlockMember(
                    name=member.name,
                    offset=member.offset,
                    size=member.size,
                    type=spelling(module, member.type),
                    array=lengths(module, member.type),
                    array_strides=member.array_strides,
                    matrix_stride=member.matrix_stride,
                    row_major=member.row_major,
                    depth=sum(parent.type.is_array for parent in member.parents),
                    contents=contents(module, member.type) if is_pointer else None,
                )
            )
    size = measures(module, Layout(STD430), at_defaults=True).of(struct).size
    name = _ADDED_TO_NAME.sub("", name_of(struct))
    return BlockLayout(name=name, size=size, members=tuple(members))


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
