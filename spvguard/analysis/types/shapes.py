"""Types in a form that can be compared between modules."""

from spvguard.analysis.constants.folding import default_count
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module


def shape_of(module: Module, type: Type) -> int:
    """Equal for types that are declared alike, whatever their ids, names and decorations."""
    return module.fact(_shapes).get(type, 0)


def _shapes(module: Module) -> dict[Type, int]:
    shapes: dict[Type, int] = {}
    for type in module.types:
        if len(type.members) == 1:
            # Compilers differ in whether they wrap a value in a struct.
            shapes[type] = shapes.get(type.members[0], 0)
        else:
            parts = [shapes.get(part, 0) for part in (type.element, *type.members)]
            literals = type.operands if type.is_scalar else ()
            shapes[type] = hash((type.opcode, default_count(module, type), *literals, *parts))
    return shapes
