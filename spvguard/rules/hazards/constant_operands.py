"""Constant operands for which an instruction's result is undefined."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple

from spvguard.analysis.constants import constant_value, part_of
from spvguard.analysis.dataflow.evaluation import constants, default_constants
from spvguard.analysis.dataflow.frames import CallTree, Frame
from spvguard.analysis.dataflow.values import ValueGraph, is_copy
from spvguard.analysis.operations import COMPONENTWISE
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_module
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import wrap

_OPERANDS: Final = hazard_topic(
    "Each GPU does something else here, and a driver that folds constants may not even agree with "
    "its own hardware.",
    "spirvenv-precision-operation",
    "Correct the constant. In GLSL and HLSL, clamp takes the value, then the lower and the upper "
    "limit; for a mask of all 32 bits, write ~0u and not (1u << 32) - 1.",
)

UNDEFINED: Final = _OPERANDS.rule(
    "undefined-constant-operand",
    "No constant operand makes a result undefined: a shift by the width or more, an integer "
    "division by zero, reversed limits of clamp, a bit field past the width, or an argument "
    "outside the domain of pow, sqrt, log and their like.",
    severity=WARNING,
)
SMOOTHSTEP: Final = _OPERANDS.rule(
    "undefined-constant-operand-smoothstep",
    "The first edge of smoothstep is less than the second.",
    fix="For a falling edge, write 1.0 - smoothstep(low, high, x), in GLSL and in HLSL.",
    severity=WARNING,
)

#: How many instructions `_may_be_constant` looks at before it leaves the question to the graph.
_MOST_STEPS: Final = 32


class _Domain(NamedTuple):
    #: The operands that must be constants for the test to apply.
    positions: tuple[int, ...]
    #: Is given the width of the result, then one component of each of those operands.
    is_outside: Callable[..., bool]
    #: What the instruction does. The operands fill in {0} and {1}.
    problem: str
    #: Whether integer operands are signed.
    signed: bool = False


_SHIFT: Final = _Domain(
    (1,), lambda width, n: not 0 <= n < width, "shifts by {0}, but the value has {width} bits", True
)
_DIVISION: Final = _Domain((1,), lambda _, n: n == 0, "divides by zero")
_CLAMP: Final = _Domain(
    (1, 2),
    lambda _, low, high: low > high,
    "has the lower limit {0}, which is above its upper limit {1}",
)
_POSITIVE: Final = _Domain((0,), lambda _, x: x <= 0, "takes {0}, but is defined only above zero")
_UNIT: Final = _Domain((0,), lambda _, x: abs(x) > 1, "takes {0}, but is defined only from -1 to 1")
_FIELD: Final = _Domain(
    (1, 2),
    lambda width, at, n: at + n > width,
    "takes {1} bits from bit {0} on, but the value has {width} bits",
)

_BY_OPCODE: Final = opcodes.expand(
    {
        "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic": _SHIFT,
        "UDiv SDiv UMod SRem SMod FRem FMod": _DIVISION,
        "BitFieldSExtract BitFieldUExtract": _FIELD,
        "BitFieldInsert": _FIELD._replace(positions=(2, 3)),
    }
)
_BY_FUNCTION: Final = {
    **dict.fromkeys(["FClamp", "NClamp", "UClamp"], _CLAMP),
    "SClamp": _CLAMP._replace(signed=True),
    "SmoothStep": _Domain(
        (0, 1),
        lambda _, low, high: low >= high,
        "has the first edge {0}, which is not below its second edge {1}",
    ),
    "Pow": _Domain((0,), lambda _, x: x < 0, "has the negative base {0}"),
    "Sqrt": _Domain((0,), lambda _, x: x < 0, "takes the negative number {0}"),
    **dict.fromkeys(["InverseSqrt", "Log", "Log2"], _POSITIVE),
    **dict.fromkeys(["Asin", "Acos"], _UNIT),
    "Acosh": _Domain((0,), lambda _, x: x < 1, "takes {0}, but is defined only from 1 on"),
    "Atanh": _Domain(
        (0,), lambda _, x: abs(x) >= 1, "takes {0}, but is defined only between -1 and 1"
    ),
    "Atan2": _Domain((0, 1), lambda _, y, x: y == x == 0, "takes zero for both coordinates"),
}


@checks_module
def constants_are_in_the_domain(cx: Context, module: Module) -> None:
    if not should_check(cx, UNDEFINED, SMOOTHSTEP):
        return
    for opcode in _BY_OPCODE.keys() & module.by_opcode.keys():
        for inst in module.by_opcode[opcode]:
            _check(cx, inst, _BY_OPCODE[opcode])
    for inst in module.by_opcode.get(Op.ExtInst, ()):
        domain = _BY_FUNCTION.get(inst.spec.name)
        if domain and isinstance(inst, ExtInst) and inst.family == "GLSL.std.450":
            _check(cx, inst, domain)


def _check(cx: Context, inst: Instruction, domain: _Domain) -> None:
    module = cx.module
    operands = [inst.refs[position] for position in domain.positions]
    if all(each.is_constant for each in operands):
        values = [constant_value(module, each) for each in operands]
        components = [
            [part_of(each, n) if isinstance(each, tuple) else each for each in values]
            for n in range(inst.type.count)
        ]
        if not any(_problem(inst, domain, each) for each in components):
            return
    elif not all(_may_be_constant(module, each) for each in operands):
        return
    # A select that drops the result may be the guard.
    if inst.users and all(each.opcode == Op.Select for each in inst.users):
        return
    for frame in module.fact(CallTree).running(inst):
        problem = _problem_in(module, frame, inst, domain)
        if problem and not module.fact(default_constants).never_runs(frame, inst):
            rule = SMOOTHSTEP if inst.spec.name == "SmoothStep" else UNDEFINED
            message = f"{inst.opname} {problem}, so its result is undefined"
            has_arguments = not all(each.is_constant for each in operands)
            cx.report(rule, inst, message, related=call_notes(frame) if has_arguments else ())
            return


def _problem_in(module: Module, frame: Frame, inst: Instruction, domain: _Domain) -> str:
    graph, known = module.fact(ValueGraph), module.fact(constants).invariant
    operands = [inst.refs[position] for position in domain.positions]
    for component in range(inst.type.count):
        values: list[object] = [
            known(graph.operand(frame, inst, each, (component,) if each.type.is_vector else ()))
            for each in operands
        ]
        if problem := _problem(inst, domain, values):
            return f"{problem} in component {component}" if inst.type.is_vector else problem
    return ""


def _problem(inst: Instruction, domain: _Domain, values: list[object]) -> str:
    numbers: list[float] = []
    for position, value in zip(domain.positions, values, strict=True):
        if isinstance(value, int):
            numbers.append(wrap(value, inst.refs[position].type.width, domain.signed))
        elif isinstance(value, float):
            numbers.append(value)
        else:
            return ""
    if not domain.is_outside(inst.type.width, *numbers):
        return ""
    shown = [f"{each:g}" if isinstance(each, float) else each for each in numbers]
    return domain.problem.format(*shown, width=inst.type.width)


def _deciding_values(_: Module, variable: Instruction) -> list[Instruction] | None:
    """The stored values that must be constant for a load of the variable to be constant.

    Empty if only the value graph can tell, and None if no load is likely to be constant.
    """
    uses = [each for each in variable.users if each.block and each.opcode != Op.Load]
    if variable.opcode != Op.Variable or any(each.opcode != Op.Store for each in uses):
        return []
    stored = [each.refs[1] for each in uses]
    if len(stored) <= 1:
        return stored
    return [] if any(each.is_constant for each in stored) and not _is_counter(uses) else None


def _is_counter(stores: list[Instruction]) -> bool:
    """Whether a store at the end of a block builds on the variable's old value, as `i++` does."""
    return any(
        each.opcode == Op.Load and each.refs[0] is store.refs[0]
        for store in stores
        if store.block and store.block.instructions[-1].index == store.index + 1
        for each in store.refs[1].refs
    )


def _may_be_constant(module: Module, operand: Instruction) -> bool:
    """False if the operand surely depends on run-time data. Far cheaper than asking the graph."""
    pending = [operand]
    for inst in pending:
        if len(pending) > _MOST_STEPS:
            break
        opcode = inst.opcode
        if opcode == Op.Load:
            source = inst.refs[0]
            if source.type.storage not in (StorageClass.Function, StorageClass.Private):
                return False
            stored = module.fact_for(_deciding_values, source)
            if stored is None:
                return False
            pending += stored
        elif opcode in COMPONENTWISE or (is_copy(inst) and opcode != Op.CompositeConstruct):
            pending += inst.refs
        elif opcode == Op.CompositeConstruct:
            if not any(each.is_constant for each in inst.refs):
                pending += inst.refs[:1]
        elif not inst.is_constant and opcode not in (Op.FunctionParameter, Op.FunctionCall):
            return False
    return True
