"""What must hold of the run-time data for one invocation to pass a condition."""

from __future__ import annotations

from typing import Any, Final, NamedTuple, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions, sides_of
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Frame, block_of
from spvguard.analysis.dataflow.lanes import is_computable, of_lane
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.dependence import COMPUTED, DATA, UNIFORM, Dependence
from spvguard.analysis.dataflow.paths import signature
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import wrap

# The kinds of assumption.
#: A bounds check passes, as all of them do if there is enough work.
ENOUGH_WORK: Final = 0
#: A uniform value, such as a mode, has one of some values.
SETTING: Final = 1
#: The invocation's own data passes a test.
OWN_DATA: Final = 2

_UNBOUNDED: Final = 1 << 64
#: For one invocation: how many parts of its conditions are looked at, and how deep.
_MOST_STEPS: Final = 600
_DEEPEST: Final = 60
_EQUALITIES: Final = opcodes.named("IEqual INotEqual")
_PERIODIC: Final = opcodes.named("UMod SMod SRem BitwiseAnd")


class Claim(NamedTuple):
    """The value with this signature lies between two numbers. A boolean is 0 or 1."""

    subject: Any
    low: int
    high: int


class Assumption(NamedTuple):
    kind: int
    test: Value
    claim: Claim
    #: For ENOUGH_WORK, what is compared with the bound.
    position: Value
    #: What the test must give.
    outcome: bool


@final
class Guards:
    """Collects the assumptions under which one invocation meets some conditions."""

    def __init__(self, module: Module, sampler: Evaluator, lane: int) -> None:
        self.assumptions: list[Assumption] = []
        self._module = module
        self._conditions = module.fact(Conditions)
        self._sampler = sampler
        self._lane = lane
        self._steps = _MOST_STEPS
        #: What the assumptions already settle, and what cannot be had.
        self._met: dict[tuple[Value, bool, Iteration], None] = {}
        self._refused: set[tuple[Value, bool, Iteration]] = set()

    def reach(self, frame: Frame, inst: Instruction, iteration: Iteration) -> bool:
        """Whether the invocation can run the instruction in this iteration."""
        if not self.meet(self._conditions.runs(frame, inst), iteration):
            return False
        while iteration.loop is not None and iteration.outer is not None:
            previous = iteration.previous
            if previous and not self.meet(self._conditions.repeats(iteration.loop), previous):
                return False
            iteration = iteration.outer
        return True

    def meet(self, condition: Value, iteration: Iteration) -> bool:
        return self._require(condition, True, iteration, 0)

    def _require(self, value: Value, outcome: bool, when: Iteration, depth: int) -> bool:
        known = of_lane(self._sampler.at(value, when), self._lane)
        if known is not None:
            return bool(known) == outcome
        need = value, outcome, when.around(value.loop)
        if need in self._met:
            return True
        self._steps -= 1
        if self._steps < 0 or depth > _DEEPEST or need in self._refused:
            return False
        if self._take_apart(value, outcome, when, depth + 1):
            self._met[need] = None
            return True
        self._refused.add(need)
        return False

    def _take_apart(self, value: Value, outcome: bool, when: Iteration, depth: int) -> bool:
        kind, inst, parts = value.kind, value.inst, value.operands
        opcode = inst.opcode if kind in (nodes.OPERATION, nodes.BRANCH) else Op.Nop
        if opcode == Op.BranchConditional:
            is_taken_if_true = block_of(inst.refs[1]) == value.block
            return self._require(parts[0], outcome == is_taken_if_true, when, depth)
        if kind == nodes.NOT or opcode == Op.LogicalNot:
            return self._require(parts[0], not outcome, when, depth)
        is_conjunction = kind == nodes.ALL or opcode in (Op.LogicalAnd, Op.All)
        if is_conjunction or kind == nodes.SOME or opcode in (Op.LogicalOr, Op.Any):
            needs = [(part, outcome) for part in parts]
            ways = [needs] if is_conjunction == outcome else [[need] for need in needs]
        elif kind == nodes.MERGE:
            gates = self._conditions.gates(value)
            ways = [[(part, outcome), (gates[n], True)] for n, part in enumerate(parts)]
        elif opcode == Op.Select and len(parts) == 3:
            ways = [[(parts[n], outcome), (parts[0], n == 1)] for n in (1, 2)]
        elif kind == nodes.CARRIED:
            previous = when.around(value.loop).previous
            return self._require(parts[1 if previous else 0], outcome, previous or when, depth)
        else:
            return self._assume(value, outcome, when)
        return self._require_one(ways, when, depth)

    def _require_one(
        self, ways: list[list[tuple[Value, bool]]], when: Iteration, depth: int
    ) -> bool:
        """Takes the first way that needs only enough work, or else the first that is open."""
        start, met = len(self.assumptions), len(self._met)
        chosen: list[Assumption] | None = None
        for way in ways:
            is_open = True
            for part, outcome in way:
                is_open = is_open and self._require(part, outcome, when, depth)
            added = self.assumptions[start:]
            is_plain = all(assumption.kind == ENOUGH_WORK for assumption in added)
            if is_open and (is_plain or len(ways) == 1):
                return True
            if is_open and chosen is None:
                chosen = added
            del self.assumptions[start:]
            while len(self._met) > met:
                self._met.popitem()
        self.assumptions += chosen or []
        return chosen is not None

    def _assume(self, test: Value, outcome: bool, when: Iteration) -> bool:
        opcode = test.inst.opcode if test.kind == nodes.OPERATION else Op.Nop
        kind = self._dependence(test).kind
        subject = self._module.fact_for(_subject, test)
        if kind >= DATA and test.loop is not None:
            # Each iteration has its own data.
            subject = subject, when.around(test.loop)
        claim = Claim(subject, int(outcome), int(outcome))
        if kind <= COMPUTED and (sides := sides_of(test, outcome)):
            return self._assume_order(test, outcome, sides, when, claim)
        if kind == UNIFORM:
            return self._add(SETTING, test, claim, test, outcome)
        is_followed = test.kind not in (nodes.UNKNOWN, nodes.UNDEFINED)
        if test.kind == nodes.FINAL:
            # A loop over ids alone may be one that a single invocation passes.
            is_followed = kind == DATA
        is_elected = opcode == Op.GroupNonUniformElect
        return is_followed and not is_elected and self._add(OWN_DATA, test, claim, test, outcome)

    def _assume_order(
        self,
        test: Value,
        outcome: bool,
        sides: tuple[Value, Value, int],
        when: Iteration,
        claim: Claim,
    ) -> bool:
        smaller, larger, gap = sides
        low, high = self._number(test, smaller, when), self._number(test, larger, when)
        below, above = self._dependence(smaller), self._dependence(larger)
        if high is None and above.kind == UNIFORM:
            if low is not None:
                claim = Claim(signature(larger), low + gap, _UNBOUNDED)
                return self._add(ENOUGH_WORK, test, claim, smaller, outcome)
            if below.kind == COMPUTED or (below.progress and not above.progress):
                return self._add(ENOUGH_WORK, test, claim, smaller, outcome)
        if above.kind == COMPUTED and below.kind == UNIFORM and (high is None or high < gap):
            # A coordinate is not negative away from the edge. Any other such test fails there.
            is_sign_test = high is None and low is not None and low + gap <= 1
            return is_sign_test and self._add(ENOUGH_WORK, test, claim, larger, outcome)
        if below.kind == COMPUTED:
            return self._add(OWN_DATA, test, claim, test, outcome)
        if high is not None:
            claim = Claim(signature(smaller), -_UNBOUNDED, high - gap)
        return self._add(SETTING, test, claim, test, outcome)

    def _number(self, test: Value, side: Value, when: Iteration) -> int | None:
        number = of_lane(self._sampler.at(side, when), self._lane)
        is_signed = test.inst.spec.name.startswith("OpS")
        return (
            None if number is None else wrap(int(number), test.inst.refs[0].type.width, is_signed)
        )

    def _add(self, kind: int, test: Value, claim: Claim, position: Value, outcome: bool) -> bool:
        for _, _, (subject, low, high), _, _ in self.assumptions:
            if (low > claim.high or high < claim.low) and subject == claim.subject:
                return False
        self.assumptions.append(Assumption(kind, test, claim, position, outcome))
        return True

    def _dependence(self, value: Value) -> Dependence:
        return self._module.fact_for(Dependence, value)


def _subject(_: Module, test: Value) -> object:
    # The case of a switch is a node of its own.
    return test if test.kind == nodes.BRANCH else signature(test)


def claims(assumptions: list[Assumption], kind: int) -> set[Claim]:
    return {assumption.claim for assumption in assumptions if assumption.kind == kind}


def picks_by_id(sampler: Evaluator, assumptions: list[Assumption]) -> bool:
    """Whether a test such as `(id - start) % 2 == 0` hides which invocations pass together."""
    for kind, test, claim, _, _ in assumptions:
        if kind != OWN_DATA or test.kind != nodes.OPERATION or test.inst.opcode not in _EQUALITIES:
            continue
        is_equal = bool(claim.low) == (test.inst.opcode == Op.IEqual)
        if not is_equal and not any(side.inst.opcode in _PERIODIC for side in test.operands):
            continue
        pending = list(test.operands)
        for value in pending:
            if isinstance(sampler.first(value), list):
                return True
            if value.kind == nodes.OPERATION and is_computable(value.inst):
                pending += value.operands if len(pending) < _DEEPEST else []
    return False


def are_compatible(module: Module, ours: list[Assumption], theirs: list[Assumption]) -> bool:
    """Whether the uniform values can be what two invocations need."""
    bounds: dict[object, tuple[int, int]] = {}
    for kind, _, claim, _, _ in ours + theirs:
        if kind != OWN_DATA:
            low, high = bounds.get(claim.subject, (claim.low, claim.high))
            bounds[claim.subject] = max(low, claim.low), min(high, claim.high)
    if any(low > high for low, high in bounds.values()):
        return False
    return not (_may_exclude(module, ours, theirs) or _may_exclude(module, theirs, ours))


def _may_exclude(module: Module, ours: list[Assumption], theirs: list[Assumption]) -> bool:
    """Whether a setting that only we need is about an input that only they test otherwise."""
    common = {assumption.claim for assumption in ours} & {assumption.claim for assumption in theirs}
    restricted: set[object] = set()
    for kind, test, claim, _, _ in ours:
        if kind == SETTING and claim not in common:
            restricted |= module.fact_for(Dependence, test).inputs
    return any(
        claim not in common and not restricted.isdisjoint(module.fact_for(Dependence, test).inputs)
        for _, test, claim, _, _ in theirs
    )
