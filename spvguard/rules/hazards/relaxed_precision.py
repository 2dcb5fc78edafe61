"""Constants that do not survive the 16 bits which RelaxedPrecision allows."""

from __future__ import annotations

import math
import struct
from typing import Final

from spvguard.analysis.constants.folding import constant_value
from spvguard.analysis.dataflow.uses import REARRANGING, loads_of, stored_values
from spvguard.analysis.flow.reachability import can_run
from spvguard.engine.context import Context
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.numbers import wrap

_PRECISION: Final = hazard_topic(
    "Desktop GPUs mostly ignore RelaxedPrecision and compute in 32 bits. Mobile GPUs use 16.",
    "spirvenv-precision-operation",
    "Compute this in full precision: highp in GLSL, float and not min16float in HLSL. Or choose a "
    "constant that 16 bits can hold.",
)

RELAXED: Final = _PRECISION.rule(
    "relaxed-precision",
    "An operation with RelaxedPrecision has no constant that 16 bits overflow, flush to zero, or "
    "round up to an integer before a truncation.",
    severity=WARNING,
)

_LARGEST_HALF: Final = 65504.0
_LEAST_NORMAL_HALF: Final = 2.0**-14
_ARITHMETIC: Final = frozenset(
    [
        *["OpFAdd", "OpFSub", "OpFMul", "OpFDiv", "OpFMod", "OpFRem", "OpVectorTimesScalar"],
        *["OpDot", "Fma", "FMix", "Pow", "OpIAdd", "OpISub", "OpIMul", "OpUDiv", "OpSDiv"],
        *["OpUMod", "OpSMod", "OpSRem", "OpBitwiseOr", "OpBitwiseXor"],
    ]
)
#: Infinity is as good a limit as a huge number, but zero is no substitute for a tiny one.
_LIMITING: Final = frozenset(["FMax", "NMax", "FMin", "NMin", "FClamp", "NClamp"])
_TRUNCATING: Final = frozenset(["OpConvertFToU", "OpConvertFToS", "Floor", "Trunc"])
_CONSTRUCTING: Final = opcodes.named("CompositeConstruct Load")
#: A constant is followed through this many variables and vectors.
_MOST_COPIES: Final = 8


def check(cx: Context) -> None:
    if not should_check(cx, RELAXED):
        return
    reported: set[str] = set()
    for annotation in cx.module.annotations[Decoration.RelaxedPrecision]:
        inst = annotation.target
        name = inst.spec.name
        if (name in _ARITHMETIC or name in _LIMITING) and inst.type.width == 32:
            for number in _constants(cx, inst):
                problem = _problem(inst, number)
                if problem and problem not in reported and can_run(cx.module, inst):
                    reported.add(problem)
                    cx.report(RELAXED, inst, f"{inst.opname} has RelaxedPrecision, but {problem}")


def _constants(cx: Context, inst: Instruction) -> list[int | float]:
    """The constant scalars among the operands, also those of variables that never change."""
    found: list[int | float] = []
    pending = list(inst.refs)
    for value in pending:
        if value.is_constant:
            constant = constant_value(cx.module, value)
            for part in constant if isinstance(constant, tuple) else (constant,):
                if isinstance(part, (int, float)):
                    found.append(part)
        elif len(pending) > _MOST_COPIES:
            continue
        elif value.opcode in _CONSTRUCTING:
            pending += value.refs
        elif value.opcode == Op.Variable and value.function:
            stored = stored_values(value) or []
            pending += stored if len(stored) == 1 else []
    return found


def _problem(inst: Instruction, number: int | float) -> str:
    if isinstance(number, int):
        fits = -(1 << 15) <= wrap(number, 32, signed=True) < 1 << 16
        return "" if fits else f"the constant {number} does not fit in 16 bits"
    size = abs(number)
    if 0 < size < _LEAST_NORMAL_HALF:
        return f"16 bits may flush the constant {number:g} to zero"
    if not math.isfinite(size):
        return ""
    if size > _LARGEST_HALF:
        is_limit = inst.spec.name in _LIMITING
        return "" if is_limit else f"the constant {number:g} overflows 16 bits"
    rounded: float = struct.unpack("e", struct.pack("e", size))[0]
    if size < rounded == math.ceil(size) and not size.is_integer() and _is_truncated(inst):
        return f"16 bits round the constant {number:g} to {math.copysign(rounded, number):g}"
    return ""


def _is_truncated(result: Instruction) -> bool:
    """Whether the result loses its fraction, perhaps after it has been copied or scaled."""
    pending = [result]
    for value in pending:
        for user in value.users if len(pending) <= _MOST_COPIES else []:
            if user.spec.name in _TRUNCATING:
                return True
            if user.opcode == Op.Store:
                pending += loads_of(user.refs[0])
            elif user.opcode in REARRANGING or user.opcode in (Op.FMul, Op.VectorTimesScalar):
                pending.append(user)
    return False
