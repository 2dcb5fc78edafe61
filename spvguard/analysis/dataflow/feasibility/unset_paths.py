"""Whether an invocation can take the path on which a value stays undefined."""

from __future__ import annotations

from itertools import chain, takewhile
from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow import nodes, variation
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts, tested
from spvguard.analysis.dataflow.feasibility.choices import (
    Goal,
    Phase,
    depends_on_counter,
    is_select,
    may_record_path,
    split,
)
from spvguard.analysis.dataflow.feasibility.search import Feasibility
from spvguard.analysis.dataflow.feasibility.subjects import ConditionSubjects
from spvguard.analysis.dataflow.frames import Loop, nest
from spvguard.analysis.dataflow.nodes import Value
from spvguard.spirv import opcodes
from spvguard.spirv.instruction import Block
from spvguard.spirv.module import Module

CHOICES: Final = (nodes.MERGE, nodes.CARRIED, nodes.EITHER)
#: One defined operand can decide the result.
SHORT_CIRCUITS: Final = opcodes.named("LogicalAnd LogicalOr")
_NO_WORK: Final = opcodes.named("Label Line NoLine Branch Phi Undef Return ReturnValue")


class UnsetPath(NamedTuple):
    """The end of a def-use chain, as a search extends it backwards."""

    steps: list[Value]
    #: That of the first step.
    phase: Phase
    #: The conditions up to the first computation, which keep the value undefined.
    goals: list[Goal]
    #: The conditions for each later step.
    onward: list[list[Goal]]


@final
class UnsetPaths:
    """Get it as `module.fact(UnsetPaths)`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._conditions = module.fact(Conditions)

    def later_iterations(self, use: Value, passed: list[Value]) -> list[list[Loop]]:
        """The loops that a use may have to wait for: each alone, and then all.

        `passed` has the conditions and the loop phis that the search of the first iteration met.
        An iteration is like the first unless one of those tells them apart.
        """
        loops = nest(use.loop)[::-1]
        if not loops:
            return []
        exits = {part for loop in loops for part in conjuncts(self._conditions.repeats(loop))}
        tests = dict.fromkeys([part for value in passed for part in conjuncts(value)])
        subjects = self._module.fact(ConditionSubjects).recorded
        alike: set[Loop | None] = set(loops)
        for test in tests:
            if alike and test.loop and test not in exits:
                alike -= {found.loop for found in subjects(test) if found.kind == nodes.CARRIED}
        loops = [loop for loop in loops if loop not in alike]
        return [[loop] for loop in loops] + ([loops] if len(loops) > 1 else [])

    def is_feasible(self, path: UnsetPath, guard: Goal, is_strict: bool) -> bool:
        steps = path.steps
        choice = next((step for step in steps if step.kind in CHOICES or is_select(step)), None)
        if choice is None or self._retests(path, guard) or self._skips_iterations(path, guard):
            return False
        if choice.kind == nodes.MERGE:
            start = self._conditions.before_merge(choice)
        elif choice.kind == nodes.CARRIED and choice.loop:
            start = self._conditions.enters(choice.loop)
        else:
            start = self._conditions.runs(choice.frame, choice.inst)
        granted = set(conjuncts(start))
        own = [part for part in conjuncts(guard.value) if guard.phase or part not in granted]
        # What is tested before the paths part cannot record which one is taken.
        merges = [step for step in steps if step.kind == nodes.MERGE]
        earlier = conjuncts(self._conditions.before_merge(merges[0])) if merges else []
        if any(may_record_path(part) for part in own if guard.phase or part not in earlier):
            return False
        goals = split(path.goals)
        # A shuffle or a broadcast may read only the invocations that have a value.
        if any(map(reads_one_invocation, steps)) and any(map(self._may_diverge, goals)):
            return False
        presumed = [[Goal(start, path.phase)]]
        writes: set[Value] = set()
        taken = {goal.value for goal in path.goals}
        for merge in takewhile(lambda step: not is_computation(step), steps[1:]):
            if merge.kind == nodes.MERGE:
                writes.update([other for other in merge.operands if other not in steps])
                expected = self._expected(merge, taken)
                if merge is not choice:
                    presumed.append([])
                presumed[-1] += [goal for goal in goals if goal.outcome and goal.value in expected]
                goals = [goal for goal in goals if goal not in presumed[-1]]
        presumed.append([Goal(part, guard.phase) for part in own])
        # It takes two cases to make an enumeration.
        is_strict = is_strict and (len(writes) > 1 or any(map(is_select, steps)))
        feasibility = self._module.fact(Feasibility)
        return feasibility.witness(goals, presumed + path.onward, None, is_strict) is not None

    def _retests(self, path: UnsetPath, guard: Goal) -> bool:
        """Whether the path needs both outcomes of one test, which is why most paths fail."""
        name = self._module.fact(ConditionSubjects).name
        outcomes: dict[tuple[Value, Phase], bool] = {}
        goals = split(path.goals)
        for goal in goals:
            test, outcome = tested(goal.value)
            outcomes[name(test), goal.phase] = outcome == goal.outcome
        kinds = {test.inst.spec for test, _ in outcomes}
        for goal in split([guard]):
            test, outcome = tested(goal.value)
            if test.inst.spec in kinds and outcomes.get((name(test), goal.phase)) is (not outcome):
                return True
        return False

    def _expected(self, merge: Value, taken: set[Value]) -> list[Value]:
        """The conditions of the last code on the way to a phi. Its author expects it to run."""
        frame = merge.frame
        gates = self._conditions.gates(merge)
        number = next((merge.sources[n] for n, gate in enumerate(gates) if gate in taken), 0)
        while number and _is_empty(frame.function.blocks[number]):
            number = frame.regions.dominator[number]
        return conjuncts(self._conditions.runs(frame, frame.function.blocks[number].label))

    def _may_diverge(self, goal: Goal) -> bool:
        return any(
            variation.of_source(value, variation.SUBGROUP, False)
            or (variation.is_load(value) and value.operands)
            for value in self._module.fact(ConditionSubjects).inputs(goal.value)
        )

    def _skips_iterations(self, path: UnsetPath, guard: Goal) -> bool:
        """Whether the path takes one iteration for all, although a counter may pick a write."""
        loops = {loop for goal in path.goals for loop in goal.phase}
        if not loops:
            return False
        goals = split(path.goals)
        tests = {part for goal in goals for part in conjuncts(goal.value) if part.loop}
        for value in path.steps:
            # After a `continue`, say, the variable is as undefined as it is on this path.
            if value.kind == nodes.MERGE and all(other in path.steps for other in value.operands):
                for gate in self._conditions.gates(value):
                    tests.difference_update(conjuncts(gate))
        late = split([*goals, *chain(*path.onward), guard])
        for loop in loops:
            exits = {part.inst for part in conjuncts(self._conditions.repeats(loop))}
            # Some iteration is the first in which a test has its other outcome.
            first = {tested(goal.value) for goal in goals if loop not in goal.phase}
            last = {tested(goal.value) for goal in late if loop in goal.phase}
            turning = {test for test, outcome in first if (test, not outcome) in last}
            counted = [test for test in tests if depends_on_counter(test, loop)]
            compared = {tested(test)[0] for test in counted if test.inst not in exits}
            has_exits = len({test.inst for test in counted} & exits)
            if len(compared) > 1 or has_exits > 1 or not compared <= turning:
                return True
        return False


def _is_empty(block: Block) -> bool:
    return all(inst.opcode in _NO_WORK or inst.is_non_semantic for inst in block.instructions)


def is_computation(value: Value) -> bool:
    is_operation = value.kind == nodes.OPERATION and not is_select(value)
    return is_operation and value.inst.opcode not in SHORT_CIRCUITS


def reads_one_invocation(value: Value) -> bool:
    return value.kind == nodes.OPERATION and any(
        word in value.inst.spec.name
        for word in ("Broadcast", "Shuffle", "Swap", "Rotate", "Invocation")
    )
