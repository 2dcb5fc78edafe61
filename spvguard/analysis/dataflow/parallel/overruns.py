"""The search for an execution in which an index is out of bounds."""

from __future__ import annotations

from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts, ordering
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Frame, Loop, block_of
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel import scenarios
from spvguard.analysis.dataflow.parallel.dependence import COMPUTED, Dependence, nearest_sources
from spvguard.analysis.dataflow.parallel.guards import Guards
from spvguard.analysis.dataflow.parallel.index_guards import may_guard
from spvguard.analysis.dataflow.parallel.limits import at_limits
from spvguard.analysis.dataflow.paths import open_conditions
from spvguard.analysis.dataflow.values import origins
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: For this many invocations and iterations, the run-time tests on the way are examined.
_MOST_TRIES: Final = 4
#: A limit beyond this many times an array's length is not meant for that array.
_FURTHEST_LIMIT: Final = 4
_LARGE_INPUT: Final = 4096
_NEGATIVE: Final = 1 << 31


class Overrun(NamedTuple):
    #: The index, without its sign.
    value: int
    iteration: Iteration
    #: None if all lanes have this index.
    lane: int | None
    #: If the index comes from run-time data, what lets that get so large.
    limit: Instruction | None = None


@final
class OverrunSearch:
    """For one index, where one instruction uses it."""

    def __init__(
        self,
        module: Module,
        frame: Frame,
        use: Instruction,
        index: Value,
        length: int,
        is_shared: bool,
    ) -> None:
        self._module = module
        self._frame = frame
        self._use = use
        self._index = index
        self._length = length
        self._is_shared = is_shared
        self._guard = module.fact(Conditions).runs(frame, use)
        #: Whether other data might have let the index go further than it was followed.
        self._is_open = False

    def find(self, sampler: Evaluator, most: int, is_wide: bool) -> Overrun | None:
        """A loop is followed for `most` iterations. `is_wide` if no estimate bounds the index."""
        is_known = sampler.first(self._index) is not None
        found = (
            self._in(sampler, most, self._is_shared) if is_known else self._among_choices(sampler)
        )
        if found is not None or not self._is_shared or (is_wide and not is_known):
            return found
        if not is_known and (found := self._for_any_input(sampler)):
            return found
        if scenarios.widened(self._module, self._frame.entry, 0) is not None:
            return self._at_limits(self._module.fact_for(scenarios.without_ids, sampler))
        return self._at_limits(sampler) if self._is_open or not is_known else None

    def _in(self, sampler: Evaluator, most: int, skips_idle_tests: bool = False) -> Overrun | None:
        index, length = self._index, self._length
        count = max(1, len(sampler.invocations.indices))
        first = sampler.first(index)
        if first is None or (
            index.loop is None and not _beyond(lanes.spread(first, count), length)
        ):
            return None
        loop, tries = self._frame.loop_at(block_of(self._use)), _MOST_TRIES
        if index.loop is None:
            most = 1
        elif index.loop.outer is None and (test := self._unknown_exit(sampler, index.loop)):
            sides = ordering(test)
            most = 1
            self._is_open = sides is not None and sides[0] in nearest_sources(index)
        for iteration in sampler.iterations(loop, most, False):
            if index.loop is not None and None in lanes.spread(iteration.running, 1):
                self._is_open = True
            indices = sampler.at(index, iteration)
            if indices is None or (isinstance(indices, int) and indices < length):
                continue
            values = lanes.spread(indices, count)
            beyond = _beyond(values, length)
            if not beyond:
                continue
            runs = lanes.spread(sampler.at(self._guard, iteration), count)
            running = lanes.spread(iteration.running, count)
            active = [n for n in range(count) if runs[n] is not False and running[n] is not False]
            beyond = [n for n in beyond if runs[n] is not False and running[n] is True]
            if not beyond:
                continue
            # A test that kept every invocation out would make the iteration pointless.
            is_idle = skips_idle_tests and beyond == active and _is_far(values, beyond, length)
            for lane in dict.fromkeys([beyond[0], beyond[-1]]) if tries > 0 or is_idle else ():
                tries -= 1
                if self._is_unguarded(sampler, iteration, lane, is_idle):
                    return Overrun(
                        int(values[lane] or 0),
                        iteration,
                        lane if isinstance(indices, list) else None,
                    )
            self._is_open = self._is_open or (values[beyond[-1]] or 0) < _NEGATIVE
            if tries <= 0 and (is_idle or not skips_idle_tests):
                break
        return None

    def _unknown_exit(self, sampler: Evaluator, loop: Loop) -> Value | None:
        """A test of run-time data that may end the loop at once. It saves following the loop."""
        tests = conjuncts(self._module.fact(Conditions).repeats(loop))
        return next((test for test in reversed(tests) if sampler.first(test) is None), None)

    def _is_unguarded(
        self, sampler: Evaluator, iteration: Iteration, lane: int, is_idle: bool
    ) -> bool:
        path = Guards(self._module, sampler, lane)
        return path.meet(self._guard, iteration) and (
            is_idle
            or not any(may_guard(self._module, test, self._index) for test in path.assumptions)
        )

    def _among_choices(self, sampler: Evaluator) -> Overrun | None:
        """For an index that a run-time condition chooses from constants which are all too large."""
        index = self._index
        is_select = index.kind == nodes.OPERATION and index.inst.opcode == Op.Select
        choices = index.operands[1:] if is_select else origins(index)
        values = [
            sampler.first(choice) if choice.kind == nodes.CONSTANT else None for choice in choices
        ]
        beyond = [value for value in values if isinstance(value, int) and value >= self._length]
        if not beyond or len(beyond) < len(values):
            return None
        is_certain = open_conditions(self._module, [self._guard]) == []
        return Overrun(min(beyond), sampler.start, None) if is_certain else None

    def _for_any_input(self, sampler: Evaluator) -> Overrun | None:
        """For an index that is too large with the least inputs, and no smaller with large ones."""
        index = self._index
        dependence = self._module.fact_for(Dependence, index)
        if dependence.kind != COMPUTED or not dependence.numbers:
            return None
        least = self._with_inputs(sampler, dependence.numbers, 0)
        if least.first(index) is None:
            least = self._with_inputs(sampler, dependence.numbers, 1)
        found = self._in(least, 1)
        if found is None:
            return None
        large = self._with_inputs(sampler, dependence.numbers, _LARGE_INPUT)
        grown = lanes.of_lane(large.first(index), found.lane or 0)
        return found if grown is not None and found.value <= grown < _NEGATIVE else None

    def _with_inputs(self, sampler: Evaluator, inputs: set[object], number: int) -> Evaluator:
        numbers = frozenset([(key, number) for key in inputs])
        return self._module.fact_for(scenarios.with_inputs, sampler, numbers)

    def _at_limits(self, sampler: Evaluator) -> Overrun | None:
        limited = at_limits(self._module, sampler, self._frame, self._use, self._index)
        found = self._in(limited[0], self._length + 1) if limited else None
        if limited is None or found is None or found.value >= _FURTHEST_LIMIT * self._length:
            return None
        return found._replace(limit=limited[1])


def _beyond(indices: list[Lane], length: int) -> list[int]:
    return [lane for lane, index in enumerate(indices) if index is not None and index >= length]


def _is_far(indices: list[Lane], beyond: list[int], length: int) -> bool:
    """Whether it is more than a loop that takes one step too many at either end."""
    return any(length < (indices[lane] or 0) < _NEGATIVE for lane in beyond)
