"""Shaders under one pipeline layout that lay out the block of one binding differently."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Final, NamedTuple

from spvguard.analysis.interface.descriptors import Resource, resources_of
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.block_fields import MOST_MEMBERS
from spvguard.analysis.types.block_members import (
    FlatMember,
    array_levels,
    flatten,
    is_wrapper,
    member_name,
    written_name,
)
from spvguard.analysis.types.layout import stride_of
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.model.diagnostic import WARNING
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

_SHARED_BLOCKS: Final = Topic(
    "shared blocks",
    why="One descriptor set usually serves all shaders of a layout. A shader with an outdated copy "
    "of a struct then reads other members' bytes, and no tool reports it.",
    link=f"{VULKAN_SPEC}#interfaces-resources-layout",
    fix="Declare the block once, in a file that the shaders include. If they are given different "
    "buffers, give the blocks different names.",
    standalone=False,
)

DIFFERENT_LAYOUT: Final = _SHARED_BLOCKS.rule(
    "layout-block",
    "Shaders under one layout that declare a block of one name at one binding agree on the offsets "
    "and strides of the members that they share.",
    severity=WARNING,
)

#: What DXC, Slang and glslang call the only member of a structured buffer's block.
_MADE_UP_MEMBERS: Final = ("", "__member0", "@data")


class PlacedMember(NamedTuple):
    name: str
    #: A member of another type is taken for another view of the buffer, and is not compared.
    type: str
    offset: int
    strides: tuple[int, ...]


BlockShape = tuple[PlacedMember, ...]


def named_blocks(module: Module) -> Iterator[tuple[Resource, str, BlockShape]]:
    """Without bindings that are aliased. Only names tell that two shaders mean the same data."""
    used = {resource for entry in module.entry_points for resource in resources_of(module, entry)}
    aliases = Counter(resource.place for resource in used)
    for resource in sorted(used, key=lambda resource: resource.variable.index):
        block = data_type(resource.variable).without_arrays
        if aliases[resource.place] == 1 and block.is_struct:
            for name, shape in _shapes(module, block):
                yield resource, name, shape


def _shapes(module: Module, block: Type) -> Iterator[tuple[str, BlockShape]]:
    """A block that only wraps a struct, or an array of them, also goes by that struct's name.

    HLSL and Slang name such a block after the kind of buffer, and GLSL often after its use.
    """
    content = block.members[0] if len(block.members) == 1 else block
    is_made_up = content is not block and member_name(block, 0) in _MADE_UP_MEMBERS
    if written_name(block) and not is_made_up:
        yield written_name(block), _members(module, block)
    element = content.without_arrays
    if element is not block and element.is_struct and written_name(element):
        strides = tuple(stride_of(level) or 0 for level in array_levels(content)[-1:])
        whole = PlacedMember(f"{written_name(element)}[]", "array", 0, strides)
        if not is_wrapper(element):
            yield written_name(element), (*_members(module, element), whole)


def _members(module: Module, struct: Type) -> BlockShape:
    return tuple(filter(None, map(_placed, islice(flatten(module, struct), MOST_MEMBERS))))


def _placed(member: FlatMember) -> PlacedMember | None:
    """Padding moves whenever a neighbour does, and nothing reads it."""
    own = member.name.rpartition(".")[2].lower().lstrip("_")
    if not own or own.startswith(("pad", "unused", "reserved", "dummy")):
        return None
    element = member.type.without_arrays
    if element.is_struct:
        return PlacedMember(member.name, written_name(element), member.offset, member.array_strides)
    type = f"{element.component.opcode} {element.component.width} {element.count}"
    strides = (*member.array_strides, *filter(None, [member.matrix_stride]))
    return PlacedMember(member.name, type, member.offset, strides)


def disagreement(ours: BlockShape, theirs: BlockShape) -> tuple[str, str] | None:
    """What each says about the first member on which they differ."""
    twins = {(member.name, member.type): member for member in theirs}
    for member in ours:
        twin = twins.get((member.name, member.type), member)
        if twin.offset != member.offset:
            return f"'{member.name}' at offset {member.offset}", f"it at {twin.offset}"
        for stride, other in zip(member.strides, twin.strides, strict=False):
            if stride != other:
                return f"'{member.name}' with a stride of {stride}", f"a stride of {other}"
    return None
