"""Searches in what types hold by value."""

from collections.abc import Callable

from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module


def holders(module: Module, is_wanted: Callable[[Type], object]) -> dict[Type, Type]:
    """Each type that is or holds a wanted one, at any depth, with the outermost such one."""
    found = {type: type for type in module.types if not type.broken and is_wanted(type)}
    for type in module.types if found else ():
        if type not in found and (part := first_held(type, found)):
            found[type] = part
    return found


def first_held(type: Type, found: dict[Type, Type]) -> Type | None:
    """What `holders` found in the members or the element of a type, leaving the type aside."""
    for part in type.members or (type.element,):
        if part in found:
            return found[part]
    return None
