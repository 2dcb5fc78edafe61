"""A quick estimate of an integer's range, which spares most indices an exact evaluation."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import intervals, nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts, tested
from spvguard.analysis.dataflow.counters import BELOW, UPPER_BOUNDS
from spvguard.analysis.dataflow.evaluation import Evaluator
from spvguard.analysis.dataflow.frames import Loop
from spvguard.analysis.dataflow.intervals import WIDE, Range
from spvguard.analysis.dataflow.lanes import is_computable, spread
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.analysis.dataflow.uses import is_copy
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import wrap

#: For each comparison: whether it holds for the smaller operand first, and whether it is strict.
_ORDERINGS: Final = opcodes.expand(
    {
        "ULessThan SLessThan": (True, True),
        "ULessThanEqual SLessThanEqual": (True, False),
        "UGreaterThan SGreaterThan": (False, True),
        "UGreaterThanEqual SGreaterThanEqual": (False, False),
    }
)
_CONVERSIONS: Final = opcodes.named("Bitcast UConvert SConvert")


class Ranges:
    """Get it as `module.fact_for(Ranges, evaluator)`."""

    def __init__(self, module: Module, evaluator: Evaluator) -> None:
        self._conditions = module.fact(Conditions)
        self._evaluator = evaluator
        self._exit_tests: dict[Loop, dict[Value, Value]] = {}
        self._known: dict[Value, Range | None] = {}

    def of(self, wanted: Value) -> Range | None:
        """The value's range, or None if run-time data decide it.

        A loop counter has the range that it has within the loop's body.
        """
        known = self._known
        pending: list[tuple[Value, list[Value] | None]] = [(wanted, None)]
        while pending:
            value, inputs = pending.pop()
            if inputs is not None:
                known[value] = self._combine(value, inputs, [known[operand] for operand in inputs])
            elif value not in known:
                known[value] = WIDE
                inputs = self._inputs(value)
                pending.append((value, inputs))
                pending += [(operand, None) for operand in inputs if operand not in known]
        return known[wanted]

    def where(self, value: Value, guard: Value) -> Range | None:
        """The range where a condition holds, such as `i < 8`, or `i >= n` for `i - n`."""
        estimate = self.of(value)
        if estimate is None:
            return None
        low, high = estimate
        own = signature(value)
        is_difference = value.kind == nodes.OPERATION and value.inst.opcode == Op.ISub
        for conjunct in conjuncts(guard):
            compared = ordering(conjunct)
            if compared is None:
                continue
            smaller, larger, gap = compared
            if signature(smaller) == own and (limit := self.of(larger)):
                high = min(high, limit[1] - gap)
                # An unsigned comparison takes negative numbers for large ones.
                is_unsigned = tested(conjunct)[0].inst.opname.startswith("OpU")
                low = max(low, 0) if is_unsigned else low
            elif is_difference and signature(larger) == signature(value.operands[0]):
                least, taken = self.of(smaller), self.of(value.operands[1])
                is_enough = least and taken and least[0] + gap >= taken[1]
                if is_enough or signature(smaller) == signature(value.operands[1]):
                    low = max(low, 0)
        return low, high

    def _inputs(self, value: Value) -> list[Value]:
        if value.kind == nodes.CARRIED:
            test = self._exit_test(value)
            return [value.operands[0], test.operands[1]] if test else value.operands[:1]
        if value.kind == nodes.OPERATION:
            return value.operands if is_copy(value.inst) or is_computable(value.inst) else []
        return value.operands if value.kind in (nodes.MERGE, nodes.FINAL) else []

    def _exit_test(self, counter: Value) -> Value | None:
        """The comparison `counter < limit` that keeps its loop going."""
        loop = counter.loop
        if loop is None:
            return None
        if loop not in self._exit_tests:
            tests = map(tested, conjuncts(self._conditions.repeats(loop)))
            self._exit_tests[loop] = {
                _without_cast(test.operands[0]): test
                for test, outcome in tests
                if outcome and test.kind == nodes.OPERATION and test.inst.opcode in UPPER_BOUNDS
            }
        return self._exit_tests[loop].get(counter)

    def _combine(
        self, value: Value, inputs: list[Value], found: list[Range | None]
    ) -> Range | None:
        if value.kind <= nodes.READ:
            return self._leaf(value)
        ranges = [bounds for bounds in found if bounds is not None]
        if not ranges:
            return None
        if value.kind == nodes.MERGE or value.inst.opcode == Op.Select:
            return intervals.union(found)
        if len(ranges) < len(inputs):
            return None
        if value.kind == nodes.CARRIED:
            return self._counted(value, ranges)
        if value.kind != nodes.OPERATION:
            return WIDE
        if is_copy(value.inst) or value.inst.opcode in _CONVERSIONS:
            return ranges[0]
        return intervals.result(value.inst.opcode, *ranges) if len(ranges) == 2 else WIDE

    def _leaf(self, value: Value) -> Range | None:
        known = self._evaluator.first(value)
        width = value.inst.type.width or 32
        numbers = [wrap(lane, width, True) for lane in spread(known, 1) if isinstance(lane, int)]
        if not numbers:
            return None if known is None else WIDE
        return min(numbers), max(numbers)

    def _counted(self, counter: Value, ranges: list[Range]) -> Range:
        step, test = counter.operands[1], self._exit_test(counter)
        if test is None or step.inst.opcode != Op.IAdd or step.operands[:1] != [counter]:
            return WIDE
        increment = self._leaf(step.operands[-1]) if step.operands[-1].loop is None else None
        if increment is None or increment[0] <= 0:
            return WIDE
        (first, last_first), (_, limit) = ranges
        last = limit - (test.inst.opcode in BELOW)
        if first == last_first and increment[0] == increment[1]:
            last -= (last - first) % increment[0]
        return first, max(first, last)


def ordering(conjunct: Value) -> tuple[Value, Value, int] | None:
    """If a condition compares integers: the smaller, the larger, and their least difference."""
    test, outcome = tested(conjunct)
    kind = _ORDERINGS.get(test.inst.opcode) if test.kind == nodes.OPERATION else None
    if kind is None or len(test.operands) != 2:
        return None
    is_ascending, is_strict = kind
    first, second = test.operands
    smaller, larger = (first, second) if is_ascending == outcome else (second, first)
    return smaller, larger, int(is_strict == outcome)


def _without_cast(value: Value) -> Value:
    is_cast = value.kind == nodes.OPERATION and value.inst.opcode == Op.Bitcast
    return value.operands[0] if is_cast and value.operands else value
