"""Flattens a block into its members, under the names that the shader's author wrote."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from spvguard.analysis.types.layout import (
    STD430,
    Layout,
    matrix_layout,
    measures,
    offset_of,
    stride_of,
)
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

#: The names that compilers and disassemblers make up from an id or an index.
_NUMBERED: Final = re.compile(r"(_|_struct_|_m|_Global_)?\d*")
_LONGEST_NAME: Final = 200
#: Deeper arrays count as one level, so that each use of a type costs a bounded amount.
_MOST_LEVELS: Final = 16
#: Slang wraps an array or a matrix in such a struct, as a member that the author never wrote.
_WRAPPERS: Final = ("_MatrixStorage_", "_Array_")
#: What DXC and Slang put around the name that the author wrote.
_AFFIXES: Final = re.compile(
    r"^(hostlayout\.|struct\.|type\.(ConstantBuffer\.|PushConstant\.|ShaderRecordBuffer\w+\.)?"
    r"|SLANG_ParameterGroup_)+|_(std140|std430|natural|scalar)$"
)


class FlatMember(NamedTuple):
    #: Such as `eye`, `camera.eye` or `lights[].colour`; empty in a stripped module.
    name: str
    type: Type
    #: From the start of the block; inside an array, that of its first element.
    offset: int
    #: 0 for a runtime array.
    size: int
    array_strides: tuple[int, ...]
    matrix_stride: int | None
    row_major: bool
    #: Its index in the struct that declares it.
    position: int
    #: The members that enclose it, outermost first: structs, and arrays of structs.
    parents: tuple[FlatMember, ...]


def flatten(module: Module, block: Type) -> Iterator[FlatMember]:
    """All members in memory order. A struct, or an array of them, precedes its own members.

    Nested structs can flatten to exponentially many members, so the caller must set a limit.
    """
    sizes = measures(module, Layout(STD430), at_defaults=True)
    stack: list[tuple[Type, Iterator[int], str, tuple[FlatMember, ...]]]
    stack = [(block, iter(module.fact_for(_by_offset, block)), "", ())]
    while stack:
        struct, positions, prefix, parents = stack[-1]
        position = next(positions, None)
        if position is None:
            stack.pop()
            continue
        type, name = struct.members[position], member_name(struct, position)
        inner, path = type.without_arrays, prefix + name if name else ""
        if is_wrapper(struct):
            path = prefix.removesuffix(".")
        row_major, stride = matrix_layout(struct, position) if inner.is_matrix else (False, None)
        member = FlatMember(
            path,
            type,
            (parents[-1].offset if parents else 0) + (offset_of(struct, position) or 0),
            sizes.of_member(struct, position).size,
            tuple(stride_of(level) or 0 for level in array_levels(type)),
            stride,
            row_major,
            position,
            parents,
        )
        yield member
        if inner.is_struct:
            prefix = f"{path}{'[]' if type.is_array else ''}." if path else prefix
            order = module.fact_for(_by_offset, inner)
            stack.append((inner, iter(order), prefix, (*parents, member)))


def is_wrapper(type: Type) -> bool:
    return len(type.members) == 1 and name_of(type).startswith(_WRAPPERS)


def _by_offset(_: Module, struct: Type) -> list[int]:
    return sorted(range(len(struct.members)), key=lambda member: offset_of(struct, member) or 0)


def name_of(inst: Instruction) -> str:
    """Prefers an OpName to the name in the assembly, so that text and binary give one name."""
    given = [user.string(1) for user in inst.users[:4] if user.opcode == Op.Name]
    return _meaningful(given[-1] if given else inst.name)


def written_name(struct: Type) -> str:
    """The same for a struct in every kind of buffer, and from every compiler."""
    return _AFFIXES.sub("", name_of(struct))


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
