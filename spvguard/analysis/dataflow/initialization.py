"""Tracks undefined values from uninitialized variables to their uses."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import chain, pairwise
from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts
from spvguard.analysis.dataflow.evaluation import constants, default_constants
from spvguard.analysis.dataflow.feasibility.choices import (
    FIRST,
    Goal,
    Phase,
    Way,
    is_select,
    may_record_path,
    phase_of,
    ways,
)
from spvguard.analysis.dataflow.feasibility.models import Budget
from spvguard.analysis.dataflow.feasibility.subjects import ConditionSubjects
from spvguard.analysis.dataflow.feasibility.unset_paths import (
    CHOICES,
    SHORT_CIRCUITS,
    UnsetPath,
    UnsetPaths,
    is_computation,
    reads_one_invocation,
)
from spvguard.analysis.dataflow.memory import scalars
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.values import origins
from spvguard.analysis.types.images import image_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Dim, Op
from spvguard.spirv.instruction import Block, Instruction
from spvguard.spirv.module import Module

_STARTS: Final = (nodes.UNDEFINED, nodes.EVENT)
#: These take a matrix for the elements that they do not replace, which are usually none.
_REFILLING: Final = opcodes.named("CooperativeMatrixLoadTensorNV CooperativeMatrixPerElementOpNV")
_DIMENSIONS: Final = {Dim.Dim2D: 2, Dim.Rect: 2, Dim.Dim3D: 3, Dim.Cube: 3}


class Trace(NamedTuple):
    """The def-use chain from an undefined value to a use."""

    #: The UNDEFINED value comes first, and the used one last.
    steps: list[Value]
    #: The run-time conditions under which it does; empty if it is undefined on every path.
    conditions: list[Value]
    #: The branches whose other side would have given it a value, the nearest first.
    branches: list[Instruction]
    #: Whether the first use is undefined on every path, so that no path had to be searched for.
    is_certain: bool = False

    @property
    def first_operation(self) -> Value | None:
        for step in self.steps:
            # A sum is first used where its loop adds to it, although the shortest way skips that.
            is_sum = step.kind in (nodes.CARRIED, nodes.MERGE) and self.is_certain
            candidates = origins(step) if is_sum else [step]
            for candidate in candidates:
                if candidate.kind == nodes.OPERATION:
                    return candidate
        return None


@final
class Initialization:
    """Judges the given values and all that they are computed from."""

    def __init__(
        self,
        module: Module,
        wanted: Iterable[Value],
        suspects: Container[Instruction] | None = None,
        sources: Container[Instruction] | None = None,
    ) -> None:
        """With `suspects`, the results of all other operations count as defined.

        With `sources`, only those variables, OpUndef and events count as undefined.
        """
        self._suspects = suspects
        self._module = module
        self._conditions = module.fact(Conditions)
        self._constants = module.fact(default_constants)
        self._inputs: dict[Value, list[Value]] = {}
        self._users: dict[Value, list[Value]] = {}
        self._collect(wanted)
        starts = [
            node
            for node in self._inputs
            if node.kind in _STARTS and (sources is None or node.inst in sources)
        ]
        # The next three map each value that they hold to the input that makes it undefined.
        #: Undefined on some path, which may be infeasible.
        self._sometimes = self._spread(starts)
        self._source_of: dict[Value, Instruction] = {}
        #: The first computation on the shortest way from an undefined value.
        self._first_use: dict[Value, Value] = {}
        self._use_traces: dict[Value, Trace | None] = {}
        for value, cause in self._sometimes.items():
            # One OpUndef stands for all undefined values of its type, so its users are the sources.
            is_first = cause is None or cause.inst.opcode in opcodes.UNDEFINED
            self._source_of[value] = (
                self._source_of[cause] if cause and not is_first else value.inst
            )
            if cause in self._first_use:
                self._first_use[value] = self._first_use[cause]
            elif value.kind == nodes.OPERATION and not is_select(value):
                self._first_use[value] = value
        certain = self._find_certain()
        #: Undefined on every path.
        self._always = self._spread(starts, certain)
        operations = [node for node in self._always if self._is_computed(node)]
        #: May hold the result of an operation that is undefined whenever it runs.
        self._tainted = self._spread(operations)
        #: What to blame for each value in `_always` or `_tainted`: the variable's undefined
        #: content, or the first user of an OpUndef, which stands for all such values of its type.
        self.culprits: dict[Value, Value] = {}
        for value, cause in [*self._always.items(), *self._tainted.items()]:
            if cause in self.culprits:
                self.culprits.setdefault(value, self.culprits[cause])
            elif value.inst.opcode not in opcodes.UNDEFINED:
                self.culprits.setdefault(value, value)

    def is_always(self, value: Value) -> bool:
        """Whether it is undefined on every path, whatever the branches."""
        return value in self._always

    def trace(self, value: Value, guard: Value, is_strict: bool = True) -> Trace | None:
        """How an undefined value reaches this one; None unless the path is known to be feasible.

        `guard` is the path condition of the use. A strict search assumes that the cases of an
        enumeration are all.
        """
        if value in self._always:
            return Trace(_steps(self._always, value), [], [], True)
        if value in self._tainted:
            onward = _steps(self._tainted, value)
            return Trace(_steps(self._always, onward[0]) + onward[1:], [], [], True)
        if value not in self._sometimes:
            return None
        trace = self._past_first_use(value, guard, is_strict)
        if trace is None and self._module.fact(Budget).allows(self._source_of[value]):
            return self._found(value, guard, is_strict)
        return trace

    def _past_first_use(self, value: Value, guard: Value, is_strict: bool) -> Trace | None:
        """Searches up to the first computation only, if no later branch tests the same data."""
        first = self._first_use.get(value)
        if first is None or first is value:
            return None
        runs = self._conditions.runs(first.frame, first.inst)
        if first not in self._use_traces:
            self._use_traces[first] = self._found(first, runs, is_strict)
        trace, budget = self._use_traces[first], self._module.fact(Budget)
        if trace is None or budget.steps <= 0:
            return None
        steps = _steps(self._sometimes, value)
        onward = steps[steps.index(first) :]
        budget.steps -= len(steps)
        tests = [guard]
        for operand, user in pairwise(onward):
            if reads_one_invocation(user):
                return None
            if user.kind == nodes.MERGE or user.kind == nodes.OPERATION:
                taken = [way for way in self._incoming(user, FIRST) if way.value is operand]
                if not taken or any(
                    self._constants.invariant(goal.value) is (not goal.outcome)
                    for goal in taken[0].goals
                ):
                    return None
                tests += [goal.value for goal in taken[0].goals]
        granted = set(conjuncts(runs))
        later = [part for test in tests for part in conjuncts(test) if part not in granted]
        if self._module.fact(ConditionSubjects).are_related(trace.conditions, later):
            return None
        if any(map(may_record_path, later)):
            return None
        return trace._replace(steps=trace.steps + onward[1:])

    def _found(self, value: Value, guard: Value, is_strict: bool) -> Trace | None:
        budget = self._module.fact(Budget)
        if self._constants.invariant(guard) is False:
            return None
        before = budget.steps
        passed = [guard]
        trace = self._search(
            UnsetPath([value], FIRST, [], []), Goal(guard, FIRST), is_strict, passed
        )
        later = [] if trace else self._module.fact(UnsetPaths).later_iterations(value, passed)
        for loops in later:
            if trace is None and before - budget.steps < budget.longest_search:
                repeats = [Goal(self._conditions.repeats(loop), FIRST) for loop in loops]
                end = UnsetPath([value], frozenset(loops), [], [repeats])
                trace = self._search(end, Goal(guard, end.phase), is_strict, [])
        if trace is None:
            budget.charge(self._source_of[value], before)
        return trace

    def _collect(self, wanted: Iterable[Value]) -> None:
        pending = list(wanted)
        while pending:
            value = pending.pop()
            if value not in self._inputs:
                inputs = self._inputs[value] = self._deciding(value)
                pending += inputs
                for operand in inputs:
                    self._users.setdefault(operand, []).append(value)

    def _deciding(self, value: Value) -> list[Value]:
        """The operands that propagate undefinedness to a value."""
        if value.kind == nodes.ELEMENT:
            return value.operands[:1]
        if value.kind != nodes.OPERATION:
            return [] if value.kind == nodes.READ else value.operands
        if self._suspects is not None and value.inst not in self._suspects:
            return []
        operands, inst = value.operands, value.inst
        if inst.opcode in _REFILLING:
            return []
        if inst.opcode == Op.BitFieldInsert:
            return operands[1:]
        if inst.spec.name.startswith("OpImage"):
            # Components of the coordinate that the image does not need may be left over.
            image = image_of(inst.refs[0].type)
            needed = _DIMENSIONS.get(image.dim, 1) if image else 1
            given = len(scalars(inst.refs[1].type)) if len(inst.refs) > 1 else 0
            return operands[: 1 + min(needed, given)] + operands[1 + given :]
        if inst.opcode in (Op.BitwiseAnd, Op.IMul):
            masks = [
                self._constants.first(operand)
                for operand in operands
                if operand.kind == nodes.CONSTANT
            ]
            # `(x & ~mask) | field` fills in one field of a word, and others may do the rest.
            is_packing = any(user.opcode == Op.BitwiseOr for user in inst.users)
            if 0 in masks or (masks and is_packing and inst.opcode == Op.BitwiseAnd):
                return []
        return operands

    def _spread(
        self, sources: list[Value], within: set[Value] | None = None
    ) -> dict[Value, Value | None]:
        causes: dict[Value, Value | None] = dict.fromkeys(sources)
        found = list(sources)
        for value in found:
            for user in self._users.get(value, ()):
                if user not in causes and (within is None or user in within):
                    causes[user] = value
                    found.append(user)
        return causes

    def _find_certain(self) -> set[Value]:
        """The values that are undefined on every path.

        This is a greatest fixed point, so that an accumulator which only adds to itself is
        included.
        """
        certain = set(self._sometimes)
        pending = list(self._sometimes)
        while pending:
            value = pending.pop()
            if value in certain and not self._follows_from(value, certain):
                certain.remove(value)
                pending += self._users.get(value, ())
        return certain

    def _follows_from(self, value: Value, undefined: set[Value]) -> bool:
        inputs = self._inputs[value]
        if value.kind in _STARTS:
            return True
        if is_select(value):
            return inputs[0] in undefined or undefined.issuperset(inputs[1:])
        if value.kind in CHOICES or value.inst.opcode in SHORT_CIRCUITS:
            return undefined.issuperset(inputs)
        return not undefined.isdisjoint(inputs)

    def _is_computed(self, value: Value) -> bool:
        if value.kind != nodes.OPERATION or is_select(value):
            return False
        return not self._module.fact(constants).never_runs(value.frame, value.inst)

    def _search(
        self, end: UnsetPath, guard: Goal, is_strict: bool, passed: list[Value]
    ) -> Trace | None:
        """Searches for a feasible path to an undefined value, and adds to what it has `passed`."""
        pending = [end]
        budget = self._module.fact(Budget)
        limit = max(0, budget.steps - budget.longest_search)
        while pending and budget.steps > limit:
            budget.steps -= 1
            steps, phase, goals, onward = path = pending.pop()
            value = steps[0]
            if value in self._always:
                if self._module.fact(UnsetPaths).is_feasible(path, guard, is_strict):
                    return self._trace_of(path)
                continue
            if goals and is_computation(value):
                goals, onward = [], [*onward, goals]
            for way in self._incoming(value, phase_of(value, phase)):
                # A path can pass a value in the last iteration of a loop, and in the first.
                is_open = way.value in self._sometimes and steps.count(way.value) < 2
                if is_open:
                    passed += [goal.value for goal in way.goals]
                elif value.kind == nodes.CARRIED:
                    passed.append(value)
                if is_open and not any(map(self._is_impossible, way.goals)):
                    pending.append(
                        UnsetPath([way.value, *steps], way.phase, [*goals, *way.goals], onward)
                    )
        return None

    def _is_impossible(self, goal: Goal) -> bool:
        return not goal.phase and self._constants.first(goal.value) is (not goal.outcome)

    def _incoming(self, value: Value, phase: Phase) -> list[Way]:
        """Each input that can propagate undefinedness, with its path conditions."""
        inputs = self._inputs[value]
        found = ways(self._conditions, value, phase) if inputs else []
        if value.kind == nodes.MERGE:
            # Nothing that a demoted invocation computes has an effect.
            demoted = self._module.fact(_demoting_blocks)
            blocks = [value.frame.function.blocks[source] for source in value.sources]
            found = [way for way, block in zip(found, blocks, strict=True) if block not in demoted]
        if value.kind != nodes.OPERATION:
            return found
        if found:
            return [Way(inputs[0], phase, []), *found]
        if value.inst.opcode in SHORT_CIRCUITS and len(inputs) == 2:
            is_and = value.inst.opcode == Op.LogicalAnd
            pairs = zip(inputs, inputs[::-1], strict=True)
            return [Way(one, phase, [Goal(other, phase, is_and)]) for one, other in pairs]
        return [Way(operand, phase, []) for operand in inputs]

    def _trace_of(self, path: UnsetPath) -> Trace:
        goals = reversed([*chain(*path.onward), *path.goals])
        parts = dict.fromkeys([part for goal in goals for part in conjuncts(goal.value)])
        conditions = [part for part in parts if self._constants.first(part) is None]
        others = [
            part
            for merge in path.steps
            if merge.kind == nodes.MERGE
            for operand, gate in zip(merge.operands, self._conditions.gates(merge), strict=True)
            if operand not in path.steps
            for part in conjuncts(gate)
            if part not in parts
        ]
        # A branch whose other side only discards, say, leads to no other operand.
        deciding = {_branch_of(part) for part in others}
        branches = dict.fromkeys(map(_branch_of, conditions))
        found = [branch for branch in branches if branch and (branch in deciding or not others)]
        return Trace(_steps(self._always, path.steps[0]) + path.steps[1:], conditions, found)


def _branch_of(condition: Value) -> Instruction | None:
    """The terminator behind a condition, also if that is for not leaving early."""
    if condition.kind == nodes.NOT:
        parts = conjuncts(condition.operands[0])
        condition = parts[0] if len(parts) == 1 else condition
    return condition.inst if condition.kind == nodes.BRANCH else None


def _demoting_blocks(module: Module) -> set[Block | None]:
    """The blocks that demote the invocation, or call a function which always does."""
    blocks = [inst.block for inst in module.all(Op.DemoteToHelperInvocation) if inst.block]
    callees = {block.function for block in blocks if block.number == 0}
    return {*blocks, *[call.block for callee in callees for call in callee.inst.users]}


def _steps(causes: dict[Value, Value | None], value: Value) -> list[Value]:
    found = [value]
    while cause := causes[found[-1]]:
        found.append(cause)
    return found[::-1]
