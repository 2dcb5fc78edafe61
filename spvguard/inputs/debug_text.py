"""Reads the source text that a module embeds, without decoding the module."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import AssemblyError
from spvguard.spirv.header import HEADER_BYTES, has_magic, word_format

_BEFORE_NAMES: Final = opcodes.EXECUTION_MODES | opcodes.named(
    "Capability Extension ExtInstImport MemoryModel SamplerImageAddressingModeNV EntryPoint "
    "String Source SourceContinued SourceExtension"
)
_CARRIERS: Final = opcodes.named("ExtInstImport String Source SourceContinued ExtInst")
_DEBUG_SETS: Final = (b"NonSemantic.Shader.DebugInfo.", b"OpenCL.DebugInfo.100")
_DEBUG_SOURCE: Final = 35
_DEBUG_SOURCE_CONTINUED: Final = 102
_ASSEMBLY_WITH_FILES: Final = r"OpSource\s+\w+\s+\w+\s+%|DebugSource\s+%|OpLine\s+%"


def named_files(content: bytes | str) -> dict[bytes, bytes]:
    """Each string that may name a file, with the file's text if that is embedded.

    A broken module gives what can be read.
    """
    binary = _assembled(content) if isinstance(content, str) else content
    if not (has_magic(binary) and _has_strings(binary)):
        return {}
    strings: dict[bytes, bytes] = {}
    debug_sets: set[bytes] = set()
    files: list[tuple[bytes, list[bytes]]] = []
    # An id is kept as its four bytes. The operands are: for OpSource, the language, version, file
    # and text; for OpExtInst, the type, result, set, number and arguments.
    for opcode, operands in _carriers(binary, debug_sets):
        if opcode == Op.String:
            strings[operands[:4]] = _string(operands[4:])
        elif opcode == Op.ExtInstImport and operands.startswith(_DEBUG_SETS, 4):
            debug_sets.add(operands[:4])
        elif opcode == Op.Source and len(operands) > 12:
            files.append((strings.get(operands[8:12], b""), [_string(operands[12:])]))
        elif opcode == Op.SourceContinued and files:
            files[-1][1].append(_string(operands))
        elif opcode == Op.ExtInst and operands[8:12] in debug_sets:
            number = int.from_bytes(operands[12:16], "little")
            if number == _DEBUG_SOURCE:
                name = strings.get(operands[16:20], b"")
                files.append((name, [strings.get(operands[20:24], b"")]))
            elif number == _DEBUG_SOURCE_CONTINUED and files:
                files[-1][1].append(strings.get(operands[16:20], b""))
    # A module could join one string any number of times. No compiler comes near this bound.
    if sum(len(part) for _, parts in files for part in parts) > 8 * len(binary):
        return {}
    names = [name for name in strings.values() if b"." in name and b"\n" not in name]
    texts = {name: b"".join(parts) for name, parts in files if name and parts[0]}
    return dict.fromkeys(names, b"") | texts


def _has_strings(binary: bytes) -> bool:
    """A quick test for OpString. It runs on every module, and most have none."""
    unpack, offset, last = word_format(binary).unpack_from, HEADER_BYTES, len(binary) - 4
    while offset <= last:
        (first,) = unpack(binary, offset)
        if first & 0xFFFF == Op.String:
            return True
        if first & 0xFFFF not in _BEFORE_NAMES or first <= 0xFFFF:
            break
        offset += 4 * (first >> 16)
    return False


def _carriers(binary: bytes, debug_sets: set[bytes]) -> Iterator[tuple[int, bytes]]:
    """The instructions that can carry text, with their operands as little-endian words.

    It stops after the debug strings, or at the first function if the caller has meanwhile added
    to `debug_sets`.
    """
    word = word_format(binary)
    offset, last = HEADER_BYTES, len(binary) - 4
    while offset <= last:
        length, opcode = divmod(word.unpack_from(binary, offset)[0], 1 << 16)
        end = offset + 4 * length
        is_past = opcode == Op.Function if debug_sets else opcode not in _BEFORE_NAMES
        if is_past or not offset < end <= len(binary):
            return
        if opcode in _CARRIERS:
            operands = binary[offset + 4 : end]
            yield opcode, operands if word.format == "<I" else _byte_swapped(operands)
        offset = end


def _assembled(text: str) -> bytes:
    if "OpString" in text and re.search(_ASSEMBLY_WITH_FILES, text):
        from spvguard.spirv import assembler

        with suppress(AssemblyError):
            return array("I", assembler.assemble(text, (1, 0)).words).tobytes()
    return b""


def _byte_swapped(data: bytes) -> bytes:
    words = array("I", data)
    words.byteswap()
    return words.tobytes()


def _string(operands: bytes) -> bytes:
    return operands.partition(b"\0")[0]
