"""The debug instructions, which have places of their own in a module."""

from typing import Final

from spvguard.spirv import opcodes
from spvguard.spirv.instruction import ExtInst, Instruction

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
