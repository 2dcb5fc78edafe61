"""The extended instruction sets, and what their rule files share."""

from typing import Final

from spvguard.engine.signatures import Shape
from spvguard.spirv.enums import AddressingModel, Op
from spvguard.spirv.instruction import Instruction, Type

OPENCL_DEBUG: Final = "OpenCL.DebugInfo.100"
SHADER_DEBUG: Final = "NonSemantic.Shader.DebugInfo."
GRAPH_DEBUG: Final = "NonSemantic.Graph.DebugInfo."
PRINTF: Final = "NonSemantic.DebugPrintf"
REFLECTION: Final = "NonSemantic.ClspvReflection."

NON_SEMANTIC_SPECS: Final = "https://github.khronos.org/SPIRV-Registry/nonsemantic"
#: The width of a size_t in a kernel.
ADDRESS_BITS: Final = {AddressingModel.Physical32: 32, AddressingModel.Physical64: 64}


def import_version(name: str) -> int | None:
    """The number that ends the name of a versioned set; None if it does not end in one."""
    digits = name.split(".", 2 if name.startswith(REFLECTION) else 3)[-1]
    # No real version is this long, and `int` refuses thousands of digits.
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 20 else None


def pointer_to(shape: Shape) -> Shape:
    """An untyped pointer may point to anything."""
    accepts = shape.accepts

    def accepts_pointer(type: Type, inst: Instruction) -> bool:
        if type.opcode == Op.TypeUntypedPointerKHR:
            return True
        return type.is_pointer and accepts(type.pointee, inst)

    return Shape(f"a pointer to {shape.text}", accepts_pointer)
