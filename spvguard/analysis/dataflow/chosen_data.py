"""Values for run-time data, with which an evaluator follows one run of a shader."""

from __future__ import annotations

from typing import final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.intervals import CLAMPS, MINIMA, REMAINDERS
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.nodes import Value
from spvguard.spirv.instruction import Instruction


@final
class ChosenData:
    __slots__ = ("_numbers", "_reaches_limits")

    def __init__(self, numbers: dict[object, int], reaches_limits: bool) -> None:
        """A key of `numbers` is a node, or what `input_of` gives for one."""
        self._numbers = numbers
        self._reaches_limits = reaches_limits

    def of(self, value: Value) -> int | None:
        if value.kind == nodes.READ or value.kind == nodes.CONSTANT:
            return self._numbers.get(value, self._numbers.get(input_of(value)))
        return self._numbers.get(value)

    def at_limit(self, inst: Instruction, operands: list[Lanes]) -> Lanes:
        """The greatest result of a minimum, a clamp or a remainder of unknown data."""
        if not self._reaches_limits:
            return None
        limit = operands[-1]
        if inst.opcode in REMAINDERS:
            return limit - 1 if isinstance(limit, int) and limit else None
        if inst.spec.name in MINIMA:
            limit = operands[0] if limit is None else limit
        elif inst.spec.name not in CLAMPS or operands[0] is not None:
            return None
        # In `min(id, count)`, it is the count that limits the id.
        return None if isinstance(limit, list) else limit


def input_of(value: Value) -> object:
    """What all reads of one scalar of a variable have in common; else the instruction."""
    return (value.variable, value.path) if value.kind == nodes.READ else value.inst
