"""Folds arithmetic, comparisons and conversions on scalars. An undefined result is None."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Final

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.numbers import float_format, wrap

#: A bool counts as an int.
Scalar = int | float
_Table = dict[int, Callable[..., Scalar]]


def _quotient(dividend: int, divisor: int) -> int:
    return abs(dividend) // abs(divisor) * (-1 if (dividend < 0) != (divisor < 0) else 1)


def _quantized(value: float) -> float:
    half = float_format([16])
    assert half is not None
    rounded = half.value(half.bits(value))
    return math.copysign(0.0, value) if abs(rounded) < 2**-14 else rounded


# The operations, by how they read their operands.
_ON_UNSIGNED: Final[_Table] = {
    Op.UConvert: operator.pos,
    Op.ConvertUToF: operator.pos,
    Op.Not: operator.invert,
    Op.IAdd: operator.add,
    Op.ISub: operator.sub,
    Op.IMul: operator.mul,
    Op.UDiv: operator.floordiv,
    Op.UMod: operator.mod,
    Op.ShiftLeftLogical: operator.lshift,
    Op.ShiftRightLogical: operator.rshift,
    Op.BitwiseOr: operator.or_,
    Op.BitwiseAnd: operator.and_,
    Op.BitwiseXor: operator.xor,
    Op.IEqual: operator.eq,
    Op.INotEqual: operator.ne,
    Op.ULessThan: operator.lt,
    Op.ULessThanEqual: operator.le,
    Op.UGreaterThan: operator.gt,
    Op.UGreaterThanEqual: operator.ge,
}
_ON_SIGNED: Final[_Table] = {
    Op.SConvert: operator.pos,
    Op.ConvertSToF: operator.pos,
    Op.SNegate: operator.neg,
    Op.SDiv: _quotient,
    Op.SRem: lambda a, b: a - b * _quotient(a, b),
    Op.SMod: operator.mod,
    Op.ShiftRightArithmetic: operator.rshift,
    Op.SLessThan: operator.lt,
    Op.SLessThanEqual: operator.le,
    Op.SGreaterThan: operator.gt,
    Op.SGreaterThanEqual: operator.ge,
}
_ON_FLOATS: Final[_Table] = {
    Op.FConvert: operator.pos,
    Op.ConvertFToS: math.trunc,
    Op.ConvertFToU: math.trunc,
    Op.QuantizeToF16: _quantized,
    Op.FNegate: operator.neg,
    Op.FAdd: operator.add,
    Op.FSub: operator.sub,
    Op.FMul: operator.mul,
    Op.FDiv: operator.truediv,
    Op.FRem: math.fmod,
    Op.FMod: operator.mod,
    Op.FOrdEqual: operator.eq,
    Op.FUnordNotEqual: operator.ne,
    Op.FOrdLessThan: operator.lt,
    Op.FOrdLessThanEqual: operator.le,
    Op.FOrdGreaterThan: operator.gt,
    Op.FOrdGreaterThanEqual: operator.ge,
}
_ON_BOOLS: Final[_Table] = {
    Op.LogicalOr: operator.or_,
    Op.LogicalAnd: operator.and_,
    Op.LogicalNot: operator.not_,
    Op.LogicalEqual: operator.eq,
    Op.LogicalNotEqual: operator.ne,
}
_SHIFTS: Final = (Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic)
_SIGNED_DIVISIONS: Final = (Op.SDiv, Op.SRem, Op.SMod)
_DIVISIONS: Final = (*_SIGNED_DIVISIONS, Op.UDiv, Op.UMod)
#: Wider integers are not folded.
_WIDEST: Final = 1024

COMPONENTWISE: Final = frozenset([*_ON_UNSIGNED, *_ON_SIGNED, *_ON_FLOATS, *_ON_BOOLS, Op.Bitcast])


def apply(
    opcode: int, result: Type, types: Sequence[Type], values: Sequence[object]
) -> Scalar | None:
    """The result of an opcode of COMPONENTWISE for scalars of these types."""
    if opcode in (Op.LogicalAnd, Op.LogicalOr) and result.is_bool:
        deciding = opcode == Op.LogicalOr
        if any(value is deciding for value in values):
            return deciding
    scalars = [operand for operand in values if isinstance(operand, (int, float))]
    if len(scalars) != len(types) or not all(map(_is_of, types, scalars)):
        return None
    if opcode == Op.Bitcast:
        bits = to_bits(types[0], scalars[0])
        return None if bits is None or types[0].width != result.width else from_bits(result, bits)
    table = _ON_BOOLS if types[0].is_bool else _ON_FLOATS
    if types[0].is_int:
        table = _ON_SIGNED if opcode in _ON_SIGNED else _ON_UNSIGNED
    if opcode not in table or any(type.opcode != types[0].opcode for type in types):
        return None
    if types[0].is_int:
        pairs = zip(types, scalars, strict=True)
        integers = [wrap(int(value), type.width, table is _ON_SIGNED) for type, value in pairs]
        if _is_undefined(opcode, types[0].width, integers):
            return None
        scalars = list(integers)
    try:
        exact = table[opcode](*scalars)
    except (ArithmeticError, ValueError):
        return None
    if opcode in (Op.ConvertFToS, Op.ConvertFToU) and not (
        _is_of(result, 0) and exact == wrap(int(exact), result.width, opcode == Op.ConvertFToS)
    ):
        return None
    return _stored(result, exact)


@cache
def on_integers(opcode: int, width: int) -> Callable[[int, int], Scalar | None]:
    """A faster `apply` for two integer operands. Operands and result are unsigned."""
    is_signed = opcode in _ON_SIGNED
    operation = _ON_SIGNED[opcode] if is_signed else _ON_UNSIGNED.get(opcode)
    mask = (1 << min(width, _WIDEST)) - 1
    is_partial = opcode in _SHIFTS or opcode in _DIVISIONS

    # The compiled build would turn a bool into 0 or 1 wherever its static type is just `int`.
    def compute(left: int, right: int) -> Scalar | None:
        if is_signed:
            left, right = wrap(left, width, True), wrap(right, width, True)
        if operation is None or (is_partial and _is_undefined(opcode, width, (left, right))):
            return None
        exact = operation(left, right)
        if isinstance(exact, bool):
            return exact
        return int(exact) & mask

    return compute


def on_small_integers(opcode: int, width: int, rights: list[int]) -> Callable[..., Scalar] | None:
    """The bare operation, for operands without a sign bit; None if a result may be undefined."""
    if opcode in _SHIFTS and max(rights) >= width:
        return None
    if opcode in _DIVISIONS and 0 in rights:
        return None
    return _ON_UNSIGNED.get(opcode) or _ON_SIGNED.get(opcode)


def _is_undefined(opcode: int, width: int, values: Sequence[int]) -> bool:
    if opcode in _SHIFTS:
        return not 0 <= values[1] < width
    if opcode in _DIVISIONS and values[1] == 0:
        return True
    return opcode in _SIGNED_DIVISIONS and values[0] == -1 << width - 1 and values[1] == -1


def _is_of(type: Type, value: object) -> bool:
    if isinstance(value, bool):
        return type.is_bool
    if isinstance(value, int):
        return type.is_int and 0 < type.width <= _WIDEST
    return type.is_float and isinstance(value, float)


def _stored(type: Type, exact: Scalar) -> Scalar | None:
    """The result as its type holds it: wrapped around, or rounded to nearest even."""
    if type.is_float and (format := float_format(type.literals())):
        if isinstance(exact, float):
            return format.value(format.bits(exact))
        magnitude = min(format.magnitude(abs(exact), 0, nearest=True), format.beyond_finite)
        return math.copysign(format.value(magnitude), -(exact < 0))
    if not _is_of(type, exact):
        return None
    return wrap(int(exact), type.width, type.signed) if type.is_int else exact


def to_bits(type: Type, value: object) -> int | None:
    """The encoding of a scalar number."""
    if not isinstance(value, (int, float)):
        return None
    if type.is_int:
        return wrap(int(value), type.width, signed=False)
    format = float_format(type.literals()) if type.is_float else None
    return format.bits(value) if format and not math.isnan(value) else None


def from_bits(type: Type, bits: int) -> Scalar | None:
    """The scalar number that has this encoding."""
    if type.is_int:
        return wrap(bits, type.width, type.signed)
    format = float_format(type.literals()) if type.is_float else None
    return format.value(bits) if format else None
