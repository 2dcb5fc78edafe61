"""The lines and columns of debug information, against the source text in the module."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.rules.extensions.sets import OPENCL_DEBUG, SHADER_DEBUG
from spvguard.rules.extensions.sets.debug_topic import DEBUG_INFO
from spvguard.rules.shared.operand_roles import PLAIN_UINT32
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module

RANGE: Final = DEBUG_INFO.rule(
    "debug-info-line-range", "A DebugLine starts on line 1 or later, and ends no earlier than that."
)
POSITION: Final = DEBUG_INFO.rule(
    "debug-info-position",
    "Where a module holds the text of a source, each line and column given for it is in that text.",
)

#: Which operand is the source; the line and the column follow it.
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
    numbers = _numbers(inst.operands[1:5])
    if not numbers:
        return
    first, last, start, end = numbers
    if first == 0:
        cx.report(RANGE, inst, "DebugLine starts on line 0, but lines count from 1")
    elif last < first:
        cx.report(RANGE, inst, f"DebugLine starts on line {first}, but ends on line {last}")
    elif last == first and end < start:
        cx.report(RANGE, inst, f"DebugLine starts in column {start}, but ends in column {end}")
    elif _is_in_text(cx, inst, inst.operands[0], last, end):
        _is_in_text(cx, inst, inst.operands[0], first, start)


@checks_extended(OPENCL_DEBUG, *_SOURCE_AT)
@checks_extended(SHADER_DEBUG, *_SOURCE_AT)
def declared_position(cx: Context, inst: ExtInst) -> None:
    at = _SOURCE_AT[inst.spec.name]
    if numbers := _numbers(inst.operands[at + 1 : at + 3]):
        _is_in_text(cx, inst, inst.operands[at], numbers[0], numbers[1])


def _numbers(operands: list[Instruction | int]) -> list[int]:
    """Empty if one is no constant of the right type, which another rule reports."""
    numbers = [
        each if isinstance(each, int) else each.value
        for each in operands
        if isinstance(each, int) or PLAIN_UINT32.accepts(each)
    ]
    return numbers if len(numbers) == len(operands) else []


def _is_in_text(cx: Context, inst: ExtInst, source: Instruction, line: int, column: int) -> bool:
    """Reports the position if it is not. Line 0 stands for an unknown place."""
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
    """For each DebugSource that has text: the bytes of each line, with one for its end."""
    texts: dict[Instruction, list[str]] = {}
    pieces: list[str] = []
    for inst in module.all(*opcodes.EXTENDED):
        if isinstance(inst, ExtInst) and inst.family in (OPENCL_DEBUG, SHADER_DEBUG):
            if inst.spec.name == "DebugSource":
                pieces = texts[inst] = _strings(inst.operands[1:2])
            elif inst.spec.name == "DebugSourceContinued":
                pieces += _strings(inst.operands[:1])
    return {
        source: [len(line) + 1 for line in "".join(text).encode(errors="replace").split(b"\n")]
        for source, text in texts.items()
        if text
    }


def _strings(operands: list[Instruction]) -> list[str]:
    return [each.operands[0] for each in operands if each.opcode == Op.String]
