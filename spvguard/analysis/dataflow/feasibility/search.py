"""Splits path conditions into constraints, trying each way through the phis that they test.

A branch that a programmer wrote can go both ways. So the conditions that only lead to the code in
question, or to one value of a phi, are presumed to hold until they share a subject with another.
"""

from __future__ import annotations

from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import constants, default_constants
from spvguard.analysis.dataflow.feasibility import arithmetic
from spvguard.analysis.dataflow.feasibility.arithmetic import DEEPEST_DEMAND, Span
from spvguard.analysis.dataflow.feasibility.choices import (
    FIRST,
    Goal,
    Phase,
    Way,
    candidates,
    is_flag,
    phase_of,
    split,
    ways,
)
from spvguard.analysis.dataflow.feasibility.models import Budget, Models
from spvguard.analysis.dataflow.feasibility.subjects import NEAREST_OPERATIONS, ConditionSubjects
from spvguard.analysis.dataflow.feasibility.terms import Constraint, Term, unknowns_in
from spvguard.analysis.dataflow.frames import block_of
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.dataflow.memory import ANY
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.analysis.dataflow.uses import is_copy
from spvguard.analysis.dataflow.variation import is_load
from spvguard.analysis.flow.reachability import switch_cases
from spvguard.spirv import opcodes
from spvguard.spirv.enums import BuiltIn, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Type
from spvguard.spirv.module import Module

#: Below this many operations, a value is an unknown of its own. This bounds the recursion.
_DEEPEST_TEST: Final = 6
_TRUE: Final[frozenset[int | float]] = frozenset([1])
_EQUALITIES: Final = opcodes.expand(
    {"IEqual FOrdEqual FUnordEqual": True, "INotEqual FOrdNotEqual FUnordNotEqual": False}
)
#: A vote has its operand's outcome if all invocations take the same path.
_CONJUNCTIONS: Final = opcodes.named("LogicalAnd All GroupNonUniformAll GroupNonUniformAny")
_DISJUNCTIONS: Final = opcodes.named("LogicalOr Any")
_VOTES: Final = opcodes.named("GroupNonUniformAll GroupNonUniformAny")
_SETTINGS: Final = (StorageClass.PushConstant, StorageClass.Uniform)
#: These give another result each time, whatever their operands.
_STATEFUL: Final = ("OpRayQuery", "OpAtomic")

_Place = tuple[Value, Phase]
#: What to assume in one branch of the search: the way through a choice, if any, more goals, and
#: the conditions for taking that way.
_Option = tuple[Way | None, list[Goal], list[Goal]]


class Demand(NamedTuple):
    """That a value is visibly below a limit."""

    value: Value
    type: Type
    below: float


class Witness(NamedTuple):
    model: dict[Term, Lane]
    constraints: list[Constraint]
    #: What the demand's value is then.
    number: float

    @property
    def is_outside_enumeration(self) -> bool:
        """Whether a value matches none of several cases, other than by a setting left at zero."""
        excluded: dict[Term, set[int | float]] = {}
        for constraint in self.constraints:
            if not constraint.is_among and not constraint.term.type.is_bool:
                cases = excluded.setdefault(constraint.term, set())
                cases.update(constraint.values, [0] if constraint.is_switch else [])
        for constraint in self.constraints:
            if constraint.is_among:
                excluded.pop(constraint.term, None)
        return any(
            len(cases) > 1 and (0 in cases or not _is_setting(term))
            for term, cases in excluded.items()
        )


@final
class _State:
    """What one branch of the search has assumed, and what it has yet to meet."""

    def __init__(self) -> None:
        self.outcomes: dict[_Place, bool] = {}
        self.chosen: dict[_Place, Way] = {}
        self.constraints: list[Constraint] = []
        self.goals: list[Goal] = []
        #: Goals that can be met in several ways. They wait, since others may rule some ways out.
        self.postponed: list[Goal] = []
        #: Goals that are taken to be met, each with its subjects.
        self.presumed: dict[Goal, set[Value]] = {}
        #: The subjects of the goals that have been looked at.
        self.subjects: set[Value] = set()
        #: The conditions for the latest choice, which are yet to be sorted into the two.
        self.gates: list[Goal] = []
        #: The choice that has to be made before the latest goal can be met.
        self.open: _Place | None = None

    def assuming(self, option: _Option) -> _State:
        way, goals, gates = option
        state = _State()
        state.outcomes, state.chosen = self.outcomes.copy(), self.chosen.copy()
        state.constraints, state.postponed = self.constraints.copy(), self.postponed.copy()
        state.presumed, state.subjects = self.presumed.copy(), self.subjects.copy()
        state.goals, state.gates = goals.copy(), gates
        if way and self.open:
            state.chosen[self.open] = way
        return state


@final
class Feasibility:
    """Get it as `module.fact(Feasibility)`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._conditions = module.fact(Conditions)
        self._budget = module.fact(Budget)
        self._terms: dict[object, Term] = {}
        self._signatures: dict[Value, tuple[object, ...]] = {}
        self._subjects = module.fact(ConditionSubjects)
        self._witnesses: dict[object, Witness | None] = {}
        self._ways_of: dict[_Place, list[Way]] = {}
        #: For the goals whose terms hold no choice: the constraint, and the steps that it took.
        self._fixed: dict[tuple[Goal, bool, int], tuple[Constraint, int]] = {}
        self._alone: dict[tuple[Goal, bool], bool] = {}
        #: Whether a search has run out of steps, or met unknowns that it cannot relate.
        self._gave_up = False
        self._choices_seen = 0
        self._evaluator = module.fact(default_constants)
        self._models = Models(module)
        self._demand: Demand | None = None
        self._depth = NEAREST_OPERATIONS

    def witness(
        self,
        goals: list[Goal],
        presumed: list[list[Goal]],
        demand: Demand | None = None,
        is_strict: bool = False,
    ) -> Witness | None:
        """An input that meets the goals; None if the search finds none.

        Some input is taken to meet each list in `presumed`. A strict search passes over inputs that
        are outside an enumeration.
        """
        parts = split(goals)
        # The components of a vector all ask the same.
        granted = tuple([tuple(group) for group in presumed])
        key = frozenset(parts), granted, demand, is_strict, self._budget.longest_search
        if key not in self._witnesses:
            self._demand = demand
            self._depth = NEAREST_OPERATIONS
            # A demand must hold for every specialization, since a default may be a placeholder.
            self._evaluator = self._module.fact(constants if demand else default_constants)
            state = _State()
            state.goals = parts
            is_open = all(self._grant(state, group) for group in presumed)
            is_open = is_open and (demand is not None or self._settle_alone(state, is_strict))
            self._depth = _DEEPEST_TEST
            self._witnesses[key] = self._search(state, is_strict) if is_open else None
        return self._witnesses[key]

    def _grant(self, state: _State, goals: list[Goal]) -> bool:
        """Adds goals that some input meets. False if one of them is dead code after all."""
        if self._demand is None:
            return self._presume(state, goals)
        # A value's range depends on every test of its data, however distant.
        parts, inputs = split(goals), self._subjects.inputs
        self._budget.steps -= len(parts)
        if any(self._is_refuted(part) for part in parts):
            return False
        tested = set(inputs(self._demand.value))
        for goal in state.goals:
            tested |= inputs(goal.value)
        state.goals[:0] = [part for part in parts if not tested.isdisjoint(inputs(part.value))]
        return True

    def _presume(self, state: _State, goals: list[Goal]) -> bool:
        """Sets aside the goals that share no subject with earlier ones. False if one is refuted."""
        new: dict[Goal, set[Value]] = {}
        for goal in split(goals):
            if goal in state.presumed:
                continue
            if self._is_refuted(goal):
                return False
            if not goal.phase and self._known(goal.value) is not None:
                continue
            own = self._subjects.recorded(goal.value)
            if any(not own.isdisjoint(other) for other in state.presumed.values()):
                state.goals.append(goal)
            else:
                new[goal] = own
        self._budget.steps -= 1 + len(new) // 4
        state.presumed.update(new)
        return True

    def _settle_alone(self, state: _State, is_strict: bool) -> bool:
        """Takes out the goals that share no subject with any other. False if one cannot hold."""
        subjects = {goal: self._subjects.recorded(goal.value) for goal in state.goals}
        seen: set[Value] = set()
        shared: set[Value] = set()
        for own in [*subjects.values(), *state.presumed.values()]:
            shared |= seen & own
            seen |= own
        state.goals = []
        for goal, own in subjects.items():
            if not shared.isdisjoint(own):
                state.goals.append(goal)
            elif not self._may_hold_alone(goal, is_strict):
                return False
        return True

    def _may_hold_alone(self, goal: Goal, is_strict: bool) -> bool:
        """One test can go either way, unless a complete search shows that it cannot."""
        key = goal, is_strict
        if key not in self._alone:
            state = _State()
            state.goals, self._gave_up = [goal], False
            is_found = self._search(state, is_strict) is not None
            kind = goal.value.kind
            is_test = kind < nodes.BRANCH or goal.value.inst.opcode == Op.BranchConditional
            self._alone[key] = is_found or (self._gave_up and is_test and self._budget.steps > 0)
        return self._alone[key]

    def _is_refuted(self, goal: Goal) -> bool:
        if goal.value.kind == nodes.UNKNOWN:
            return True
        known = self._evaluator.invariant(goal.value) if goal.phase else self._known(goal.value)
        return known is (not goal.outcome)

    def _search(self, start: _State, is_strict: bool) -> Witness | None:
        pending = [start]
        limit = max(0, self._budget.steps - self._budget.longest_search)
        while pending and self._budget.steps > limit:
            state = pending.pop()
            options = self._advance(state, limit)
            if options is None:
                witness = self._conclude(state)
                if witness and not (is_strict and witness.is_outside_enumeration):
                    return witness
            elif len(options) == 1 or (options and self._model(state) is not None):
                pending += [state.assuming(option) for option in reversed(options)]
        self._gave_up = self._gave_up or self._budget.steps <= limit
        return None

    def _model(self, state: _State) -> dict[Term, Lane] | None:
        return self._models.find(state.constraints, self._demand is None)

    def _advance(self, state: _State, limit: int) -> list[_Option] | None:
        """Meets goals up to the next choice. No options if they conflict, None if all are met."""
        if self._demand:
            state.goals += state.gates
        elif not self._presume(state, state.gates):
            return []
        while state.goals or _recall(state) or state.postponed:
            self._budget.steps -= 1
            may_wait = bool(state.goals)
            goal = state.goals.pop() if may_wait else state.postponed.pop()
            options = self._meet(state, goal, may_wait)
            if self._budget.steps <= limit:
                return []
            if options and may_wait:
                state.postponed.append(goal)
            elif options is not None:
                return options
        if demand := self._demand:
            state.open = None
            term = self._term(state, demand.value, FIRST, demand.type, DEEPEST_DEMAND)
            if term is None or not term.is_visible:
                return self._ways_through(state, [])
            state.constraints.append(Constraint(term, frozenset(), True, demand.below))
        return None

    def _meet(self, state: _State, goal: Goal, may_wait: bool) -> list[_Option] | None:
        """None if the goal is met, or split into others. Else the options to try."""
        value, outcome = goal.value, goal.outcome
        phase = phase_of(value, goal.phase)
        known = state.outcomes.get((value, phase), None if phase else self._known(value))
        if known is not None and (may_wait or (value, phase) not in state.outcomes):
            return None if bool(known) == outcome else []
        state.outcomes[value, phase] = outcome
        state.open = None
        parts, needs_all = _parts(value, phase, outcome)
        if parts is not None:
            if not needs_all and len(parts) != 1:
                return [(None, [part], []) for part in parts]
            state.goals += parts
            return None
        if choices := self._ways(value, phase):
            state.subjects.add(value)
            return [(None, [Goal(way.value, way.phase, outcome)], way.goals) for way in choices]
        state.subjects |= self._subjects.direct(value)
        if constraint := self._constraint(state, Goal(value, phase, outcome)):
            state.constraints.append(constraint)
            return None if unknowns_in(constraint.term) or constraint.holds({}) else []
        if not may_wait:
            del state.outcomes[value, phase]
        return self._ways_through(state, [goal])

    def _ways_through(self, state: _State, then: list[Goal]) -> list[_Option]:
        choices = self._ways(*state.open) if state.open else []
        return [(way, then, way.goals) for way in choices]

    def _ways(self, value: Value, phase: Phase) -> list[Way]:
        if value.kind < nodes.MERGE and value.inst.opcode != Op.Select:
            return []
        if (value, phase) not in self._ways_of:
            self._ways_of[value, phase] = ways(self._conditions, value, phase)
        return self._ways_of[value, phase]

    def _constraint(self, state: _State, goal: Goal) -> Constraint | None:
        key, budget = (goal, self._demand is None, self._depth), self._budget
        if fixed := self._fixed.get(key):
            budget.steps -= fixed[1]
            return fixed[0]
        steps, choices = budget.steps, self._choices_seen
        constraint = self._new_constraint(state, goal)
        if constraint and choices == self._choices_seen:
            self._fixed[key] = constraint, steps - budget.steps
        return constraint

    def _new_constraint(self, state: _State, goal: Goal) -> Constraint | None:
        value, phase, outcome = goal
        inst = value.inst
        if value.kind == nodes.BRANCH:
            term = self._term(state, value.operands[0], phase, inst.refs[0].type, self._depth)
            is_default = block_of(inst.refs[1]) == value.block
            cases = switch_cases(inst).items()
            listed = [
                case for case, label in cases if (block_of(label) == value.block) != is_default
            ]
            is_among = outcome != is_default
            return Constraint(term, frozenset(listed), is_among, is_switch=True) if term else None
        term = self._term(state, value, phase, NO_TYPE, self._depth + 1)
        if term and (forced := self._against_sentinel(term)) is not None:
            return Constraint(term, frozenset(), bool(forced) != outcome)
        if term and term.operands and inst.opcode in _EQUALITIES:
            for tested, other in (term.operands, term.operands[::-1]):
                if other.number is not None:
                    is_equal = outcome == _EQUALITIES[inst.opcode]
                    return Constraint(tested, frozenset([other.number]), is_equal)
        return Constraint(term, _TRUE, outcome) if term else None

    def _against_sentinel(self, test: Term) -> Lane:
        """The first outcome of a test such as `if (d < nearest) nearest = d`; else None.

        A start other than 0 and 1 is chosen so that all data replace it, and so does zero.
        """
        if len(test.operands) != 2 or not test.unknowns:
            return None
        name = self._subjects.name
        for position, start in enumerate(test.operands):
            carried, data = test.value.operands[position], test.operands[1 - position]
            if start.number in (None, 0, 1) or carried.kind != nodes.CARRIED:
                continue
            if name(test.value.operands[1 - position]) in map(name, candidates(carried)):
                numbers = [start.number, arithmetic.as_lane(0, data.type)]
                return arithmetic.evaluate(test.value.inst, numbers[::-1] if position else numbers)
        return None

    def _term(
        self, state: _State, value: Value, phase: Phase, type: Type, room: int
    ) -> Term | None:
        """None if the value cannot be analyzed, or if `state.open` has to be decided first."""
        self._budget.steps -= 1
        phase = phase_of(value, phase)
        while way := self._way_taken(state, value, phase):
            value, phase = way.value, phase_of(way.value, way.phase)
        number = None if phase else self._known(value)
        if number is not None:
            return self._terms.setdefault((number, type), Term(value, type, [], number, None))
        if value.kind == nodes.UNKNOWN or self._budget.steps <= 0:
            return None
        inst = value.inst
        if self._ways(value, phase):
            self._choices_seen += 1
            # A phi of plain data, deep in a computation, is plain data.
            is_direct = room >= self._depth or value.kind == nodes.OPERATION
            if is_direct or is_flag(value):
                state.open = value, phase
                return None
        elif value.kind == nodes.OPERATION and room > 0 and _is_evaluable(value):
            # Shaders rely on how their indices are related, but hardly on a long float formula.
            room -= 2 if type.is_float and self._demand is None else 1
            operands = []
            for operand, id in zip(value.operands, inst.refs, strict=True):
                term = self._term(state, operand, phase, id.type.component, room)
                if term is None:
                    return None
                operands.append(term)
            term = Term(value, type, operands, None, None)
            span = self._span(value, operands) if self._demand and not term.is_visible else None
            if span is None:
                return self._terms.setdefault((inst.spec, type, *operands), term)
            return self._unknown(value, phase, type, span)
        return self._unknown(value, phase, type, self._span(value, []))

    def _way_taken(self, state: _State, value: Value, phase: Phase) -> Way | None:
        if value.kind == nodes.OPERATION and is_copy(value.inst):
            return Way(value.operands[0], phase, [])
        if value.kind == nodes.CARRIED:
            return next(iter(self._ways(value, phase)), None)
        way = state.chosen.get((value, phase))
        if way:
            self._choices_seen += 1
            state.subjects |= self._subjects.direct(way.value)
        return way

    def _unknown(self, value: Value, phase: Phase, type: Type, span: Span | None) -> Term:
        # Two loops that start alike load the same element first.
        name = tuple([_at_start(part, phase) for part in self._signature(value)])
        varies = value.inst.spec.name.startswith(_STATEFUL) or any(
            isinstance(part, Value) and part.loop for part in name
        )
        key = name, phase if varies else FIRST, span
        return self._terms.setdefault(key, Term(value, type, [], None, span))

    def _span(self, value: Value, operands: list[Term]) -> Span | None:
        if value.kind == nodes.READ:
            builtin = builtin_of(value)
            is_depth = builtin == BuiltIn.FragCoord and value.path not in ((0,), (1,))
            return None if is_depth else arithmetic.span_of_builtin(builtin)
        if value.kind != nodes.OPERATION:
            return None
        if value.inst.opcode == Op.Dot:
            makers = [operand.inst for operand in value.operands]
            are_units = all(maker.spec.name == "Normalize" for maker in makers)
            return arithmetic.COSINE if are_units and len(set(makers)) == 2 else None
        if not operands and all(self._known(operand) is not None for operand in value.operands):
            return None
        numbers = [
            None if term.number is None else arithmetic.signed(term.number, term.type)
            for term in operands
        ]
        return arithmetic.span_of_result(value.inst, numbers)

    def _conclude(self, state: _State) -> Witness | None:
        constraints = state.constraints
        self._budget.steps -= len(constraints)
        if self._are_tied(constraints) or (self._demand and self._is_demand_tied(constraints)):
            self._gave_up = True
            return None
        model = self._model(state)
        if model is None:
            return None
        number = constraints[-1].term.evaluate(model) if self._demand else None
        shown = 0.0 if number is None else arithmetic.signed(number, constraints[-1].term.type)
        return Witness(model, constraints, shown)

    def _are_tied(self, constraints: list[Constraint]) -> bool:
        """Whether an unknown of one constraint is computed from those of others alone."""
        name = self._subjects.name
        unknowns = {unknown for found in constraints for unknown in unknowns_in(found.term)}
        for unknown in unknowns:
            value = unknown.value
            if value.kind != nodes.OPERATION or is_load(value):
                continue
            # A vector that is zero on some path has no free length.
            if value.inst.spec.name in ("OpDot", "Length") and any(map(is_flag, value.operands)):
                return True
            if self._demand is None and _is_evaluable(value):
                # It is too far from any test to count as its subject.
                continue
            others = {
                name(other.value)
                for found in constraints
                if self._demand or unknown not in unknowns_in(found.term)
                for other in unknowns_in(found.term)
            }
            if others and self._subjects.follows_from(value, others):
                return True
        return False

    def _is_demand_tied(self, constraints: list[Constraint]) -> bool:
        """Whether a demanded unknown shares its data with another."""
        inputs = self._subjects.inputs
        return any(
            other is not unknown and not inputs(other.value).isdisjoint(inputs(unknown.value))
            for unknown in unknowns_in(constraints[-1].term)
            for constraint in constraints
            for other in unknowns_in(constraint.term)
        )

    def _known(self, value: Value) -> Lane:
        result = self._evaluator.first(value)
        return None if isinstance(result, list) else result

    def _signature(self, value: Value) -> tuple[object, ...]:
        if value not in self._signatures:
            self._signatures[value] = signature(value)
        return self._signatures[value]


def _recall(state: _State) -> bool:
    """Takes up the presumed goals that share a subject with one that has been looked at."""
    for goal, subjects in state.presumed.items():
        if not subjects.isdisjoint(state.subjects):
            state.goals.append(goal)
    for goal in state.goals:
        del state.presumed[goal]
    return bool(state.goals)


def _at_start(part: object, phase: Phase) -> object:
    if isinstance(part, Value) and part.kind == nodes.CARRIED and part.loop not in phase:
        return part.operands[0]
    return part


def _is_setting(term: Term) -> bool:
    """Whether it is a push constant or a uniform, at a fixed address."""
    value = term.value
    is_uniform = value.kind == nodes.READ and value.variable.type.storage in _SETTINGS
    return is_uniform and ANY not in value.path


def _is_evaluable(value: Value) -> bool:
    return arithmetic.is_evaluable(value.inst) and len(value.operands) == len(value.inst.refs)


def _parts(value: Value, phase: Phase, outcome: bool) -> tuple[list[Goal] | None, bool]:
    """The goals of a boolean operator's operands, and whether all of them must be met."""
    kind, inst = value.kind, value.inst
    opcode = inst.opcode if kind in (nodes.OPERATION, nodes.BRANCH) else Op.Nop
    if opcode == Op.BranchConditional:
        is_then = block_of(inst.refs[1]) == value.block
        return [Goal(value.operands[0], phase, outcome == is_then)], True
    if kind == nodes.NOT or opcode == Op.LogicalNot:
        return [Goal(value.operands[0], phase, not outcome)], True
    is_conjunction = kind == nodes.ALL or opcode in _CONJUNCTIONS
    if is_conjunction or kind == nodes.SOME or opcode in _DISJUNCTIONS:
        operands = value.operands[-1:] if opcode in _VOTES else value.operands
        return [Goal(operand, phase, outcome) for operand in operands], is_conjunction == outcome
    return None, True
