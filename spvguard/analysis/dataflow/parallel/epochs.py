"""Epochs: two accesses have no barrier between them if the same one ran last before both."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Loop
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.regions import OUTSIDE
from spvguard.analysis.dataflow.values import ValueGraph

_MOST_MERGES: Final = 64
_MOST_EPOCHS: Final = 5


@final
class Gate:
    __slots__ = ("chosen", "condition", "iteration", "merge")

    def __init__(self, condition: Value, iteration: Iteration, merge: Value, chosen: Value) -> None:
        self.condition = condition
        self.iteration = iteration
        #: The choice between barriers that it decides.
        self.merge = merge
        self.chosen = chosen


@final
class Epoch:
    __slots__ = ("barrier", "ended", "gates", "iteration")

    def __init__(
        self, barrier: Value, iteration: Iteration, gates: tuple[Gate, ...], ended: Loop | None
    ) -> None:
        #: A barrier, the start of the shader, or a choice of barriers that run-time data makes.
        self.barrier = barrier
        self.iteration = iteration
        #: The conditions under which this is the last barrier.
        self.gates = gates
        #: A loop of unknown length that is taken to end in the iteration of the barrier.
        self.ended = ended


def epochs_of(
    conditions: Conditions, sampler: Evaluator, barrier: Value, iteration: Iteration
) -> list[Epoch]:
    """`barrier` is what the marker of the barriers holds before an access."""
    found = [_settled(conditions, sampler, Epoch(barrier, iteration, (), None))]
    for known in found:
        value, when, gates, ended = known.barrier, known.iteration, known.gates, known.ended
        choices: list[Epoch] = []
        if value.kind == nodes.MERGE:
            for position, gate in enumerate(conditions.gates(value)):
                if sampler.at(gate, when) is not False:
                    choice = value.operands[position]
                    choices.append(
                        Epoch(choice, when, (*gates, Gate(gate, when, value, choice)), ended)
                    )
        elif value.kind == nodes.FINAL and ended is None and (loop := value.operands[0].loop):
            second = when.first_of(loop).next()
            if sampler.at(conditions.repeats(loop), second) is None:
                choices.append(Epoch(value.operands[0], second, gates, loop))
        for epoch in choices[: _MOST_EPOCHS - len(found)]:
            found.append(_settled(conditions, sampler, epoch))
    return found


def _settled(conditions: Conditions, sampler: Evaluator, epoch: Epoch) -> Epoch:
    """Follows the merges and loops whose outcome is known."""
    value, iteration = epoch.barrier, epoch.iteration
    for _ in range(_MOST_MERGES):
        iteration = iteration.around(value.loop)
        if value.kind == nodes.CARRIED:
            value = value.operands[1 if iteration.previous else 0]
            iteration = iteration.previous or iteration
        elif value.kind == nodes.FINAL and (loop := value.operands[0].loop):
            last = sampler.last(loop, iteration)
            if last is None:
                break
            value, iteration = value.operands[0], last
        elif value.kind == nodes.MERGE:
            choices = zip(value.operands, conditions.gates(value), strict=True)
            left = {choice for choice, gate in choices if sampler.at(gate, iteration) is not False}
            if len(left) != 1:
                break
            value = left.pop()
        else:
            break
    return Epoch(value, iteration.around(value.loop), epoch.gates, epoch.ended)


def skips_barriers(graph: ValueGraph, gate: Gate) -> bool:
    """Whether the gate leads past the barriers of a branch, and not to one of them."""
    merge = gate.merge
    regions = merge.frame.regions
    header = 0 if merge.block == OUTSIDE else regions.dominator[merge.block]
    before = graph.before(merge.frame, regions.graph.terminators[header], merge.inst)
    return before.seen_from(merge.loop) is gate.chosen
