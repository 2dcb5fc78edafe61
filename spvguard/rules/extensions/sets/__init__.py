"""The extended instruction sets."""

from typing import Final

OPENCL_DEBUG: Final = "OpenCL.DebugInfo.100"
SHADER_DEBUG: Final = "NonSemantic.Shader.DebugInfo."
GRAPH_DEBUG: Final = "NonSemantic.Graph.DebugInfo."
PRINTF: Final = "NonSemantic.DebugPrintf"
REFLECTION: Final = "NonSemantic.ClspvReflection."

NON_SEMANTIC_SPECS: Final = "https://github.khronos.org/SPIRV-Registry/nonsemantic"


def import_version(name: str) -> int | None:
    """The number that ends the name of a versioned set; None if it ends in anything else."""
    digits = name.split(".", 2 if name.startswith(REFLECTION) else 3)[-1]
    # No real version is this long, and `int` refuses thousands of digits.
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 20 else None
