"""Arithmetic on ranges of 32-bit integers."""

from __future__ import annotations

from typing import Final

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

#: The least and the greatest value, as signed numbers.
Range = tuple[int, int]

# The operations that put an upper limit on any data.
MINIMA: Final = frozenset(["UMin", "SMin", "FMin"])
CLAMPS: Final = frozenset(["UClamp", "SClamp", "FClamp"])
REMAINDERS: Final = (Op.UMod, Op.SMod)

_LIMIT: Final = 1 << 31
#: Any integer.
WIDE: Final[Range] = (-_LIMIT, _LIMIT)


def fits(estimate: Range | None, length: int) -> bool:
    """Whether an index is in bounds. None, for run-time data, counts as in bounds."""
    return estimate is None or (estimate[0] >= 0 and estimate[1] < length)


def union(ranges: list[Range | None]) -> Range | None:
    """The range that covers all those that are known."""
    found: Range | None = None
    for bounds in ranges:
        if bounds is not None:
            found = (min(found[0], bounds[0]), max(found[1], bounds[1])) if found else bounds
    return found


def checked(bounds: Range) -> Range:
    """WIDE if a value in the range would overflow."""
    return bounds if bounds[0] > -_LIMIT and bounds[1] < _LIMIT else WIDE


def result(opcode: int, left: Range, right: Range) -> Range:
    """The range of a binary operation's result."""
    return checked(_arithmetic(opcode, left, right))


def _arithmetic(opcode: int, left: Range, right: Range) -> Range:
    if opcode == Op.IAdd:
        return left[0] + right[0], left[1] + right[1]
    if opcode == Op.ISub:
        return left[0] - right[1], left[1] - right[0]
    if opcode == Op.IMul:
        corners = [a * b for a in left for b in right]
        return min(corners), max(corners)
    if right[0] < 0:
        return WIDE
    if opcode == Op.BitwiseAnd:
        return 0, min(left[1], right[1]) if left[0] >= 0 else right[1]
    if opcode in (Op.UMod, Op.SMod):
        return 0, min(left[1], right[1] - 1) if left[0] >= 0 else right[1] - 1
    if left[0] < 0:
        return WIDE
    if opcode in (Op.UDiv, Op.SDiv) and right[0] > 0:
        return left[0] // right[1], left[1] // right[0]
    if opcode in (Op.ShiftRightLogical, Op.ShiftRightArithmetic):
        return left[0] >> right[1], left[1] >> right[0]
    if opcode == Op.ShiftLeftLogical and right[1] < _LIMIT.bit_length():
        return left[0] << right[0], left[1] << right[1]
    if opcode in (Op.BitwiseOr, Op.BitwiseXor):
        return 0, (1 << max(left[1], right[1]).bit_length()) - 1
    return WIDE


def limits_data(inst: Instruction) -> bool:
    name = inst.spec.name
    return name in MINIMA or name in CLAMPS or inst.opcode in REMAINDERS
