"""Tells whether the code of two modules is the same."""

from __future__ import annotations

import hashlib
import struct
from typing import Final

from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module

_DIGITS: Final = 32


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGITS]


def code_hash(module: Module) -> str:
    """Leaves out the header, names, paths and line numbers."""
    words: list[int] = []
    for inst in module.instructions:
        if _is_code(inst):
            words += module.words[inst.offset : inst.offset + (module.words[inst.offset] >> 16)]
    return hash_of(struct.pack(f"<{len(words)}I", *words))


def _is_code(inst: Instruction) -> bool:
    """A string is code if more than debug information uses it, as with a printf format."""
    if inst.opcode == Op.String:
        return not all(map(_is_debug, inst.users))
    return not _is_debug(inst)


def _is_debug(inst: Instruction) -> bool:
    return inst.opcode in opcodes.DEBUG or (
        isinstance(inst, ExtInst) and "DebugInfo" in inst.family
    )
