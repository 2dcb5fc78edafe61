"""Which types hold a given type by value, and which lead to it through pointers too."""

from collections.abc import Callable, Iterable

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module


def holders(module: Module, is_wanted: Callable[[Type], object]) -> dict[Type, Type]:
    """A keyed fact: each type that is or holds a wanted one, with the outermost such one."""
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


def types_leading_to(
    module: Module, targets: Iterable[Type], through_structs: bool = True
) -> dict[Type, Type]:
    """Each type that is, holds or points to a target, with one of those.

    Pointers that OpTypeForwardPointer announces are not followed.
    """
    found = {each: each for each in targets}
    if not found:
        return found
    announced = {inst.operands[0] for inst in module.all(Op.TypeForwardPointer)}
    for type in module.types:
        if type not in announced and (through_structs or not type.is_struct):
            for part in (type.element, type.pointee, *type.members):
                if part in found:
                    found.setdefault(type, found[part])
    return found
