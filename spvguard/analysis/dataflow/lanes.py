"""Constant folding for several invocations at once, with one lane for each."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any, Final

from spvguard.analysis.constants import operations
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction, Type
from spvguard.spirv.numbers import wrap

#: What one invocation has. An integer is unsigned, whatever its type. None is unknown.
Lane = int | float | None
#: A list with one value for each invocation, or the value that all of them have.
Lanes = Lane | list[Lane]

_LOGIC: Final = opcodes.named("LogicalAnd LogicalOr All Any Select")
_CLAMPS: Final = frozenset(["UMin", "UMax", "UClamp", "SMin", "SMax", "SClamp", "SAbs"])
_ON_FLOATS: Final[dict[str, Callable[..., float]]] = {
    # These are exact on every device.
    "Floor": math.floor,
    "Ceil": math.ceil,
    "Trunc": math.trunc,
    "RoundEven": round,
    "Fract": lambda x: x - math.floor(x),
    "FAbs": abs,
    "FMin": min,
    "FMax": max,
    "FClamp": lambda x, low, high: min(max(x, low), high),
    "Fma": lambda a, b, c: a * b + c,
    # A device may be off in the last bits. The true value is what a stride or a count relies on.
    "Exp2": lambda x: math.pow(2.0, x),
    "Log2": math.log2,
    "Pow": lambda x, y: math.pow(x, y) if x > 0 else math.nan,
}
#: Each takes an unsigned number and its width.
_ON_BITS: Final[dict[str, Callable[[int, int], int]]] = {
    "OpBitCount": lambda x, _: x.bit_count(),
    "OpBitReverse": lambda x, width: int(f"{x:0{width}b}"[::-1], 2),
    "FindILsb": lambda x, _: (x & -x).bit_length() - 1,
    "FindUMsb": lambda x, _: x.bit_length() - 1,
    "FindSMsb": lambda x, width: min(x, (1 << width) - 1 - x).bit_length() - 1,
}
_FUNCTIONS: Final = frozenset([*_CLAMPS, *_ON_FLOATS, *_ON_BITS])
_COMPUTABLE: Final = (
    operations.COMPONENTWISE
    | _LOGIC
    | opcodes.named("BitFieldUExtract BitFieldInsert BitCount BitReverse VectorTimesScalar")
)
_BIT_FIELDS: Final = (Op.BitFieldUExtract, Op.BitFieldInsert)


def is_computable(inst: Instruction) -> bool:
    if isinstance(inst, ExtInst):
        return inst.family == "GLSL.std.450" and inst.spec.name in _FUNCTIONS
    return inst.opcode in _COMPUTABLE


def tolerates_unknown(inst: Instruction) -> bool:
    """Whether the result can be known although an operand is not."""
    return inst.opcode in _LOGIC


def compute(inst: Instruction, operands: list[Lanes]) -> Lanes:
    """One scalar of the result of a computable instruction."""
    opcode = inst.opcode
    if opcode in (Op.LogicalAnd, Op.All, Op.LogicalOr, Op.Any):
        is_conjunction = opcode in (Op.LogicalAnd, Op.All)
        result: Lanes = is_conjunction
        for operand in operands:
            result = both(result, operand) if is_conjunction else either(result, operand)
        return result
    if len(operands) != len(inst.refs):
        return None
    if opcode == Op.Select:
        return select(*operands)
    if opcode in _BIT_FIELDS:
        return each_lane(_bit_field(inst.type.width), operands)
    if inst.spec.name in _ON_FLOATS:
        return each_lane(_on_floats(inst.spec.name, inst.type.component), operands)
    if inst.spec.name in _ON_BITS:
        return each_lane(_on_bits(inst.spec.name, inst.refs[0].type.width), operands)
    if isinstance(inst, ExtInst):
        return each_lane(_clamp(inst.spec.name, inst.type.width), operands)
    source = inst.refs[0].type.component
    if source.is_int and len(operands) == 2:
        return _binary(opcode, source.width, operands[0], operands[1])
    result_type, types = inst.type.component, [operand.type.component for operand in inst.refs]
    scalar_opcode = Op.FMul if opcode == Op.VectorTimesScalar else opcode

    def apply(*values: Lane) -> Lane:
        return unsigned(
            operations.apply(scalar_opcode, result_type, types, values), inst.type.width
        )

    return each_lane(apply, operands)


def unsigned(value: object, width: int) -> Lane:
    """A scalar constant in the form of a lane."""
    if isinstance(value, (bool, float)):
        return value
    return wrap(value, width, signed=False) if isinstance(value, int) else None


def _binary(opcode: int, width: int, left: Lanes, right: Lanes) -> Lanes:
    function = operations.on_integers(opcode, width)
    if isinstance(left, int) and isinstance(right, int):
        return function(left, right)
    varying = left if isinstance(left, list) else right
    count = len(varying) if isinstance(varying, list) else 1
    lefts, rights = spread(left, count), spread(right, count)
    if None not in lefts and None not in rights and (plain := _plain(opcode, width, lefts, rights)):
        return packed(plain)
    results: list[Lane] = []
    for lane, first in enumerate(lefts):
        second = rights[lane]
        if isinstance(first, int) and isinstance(second, int):
            results.append(function(first, second))
        else:
            results.append(None)
    return packed(results)


def _plain(opcode: int, width: int, lefts: list[Any], rights: list[Any]) -> list[Lane] | None:
    """A quicker way to the results, if no operand has its sign bit set."""
    operation = operations.on_small_integers(opcode, width, rights)
    if operation is None or (max(lefts) | max(rights)) >> width - 1:
        return None
    results: list[Any] = list(map(operation, lefts, rights))
    if min(results) < 0 or max(results) >> width:
        mask = (1 << width) - 1
        return [result & mask for result in results]
    return results


@cache
def _clamp(name: str, width: int) -> Callable[..., Lane]:
    def apply(*values: Lane) -> Lane:
        numbers = [
            wrap(operand, width, name[0] == "S") for operand in values if isinstance(operand, int)
        ]
        if len(numbers) < len(values):
            return None
        if name == "SAbs":
            return abs(numbers[0])
        if name.endswith("Clamp"):
            return unsigned(min(max(numbers[:2]), numbers[-1]), width)
        return unsigned(min(numbers) if name.endswith("Min") else max(numbers), width)

    return apply


def _on_floats(name: str, type: Type) -> Callable[..., Lane]:
    def apply(*values: Lane) -> Lane:
        if not all(isinstance(value, float) and math.isfinite(value) for value in values):
            return None
        try:
            result = float(_ON_FLOATS[name](*values))
        except (OverflowError, ValueError):
            return None
        return None if math.isnan(result) else operations.apply(Op.FConvert, type, [type], [result])

    return apply


@cache
def _on_bits(name: str, width: int) -> Callable[..., Lane]:
    def apply(value: Lane) -> Lane:
        return unsigned(_ON_BITS[name](value, width), width) if isinstance(value, int) else None

    return apply


@cache
def _bit_field(width: int) -> Callable[..., Lane]:
    """Extracts a field if it gets three operands, and inserts one if it gets four."""

    def apply(*values: Lane) -> Lane:
        numbers = [value for value in values if isinstance(value, int)]
        if len(numbers) < len(values) or numbers[-2] + numbers[-1] > width:
            return None
        offset, mask = numbers[-2], (1 << numbers[-1]) - 1
        if len(numbers) == 3:
            return numbers[0] >> offset & mask
        return numbers[0] & ~(mask << offset) | (numbers[1] & mask) << offset

    return apply


def of_lane(lanes: Lanes, lane: int) -> Lane:
    return lanes[lane] if isinstance(lanes, list) else lanes


def each_lane(function: Callable[..., Lane], operands: list[Lanes]) -> Lanes:
    count = max([len(operand) for operand in operands if isinstance(operand, list)], default=0)
    if not count:
        return function(*operands)
    return packed(list(map(function, *[spread(operand, count) for operand in operands])))


def spread(lanes: Lanes, count: int) -> list[Lane]:
    return lanes if isinstance(lanes, list) else [lanes] * count


def packed(lanes: list[Lane]) -> Lanes:
    return lanes[0] if lanes.count(lanes[0]) == len(lanes) else lanes


def select(condition: Lanes, if_true: Lanes, if_false: Lanes) -> Lanes:
    if isinstance(condition, bool):
        return if_true if condition else if_false
    if isinstance(condition, list):
        thens, elses = spread(if_true, len(condition)), spread(if_false, len(condition))
        return packed([_choose(test, thens[n], elses[n]) for n, test in enumerate(condition)])
    if not isinstance(if_true, list) and not isinstance(if_false, list):
        return _choose(condition, if_true, if_false)
    return each_lane(_choose, [condition, if_true, if_false])


def _choose(condition: Lane, if_true: Lane, if_false: Lane) -> Lane:
    if condition is None:
        return if_true if if_true == if_false else None
    return if_true if condition else if_false


def equal(lanes: Lanes, number: int) -> Lanes:
    return packed([None if lane is None else lane == number for lane in spread(lanes, 1)])


def both(first: Lanes, second: Lanes) -> Lanes:
    if second is True or first is False:
        return first
    return second if first is True else select(first, second, False)


def either(first: Lanes, second: Lanes) -> Lanes:
    return select(first, True, second)


def negated(condition: Lanes) -> Lanes:
    return select(condition, False, True)
