"""Indices with a uniform run-time offset, which cancels if two accesses have the same one."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Loop
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.dependence import UNIFORM, Dependence
from spvguard.analysis.dataflow.paths import signature
from spvguard.spirv.enums import Op
from spvguard.spirv.module import Module

_DEEPEST: Final = 6
#: Each offset stands as a bit of its own. All are above the length of any array in shared memory.
_FIRST_BIT: Final = 18
_BITS_APART: Final = 3
_MOST_OFFSETS: Final = 4


@final
class Offsets:
    def __init__(self, module: Module, sampler: Evaluator) -> None:
        self._module = module
        self._sampler = sampler
        self._numbers: dict[object, int] = {}

    def of(self, value: Value, iteration: Iteration, depth: int = 0) -> Lanes:
        """The index, with a number in place of each uniform term."""
        known = self._sampler.at(value, iteration)
        if known is not None or depth > _DEEPEST:
            return known
        if value.kind == nodes.OPERATION and value.inst.opcode in (Op.IAdd, Op.ISub, Op.Bitcast):
            terms = [self.of(operand, iteration, depth + 1) for operand in value.operands]
            is_sum = value.inst.refs[0].type.component.is_int and None not in terms
            return lanes.compute(value.inst, terms) if is_sum else None
        dependence = self._module.fact_for(Dependence, value)
        if dependence.kind != UNIFORM or value.inst.type.width in (8, 16):
            return None
        has_counter = any(isinstance(source, Loop) for source in dependence.progress)
        key = signature(value), iteration.around(value.loop) if has_counter else None
        if key not in self._numbers and len(self._numbers) < _MOST_OFFSETS:
            self._numbers[key] = 1 << _FIRST_BIT + _BITS_APART * len(self._numbers)
        return self._numbers.get(key)
