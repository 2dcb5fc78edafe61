"""Shapes that GLSL.std.450 and OpenCL.std share."""

from typing import Final

from spvguard.rules.signatures import Shape
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type


def pointer_to(shape: Shape) -> Shape:
    """An untyped pointer may point to anything."""
    accepts = shape.accepts

    def accepts_pointer(type: Type, inst: Instruction) -> bool:
        if type.opcode == Op.TypeUntypedPointerKHR:
            return True
        return type.is_pointer and accepts(type.pointee, inst)

    return Shape(f"a pointer to {shape.text}", accepts_pointer)


AT_MOST_FOUR: Final = Shape("with at most 4 components", lambda t, _: t.count <= 4)
