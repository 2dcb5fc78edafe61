"""Whether a run-time condition may be what keeps an index in bounds."""

from __future__ import annotations

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import ORDERINGS, Conditions
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.dependence import (
    COMPUTED,
    DATA,
    UNIFORM,
    Dependence,
    nearest_sources,
)
from spvguard.analysis.dataflow.parallel.guards import ENOUGH_WORK, Assumption
from spvguard.analysis.dataflow.paths import backward_slice, signature
from spvguard.analysis.dataflow.variation import is_load
from spvguard.spirv.module import Module


def may_guard(module: Module, assumption: Assumption, index: Value) -> bool:
    is_work = assumption.kind == ENOUGH_WORK
    # Any work at all passes `0 < count`.
    if is_work and assumption.claim.low <= 1 < assumption.claim.high:
        return False
    if not _is_related(module, assumption.test, index):
        return False
    position = module.fact_for(Dependence, assumption.position)
    own = module.fact_for(Dependence, index)
    if max(position.kind, own.kind) > COMPUTED:
        return True
    # A bound on all of the work is larger than a tile that each workgroup or iteration reuses.
    if is_work and position.progress - own.progress:
        return False
    return (
        position.kind == COMPUTED or own.kind != COMPUTED or bool(position.progress & own.progress)
    )


def _is_related(module: Module, condition: Value, index: Value) -> bool:
    parts = backward_slice(index)
    if parts is None:
        return True
    is_integral = not any(part.inst.type.component.is_float for part in parts)
    # A test of floats that come from data says nothing about an index, whatever ids went into them.
    is_on_data = is_integral and module.fact_for(Dependence, condition).kind == DATA
    tests = nearest_sources(condition) if is_on_data else backward_slice(condition)
    if tests is None:
        return True
    counters = {part for part in parts if part.kind == nodes.CARRIED}
    has_ids = any(builtin_of(part) >= 0 for part in parts)
    data = {signature(part) for part in parts if is_load(part) and builtin_of(part) < 0}
    if not counters and not has_ids and not data:
        # In an unrolled loop, a comparison of the count guards each constant index.
        return any(test.inst.opcode in ORDERINGS or test.kind == nodes.UNKNOWN for test in tests)
    if not counters and not has_ids:
        # Only a test of the same data matters, or a merge that records one.
        merges = [test for test in tests if test.kind == nodes.MERGE]
        gates = [gate for merge in merges for gate in module.fact(Conditions).gates(merge)]
        tests = tests + [part for gate in gates for part in nearest_sources(gate)]
        return any(is_load(test) and signature(test) in data for test in tests)
    return any(
        test in counters
        or test.kind == nodes.UNKNOWN
        or (bool(data) and is_load(test) and signature(test) in data)
        or (test.kind == nodes.MERGE and _may_record(module, test, index))
        or (has_ids and (builtin_of(test) >= 0 or test.inst.spec.name.startswith("OpGroup")))
        for test in tests
    )


def _may_record(module: Module, merge: Value, index: Value) -> bool:
    """Whether a merge may record the outcome of a test of the index."""
    own = module.fact_for(Dependence, index)
    for gate in module.fact(Conditions).gates(merge):
        tested = module.fact_for(Dependence, gate)
        is_by_local_id = tested.kind != UNIFORM and tested.progress <= own.progress
        if is_by_local_id or not tested.progress.isdisjoint(own.progress):
            return True
    return False
