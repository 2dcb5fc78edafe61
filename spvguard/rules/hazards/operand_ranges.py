"""Operands that visibly reach below zero, where that makes the result undefined."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow.conditions import Conditions, conjuncts
from spvguard.analysis.dataflow.evaluation import constants
from spvguard.analysis.dataflow.executions import Execution, executions
from spvguard.analysis.dataflow.feasibility.choices import FIRST, Goal
from spvguard.analysis.dataflow.feasibility.search import Demand, Feasibility, Witness
from spvguard.analysis.dataflow.feasibility.terms import unknowns_in
from spvguard.analysis.dataflow.uses import loads_of
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.engine.context import Context
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.domains import CONVERSION, REMAINDER, Floor
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes
from spvguard.rules.shared.remedies import enable_feature
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_RANGES: Final = hazard_topic(
    "One GPU gives what mathematics or C would, and another gives NaN, zero or a huge number.",
    "spirvenv-precision-operation",
    "Keep the operand from going below zero, with max(x, 0.0) or abs(x), in GLSL and in HLSL.",
)

UNDEFINED: Final = _RANGES.rule(
    "undefined-operand",
    "No operand visibly reaches below zero where that makes the result undefined: in pow, sqrt "
    "and log, in a conversion to unsigned, and in a signed remainder without maintenance8.",
    severity=WARNING,
)

#: The uses of a result that are tried.
_MOST_USES: Final = 4
_REMAINDER_HELP: Final = "add the divisor first, as in (i + n - 1) % n"
_CONVERSION_HELP: Final = "clamp the value with max(x, 0.0), or convert it to a signed integer"


def check(cx: Context, operations: list[tuple[Instruction, int, Floor]]) -> None:
    if not should_check(cx, UNDEFINED):
        return
    reported: set[Instruction] = set()
    for inst, position, floor in operations:
        for execution in executions(cx.module, inst):
            witness = None if inst in reported else _witness(execution, position, floor)
            if witness is None:
                continue
            reported.add(inst)
            if not (floor is REMAINDER and cx.device and "maintenance8" in cx.device.features):
                _report(cx, execution, floor, witness)


def _witness(execution: Execution, position: int, floor: Floor) -> Witness | None:
    """An input for which the operand is below the floor, and the result is used."""
    module, frame, inst = execution
    conditions, operand = module.fact(Conditions), inst.refs[position]
    runs = conditions.runs(frame, inst)
    granted = set(conjuncts(runs))
    for value in module.fact(ValueGraph).operands(frame, inst, operand):
        is_constant = module.fact(constants).invariant(value) is not None
        if is_constant and floor is not REMAINDER and floor is not CONVERSION:
            # That is for undefined-constant-operand.
            continue
        demand = Demand(value, operand.type.component, floor.least)
        for use in _uses(inst):
            guard = conjuncts(conditions.runs(frame, use))
            goals = [Goal(part, FIRST) for part in guard if part not in granted]
            if witness := module.fact(Feasibility).witness(goals, [[Goal(runs, FIRST)]], demand):
                return witness
    return None


def _uses(result: Instruction) -> list[Instruction]:
    """What takes a result, also from a local variable. A select that drops it may be its guard."""
    found = []
    for user in result.users:
        target = user.refs[0] if user.opcode == Op.Store else None
        if target and target.opcode == Op.Variable and target.function:
            found += [use for load in loads_of(target) for use in load.users]
        else:
            found.append(user)
    own = [use for use in found if use.block and use.function is result.function]
    uses = [use for use in own if use.opcode != Op.Select and not use.is_non_semantic]
    return uses[:_MOST_USES] if own else [result]


def _report(cx: Context, execution: Execution, floor: Floor, witness: Witness) -> None:
    inst = execution.inst
    sources = [unknown.value.inst for unknown in unknowns_in(witness.constraints[-1].term)]
    notes = [(source, "its range comes from here") for source in dict.fromkeys(sources)]
    message = (
        f"{inst.opname} can get a negative {floor.noun}, such as {witness.number:.3g}, "
        "so its result is undefined"
    )
    notes += call_notes(execution.frame)
    if floor is REMAINDER:
        help = enable_feature(cx, "maintenance8", instead=_REMAINDER_HELP)
        cx.report(
            UNDEFINED, inst, f"{message} without maintenance8", help, notes, cause="maintenance8"
        )
    else:
        cx.report(UNDEFINED, inst, message, _CONVERSION_HELP if floor is CONVERSION else "", notes)
