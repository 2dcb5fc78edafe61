"""Reaching definitions: which write a read of a variable sees, within one function."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Final, final

from spvguard.analysis.dataflow.frames import block_of
from spvguard.analysis.dataflow.regions import OUTSIDE, Regions
from spvguard.analysis.dataflow.uses import is_derived_pointer, parameters_for
from spvguard.spirv import grammar
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Function, Instruction, Type
from spvguard.spirv.module import Module

#: Indices that lead into a composite.
Path = tuple[int, ...]
#: In a path, an index that is not a constant.
ANY: Final = -1

_DEMOTE: Final = Op.DemoteToHelperInvocation
_LONGEST_PATH: Final = 16
#: At most this many scalars of a value are followed.
_MOST_SCALARS: Final = 64
#: A longer array is followed as one element, with the index ANY.
_LONGEST_ARRAY: Final = 16
_WHOLE: Final[list[Path]] = [()]
_COMPONENTS: Final[list[list[Path]]] = [[(n,) for n in range(count)] for count in range(17)]


@final
class Pointee:
    """What a pointer points to."""

    __slots__ = ("indices", "path", "root")

    def __init__(self, root: Instruction, path: Path, indices: tuple[Instruction, ...]) -> None:
        #: A variable, a parameter, or a pointer that is only known at run time.
        self.root = root
        self.path = path
        #: The index for each step of the path.
        self.indices = indices


@final
class Write:
    """A store, a call that may store, or any other use of a pointer that is not a load."""

    __slots__ = ("inst", "path")

    def __init__(self, inst: Instruction, path: Path) -> None:
        self.inst = inst
        self.path = path


@final
class Writes:
    """The writes to one scalar of a variable in one function."""

    def __init__(self, regions: Regions, writes: list[Write]) -> None:
        self._regions = regions
        self._by_block: dict[int, list[Write]] = {}
        for write in writes:
            if regions.live[block_of(write.inst)]:
                self._by_block.setdefault(block_of(write.inst), []).append(write)
        self._joins: set[int] = set()
        # For a block whose span starts between `_starts[n]` and the next, `_owners[n]` is the
        # nearest dominator that writes the scalar or joins its writes.
        self._starts: list[int] = []
        self._owners: list[int] = []

    def last_before(self, block: int, index: int) -> Write | int:
        """The write that the instruction with this index sees.

        Else the block where several writes join, or OUTSIDE if the function has made none yet.
        """
        by_block, regions = self._by_block, self._regions
        if own := by_block.get(block):
            if own[-1].inst.index < index:
                return own[-1]
            if position := bisect_left(own, index, key=_index):
                return own[position - 1]
        elif len(by_block) <= 1:
            for home, writes in by_block.items():
                if regions.dominates(home, block):
                    return writes[-1]
        if not by_block:
            return OUTSIDE
        if not self._starts:
            self._index_blocks()
        if block in self._joins:
            return block
        if block == 0:
            return OUTSIDE
        start = regions.span(regions.dominator[block])[0]
        owner = self._owners[bisect_right(self._starts, start) - 1]
        return by_block[owner][-1] if owner in by_block else owner

    def _index_blocks(self) -> None:
        regions = self._regions
        self._joins = regions.joins(self._by_block)
        spans = []
        for block in self._joins.union(self._by_block):
            start, end = regions.span(block)
            spans.append((start, end, block))
        spans.sort()
        beyond = len(regions.live) + 1
        self._starts, self._owners = [-1], [OUTSIDE]
        enclosing = [(beyond + 1, OUTSIDE)]
        for start, end, block in [*spans, (beyond, beyond, OUTSIDE)]:
            while enclosing[-1][0] <= start:
                self._starts.append(enclosing.pop()[0])
                self._owners.append(enclosing[-1][1])
            enclosing.append((end, block))
            self._starts.append(start)
            self._owners.append(block)


@final
class Memory:
    """Get it as `module.fact(Memory)`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._places: dict[Instruction, Pointee] = {}
        self._writes: dict[Instruction, dict[Function | None, list[Write]]] = {}
        self._by_first_index: dict[tuple[Instruction, Function], dict[int, list[Write]]] = {}
        self._by_scalar: dict[tuple[Instruction, Function, Path], Writes] = {}
        #: How many writes have been looked at. The value graph sets a limit to it.
        self.work = 0

    def place(self, pointer: Instruction) -> Pointee:
        """Follows access chains and copies, but does not leave the function."""
        if known := self._places.get(pointer):
            return known
        steps = []
        while pointer not in self._places and is_derived_pointer(pointer):
            steps.append(pointer)
            pointer = pointer.refs[0]
        place = self._places.get(pointer)
        if place is None:
            place = self._places[pointer] = Pointee(pointer, (), ())
        for step in reversed(steps):
            indices = step.refs[1:]
            if len(place.path) < _LONGEST_PATH:
                path = [index.value if isinstance(index.value, int) else ANY for index in indices]
                place = Pointee(place.root, (*place.path, *path), (*place.indices, *indices))
            self._places[step] = place
        return place

    def writes(self, root: Instruction) -> dict[Function | None, list[Write]]:
        """A variable's writes by function, in order. A call counts if its callee may write it."""
        if root not in self._writes:
            found = self._direct_writes(root)
            if root.type.storage == StorageClass.Output:
                # Outputs mean nothing once the fragment is discarded, so that counts as a write.
                found += [Write(inst, ()) for inst in self._module.by_opcode.get(_DEMOTE, ())]
            self._writes[root] = self._by_function(found, root.function is None)
        return self._writes[root]

    def track(self, events: Sequence[Instruction]) -> Instruction:
        """A synthetic variable that each of these instructions defines."""
        marker = Instruction(grammar.INSTRUCTIONS[Op.Nop], 0, 0, 0, NO_TYPE)
        self._writes[marker] = self._by_function([Write(event, ()) for event in events], True)
        return marker

    def writes_to(
        self, function: Function, regions: Regions, root: Instruction, path: Path
    ) -> Writes:
        key = root, function, path
        if known := self._by_scalar.get(key):
            return known
        writes = self.writes(root).get(function, [])
        if path and _are_whole(writes):
            # Then all scalars have the same writes.
            known = self._by_scalar[key] = self.writes_to(function, regions, root, ())
            return known
        if path:
            if len(writes) > _LONGEST_ARRAY and path[0] != ANY:
                groups = self._grouped(root, function, writes)
                writes = sorted(groups.get(ANY, []) + groups.get(path[0], []), key=_index)
            self.work += len(writes)
            writes = [write for write in writes if not write.path or overlap(write.path, path)]
        known = self._by_scalar[key] = Writes(regions, writes)
        return known

    def _grouped(
        self, root: Instruction, function: Function, writes: list[Write]
    ) -> dict[int, list[Write]]:
        if (root, function) not in self._by_first_index:
            groups = self._by_first_index[root, function] = {}
            for write in writes:
                groups.setdefault(write.path[0] if write.path else ANY, []).append(write)
        return self._by_first_index[root, function]

    def _direct_writes(self, root: Instruction) -> list[Write]:
        found = []
        pointers = [root]
        for pointer in pointers:
            for user in pointer.users:
                if user.opcode == Op.Load or user.block is None:
                    continue
                if is_derived_pointer(user) and user.refs[0] is pointer:
                    pointers.append(user)
                elif user.opcode == Op.Store or _may_write(user, pointer):
                    found.append(Write(user, () if pointer is root else self.place(pointer).path))
        return found

    def _by_function(
        self, found: list[Write], is_global: bool
    ) -> dict[Function | None, list[Write]]:
        writes: dict[Function | None, list[Write]] = {}
        for write in found:
            writes.setdefault(write.inst.function, []).append(write)
        functions = list(writes) if is_global else []
        for function in functions:
            if function is None:
                continue
            for call in function.inst.users:
                if call.opcode == Op.FunctionCall:
                    self.work += 1
                    if call.function not in writes:
                        functions.append(call.function)
                    writes.setdefault(call.function, []).append(Write(call, ()))
        for in_function in writes.values():
            in_function.sort(key=_index)
        return writes


def _index(write: Write) -> int:
    return write.inst.index


def _are_whole(writes: list[Write]) -> bool:
    return len(writes) <= _LONGEST_ARRAY and not [write for write in writes if write.path]


def _may_write(user: Instruction, pointer: Instruction) -> bool:
    if user.opcode == Op.FunctionCall and user.refs[0].function:
        return any(
            use.opcode != Op.Load and use.block is not None and not use.is_non_semantic
            for parameter in parameters_for(user, pointer)
            for use in parameter.users
        )
    if user.opcode == Op.CopyMemory:
        return user.refs[0] is pointer
    return not user.is_non_semantic


def overlap(first: Path, second: Path) -> bool:
    """Whether two access paths into one variable may alias."""
    for position in range(min(len(first), len(second))):
        one, other = first[position], second[position]
        if one != other and one != ANY and other != ANY:
            return False
    return True


def scalars(type: Type) -> list[Path]:
    """The paths to the scalars of a type. Opaque values and pointers count as scalars."""
    if type.is_vector and 0 < type.count < len(_COMPONENTS):
        return _COMPONENTS[type.count]
    if type.is_scalar:
        return _WHOLE
    found: list[Path] = []
    pending: list[tuple[Type, Path]] = [(type, ())]
    while pending and len(found) < _MOST_SCALARS:
        part, path = pending.pop()
        if len(path) == _LONGEST_PATH:
            break
        if part.members:
            members = list(enumerate(part.members[:_MOST_SCALARS]))
            pending += [(member, (*path, n)) for n, member in reversed(members)]
        elif part.is_array or part.is_vector or part.is_matrix:
            indices = range(part.count - 1, -1, -1) if 0 < part.count <= _LONGEST_ARRAY else [ANY]
            pending += [(part.element, (*path, n)) for n in indices]
        else:
            found.append(path)
    return found
