"""Finds modules among other bytes, by their header and the lengths of their instructions."""

import re
from itertools import pairwise
from typing import Final, NamedTuple

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.header import HEADER_BYTES, has_magic, word_format

_FIRST_CAPABILITY: Final = 2 << 16 | Op.Capability
_FUNCTION_WORDS: Final = 5
_MAGIC: Final = re.compile(rb"\x03\x02\x23\x07|\x07\x23\x02\x03")
#: The last word of a header, some OpCapability, and OpExtension, OpExtInstImport or OpMemoryModel.
_AFTER_HEADER: Final = re.compile(
    rb"\0\0\0\0(?:\x11\0\x02\0..\0\0){1,200}[\x0a\x0b\x0e]\0[\x03-\x20]\0", re.DOTALL
)
_MEMORY_MODEL: Final = (3 << 16 | Op.MemoryModel).to_bytes(4, "little")
_FUNCTION_STARTS: Final = opcodes.named("Function GraphARM")
_FUNCTION_ENDS: Final = opcodes.named("FunctionEnd GraphEndARM")
_AFTER_FUNCTIONS: Final = opcodes.LINES | opcodes.EXTENDED | {Op.GraphEntryPointARM}


class ModuleSpan(NamedTuple):
    start: int
    end: int


def spans_in(data: bytes) -> list[ModuleSpan]:
    """Where each module starts and ends. A damaged one includes its damage, so it cannot decode."""
    magic_numbers = (match.start() for match in _MAGIC.finditer(data))
    starts = [offset for offset in magic_numbers if _starts_module(data, offset)]
    return [
        ModuleSpan(start, _end(data, start, limit))
        for start, limit in pairwise([*starts, len(data)])
    ]


def headless(data: bytes, spans: list[ModuleSpan]) -> list[int]:
    """Where, outside the spans, the first instructions of a module follow a damaged header."""
    edges = [0, *(edge for span in spans for edge in span), len(data)]
    found = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        # Searching for the plain word first keeps a large container of other data cheap.
        if data.find(_MEMORY_MODEL, start, end) >= 0 and (
            match := _AFTER_HEADER.search(data, start, end)
        ):
            found.append(match.start() + 4)
    return found


def is_version(word: int) -> bool:
    return word & 0xFFFF_00FF == 0x0001_0000


def _starts_module(data: bytes, start: int) -> bool:
    """Distinguishes a module from a constant or a pixel that happens to equal the magic number."""
    head = data[start : start + HEADER_BYTES + 4]
    if len(head) < HEADER_BYTES + 4 or not has_magic(head):
        return False
    _, version, _, bound, schema, first = (word for (word,) in word_format(head).iter_unpack(head))
    if first == _FIRST_CAPABILITY:
        return True
    return is_version(version) and bound > 0 and schema == 0 and _is_instruction(first)


def _is_instruction(first_word: int) -> bool:
    length, opcode = divmod(first_word, 1 << 16)
    entry = grammar.INSTRUCTIONS.get(opcode)
    if entry is None or opcode == Op.Nop:
        return False
    return length >= entry.head + entry.fewest_operands


def _end(data: bytes, start: int, limit: int) -> int:
    """A module does not state its size, so this is the last place at which it is complete."""
    read = word_format(data, start).unpack_from
    offset = complete_at = start + HEADER_BYTES
    has_function = in_function = has_entry_point = False
    all_known = True
    while offset + 4 <= limit:
        (word,) = read(data, offset)
        length, opcode = divmod(word, 1 << 16)
        end = offset + 4 * length
        if length == 0 or end > limit:
            in_function |= word == _FUNCTION_WORDS << 16 | Op.Function
            break
        if in_function:
            in_function = opcode not in _FUNCTION_ENDS
            complete_at, all_known = end, True
        elif not _is_instruction(word):
            # The container's own data, unless a function turns up after it.
            all_known = False
        elif opcode in _FUNCTION_STARTS and (all_known or length == _FUNCTION_WORDS):
            has_function = in_function = True
        elif all_known:
            has_entry_point |= opcode == Op.EntryPoint
            follows_on = offset == complete_at and opcode in _AFTER_FUNCTIONS
            if not has_function or follows_on or end == len(data):
                complete_at = end
        offset = end
    if in_function or (has_entry_point and not has_function):
        # It is cut off or damaged. Include the word that stopped the walk.
        return min(offset + 4, limit)
    return complete_at
