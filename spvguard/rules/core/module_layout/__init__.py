"""Where each instruction must be: in which section, function, block or graph."""

from typing import Final

from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.spirv import opcodes
from spvguard.spirv.instruction import ExtInst, Instruction

LAYOUT: Final = Topic(
    "module layout",
    why="Drivers read a module in one pass, and expect each kind of instruction in its own "
    "section.",
    link=f"{SPIRV_SPEC}#_logical_layout_of_a_module",
)

ORDER: Final = LAYOUT.rule(
    "module-section-order",
    "The sections of a module must be in this order: capabilities, extensions, imports, the memory "
    "model, entry points, execution modes, debug information, decorations, types with constants "
    "and global variables, function declarations, function definitions and graphs.",
)
MISPLACED: Final = LAYOUT.rule(
    "module-misplaced-instruction",
    "Declarations must be outside functions, and executable instructions must be inside a block.",
)

_DEBUG_SETS: Final = ("DebugInfo", "OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.")
_LOCAL_DEBUG: Final = (
    "DebugScope", "DebugNoScope", "DebugDeclare", "DebugValue", "DebugLine", "DebugNoLine",
    "DebugFunctionDefinition",
)  # fmt: skip


def is_debug_info(inst: Instruction) -> bool:
    return isinstance(inst, ExtInst) and inst.family in _DEBUG_SETS


def marks_position(inst: Instruction) -> bool:
    """Whether this is line or scope information, which is allowed even between blocks."""
    return inst.opcode in opcodes.LINES or (is_debug_info(inst) and inst.spec.name in _LOCAL_DEBUG)
