"""Checks the lines and columns of debug information against the embedded source text."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.rules.extensions.sets import OPENCL_DEBUG, SHADER_DEBUG
from spvguard.rules.extensions.sets.debug_topic import DEBUG_INFO
from spvguard.rules.shared.operand_shapes import (
    FIXED_UINT32,
)
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction, Refs
from spvguard.spirv.module import Module

RANGE: Final = DEBUG_INFO.rule(
    "debug-info-line-range",
    "A DebugLine starts on line 1 or later, and does not end before it starts.",
)
POSITION: Final = DEBUG_INFO.rule(
    "debug-info-position",
    "If a module embeds a source's text, every line and column given for that source exists in it.",
)

#: The position of the Source operand; the line and the column follow it.
_SOURCE_AT: Final = {
    "DebugLexicalBlock": 0,
    "DebugTypedef": 2,
    "DebugTypeEnum": 2,
    "DebugTypeComposite": 2,
    "DebugTypeMember": 2,
    "DebugFunction": 2,
    "DebugFunctionDeclaration": 2,
    "DebugGlobalVariable": 2,
    "DebugLocalVariable": 2,
    "DebugTypeTemplateParameter": 3,
}


@checks_extended(SHADER_DEBUG, "DebugLine")
def line_range(cx: Context, inst: ExtInst) -> None:
    numbers = _numbers(inst, 1, 4)
    if not numbers:
        return
    source = inst.ref(0)
    first, last, start, end = numbers
    if first == 0:
        cx.report(RANGE, inst, "DebugLine starts on line 0, but lines count from 1")
    elif last < first:
        cx.report(RANGE, inst, f"DebugLine starts on line {first}, but ends on line {last}")
    elif last == first and end < start:
        cx.report(RANGE, inst, f"DebugLine starts in column {start}, but ends in column {end}")
    elif _is_in_text(cx, inst, source, last, end):
        _is_in_text(cx, inst, source, first, start)


@checks_extended(OPENCL_DEBUG, *_SOURCE_AT)
@checks_extended(SHADER_DEBUG, *_SOURCE_AT)
def declared_position(cx: Context, inst: ExtInst) -> None:
    at = _SOURCE_AT[inst.spec.name]
    if numbers := _numbers(inst, at + 1, 2):
        _is_in_text(cx, inst, inst.ref(at), numbers[0], numbers[1])


def _numbers(inst: Instruction, start: int, count: int) -> list[int]:
    """The values of `count` operands; empty if one is invalid, which another rule reports."""
    numbers = []
    for operand in inst.operands[start : start + count]:
        number: object = operand
        if isinstance(operand, Instruction) and FIXED_UINT32.fits(operand, inst):
            number = operand.value
        if not isinstance(number, int):
            return []
        numbers.append(number)
    return numbers


def _is_in_text(cx: Context, inst: ExtInst, source: Instruction, line: int, column: int) -> bool:
    """Whether the position exists in the source; reports it if not. Line 0 means unknown."""
    lengths = cx.module.fact(_line_lengths).get(source)
    if lengths is None or line == 0:
        return True
    if line > len(lengths):
        fault = f"line {line}, but the source text ends on line {len(lengths)}"
    elif column > lengths[line - 1]:
        fault = f"column {column} of line {line}, which ends in column {lengths[line - 1]}"
    else:
        return True
    related = [(source, "the source is declared here")]
    cx.report(POSITION, inst, f"{inst.spec.name} points at {fault}", related=related)
    return False


def _line_lengths(module: Module) -> dict[Instruction, list[int]]:
    """For each DebugSource that has text: the length of each line in bytes, newline included."""
    texts: dict[Instruction, list[str]] = {}
    pieces: list[str] = []
    for inst in module.all(*opcodes.EXTENDED):
        if isinstance(inst, ExtInst) and inst.family in (OPENCL_DEBUG, SHADER_DEBUG):
            if inst.spec.name == "DebugSource":
                pieces = texts[inst] = _strings(inst.refs[1:2])
            elif inst.spec.name == "DebugSourceContinued":
                pieces += _strings(inst.ids(1))
    return {
        source: [len(line) + 1 for line in "".join(text).encode(errors="replace").split(b"\n")]
        for source, text in texts.items()
        if text
    }


def _strings(operands: Refs) -> list[str]:
    return [operand.string(0) for operand in operands if operand.opcode == Op.String]
