"""Indices that come from run-time data, as they are if that data is zero."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.dependence import DATA, UNIFORM, Dependence
from spvguard.analysis.dataflow.variation import is_load
from spvguard.spirv import opcodes
from spvguard.spirv.enums import GroupOperation, Op
from spvguard.spirv.module import Module

_DEEPEST: Final = 16
#: The result is zero if the first operand is.
_KEEPING_ZERO: Final = opcodes.named(
    "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitwiseAnd IMul UDiv SDiv UMod SMod "
    "BitFieldUExtract"
)
#: If there is enough work, these leave the first operand below the last.
_CAPS: Final = frozenset(["UMin", "SMin", "UClamp", "SClamp"])
_COUNTS: Final = (Op.GroupNonUniformBallotBitCount, Op.GroupNonUniformIAdd)


@final
class Guess:
    """The ids still count, so `4 * id + (data & 3)` stays among the invocation's own elements."""

    def __init__(self, module: Module, sampler: Evaluator, is_read: bool) -> None:
        #: The values that were taken as zero.
        self.zeros: set[Value] = set()
        self._module = module
        self._sampler = sampler
        self._is_read = is_read
        self._known: dict[tuple[Value, Iteration], Lanes] = {}

    def of(self, value: Value, iteration: Iteration) -> Lanes:
        # A uniform offset may keep two parts of an array apart, unless it is all of the index.
        is_chosen = (
            self._is_read
            and self._sampler.at(value, iteration) is None
            and self._kind(value) == UNIFORM
        )
        return self._at(value, iteration, UNIFORM if is_chosen else DATA, 0)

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
            choices = [
                self._at(operands[position], iteration, free, depth)
                for position, gate in enumerate(gates)
                if self._sampler.at(gate, iteration) is not False
            ]
            return choices[0] if choices and choices.count(choices[0]) == len(choices) else None
        if is_load(value):
            is_free = inst.type.component.is_int and self._kind(value) == free
        elif value.kind != nodes.OPERATION:
            return None
        elif inst.opcode in (Op.ConvertFToU, Op.ConvertFToS):
            is_free = self._is_read or self._kind(value) == free
        elif inst.opcode == Op.Bitcast and inst.refs[0].type.component.is_float:
            is_free = self._kind(value) == free
        elif lanes.is_computable(inst):
            return self._computed(value, iteration, free, depth)
        else:
            is_free = inst.opcode in _COUNTS and inst.literal(1) == GroupOperation.ExclusiveScan
        if not is_free:
            return None
        self.zeros.add(value)
        return 0

    def _computed(self, value: Value, iteration: Iteration, free: int, depth: int) -> Lanes:
        inst = value.inst
        found: list[Lanes] = []
        for operand in value.operands:
            result = self._at(operand, iteration, free, depth)
            if result is None:
                is_cap = inst.spec.name in _CAPS and operand is value.operands[-1]
                if not (found and is_cap and self._kind(operand) == UNIFORM):
                    return None
                result = (1 << inst.type.width - 1) - 1
            if not found and result == 0 and inst.opcode in _KEEPING_ZERO:
                return 0
            found.append(result)
        return lanes.compute(inst, found)
