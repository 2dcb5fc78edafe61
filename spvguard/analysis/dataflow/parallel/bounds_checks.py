"""Tests that keep an index in bounds, so that no loop has to be followed for it."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import conjuncts, sides_of, tested
from spvguard.analysis.dataflow.counters import LARGEST_STEP
from spvguard.analysis.dataflow.estimates import Estimates
from spvguard.analysis.dataflow.evaluation import Evaluator
from spvguard.analysis.dataflow.index_bounds import DoubtfulIndex
from spvguard.analysis.dataflow.intervals import WIDE
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.spirv.enums import Op
from spvguard.spirv.module import Module

_MOST_VALUES: Final = 12


def is_guarded(
    module: Module,
    sampler: Evaluator,
    doubtful: DoubtfulIndex,
    index: Value,
    guard: Value,
    length: int,
) -> bool:
    """Whether a test closes the one open end of the index's range, as in scans and reductions.

    That is `if (i < N) a[i]`, `if (i >= step) a[i - step]` or `if (i > 0) a[i - 1]`.
    """
    selector, estimate = doubtful.selector, module.fact(Estimates).at
    low, high = estimate(doubtful.inst, selector) or WIDE
    is_natural = low >= 0 or _counts_up(index)
    is_difference = (
        selector.opcode == Op.ISub
        and index.inst is selector
        and high < length
        and all((estimate(selector, term) or WIDE)[0] >= 0 for term in selector.refs)
    )
    if not is_natural and not is_difference:
        return False
    for conjunct in conjuncts(guard):
        test, outcome = tested(conjunct)
        sides = sides_of(test, outcome)
        if sides is None:
            continue
        smaller, larger, gap = sides
        if is_natural and larger.kind == nodes.CONSTANT and _are_alike(smaller, index):
            limit = sampler.first(larger)
            if isinstance(limit, int) and 0 < limit < length + gap:
                return True
        if is_difference and _are_alike(larger, index.operands[0]):
            step, least = index.operands[1], _literal(smaller)
            if (least >= 0 and 0 <= _literal(step) <= least + gap) or _are_alike(smaller, step):
                return True
    return False


def _are_alike(first: Value, second: Value) -> bool:
    return first is second or (first.kind == second.kind and signature(first) == signature(second))


def _literal(value: Value) -> int:
    """A small number that is not negative; else -1."""
    number = value.inst.int_value if value.kind == nodes.CONSTANT else None
    return number if number is not None and 0 <= number <= LARGEST_STEP else -1


def _counts_up(index: Value) -> bool:
    """Whether it starts at zero or more and grows by small steps. No search sees it wrap around."""
    found = [index]
    for value in found:
        if value.kind == nodes.OPERATION and value.inst.opcode == Op.IAdd:
            if value.inst.type.width != 32 or _literal(value.operands[1]) < 0:
                return False
        elif value.kind not in (nodes.CARRIED, nodes.MERGE) and _literal(value) < 0:
            return False
        for operand in value.operands:
            if operand not in found:
                found.append(operand)
        if len(found) > _MOST_VALUES:
            return False
    return True
