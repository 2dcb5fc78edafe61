"""What arrays of arrays come to, worked out once so that each use need not walk them."""

from typing import Final, NamedTuple

from spvguard.analysis.constants import default_count
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

#: Counts stop growing here, beyond any limit of a device.
_HUGE: Final = 1 << 32


class Lengths(NamedTuple):
    """With specialized lengths at their defaults."""

    #: The elements that are no arrays. A level of unknown length counts as one.
    total: int
    #: Of the innermost level; 0 if it is unknown, or if the type is no array.
    innermost: int


_OF_NO_ARRAY: Final = Lengths(1, 0)


def lengths_of(module: Module, type: Type) -> Lengths:
    return module.fact(_lengths).get(type, _OF_NO_ARRAY)


def _lengths(module: Module) -> dict[Type, Lengths]:
    found: dict[Type, Lengths] = {}
    for type in module.types:
        if type.is_array:
            count = default_count(module, type)
            total, innermost = found.get(type.element) or (1, count)
            found[type] = Lengths(min(total * max(1, count), _HUGE), innermost)
    return found
