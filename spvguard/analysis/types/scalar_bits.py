"""Sets of the scalars of a composite, with a bit for each."""

from __future__ import annotations

from typing import Final, final

from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

MOST_BITS: Final = 128
#: This bounds the recursion.
_DEEPEST: Final = 8


@final
class ScalarBits:
    """Get it as `module.fact(ScalarBits)`. A composite that is too large has one bit for all."""

    def __init__(self, module: Module) -> None:
        #: The first bit of each part, and then the number of bits. Empty if it has no parts.
        self._starts: dict[Type, list[int]] = {}

    def count(self, type: Type) -> int:
        if type.is_scalar:
            return 1
        if _has_bit_per_component(type):
            return type.count
        starts = self._layout(type, 0)
        return starts[-1] if starts else 1

    def all_of(self, type: Type) -> int:
        return (1 << self.count(type)) - 1

    def start(self, composite: Type, index: int) -> int:
        """The first bit of a member, element or component; -1 if it has none of its own."""
        if _has_bit_per_component(composite):
            return index if 0 <= index < composite.count else -1
        starts = self._layout(composite, 0)
        return starts[index] if 0 <= index < len(starts) - 1 else -1

    def _layout(self, type: Type, depth: int) -> list[int]:
        starts = self._starts.get(type)
        if starts is None:
            starts = [0]
            has_elements = type.is_vector or type.is_array or type.is_matrix
            count = len(type.members) or (type.count if has_elements else 0)
            for index in range(count if count <= MOST_BITS and depth < _DEEPEST else 0):
                part = part_type(type, index)
                inner = None if part.is_scalar else self._layout(part, depth + 1)
                starts.append(starts[-1] + (inner[-1] if inner else 1))
            starts = self._starts[type] = starts if 0 < starts[-1] <= MOST_BITS else []
        return starts


def _has_bit_per_component(type: Type) -> bool:
    return type.is_vector and 0 < type.count <= MOST_BITS


def part_type(composite: Type, index: int) -> Type:
    return composite.members[index] if composite.members else composite.element
