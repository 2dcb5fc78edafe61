"""Invocations of one workgroup, and the built-in ids that tell them apart."""

from __future__ import annotations

from math import prod
from typing import Final, NamedTuple

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.lanes import Lane, Lanes, packed
from spvguard.analysis.dataflow.nodes import Value
from spvguard.spirv.enums import BuiltIn, Decoration

Size = tuple[int, int, int]

#: No device has larger workgroups.
LARGEST_WORKGROUP: Final = 4096
_POWERS_OF_TWO: Final = [1 << exponent for exponent in range(11)]


class Invocations(NamedTuple):
    size: Size = (1, 1, 1)
    #: The LocalInvocationIndex of each lane. Without any, no id is known.
    indices: tuple[int, ...] = ()
    #: The first workgroup is the only one that every dispatch has.
    workgroup: Size = (0, 0, 0)
    #: The subgroup size; 0 if unknown. Subgroups take the invocations in the order of indices.
    subgroup: int = 0

    def ids(self, read: Value) -> Lanes:
        """What each lane gets from a READ; None unless it reads an invocation or workgroup id."""
        builtin = builtin_of(read) if self.indices else -1
        found: list[Lane]
        if builtin == BuiltIn.LocalInvocationIndex:
            found = list(self.indices)
        elif builtin == BuiltIn.SubgroupSize and self.subgroup:
            return self.subgroup
        elif builtin == BuiltIn.NumSubgroups and self.subgroup:
            return -(-prod(self.size) // self.subgroup)
        elif builtin == BuiltIn.SubgroupId and self.subgroup:
            return packed([index // self.subgroup for index in self.indices])
        elif builtin == BuiltIn.SubgroupLocalInvocationId and self.subgroup:
            found = [index % self.subgroup for index in self.indices]
        elif len(read.path) != 1 or not 0 <= read.path[0] < len(self.size):
            return None
        elif builtin == BuiltIn.WorkgroupId:
            return self.workgroup[read.path[0]]
        elif builtin in (BuiltIn.LocalInvocationId, BuiltIn.GlobalInvocationId):
            axis = read.path[0]
            stride, extent = prod(self.size[:axis]), self.size[axis]
            start = self.workgroup[axis] * extent if builtin == BuiltIn.GlobalInvocationId else 0
            if extent == 1:
                return start
            found = [start + index // stride % extent for index in self.indices]
        else:
            return None
        return found if len(found) > 1 else found[0]

    def elected(self) -> Lanes:
        """The result of OpGroupNonUniformElect, where whole subgroups run it."""
        if not self.subgroup or not self.indices:
            return None
        return packed([index % self.subgroup == 0 for index in self.indices])

    def name(self, lane: int) -> str:
        """How a message refers to one invocation."""
        index, (width, height, depth) = self.indices[lane], self.size
        if height == depth == 1:
            return f"invocation {index}"
        local_id = [index % width, index // width % height, index // (width * height)]
        return f"invocation {tuple(local_id[: 2 if depth == 1 else 3])}"


def all_of(size: Size) -> Invocations:
    count = prod(size)
    return Invocations(size, tuple(range(count))) if _is_possible(size) else Invocations()


def sample_of(size: Size, lengths: set[int]) -> Invocations:
    """The invocations where faults show first: at edges, powers of two and array lengths."""
    if not _is_possible(size):
        return Invocations()
    width, count = size[0], prod(size)
    marks = {*_POWERS_OF_TWO, *lengths, width, width * size[1], count - width, count}
    if size[1] > 1:
        # Filters leave out the border of their tile.
        marks.add(size[1] // 2 * width + width // 2)
    chosen = {index for mark in marks for index in (mark - 1, mark) if 0 <= index < count}
    return Invocations(size, tuple(sorted(chosen)))


def _is_possible(size: Size) -> bool:
    return min(size) > 0 and prod(size) <= LARGEST_WORKGROUP


def builtin_of(value: Value) -> int:
    """The built-in variable that a value is read from; -1 if there is none."""
    decoration = value.variable.decoration(Decoration.BuiltIn) if value.kind == nodes.READ else None
    return decoration.value if decoration else -1
