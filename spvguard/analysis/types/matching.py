"""Whether two types are the same apart from their decorations."""

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module


def match_logically(module: Module, first: Type, second: Type) -> bool:
    """Whether they are one type, or arrays or structs of the same shape whose parts match."""
    earliest = module.fact(_earliest_matches)
    return earliest.get(first, first) is earliest.get(second, second)


def _earliest_matches(module: Module) -> dict[Type, Type]:
    """For each array and struct, the first type that matches it."""
    earliest: dict[Type, Type] = {}
    by_shape: dict[object, Type] = {}
    for type in module.types:
        if type.opcode == Op.TypeArray:
            shape = earliest.get(type.element, type.element), type.refs[1]
            earliest[type] = by_shape.setdefault((type.opcode, *shape), type)
        elif type.is_struct:
            members = [earliest.get(member, member) for member in type.members]
            earliest[type] = by_shape.setdefault((type.opcode, *members), type)
    return earliest
