"""Path feasibility: whether the conditions along a path can all hold."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import conjuncts
from spvguard.analysis.dataflow.evaluation import default_constants
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.values import origins
from spvguard.analysis.dataflow.variation import is_load
from spvguard.spirv.enums import Op
from spvguard.spirv.module import Module

#: `signature` looks at this many values, and `_subjects` at as many.
_MOST_VALUES: Final = 24
_LARGEST_SLICE: Final = 100


def open_conditions(module: Module, conditions: Iterable[Value]) -> list[Value] | None:
    """The conjuncts that depend on run-time data; None if another is false in iteration one."""
    found: dict[Value, None] = {}
    for condition in conditions:
        own = module.fact_for(_open_conjuncts, condition)
        if own is None:
            return None
        found.update(own)
    return list(found)


def _open_conjuncts(module: Module, condition: Value) -> dict[Value, None] | None:
    first = module.fact(default_constants).first
    results = [(conjunct, first(conjunct)) for conjunct in conjuncts(condition)]
    if any(result is False for _, result in results):
        return None
    return {conjunct: None for conjunct, result in results if result is None}


def are_independent(chosen: list[Value], others: list[Value], trusts_switches: bool = True) -> bool:
    """Whether nothing suggests that a chosen condition is tied to another of either list.

    Two tests of one value may well cover all its cases, and a flag may record an earlier test.
    With `trusts_switches`, the cases of a switch are taken to be all that occur.
    """
    taken: set[object] = set()
    for condition in chosen:
        subjects = _subjects(condition, trusts_switches)
        if subjects is None or not taken.isdisjoint(subjects):
            return False
        taken |= subjects
    return all(taken.isdisjoint(_subjects(other, trusts_switches) or ()) for other in others)


def _subjects(condition: Value, trusts_switches: bool) -> set[object] | None:
    """The signatures of the values that a condition tests; None if it cannot be judged."""
    found: set[object] = set()
    pending = [condition]
    for value in pending:
        inst, kind = value.inst, value.kind
        is_switch = kind == nodes.BRANCH and inst.opcode == Op.Switch
        # A selector that is computed, such as `n & 1`, may have no other values than the cases.
        is_complete = is_switch and (trusts_switches or value.operands[0].kind != nodes.READ)
        if is_complete or kind in (nodes.UNKNOWN, nodes.FINAL) or len(pending) > _MOST_VALUES:
            return None
        if kind >= nodes.BRANCH or (kind == nodes.OPERATION and inst.type.component.is_bool):
            pending += value.operands
        elif kind in (nodes.MERGE, nodes.CARRIED):
            sources = origins(value)
            if any(source.kind in (nodes.CONSTANT, nodes.UNKNOWN) for source in sources):
                return None
            pending += sources
        elif kind != nodes.CONSTANT:
            found.add(signature(value))
    return found


def signature(value: Value) -> tuple[object, ...]:
    """A value number: equal for values that are computed alike from the same inputs."""
    found: list[object] = []
    pending = [value]
    for node in pending:
        if node.kind not in (nodes.READ, nodes.OPERATION) or len(pending) > _MOST_VALUES:
            found.append(node)
            continue
        is_read = node.kind == nodes.READ
        found.append((node.variable if is_read else node.inst.spec, node.path))
        pending += node.operands
    return tuple(found)


def backward_slice(value: Value) -> list[Value] | None:
    """The backward slice of a value, without addresses; None if it is large."""
    found = [value]
    seen = {value}
    for node in found:
        if len(found) > _LARGEST_SLICE:
            return None
        if not is_load(node):
            new = [operand for operand in dict.fromkeys(node.operands) if operand not in seen]
            seen.update(new)
            found += new
    return found
