"""Evaluates scalar instructions, and knows the ranges of those that bound their result."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import Final

from spvguard.analysis.dataflow import lanes
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.interface.builtins import named
from spvguard.spirv.enums import BuiltIn
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.numbers import wrap

#: The least and the greatest value. Integers are signed.
Span = tuple[float, float]

#: One search takes about this many steps at most.
LONGEST_SEARCH: Final = 160
#: Below this many operations, a part of an operand is an unknown of its own.
DEEPEST_DEMAND: Final = 12

_SINGLE: Final = struct.Struct("f")
#: NaN is never tried, so ordered and unordered comparisons are alike.
_FUNCTIONS: Final[dict[str, Callable[[list[float]], Lane]]] = {
    "FMin": min,
    "NMin": min,
    "FMax": max,
    "NMax": max,
    "FAbs": lambda x: abs(x[0]),
    "FSign": lambda x: float((x[0] > 0) - (x[0] < 0)),
    "Floor": lambda x: x[0] // 1.0,
    "Ceil": lambda x: -(-x[0] // 1.0),
    "Round": lambda x: (x[0] + 0.5) // 1.0,
    "RoundEven": lambda x: round(x[0], 0),
    "Trunc": lambda x: math.modf(x[0])[1],
    "Step": lambda x: float(x[1] >= x[0]),
    "FClamp": lambda x: min(max(x[0], x[1]), x[2]),
    "NClamp": lambda x: min(max(x[0], x[1]), x[2]),
    "FMix": lambda x: x[0] + (x[1] - x[0]) * x[2],
    "Fma": lambda x: x[0] * x[1] + x[2],
    # The constant folder has these too, but its exact rounding takes ten times as long.
    "OpFAdd": lambda x: x[0] + x[1],
    "OpFSub": lambda x: x[0] - x[1],
    "OpFMul": lambda x: x[0] * x[1],
    "OpFDiv": lambda x: x[0] / x[1],
    "OpFOrdNotEqual": lambda x: x[0] != x[1],
    "OpFUnordEqual": lambda x: x[0] == x[1],
    "OpFUnordLessThan": lambda x: x[0] < x[1],
    "OpFUnordLessThanEqual": lambda x: x[0] <= x[1],
    "OpFUnordGreaterThan": lambda x: x[0] > x[1],
    "OpFUnordGreaterThanEqual": lambda x: x[0] >= x[1],
}
#: Functions whose results cover this range, unless their argument hardly varies.
_SPANS: Final[dict[str, Span]] = {
    "Fract": (0.0, 0.999),
    "SmoothStep": (0.0, 1.0),
    "Step": (0.0, 1.0),
    "Sin": (-0.999, 0.999),
    "Cos": (-0.999, 0.999),
}
#: Two unit vectors can point in any direction. Not Final: mypyc misreads a final tuple of floats.
COSINE: Span = (-0.999, 0.999)
_CLAMPS: Final = frozenset(["FClamp", "NClamp", "SClamp", "UClamp"])
_REMAINDERS: Final = frozenset(["OpUMod", "OpSMod", "OpFMod"])
_IDS: Final = named(
    "LocalInvocationId LocalInvocationIndex GlobalInvocationId WorkgroupId VertexIndex "
    "SubgroupLocalInvocationId InvocationId LaunchIdKHR"
)


def is_evaluable(inst: Instruction) -> bool:
    return inst.spec.name in _FUNCTIONS or lanes.is_computable(inst)


def evaluate(inst: Instruction, operands: list[Lane]) -> Lane:
    """One scalar of the result; None if that is undefined."""
    function = _FUNCTIONS.get(inst.spec.name)
    if function is None:
        result = lanes.compute(inst, [*operands])
        return None if isinstance(result, list) else result
    numbers = [float(operand) for operand in operands if operand is not None]
    try:
        exact: Lane = function(numbers) if len(numbers) == len(inst.refs) else None
        return _SINGLE.unpack(_SINGLE.pack(exact))[0] if isinstance(exact, float) else exact
    except (ArithmeticError, ValueError):
        return None


def signed(number: int | float, type: Type) -> float:
    """A lane as a number that can be compared with the ends of a span."""
    return float(
        wrap(number, type.width, True) if type.is_int and isinstance(number, int) else number
    )


def as_lane(number: float, type: Type) -> Lane:
    return wrap(int(number), type.width, False) if type.is_int else float(number)


def has_span_of_its_own(inst: Instruction) -> bool:
    """Whether `span_of_result` may give a range."""
    name = inst.spec.name
    return name in _SPANS or name in _CLAMPS or name in _REMAINDERS or name == "OpBitwiseAnd"


def span_of_result(inst: Instruction, constants: list[float | None]) -> Span | None:
    """The range that an instruction makes of any data. `constants` has its constant operands."""
    name = inst.spec.name
    last = constants[-1] if constants else None
    if name in _SPANS:
        return _SPANS[name]
    if name in _CLAMPS and len(constants) == 3:
        low = constants[1]
        return (low, last) if low is not None and last is not None and low < last else None
    if last is None or last <= 0:
        return None
    if name in _REMAINDERS:
        return 0.0, (last * 0.999 if name == "OpFMod" else last - 1)
    return (0.0, last) if name == "OpBitwiseAnd" else None


def span_of_builtin(builtin: int) -> Span | None:
    """Values that nearly every draw or dispatch has."""
    if builtin == BuiltIn.FragCoord:
        return 0.5, 63.5
    return (0.0, 2.0) if builtin in _IDS else None
