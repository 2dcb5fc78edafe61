"""The ways through a phi, a select or a loop, each with the conditions for taking it.

A loop is seen in two iterations: its first, and a last one that follows directly, with the counters
at any value. That stands for a loop in which every iteration does what the first one does.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts, tested
from spvguard.analysis.dataflow.frames import Loop, block_of, encloses
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import backward_slice, signature
from spvguard.analysis.dataflow.values import origins
from spvguard.analysis.dataflow.variation import is_group_operation, is_load
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass

#: The loops that are in their last iteration. All others are in their first.
Phase = frozenset[Loop]
FIRST: Final[Phase] = frozenset()
_STEPS: Final = opcodes.named(
    "IAdd ISub IMul UDiv SDiv FAdd FSub FMul FDiv ShiftLeftLogical ShiftRightLogical "
    "ShiftRightArithmetic"
)
#: `depends_on_counter` looks at this many values.
_MOST_VALUES: Final = 60


class Goal(NamedTuple):
    """A condition or a boolean, and the outcome that it must have."""

    value: Value
    phase: Phase
    outcome: bool = True


class Way(NamedTuple):
    """An operand, and the conditions under which its user has its value."""

    value: Value
    phase: Phase
    goals: list[Goal]


def is_select(value: Value) -> bool:
    is_operation = value.kind == nodes.OPERATION
    return is_operation and value.inst.opcode == Op.Select and len(value.operands) == 3


def phase_of(value: Value, phase: Phase) -> Phase:
    """The part of a phase that matters to a value."""
    return frozenset([loop for loop in phase if encloses(loop, value.loop)]) if phase else phase


def split(goals: list[Goal]) -> list[Goal]:
    """The goals, with each conjunction in its parts."""
    parts = [
        Goal(part, phase_of(part, goal.phase), goal.outcome)
        for goal in goals
        for part in (conjuncts(goal.value) if goal.outcome else [goal.value])
    ]
    return list(dict.fromkeys(parts))


def ways(conditions: Conditions, value: Value, phase: Phase) -> list[Way]:
    """Empty if the value is no choice between its operands."""
    if value.kind == nodes.MERGE:
        choices = zip(value.operands, conditions.gates(value), strict=True)
        return [Way(operand, phase, [Goal(gate, phase)]) for operand, gate in choices]
    if is_select(value):
        test, if_true, if_false = value.operands
        return [
            Way(if_true, phase, [Goal(test, phase)]),
            Way(if_false, phase, [Goal(test, phase, False)]),
        ]
    if value.kind == nodes.CARRIED and value.loop:
        if value.loop not in phase:
            return [Way(value.operands[0], phase, [])]
        return [] if is_counter(value) else [Way(value.operands[1], phase - {value.loop}, [])]
    if value.kind == nodes.FINAL and (loop := value.operands[0].loop):
        inner, repeats, last = value.operands[0], conditions.repeats(loop), phase | {loop}
        # Whoever dispatches a shader hardly lets a loop run zero times.
        entered = [Goal(test, phase) for test in conjuncts(repeats) if _is_at_top(test, loop)]
        return [
            Way(inner, last, [Goal(repeats, phase), Goal(repeats, last, False)]),
            Way(inner, phase, [*entered, Goal(repeats, phase, False)]),
        ]
    return []


def _is_at_top(test: Value, loop: Loop) -> bool:
    """Whether this is the condition of a `for` or `while` loop."""
    if test.kind != nodes.BRANCH or test.frame is not loop.frame:
        return False
    regions, block = loop.frame.regions, block_of(test.inst)
    if block == regions.latch(loop.header):
        return False
    return block == loop.header or regions.successors[loop.header] == [block]


def is_counter(value: Value) -> bool:
    """Whether every iteration of its loop changes it by the same step."""
    if value.kind != nodes.CARRIED or value.operands[1].kind != nodes.OPERATION:
        return False
    step = value.operands[1]
    varying = [
        part for part in signature(step) if isinstance(part, Value) and part.loop is value.loop
    ]
    return step.inst.opcode in _STEPS and value in step.operands and varying == [value]


def is_flag(value: Value) -> bool:
    """Whether it is a phi that is a constant on some path, and so records which was taken."""
    is_phi = value.kind in (nodes.MERGE, nodes.CARRIED, nodes.FINAL)
    return is_phi and any(origin.kind == nodes.CONSTANT for origin in origins(value))


def candidates(phi: Value) -> list[Value]:
    """The values that a phi can take, also where an optimizer has made selects of its branches."""
    found = origins(phi)
    chosen = [operand for value in found if is_select(value) for operand in value.operands[1:]]
    return found + chosen


def may_record_path(guard: Value) -> bool:
    """Whether a condition may follow from earlier branches in a way that no search can see.

    That is so if it takes what other invocations have left, or compares a tally with a limit.
    """
    found = backward_slice(guard) or []
    reads = [value.variable.type.storage for value in found if value.kind == nodes.READ]
    if StorageClass.Workgroup in reads or any(is_group_operation(value.inst) for value in found):
        return True
    sides = tested(guard)[0].operands
    if len(sides) != 2 or any(side.kind == nodes.CONSTANT for side in sides):
        return False
    return any(
        value.kind == nodes.CARRIED
        and is_flag(value)
        and not is_counter(value)
        and any(origin.inst.opcode == Op.IAdd for origin in origins(value))
        for value in found
    )


def depends_on_counter(condition: Value, loop: Loop) -> bool:
    """Whether a condition may single out an iteration, other than by the data that it loads."""
    pending = [condition]
    for value in pending:
        if len(pending) > _MOST_VALUES or (value.loop is loop and is_counter(value)):
            return True
        is_data = value.kind == nodes.OPERATION and value.inst.type.component.is_float
        is_data = is_data and value.inst.opcode not in (Op.ConvertSToF, Op.ConvertUToF)
        if not (is_data or is_load(value) or value.kind == nodes.CARRIED):
            pending += [part for part in value.operands if part.loop and part not in pending]
    return False
