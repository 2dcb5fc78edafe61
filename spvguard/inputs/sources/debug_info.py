"""Rewrites the paths in a freshly compiled module, and compares modules without them."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping
from typing import Final

from spvguard.spirv import decoder, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import DecodeError
from spvguard.spirv.header import HEADER_WORDS
from spvguard.spirv.instruction import ExtInst, Instruction

#: The bytes of text that glslang puts into one OpSource or OpSourceContinued.
_SOURCE_CHUNK: Final = 4 * (0xFFFF - 4) - 1


def with_strings(module: bytes, replace: Callable[[str], str], inserted: bytes = b"") -> bytes:
    """The module with each OpString passed through `replace`. Damage is left for the decoder.

    `inserted` is taken out of the embedded source text.
    """
    offset = 4 * HEADER_WORDS
    pieces = [module[:offset]]
    while offset + 4 <= len(module):
        opcode, count = struct.unpack_from("<HH", module, offset)
        piece = module[offset : offset + 4 * count]
        if not count or len(piece) < 4 * count or opcode in opcodes.TYPES:
            break
        offset += 4 * count
        if opcode == Op.String and count > 2:
            old = piece[8:].partition(b"\0")[0].decode(errors="replace")
            if (new := replace(old)) != old:
                piece = _with_text(opcode, piece[4:8], new.encode(errors="replace"))
        elif opcode == Op.Source and count > 4 and inserted:
            text, offset = _source_text(module, piece, offset)
            piece = _source_instructions(piece[4:16], text.replace(inserted, b"", 1))
            # The source comes before its headers.
            inserted = b""
        pieces.append(piece)
    return b"".join([*pieces, module[offset:]])


def with_texts(module: bytes, texts: Mapping[str, bytes]) -> bytes:
    """Embeds source files by their names, after the module's own OpSource if it has one."""
    offset, end, language = 4 * HEADER_WORDS, 0, b""
    while offset + 12 <= len(module):
        opcode, count = struct.unpack_from("<HH", module, offset)
        if not count or opcode in opcodes.TYPES:
            break
        if opcode == Op.Source:
            language = module[offset + 4 : offset + 12]
        offset += 4 * count
        end = offset if opcode in (Op.Source, Op.SourceContinued) else end
    if not language:
        return module
    [bound] = struct.unpack_from("<I", module, 12)
    added = []
    for id, (name, text) in enumerate(texts.items(), bound):
        file = struct.pack("<I", id)
        added.append(_with_text(Op.String, file, name.encode(errors="replace")))
        added.append(_source_instructions(language + file, text))
    header = module[:12] + struct.pack("<I", bound + len(texts))
    return b"".join([header, module[16:end], *added, module[end:]])


def _source_text(module: bytes, source: bytes, offset: int) -> tuple[bytes, int]:
    """The text of an OpSource with its continuations from `offset` on, and where those end."""
    chunks = [source[16:]]
    while module[offset : offset + 2] == struct.pack("<H", Op.SourceContinued):
        end = offset + 4 * max(int.from_bytes(module[offset + 2 : offset + 4], "little"), 1)
        chunks.append(module[offset + 4 : end])
        offset = end
    return b"".join(chunk.partition(b"\0")[0] for chunk in chunks), offset


def _source_instructions(operands: bytes, text: bytes) -> bytes:
    rest = range(_SOURCE_CHUNK, len(text), _SOURCE_CHUNK)
    return _with_text(Op.Source, operands, text[:_SOURCE_CHUNK]) + b"".join(
        _with_text(Op.SourceContinued, b"", text[start : start + _SOURCE_CHUNK]) for start in rest
    )


def _with_text(opcode: int, operands: bytes, text: bytes) -> bytes:
    body = operands + text + bytes(4 - len(text) % 4)
    return struct.pack("<HH", opcode, 1 + len(body) // 4) + body


def code_fingerprint(module: bytes) -> object:
    """Equal for two modules that differ only in debug information and in the numbers of ids."""
    try:
        decoded = decoder.decode(module)
    except DecodeError:
        return module
    if decoded.has_unread_code:
        return module
    instructions = decoded.instructions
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
