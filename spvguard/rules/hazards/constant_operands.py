"""Constant operands for which an instruction's result is undefined."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow.evaluation import constants, default_constants
from spvguard.analysis.dataflow.frames import CallTree, Frame
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.domains import Domain, problem_with
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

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
    "The first edge of smoothstep is less than the second. It is reported once for a module.",
    fix="For a falling edge, write 1.0 - smoothstep(low, high, x), in GLSL and in HLSL.",
    severity=WARNING,
)


def check(cx: Context, operations: list[tuple[Instruction, Domain]]) -> None:
    if should_check(cx, UNDEFINED, SMOOTHSTEP):
        has_smoothstep = False
        for inst, domain in operations:
            if inst.spec.name != "SmoothStep":
                _check_operation(cx, UNDEFINED, inst, domain)
            elif not has_smoothstep:
                # A shader that reverses the edges does so by habit, and often.
                has_smoothstep = _check_operation(cx, SMOOTHSTEP, inst, domain)


def _check_operation(cx: Context, rule: Rule, inst: Instruction, domain: Domain) -> bool:
    """Whether it has reported the operation."""
    module = cx.module
    for frame in module.fact(CallTree).running(inst):
        problem = _problem_in(module, frame, inst, domain)
        if problem and not module.fact(default_constants).never_runs(frame, inst):
            message = f"{inst.opname} {problem}, so its result is undefined"
            has_arguments = not all(
                inst.refs[position].is_constant for position in domain.positions
            )
            cx.report(rule, inst, message, related=call_notes(frame) if has_arguments else ())
            return True
    return False


def _problem_in(module: Module, frame: Frame, inst: Instruction, domain: Domain) -> str:
    graph, known = module.fact(ValueGraph), module.fact(constants).invariant
    operands = [inst.refs[position] for position in domain.positions]
    for component in range(inst.type.count):
        values: list[object] = [
            known(
                graph.operand(frame, inst, operand, (component,) if operand.type.is_vector else ())
            )
            for operand in operands
        ]
        if problem := problem_with(domain, inst.type, operands, values):
            return f"{problem} in component {component}" if inst.type.is_vector else problem
    return ""
