"""What the rule files for debug information share."""

from typing import Final

from spvguard.engine.rule import Topic
from spvguard.engine.signatures import (
    Shape,
    operand_shape,
)
from spvguard.rules.extensions.sets import NON_SEMANTIC_SPECS, OPENCL_DEBUG, SHADER_DEBUG
from spvguard.rules.shared.operand_shapes import (
    extended,
    is_uint32,
)

DEBUG_INFO: Final = Topic(
    "debug information",
    why="Debuggers, optimizers and some drivers follow debug information without checking it.",
    link=f"{NON_SEMANTIC_SPECS}/NonSemantic.Shader.DebugInfo.html",
    fix="Rebuild the module with a current compiler, or without debug information; "
    "`spirv-opt --strip-nonsemantic` removes it from a shader.",
)

CONSTANT_UINT32: Final = operand_shape(
    "a 32-bit unsigned integer constant", lambda x, _: x.is_constant and is_uint32(x.type)
)


def debug(names: str, text: str = "") -> Shape:
    """The result of one of these instructions, from either set."""
    return extended((OPENCL_DEBUG, SHADER_DEBUG), names, text)
