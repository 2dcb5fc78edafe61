"""Which types lead to a given type, by value or through a pointer."""

from collections.abc import Iterable

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module


def types_leading_to(
    module: Module, targets: Iterable[Type], through_structs: bool = True
) -> dict[Type, Type]:
    """Each such type, with one target that it leads to. Announced pointers are not followed."""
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
