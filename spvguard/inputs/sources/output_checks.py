"""What must be known of a compiler's output before it is taken for the source's module."""

from __future__ import annotations

from typing import NamedTuple

from spvguard.spirv.enums import Op
from spvguard.spirv.header import HEADER_WORDS


class Outline(NamedTuple):
    #: A compiler that runs out of disk space may still report success.
    is_whole: bool
    has_entry_point: bool


def outline_of(module: bytes) -> Outline:
    if len(module) % 4:
        return Outline(False, False)
    words = memoryview(module).cast("I")
    entry_points, functions, called = set(), set(), set()
    position, has_memory_model, is_in_function = HEADER_WORDS, False, False
    while position < len(words):
        count, opcode = words[position] >> 16, words[position] & 0xFFFF
        if not count or position + count > len(words):
            return Outline(False, False)
        if opcode == Op.MemoryModel:
            has_memory_model = True
        elif opcode == Op.EntryPoint and count > 2:
            entry_points.add(words[position + 2])
        elif opcode == Op.Function and count > 2:
            functions.add(words[position + 2])
            is_in_function = True
        elif opcode == Op.FunctionEnd:
            is_in_function = False
        elif opcode == Op.FunctionCall and count > 3:
            called.add(words[position + 3])
        position += count
    is_whole = has_memory_model and not is_in_function and entry_points | called <= functions
    return Outline(is_whole, bool(entry_points))


def entry_point_names(module: bytes) -> set[bytes]:
    """Of a whole module. Slang calls each `main`, and keeps the function's name in OpName."""
    words = memoryview(module).cast("I")
    functions, names = set(), set()
    position = HEADER_WORDS
    while position < len(words) and (opcode := words[position] & 0xFFFF) != Op.Function:
        end = position + (words[position] >> 16)
        if opcode == Op.EntryPoint and end > position + 3:
            functions.add(words[position + 2])
            names.add(words[position + 3 : end].tobytes())
        elif opcode == Op.Name and end > position + 2 and words[position + 1] in functions:
            names.add(words[position + 2 : end].tobytes())
        position = end
    return {name.partition(b"\0")[0] for name in names}
