"""Finds numbers that meet constraints, by trying those near the constants that they mention."""

from __future__ import annotations

import math
from typing import Final, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.feasibility import arithmetic
from spvguard.analysis.dataflow.feasibility.terms import Constraint, Term, unknowns_in
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.interface.workgroups import workgroup_size
from spvguard.spirv import opcodes
from spvguard.spirv.enums import BuiltIn, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: The numbers tried for one group of constraints that share unknowns.
_MOST_TRIALS: Final = 200
#: A larger constant stands for infinity, as in `nearest = 1e9`, and no data is beyond it.
_LARGEST_FLOAT: Final = 998.0
_LARGEST_INTEGER: Final = 1 << 24
_NEVER_NEGATIVE: Final = frozenset(["Length", "Distance", "Sqrt", "Exp", "Exp2", "Pow"])
_UNBOUNDED: Final = opcodes.named(
    "FAdd FSub FMul FDiv FNegate VectorTimesScalar IAdd ISub Bitcast ConvertFToS ConvertFToU "
    "ConvertSToF"
)
_FIELDS: Final = opcodes.named("BitwiseAnd BitFieldUExtract ShiftRightLogical")
_FREE_STEPS: Final = 16_000
_WIDENING: Final = 4
#: One variable gets this many steps, and one more for every so many instructions.
_STEPS_PER_VARIABLE: Final = 100
_INSTRUCTIONS_PER_STEP: Final = 10


@final
class Budget:
    """The steps left for a module's searches. Get it as `module.fact(Budget)`.

    Rust compiles enums to thousands of undefined values that no path can use.
    """

    def __init__(self, module: Module) -> None:
        self.steps = _FREE_STEPS + len(module.instructions)
        self._allowance = _STEPS_PER_VARIABLE + len(module.instructions) // _INSTRUCTIONS_PER_STEP
        #: One search takes about this many steps at most.
        self.longest_search = arithmetic.LONGEST_SEARCH
        self._spent: dict[Instruction, int] = {}

    def widen(self) -> None:
        """For the few modules in which an undefined value is known to be used."""
        self.longest_search = _WIDENING * arithmetic.LONGEST_SEARCH
        self._spent.clear()

    def allows(self, source: Instruction) -> bool:
        """A variable that no path leaves undefined must not use up the steps of all others."""
        return self.steps > 0 and self._spent.get(source, 0) < self._allowance

    def charge(self, source: Instruction, steps_before: int) -> None:
        self._spent[source] = self._spent.get(source, 0) + steps_before - self.steps


@final
class Models:
    """Remembers each group of constraints, since most branches of a search share them."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._known: dict[frozenset[Constraint], dict[Term, Lane] | None] = {}
        self._replacements: dict[tuple[Term, ...], Term] = {}

    def find(self, constraints: list[Constraint], is_loose: bool) -> dict[Term, Lane] | None:
        """A number for each unknown; None if none of those tried meet all constraints.

        With `is_loose`, a formula that has data of its own may count as one unknown.
        """
        model: dict[Term, Lane] = {}
        for group in _groups(constraints):
            own = self._solved(self._loosened(group) if is_loose else group)
            if own is None:
                return None
            model.update(own)
        return model

    def _solved(self, group: list[Constraint]) -> dict[Term, Lane] | None:
        key = frozenset(group)
        if key not in self._known:
            numbers: dict[Term, Lane] = {}
            self._known[key] = numbers if _solve(self._module, group, numbers) else None
        return self._known[key]

    def _loosened(self, group: list[Constraint]) -> list[Constraint]:
        """Trying a few numbers would not solve `b * b - 4 * a * c < 0`, but some input does."""
        sides = {side for constraint in group for side in _sides(constraint.term)}
        free = {side for side in sides if _is_free(side, sides)}
        if not free:
            return group
        return [
            constraint._replace(term=self._without(constraint.term, free)) for constraint in group
        ]

    def _without(self, term: Term, free: set[Term]) -> Term:
        if term in free:
            key: tuple[Term, ...] = (term,)
            operands = []
        elif not free.isdisjoint(term.operands):
            operands = [
                self._without(side, free) if side in free else side for side in term.operands
            ]
            key = (term, *operands)
        else:
            return term
        if key not in self._replacements:
            self._replacements[key] = Term(term.value, term.type, operands, None, None)
        return self._replacements[key]


def _sides(term: Term) -> list[Term]:
    """What a constraint compares."""
    return term.operands if term.operands and term.value.inst.type.component.is_bool else [term]


def _is_free(side: Term, sides: set[Term]) -> bool:
    """Whether run-time data that no other side has can move this one without limit."""
    if not side.operands:
        return False
    others = [other for other in sides if other is not side]
    pending = [side]
    for term in pending:
        if term.operands:
            is_unbounded = term.value.inst.opcode in _UNBOUNDED
            if is_unbounded and all(operand.number != 0 for operand in term.operands):
                pending += term.operands
        elif not term.is_visible and not any(term in unknowns_in(other) for other in others):
            return True
    return False


def _groups(constraints: list[Constraint]) -> list[list[Constraint]]:
    """The constraints, split into groups that share no unknown."""
    mentions: dict[Term, list[Constraint]] = {}
    for constraint in constraints:
        for unknown in unknowns_in(constraint.term):
            mentions.setdefault(unknown, []).append(constraint)
    found = []
    seen: set[Constraint] = set()
    for first in constraints:
        group = [] if first in seen else [first]
        seen.add(first)
        for constraint in group:
            for unknown in unknowns_in(constraint.term):
                group += [other for other in mentions.get(unknown, []) if other not in seen]
                seen.update(mentions.pop(unknown, []))
        if group:
            found.append(group)
    return found


def _solve(module: Module, group: list[Constraint], model: dict[Term, Lane]) -> bool:
    """Backtracks over the unknowns, and tests a constraint as soon as all of its own are set."""
    group.sort(key=lambda constraint: len(constraint.term.unknowns))
    positions: dict[Term, int] = {}
    due: dict[int, list[Constraint]] = {}
    for constraint in group:
        own = [positions.setdefault(term, len(positions)) for term in unknowns_in(constraint.term)]
        due.setdefault(max(own, default=-1), []).append(constraint)
    if not positions:
        return group[0].holds(model)
    unknowns, landmarks = list(positions), _landmarks(group)
    budget = module.fact(Budget)
    untried = [_candidates(module, unknowns[0], landmarks)]
    for _ in range(min(_MOST_TRIALS, budget.steps)):
        while untried and not untried[-1]:
            untried.pop()
        if not untried:
            break
        budget.steps -= 1
        position = len(untried) - 1
        model[unknowns[position]] = untried[-1].pop()
        if all(constraint.holds(model) for constraint in due.get(position, [])):
            if len(untried) == len(unknowns):
                return True
            untried.append(_candidates(module, unknowns[position + 1], landmarks))
    return False


def _landmarks(group: list[Constraint]) -> list[float]:
    """The numbers that the constraints mention."""
    found: dict[float, None] = {}
    terms = [constraint.term for constraint in group]
    for term in terms:
        terms += term.operands
        if term.operands and term.value.inst.opcode in _FIELDS:
            # This number has a bit in every field.
            found[-1.0] = None
        if term.number is not None:
            number = arithmetic.signed(term.number, term.type)
            if abs(number) <= (_LARGEST_FLOAT if term.type.is_float else _LARGEST_INTEGER):
                found[number] = None
    for constraint in group:
        for value in sorted(constraint.values):
            if not constraint.term.type.is_float or abs(value) <= _LARGEST_FLOAT:
                found[arithmetic.signed(value, constraint.term.type)] = None
    return list(found)


def _candidates(module: Module, unknown: Term, landmarks: list[float]) -> list[Lane]:
    """The likeliest comes last."""
    type = unknown.type
    if not (type.is_int or type.is_float):
        return [True, False]
    step = 0.5 if type.is_float else 1.0
    low, high = _bounds(module, unknown)
    numbers = [*(unknown.span or ()), 1.0, 0.0, 2.0]
    numbers += [landmark + offset for landmark in landmarks for offset in (0.0, step, -step)]
    if type.is_float or type.signed:
        numbers += [-1.0, step]
    else:
        numbers = [number for number in numbers if number >= 0 or number in landmarks]
    inside = [arithmetic.as_lane(number, type) for number in numbers if low <= number <= high]
    return list(dict.fromkeys(inside))[::-1]


def _bounds(module: Module, unknown: Term) -> arithmetic.Span:
    value = unknown.value
    if unknown.span and value.kind != nodes.READ:
        return unknown.span
    if not unknown.span:
        return (0.0 if _is_never_negative(value) else -math.inf), math.inf
    builtin = builtin_of(value)
    is_local = builtin in (BuiltIn.LocalInvocationId, BuiltIn.LocalInvocationIndex)
    if is_local and (declared := workgroup_size(module, value.frame.entry)):
        extent = declared.size[value.path[0]] if value.path else math.prod(declared.size)
        return 0.0, math.inf if declared.specializable else extent - 1.0
    return unknown.span[0], math.inf


def _is_never_negative(value: Value) -> bool:
    if value.kind == nodes.OPERATION and value.inst.opcode == Op.Dot:
        half = len(value.operands) // 2
        return value.operands[:half] == value.operands[half:]
    return value.inst.spec.name in _NEVER_NEGATIVE
