"""Splits path conditions into constraints, trying each way through the phis that they test."""

from __future__ import annotations

from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts
from spvguard.analysis.dataflow.evaluation import constants, default_constants
from spvguard.analysis.dataflow.feasibility import arithmetic
from spvguard.analysis.dataflow.feasibility.arithmetic import Span
from spvguard.analysis.dataflow.feasibility.choices import (
    FIRST,
    Goal,
    Phase,
    Way,
    is_flag,
    phase_of,
    ways,
)
from spvguard.analysis.dataflow.feasibility.models import Budget, Models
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
_DEEPEST_DEMAND: Final = 12
#: `_inputs` looks at this many values.
_MOST_INPUTS: Final = 40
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
#: What to assume in one branch of the search: the way through a choice, if any, and more goals.
_Option = tuple[Way | None, list[Goal]]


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
        #: The choice that has to be made before the latest goal can be met.
        self.open: _Place | None = None

    def assuming(self, option: _Option) -> _State:
        way, goals = option
        state = _State()
        state.outcomes, state.chosen = dict(self.outcomes), dict(self.chosen)
        state.constraints, state.postponed = list(self.constraints), list(self.postponed)
        state.goals = list(goals)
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
        self._inputs_of: dict[Value, set[object]] = {}
        self._witnesses: dict[object, Witness | None] = {}
        self._ways_of: dict[_Place, list[Way]] = {}
        #: For the goals whose terms hold no choice: the constraint, and the steps that it took.
        self._fixed: dict[tuple[Goal, bool], tuple[Constraint, int]] = {}
        self._choices_seen = 0
        self._evaluator = module.fact(default_constants)
        self._models = Models(module)
        self._demand: Demand | None = None

    def witness(
        self,
        goals: list[Goal],
        reached: list[Value],
        demand: Demand | None = None,
        is_strict: bool = False,
    ) -> Witness | None:
        """An input that meets the goals; None if the search finds none.

        `reached` has path conditions that some input is taken to meet. Only their parts that test
        the same data as the goals do are looked at. A strict search passes over inputs that are
        outside an enumeration.
        """
        parts = [
            Goal(part, goal.phase, goal.outcome)
            for goal in goals
            for part in (conjuncts(goal.value) if goal.outcome else [goal.value])
        ]
        # The components of a vector all ask the same.
        key = frozenset(parts), tuple(reached), demand, is_strict, self._budget.longest_search
        if key not in self._witnesses:
            self._demand = demand
            # A demand must hold for every specialization, since a default may be a placeholder.
            self._evaluator = self._module.fact(constants if demand else default_constants)
            self._witnesses[key] = self._search(list(dict.fromkeys(parts)), reached, is_strict)
        return self._witnesses[key]

    def share_data(self, conditions: list[Value], others: list[Value]) -> bool:
        """Whether some data may decide one of each list."""
        tested = {name for condition in conditions for name in self._inputs(condition)}
        return any(other.kind == nodes.UNKNOWN or tested & self._inputs(other) for other in others)

    def _search(self, goals: list[Goal], reached: list[Value], is_strict: bool) -> Witness | None:
        demand = self._demand
        granted = dict.fromkeys([part for condition in reached for part in conjuncts(condition)])
        self._budget.steps -= len(granted)
        if any(part.kind == nodes.UNKNOWN or self._known(part) is False for part in granted):
            return None
        tested = set(self._inputs(demand.value)) if demand else set()
        for goal in goals:
            tested |= self._inputs(goal.value)
        related = [Goal(part, FIRST) for part in granted if tested & self._inputs(part)]
        pending = [_State().assuming((None, [*related, *goals]))]
        limit = max(0, self._budget.steps - self._budget.longest_search)
        while pending and self._budget.steps > limit:
            state = pending.pop()
            options = self._advance(state, limit)
            if options is None:
                witness = self._conclude(state)
                if witness and not (is_strict and witness.is_outside_enumeration):
                    return witness
            elif len(options) == 1 or (
                options and self._models.find(state.constraints) is not None
            ):
                pending += [state.assuming(option) for option in reversed(options)]
        return None

    def _advance(self, state: _State, limit: int) -> list[_Option] | None:
        """Meets goals up to the next choice. No options if they conflict, None if all are met."""
        while state.goals or state.postponed:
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
            term = self._term(state, demand.value, FIRST, demand.type, _DEEPEST_DEMAND)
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
                return [(None, [part]) for part in parts]
            state.goals += parts
            return None
        if choices := self._ways(value, phase):
            return [(None, [Goal(way.value, way.phase, outcome), *way.goals]) for way in choices]
        if constraint := self._constraint(state, Goal(value, phase, outcome)):
            state.constraints.append(constraint)
            return None if unknowns_in(constraint.term) or constraint.holds({}) else []
        if not may_wait:
            del state.outcomes[value, phase]
        return self._ways_through(state, [goal])

    def _ways_through(self, state: _State, then: list[Goal]) -> list[_Option]:
        choices = self._ways(*state.open) if state.open else []
        return [(way, [*then, *way.goals]) for way in choices]

    def _ways(self, value: Value, phase: Phase) -> list[Way]:
        if value.kind < nodes.MERGE and value.inst.opcode != Op.Select:
            return []
        if (value, phase) not in self._ways_of:
            self._ways_of[value, phase] = ways(self._conditions, value, phase)
        return self._ways_of[value, phase]

    def _constraint(self, state: _State, goal: Goal) -> Constraint | None:
        key, budget = (goal, self._demand is None), self._budget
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
            term = self._term(state, value.operands[0], phase, inst.refs[0].type, _DEEPEST_TEST)
            is_default = block_of(inst.refs[1]) == value.block
            cases = switch_cases(inst).items()
            listed = [
                case for case, label in cases if (block_of(label) == value.block) != is_default
            ]
            is_among = outcome != is_default
            return Constraint(term, frozenset(listed), is_among, is_switch=True) if term else None
        term = self._term(state, value, phase, NO_TYPE, _DEEPEST_TEST + 1)
        if term and term.operands and inst.opcode in _EQUALITIES:
            for tested, other in (term.operands, term.operands[::-1]):
                if other.number is not None:
                    is_equal = outcome == _EQUALITIES[inst.opcode]
                    return Constraint(tested, frozenset([other.number]), is_equal)
        return Constraint(term, _TRUE, outcome) if term else None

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
            is_direct = room >= _DEEPEST_TEST or value.kind == nodes.OPERATION
            if is_direct or is_flag(value):
                state.open = value, phase
                return None
        elif value.kind == nodes.OPERATION and room and _is_evaluable(value):
            operands = []
            for operand, id in zip(value.operands, inst.refs, strict=True):
                term = self._term(state, operand, phase, id.type.component, room - 1)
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
        unknowns = {unknown for found in constraints for unknown in unknowns_in(found.term)}
        demanded = unknowns_in(constraints[-1].term) if self._demand else []
        self._budget.steps -= len(constraints)
        if self._are_tied(unknowns, demanded):
            return None
        model = self._models.find(constraints)
        if model is None:
            return None
        number = constraints[-1].term.evaluate(model) if self._demand else None
        shown = 0.0 if number is None else arithmetic.signed(number, constraints[-1].term.type)
        return Witness(model, constraints, shown)

    def _are_tied(self, unknowns: set[Term], demanded: list[Term]) -> bool:
        """Whether some unknowns decide another, or a demanded one shares its data with another."""
        values = {self._name(unknown.value): unknown.value for unknown in unknowns}
        for name, value in values.items():
            inputs = self._inputs(value)
            inner = [other for key, other in values.items() if key != name and key in inputs]
            data = {load for load in inputs if not isinstance(load, Value)}
            is_free = data.difference(*[self._inputs(other) for other in inner])
            if inner and not is_free:
                return True
            # A vector that is zero on some path has no free length.
            is_related = inner or value.inst.spec.name in ("OpDot", "Length")
            if is_related and any(map(is_flag, value.operands)):
                return True
        return any(
            other is not unknown and self._inputs(other.value) & self._inputs(unknown.value)
            for unknown in demanded
            for other in unknowns
        )

    def _known(self, value: Value) -> Lane:
        result = self._evaluator.first(value)
        return None if isinstance(result, list) else result

    def _signature(self, value: Value) -> tuple[object, ...]:
        if value not in self._signatures:
            self._signatures[value] = signature(value)
        return self._signatures[value]

    def _name(self, value: Value) -> object:
        """Two loads of one address are one input. Numbering all other values would not pay."""
        return self._signature(value) if is_load(value) else value

    def _inputs(self, value: Value) -> set[object]:
        """The names of a value and of the nearest that decide it, without addresses."""
        if value not in self._inputs_of:
            found = [value]
            seen = {value}
            for node in found:
                if len(found) < _MOST_INPUTS and not is_load(node):
                    gates = self._conditions.gates(node) if node.kind == nodes.MERGE else []
                    new = [part for part in node.operands + gates if part not in seen]
                    found += [part for part in new if part.kind != nodes.CONSTANT]
                    seen.update(new)
            self._budget.steps -= len(found) // 4
            self._inputs_of[value] = set(map(self._name, found))
        return self._inputs_of[value]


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
