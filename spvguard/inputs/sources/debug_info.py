"""Rewrites the paths in a freshly compiled module, and compares modules without them."""

from __future__ import annotations

import struct
from collections.abc import Callable

from spvguard.spirv import decoder, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import DecodeError
from spvguard.spirv.header import HEADER_WORDS
from spvguard.spirv.instruction import ExtInst, Instruction


def with_strings(module: bytes, replace: Callable[[str], str]) -> bytes:
    """The module with each OpString passed through `replace`. Damage is left for the decoder."""
    offset = 4 * HEADER_WORDS
    pieces = [module[:offset]]
    while offset + 4 <= len(module):
        opcode, count = struct.unpack_from("<HH", module, offset)
        piece = module[offset : offset + 4 * count]
        if not count or len(piece) < 4 * count or opcode in opcodes.TYPES:
            break
        if opcode == Op.String and count > 2:
            old = piece[8:].partition(b"\0")[0].decode(errors="replace")
            if (new := replace(old)) != old:
                text = new.encode(errors="replace")
                text += bytes(4 - len(text) % 4)
                piece = struct.pack("<HH", opcode, 2 + len(text) // 4) + piece[4:8] + text
        pieces.append(piece)
        offset += 4 * count
    return b"".join([*pieces, module[offset:]])


def code_fingerprint(module: bytes) -> object:
    """Equal for two modules that differ only in debug information and in the numbers of ids."""
    try:
        instructions = decoder.decode(module).instructions
    except DecodeError:
        return module
    numbers: dict[Instruction, int] = {}

    def operand(value: object) -> object:
        if not isinstance(value, Instruction):
            return value
        if _is_literal(value):
            return value.opcode, operand(value.type), *value.operands
        return (numbers.setdefault(value, len(numbers)),)

    return [
        (inst.opname, inst.id and operand(inst), operand(inst.type), *map(operand, inst.operands))
        for inst in instructions
        if not (_is_debug(inst) or _is_literal(inst))
    ]


def _is_literal(inst: Instruction) -> bool:
    """Compared at each use, since debug information declares strings and constants of its own."""
    return inst.opcode in (Op.String, Op.Constant)


def _is_debug(inst: Instruction) -> bool:
    if isinstance(inst, ExtInst):
        return "DebugInfo" in inst.family
    if inst.opcode in (Op.ExtInstImport, Op.Extension):
        name = str(inst.operands[0])
        return "DebugInfo" in name or name == "SPV_KHR_non_semantic_info"
    return inst.opcode in opcodes.DEBUG
