"""Which types contain a given type, either by value or through pointers too."""

from collections.abc import Callable, Iterable

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module


def holders(module: Module, is_wanted: Callable[[Type], object]) -> dict[Type, Type]:
    """Maps each type that is or contains a wanted type to the outermost such type in it. Call it
    through `module.fact_for`.
    """
    found = {type: type for type in module.types if type not in module.broken and is_wanted(type)}
    if not found:
        return found
    for type in module.types:
        if not (type.is_scalar or type.is_pointer or type in found) and (
            part := first_held(type, found)
        ):
            found[type] = part
    return found


def first_held(type: Type, found: dict[Type, Type]) -> Type | None:
    """What `holders` found in a type's members or element, ignoring the type itself."""
    for part in type.members or (type.element,):
        if part in found:
            return found[part]
    return None


def types_leading_to(
    module: Module, targets: Iterable[Type], through_structs: bool = True
) -> dict[Type, Type]:
    """Maps each type that is, contains or points to a target to one such target.

    Pointers declared by OpTypeForwardPointer are not followed.
    """
    found = {target: target for target in targets}
    if not found:
        return found
    forward_declared = {inst.refs[0] for inst in module.all(Op.TypeForwardPointer)}
    for type in module.types:
        if type not in forward_declared and (through_structs or not type.is_struct):
            for part in (type.element, type.pointee, *type.members):
                if part in found:
                    found.setdefault(type, found[part])
    return found
