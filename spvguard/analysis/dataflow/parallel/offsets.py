"""Uniform run-time values in indices. An offset cancels if two accesses have the same one."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Loop
from spvguard.analysis.dataflow.intervals import MINIMA
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.dependence import COMPUTED, UNIFORM, Dependence
from spvguard.analysis.dataflow.paths import backward_slice, signature
from spvguard.spirv.enums import Op
from spvguard.spirv.module import Module

_DEEPEST: Final = 6
#: Each offset stands as a bit of its own. All are above the length of any array in shared memory.
_FIRST_BIT: Final = 18
_BITS_APART: Final = 3
_MOST_OFFSETS: Final = 4
_MOST_TERMS: Final = 16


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
        if _is_sum(value):
            terms = [self.of(operand, iteration, depth + 1) for operand in value.operands]
            is_sum = value.inst.refs[0].type.component.is_int and None not in terms
            return lanes.compute(value.inst, terms) if is_sum else None
        dependence = self._module.fact_for(Dependence, value)
        if dependence.kind != UNIFORM or value.inst.type.width in (8, 16):
            return None
        key = signature(value), iteration.around(value.loop) if _has_counter(dependence) else None
        if key not in self._numbers and len(self._numbers) < _MOST_OFFSETS:
            self._numbers[key] = 1 << _FIRST_BIT + _BITS_APART * len(self._numbers)
        return self._numbers.get(key)


def strides_in(module: Module, index: Value) -> set[object]:
    """The inputs that scale or divide the ids and loop counters in an index."""
    found: set[object] = set()
    terms = [index]
    for term in terms:
        if _is_sum(term) and len(terms) < _MOST_TERMS:
            terms += term.operands
            continue
        dependence = module.fact_for(Dependence, term)
        if dependence.kind == COMPUTED or (dependence.kind == UNIFORM and _has_counter(dependence)):
            found |= dependence.numbers
    return found


def caps_in(module: Module, sampler: Evaluator, index: Value) -> list[tuple[object, int]]:
    """The uniform values like `min(count, 16)` in an index, as they are if there is enough work."""
    found: list[tuple[object, int]] = []
    for part in backward_slice(index) or ():
        if part.kind == nodes.OPERATION and part.inst.spec.name in MINIMA:
            limits = [sampler.invariant(operand) for operand in part.operands]
            if None in limits and module.fact_for(Dependence, part).kind == UNIFORM:
                found += [(part, limit) for limit in limits if isinstance(limit, int)]
    return found


def _is_sum(value: Value) -> bool:
    return value.kind == nodes.OPERATION and value.inst.opcode in (Op.IAdd, Op.ISub, Op.Bitcast)


def _has_counter(dependence: Dependence) -> bool:
    return any(isinstance(source, Loop) for source in dependence.progress)
