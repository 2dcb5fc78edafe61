"""The element counts of nested arrays, computed once for each type."""

from typing import Final, NamedTuple

from spvguard.analysis.constants.folding import default_count
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

#: Counts are clamped to this, which exceeds every device limit.
_HUGE: Final = 1 << 32


class Lengths(NamedTuple):
    """Lengths that are specialization constants count at their default values."""

    #: The product of all dimensions. A dimension of unknown length counts as 1.
    total: int
    #: The innermost dimension; 0 if it is unknown, or if the type is not an array.
    innermost: int


_NOT_AN_ARRAY: Final = Lengths(1, 0)


def lengths_of(module: Module, type: Type) -> Lengths:
    return module.fact(_lengths).get(type, _NOT_AN_ARRAY)


def _lengths(module: Module) -> dict[Type, Lengths]:
    found: dict[Type, Lengths] = {}
    for type in module.types:
        if type.is_array:
            count = default_count(module, type)
            total, innermost = found.get(type.element) or (1, count)
            found[type] = Lengths(min(total * max(1, count), _HUGE), innermost)
    return found
