"""Indices that come from run-time data, as they are if that data is zero."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions, sides_of
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.dependence import (
    COMPUTED,
    DATA,
    UNIFORM,
    Dependence,
    nearest_sources,
)
from spvguard.analysis.dataflow.parallel.guards import Assumption
from spvguard.analysis.dataflow.parallel.sites import Site
from spvguard.analysis.dataflow.paths import signature
from spvguard.analysis.dataflow.uses import is_copy
from spvguard.analysis.dataflow.variation import is_group_operation, is_load
from spvguard.spirv import opcodes
from spvguard.spirv.enums import GroupOperation, Op
from spvguard.spirv.module import Module

_DEEPEST: Final = 32
#: The result is zero if the first operand is.
_KEEPING_ZERO: Final = opcodes.named(
    "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitwiseAnd IMul UDiv SDiv UMod SMod "
    "BitFieldUExtract"
)
#: If there is enough work, these leave the first operand below the last.
_CAPS: Final = frozenset(["UMin", "SMin", "UClamp", "SClamp"])
_NARROWING: Final = opcodes.named("ShiftRightLogical ShiftRightArithmetic UDiv SDiv UMod SMod")
_COMMUTING: Final = (Op.IMul, Op.BitwiseAnd)
#: These give one invocation's value to others.
_HANDING_ON: Final = opcodes.named(
    "GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformShuffle"
)
_COUNTS: Final = (Op.GroupNonUniformBallotBitCount, Op.GroupNonUniformIAdd)


@final
class Guess:
    """The ids still count, so `4 * id + (data & 3)` stays among the invocation's own elements."""

    def __init__(self, module: Module, sampler: Evaluator, site: Site) -> None:
        #: The values that were taken as zero.
        self._zeros: set[Value] = set()
        self._module = module
        self._sampler = sampler
        self._site = site
        self._is_read = not site.writes
        self._known: dict[tuple[Value, Iteration], Lanes] = {}

    def of(self, value: Value, iteration: Iteration) -> Lanes:
        # A uniform offset may keep two parts of an array apart, unless it is all of the index.
        is_chosen = (
            self._is_read
            and self._sampler.at(value, iteration) is None
            and self._kind(value) == UNIFORM
        )
        return self._at(value, iteration, UNIFORM if is_chosen else DATA, 0)

    def shares_data(self, other: Guess) -> bool:
        return not set(map(signature, self._zeros)).isdisjoint(map(signature, other._zeros))

    def passes(self, assumptions: list[Assumption], iteration: Iteration, lane: int) -> bool:
        """Whether the guessed data gets past the tests that look at it."""
        for _, test, _, _, outcome in assumptions:
            if not self._is_tested_by(test):
                continue
            holds = lanes.of_lane(self._with_same_zeros(test, iteration), lane)
            if holds is not None and bool(holds) == outcome:
                continue
            # To rule out one value, such as that of an empty slot, leaves all others.
            if test.inst.opcode == (Op.INotEqual if outcome else Op.IEqual):
                continue
            sides = sides_of(test, outcome)
            is_upper_bound = sides is not None and not self._is_tested_by(sides[1])
            # An atomic is there because invocations meet, whatever data passes the test.
            if holds is not None or not (is_upper_bound or self._site.is_atomic):
                return False
        return True

    def _with_same_zeros(self, test: Value, iteration: Iteration) -> Lanes:
        """Unknown if the test also looks at other data, which is free to be anything."""
        other = Guess(self._module, self._sampler, self._site)
        result = other._at(test, iteration, DATA, 0)
        is_same = set(map(signature, other._zeros)) <= set(map(signature, self._zeros))
        return result if is_same else None

    def _is_tested_by(self, test: Value) -> bool:
        return not self._zeros.isdisjoint(nearest_sources(test))

    def _kind(self, value: Value) -> int:
        return self._module.fact_for(Dependence, value).kind

    def _at(self, value: Value, iteration: Iteration, free: int, depth: int) -> Lanes:
        known = self._sampler.at(value, iteration)
        if known is not None or depth > _DEEPEST:
            return known
        if (value, iteration) not in self._known:
            self._known[value, iteration] = self._work_out(value, iteration, free, depth + 1)
        return self._known[value, iteration]

    def _work_out(self, value: Value, iteration: Iteration, free: int, depth: int) -> Lanes:
        inst, operands = value.inst, value.operands
        if value.kind == nodes.CARRIED:
            previous = iteration.around(value.loop).previous
            return self._at(operands[1 if previous else 0], previous or iteration, free, depth)
        if value.kind == nodes.MERGE:
            gates = self._module.fact(Conditions).gates(value)
            ways = [
                n for n, gate in enumerate(gates) if self._sampler.at(gate, iteration) is not False
            ]
            choices = [self._at(operands[n], iteration, free, depth) for n in ways]
            return self._one_of(value, choices, [gates[n] for n in ways])
        if value.kind == nodes.FINAL and (loop := operands[0].loop):
            # As in a search, which the data may end at once.
            is_search = self._kind(value) == DATA
            return (
                self._at(operands[0], iteration.first_of(loop), free, depth) if is_search else None
            )
        if value.kind == nodes.ELEMENT:
            is_free = inst.type.component.is_int and self._kind(value) == DATA
        elif is_load(value):
            is_free = inst.type.component.is_int and self._kind(value) == free
        elif value.kind != nodes.OPERATION:
            return None
        elif inst.opcode in (Op.ConvertFToU, Op.ConvertFToS):
            is_free = self._is_read or self._kind(value) == free
        elif inst.opcode == Op.Bitcast and inst.refs[0].type.component.is_float:
            is_free = self._kind(value) == free
        elif inst.opcode == Op.Select and self._sampler.at(operands[0], iteration) is None:
            choices = [self._at(operand, iteration, free, depth) for operand in operands[1:]]
            return self._one_of(value, choices, operands[:1])
        elif is_copy(inst) or inst.opcode in _HANDING_ON:
            result = self._at(operands[0 if is_copy(inst) else 1], iteration, free, depth)
            return result if is_copy(inst) or not isinstance(result, list) else None
        elif lanes.is_computable(inst):
            return self._computed(value, iteration, free, depth)
        elif is_group_operation(inst):
            is_free = inst.opcode in _COUNTS and inst.literal(1) == GroupOperation.ExclusiveScan
        else:
            is_free = inst.type.component.is_int and self._kind(value) == DATA
        if not is_free:
            return None
        self._zeros.add(value)
        return 0

    def _one_of(self, value: Value, choices: list[Lanes], tests: list[Value]) -> Lanes:
        """An invocation's own data may choose either. A mode may keep two accesses apart."""
        if choices and choices.count(choices[0]) == len(choices):
            return choices[0]
        if any(self._kind(test) == DATA for test in tests):
            for choice in choices:
                if choice is not None:
                    self._zeros.add(value)
                    return choice
        return None

    def _computed(self, value: Value, iteration: Iteration, free: int, depth: int) -> Lanes:
        inst = value.inst
        found: list[Lanes] = []
        # In `(start + id) / 32`, the start does not set a part of the array aside.
        if self._site.is_atomic and inst.opcode in _NARROWING and self._kind(value) == COMPUTED:
            free = UNIFORM
        for operand in value.operands:
            result = self._at(operand, iteration, free, depth)
            if result is None:
                if self._kind(operand) != UNIFORM:
                    return None
                if found and inst.spec.name in _CAPS and operand is value.operands[-1]:
                    result = (1 << inst.type.width - 1) - 1
                elif found and inst.opcode == Op.ISub and self._kind(value.operands[0]) == DATA:
                    # The distance of some data from a start is as free as the data.
                    result = 0
            if result == 0 and (
                inst.opcode in _COMMUTING or (not found and inst.opcode in _KEEPING_ZERO)
            ):
                return 0
            found.append(result)
        return None if None in found else lanes.compute(inst, found)
