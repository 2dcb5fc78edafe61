"""How the layout of a block changed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Final

from msgspec.structs import replace

from spvguard.model.reflection import BlockLayout, BlockMember
from spvguard.reflection.comparison.change import ChangeList, quoted
from spvguard.reflection.comparison.matching import Pairing
from spvguard.reflection.phrases import typed

_MATRIX_SHAPE: Final = re.compile(r"^mat([0-9]{1,9})x([0-9]{1,9})")


def compare_blocks(changes: ChangeList, owner: str, old: BlockLayout, new: BlockLayout) -> None:
    """`owner` stands for the block where it has no name."""
    members = _paired(old, new, changes.across_languages)

    def label(name: str, member: BlockMember, block: str = new.name or old.name) -> str:
        if name and block:
            return quoted(f"{block}.{name.removeprefix(f'{block}.')}")
        part = quoted(name) if name else f"the {typed(member)}"
        return f"{part} in {quoted(block) if block else owner}"

    # By depth, how far the enclosing array of structs moved. Its members move with it.
    shifts: dict[int, int] = {}
    for was, now in members.pairs:
        name = now.name or was.name
        subject = label(name, was) if now.name or not old.name else label(name, was, old.name)
        shift = shifts[now.depth + 1] = now.offset - was.offset
        if shift != shifts.get(now.depth, 0):
            changes.interface(f"{subject} moved from offset {was.offset} to {now.offset}")
        subject += "" if name else f" at offset {now.offset}"
        _compare_types(changes, subject, was, now)
        changes.contents(subject, was.contents, now.contents)
        changes.renamed(_own_name(was), _own_name(now))
    for added in members.added:
        type = f" ({typed(added)})" if added.name else ""
        changes.interface(f"{label(added.name, added)}{type} is new at offset {added.offset}")
    for removed in members.removed:
        changes.interface(f"{label(removed.name, removed)} is gone from offset {removed.offset}")


def block_shape(block: BlockLayout) -> tuple[object, ...]:
    """The layout without names, by which stripped blocks are paired."""
    return tuple((member.offset, member.type, member.array) for member in block.members)


def _paired(old: BlockLayout, new: BlockLayout, transposed: bool) -> Pairing[BlockMember]:
    before, after = _unwrapped(old.members), _unwrapped(new.members)
    if transposed:
        # A stripped module may hide its language, so keep the members that already match.
        alike = {replace(member, name="") for member in after}
        before = [
            member if replace(member, name="") in alike else _transposed(member)
            for member in before
        ]
    members = Pairing(before, after)
    members.by(lambda member: member.name or None)
    # HLSL often wraps the members of a constant buffer in a struct.
    members.by_unique(lambda member: _own_name(member) or None)
    members.by(lambda member: (member.offset, typed(member)))
    if not all(member.name for member in (*old.members, *new.members)):
        members.by_unique(typed)
    members.by(lambda member: (member.offset, member.type == "struct"))
    return members


def _unwrapped(members: Sequence[BlockMember]) -> list[BlockMember]:
    """Slang can write an array of matrices as an array of structs that each hold one array.

    This goes by the shape alone, so that stripping the names changes nothing.
    """
    found: list[BlockMember] = []
    for member, following in zip_longest(members, members[1:]):
        is_last = following is None or following.depth < member.depth
        is_vector_array = bool(member.array) and member.type.startswith("vec")
        if found and _starts_with(found[-1], member) and is_last and is_vector_array:
            outer = found.pop()
            array, strides = outer.array + member.array, outer.array_strides + member.array_strides
            found.append(replace(outer, type=member.type, array=array, array_strides=strides))
        else:
            found.append(member)
    return found


def _starts_with(outer: BlockMember, member: BlockMember) -> bool:
    """Whether `outer` is an array of structs whose first member this is."""
    return outer.type == "struct" and outer.offset == member.offset and outer.depth < member.depth


def _own_name(member: BlockMember) -> str:
    return member.name.rpartition(".")[2]


def _transposed(member: BlockMember) -> BlockMember:
    """The same bytes, as a compiler with the other convention for matrices declares them."""
    if member.matrix_stride is None:
        return member
    type = _MATRIX_SHAPE.sub(r"mat\2x\1", member.type)
    return replace(member, type=type, row_major=not member.row_major)


def _as_vectors(member: BlockMember) -> tuple[object, ...]:
    """Its type, lengths and strides, with a matrix as the array of vectors that it is in memory."""
    shape = _MATRIX_SHAPE.match(member.type)
    if shape is None:
        return member.type, member.array, member.array_strides
    count, length = reversed(shape.groups()) if member.row_major else shape.groups()
    vector = _MATRIX_SHAPE.sub(f"vec{length}", member.type)
    return vector, (*member.array, int(count)), (*member.array_strides, member.matrix_stride)


def _compare_types(changes: ChangeList, subject: str, old: BlockMember, new: BlockMember) -> None:
    one_is_matrix = (old.matrix_stride is None) != (new.matrix_stride is None)
    if one_is_matrix and _as_vectors(old) == _as_vectors(new):
        if not changes.across_languages:
            changes.add(f"{subject} changed from {typed(old)} to {typed(new)}, in the same layout")
        return
    if typed(old) != typed(new):
        changes.interface(f"{subject} changed from {typed(old)} to {typed(new)}")
    if old.type == new.type and len(old.array) == len(new.array):
        for was, now in zip(old.array_strides, new.array_strides, strict=False):
            if was != now:
                changes.interface(f"the array stride of {subject} changed from {was} to {now}")
    if old.matrix_stride is None or new.matrix_stride is None:
        return
    if old.matrix_stride != new.matrix_stride:
        strides = f"from {old.matrix_stride} to {new.matrix_stride}"
        changes.interface(f"the matrix stride of {subject} changed {strides}")
    if old.row_major != new.row_major:
        changes.interface(f"{subject} is {'Row' if new.row_major else 'Col'}Major now")
