"""Terms that cancel in a comparison.

A loop from `start + id` to `end + id` runs equally often in all invocations.
"""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.spirv.enums import Op

_MOST_TERMS: Final = 16


def without_common_terms(sides: list[Value]) -> list[Value]:
    """The values that decide a comparison of two integers."""
    if len(sides) != 2 or not any(map(_is_sum, sides)):
        return sides
    (left, left_steps), (right, right_steps) = _terms(sides[0]), _terms(sides[1])
    unmatched = [signature(term) for term in right]
    remaining = left_steps + right_steps
    for term in left:
        if (own := signature(term)) in unmatched:
            position = unmatched.index(own)
            del unmatched[position], right[position]
        else:
            remaining.append(term)
    has_cancelled = len(remaining) < len(left) + len(left_steps) + len(right_steps)
    return remaining + right if has_cancelled else sides


def _terms(total: Value) -> tuple[list[Value], list[Value]]:
    """The terms of the value's first sum, and those that its loop adds in each iteration."""
    terms: list[Value] = []
    steps: list[Value] = []
    pending = [total]
    for value in pending:
        is_short = len(pending) <= _MOST_TERMS
        if is_short and _is_sum(value):
            pending += value.operands
        elif is_short and _is_counter(value):
            pending.append(value.operands[0])
            steps += value.operands[1].operands[1:]
        else:
            terms.append(value)
    return terms, steps


def _is_sum(value: Value) -> bool:
    return value.kind == nodes.OPERATION and value.inst.opcode == Op.IAdd


def _is_counter(value: Value) -> bool:
    if value.kind != nodes.CARRIED:
        return False
    step = value.operands[1]
    return _is_sum(step) and step.operands[:1] == [value]
