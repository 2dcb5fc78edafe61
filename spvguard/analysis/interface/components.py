"""Which scalar or vector occupies each location and component of a stage's interface."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.constants.folding import default_count
from spvguard.analysis.interface.interfaces import COMPONENTS, InterfaceVariable, Slot
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

#: A cap for one variable or member. Devices have only a few dozen locations.
_MAX_PARTS: Final = 1024


class Part(NamedTuple):
    """A scalar or a vector in an interface variable."""

    owner: InterfaceVariable
    #: The member of the variable's block or struct that contains this part.
    member: int | None
    #: The variable or member that has the Location.
    slot: Slot
    type: Type
    location: int
    component: int

    @property
    def cells(self) -> list[tuple[int, int]]:
        """The (location, component) pairs that it occupies."""
        words = min(self.type.count, COMPONENTS) * (2 if self.type.width == 64 else 1)
        if self.type.is_pointer:
            words = 2
        start = self.location * COMPONENTS + self.component
        return [divmod(word, COMPONENTS) for word in range(start, start + max(words, 1))]

    def has(self, decoration: int) -> bool:
        return self.owner.decoration(decoration, self.member) is not None

    def __str__(self) -> str:
        return self.owner.label(self.member)


def parts_of(module: Module, variable: InterfaceVariable) -> list[list[Part]]:
    """One list of parts for the variable, or one for each member with its own Location."""
    # A 64-bit vector has a second slot for its second half.
    slots = {slot.member: slot for slot in reversed(variable.slots)}
    return [_parts(module, variable, slot) for slot in reversed(slots.values())]


def _parts(module: Module, variable: InterfaceVariable, slot: Slot) -> list[Part]:
    found: list[Part] = []
    location = slot.locations.start
    pending = [(slot.type, slot.member)]
    for _ in range(4 * _MAX_PARTS):
        if not pending or len(found) == _MAX_PARTS:
            break
        type, member = pending.pop()
        if type.is_struct:
            members = [(t, n if member is None else member) for n, t in enumerate(type.members)]
            pending += reversed(members[:_MAX_PARTS])
        elif type.is_array or type.is_matrix:
            count = max(1, default_count(module, type))
            pending += [(type.element, member)] * min(count, _MAX_PARTS)
        else:
            found.append(Part(variable, member, slot, type, location, slot.components.start))
            location = found[-1].cells[-1][0] + 1
    return found
