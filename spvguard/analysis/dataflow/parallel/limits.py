"""How large the shader itself lets the run-time data in an index get."""

from __future__ import annotations

from math import prod

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.chosen_data import ChosenData, input_of
from spvguard.analysis.dataflow.conditions import Conditions, sides_of
from spvguard.analysis.dataflow.evaluation import Evaluator
from spvguard.analysis.dataflow.frames import Frame, block_of
from spvguard.analysis.dataflow.intervals import limits_data
from spvguard.analysis.dataflow.memory import ANY
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel import guards, scenarios
from spvguard.analysis.dataflow.parallel.dependence import (
    DATA,
    UNIFORM,
    Dependence,
    nearest_sources,
)
from spvguard.analysis.dataflow.parallel.guards import Assumption, Guards
from spvguard.analysis.dataflow.parallel.sites import Site, address_of, running
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module


def at_limits(
    module: Module, sampler: Evaluator, frame: Frame, use: Instruction, index: Value
) -> tuple[Evaluator, Instruction] | None:
    """An evaluator with the data at its limits, and an instruction that sets one; if any does."""
    iteration = sampler.iterations(frame.loop_at(block_of(use)), 1, False)[0]
    guard = module.fact(Conditions).runs(frame, use)
    runs = lanes.spread(sampler.at(guard, iteration), 1)
    path = Guards(module, sampler, next((n for n, run in enumerate(runs) if run is not False), 0))
    if not path.meet(guard, iteration):
        return None
    sources = backward_slice(index) or nearest_sources(index)
    bounds = [
        (test, sides)
        for _, test, _, _, outcome in path.assumptions
        if (sides := sides_of(test, outcome))
    ]
    # The bounds of loops and of tests count too, as in `i < min(count, 64)`.
    own = set(map(_key, sources))
    for _, (smaller, larger, _) in bounds:
        if not own.isdisjoint(map(_key, nearest_sources(smaller))):
            sources += nearest_sources(larger)
    numbers: dict[object, int] = {}
    reasons: list[Instruction] = []
    keys = set(map(_key, sources))
    for test, (smaller, larger, gap) in bounds:
        limit = sampler.invariant(larger) if (key := _key(smaller)) in keys else None
        if isinstance(limit, int) and limit >= gap:
            numbers[key] = min(limit - gap, numbers.get(key, limit))
            reasons.append(test.inst)
    for source in sources:
        inst = source.inst
        if source.kind != nodes.OPERATION or source in numbers:
            continue
        if inst.opcode == Op.AtomicIAdd and (slot := _last_slot(module, sampler, source)):
            numbers[source] = slot
            reasons.append(inst)
        elif limits_data(inst) and sampler.first(source) is None:
            reasons.append(inst)
    return (sampler.with_data(module, ChosenData(numbers, True)), reasons[0]) if reasons else None


def _key(value: Value) -> object:
    return input_of(value) if value.kind == nodes.READ and ANY not in value.path else value


def _last_slot(module: Module, sampler: Evaluator, atomic: Value) -> int:
    """What the last invocation gets from a shared counter, if all add to it that can; else 0."""
    site, step = Site(atomic.frame, atomic.inst), sampler.invariant(atomic.operands[-1])
    is_shared = site.inst.refs[0].type.storage == StorageClass.Workgroup
    if not is_shared or not isinstance(step, int) or not sampler.invocations.indices:
        return 0
    if any(sampler.invariant(index) is None for index in address_of(module, site)):
        return 0
    everyone = module.fact_for(scenarios.completed, sampler)
    for iteration in everyone.iterations(site.loop, 1)[:1]:
        runs = lanes.spread(
            running(module, everyone, site, iteration), prod(sampler.invocations.size)
        )
        adding = [lane for lane, run in enumerate(runs) if run is not False]
        path = Guards(module, everyone, adding[-1] if adding else 0)
        if (
            adding
            and path.reach(site.frame, site.inst, iteration)
            and all(_is_open_to_all(module, assumption) for assumption in path.assumptions)
            and not guards.picks_by_id(everyone, path.assumptions)
        ):
            return step * (len(adding) - 1)
    return 0


def _is_open_to_all(module: Module, assumption: Assumption) -> bool:
    """Whether all invocations may pass a test. One like `id < count` may be meant to stop some."""
    tested = module.fact_for(Dependence, assumption.position)
    is_work = assumption.kind == guards.ENOUGH_WORK and bool(tested.progress)
    return is_work or tested.kind in (UNIFORM, DATA)
