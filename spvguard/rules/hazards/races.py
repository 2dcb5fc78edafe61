"""Two invocations access one place in shared memory or in a buffer, and one of them writes."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import Final

from spvguard.analysis.dataflow.evaluation import Evaluator
from spvguard.analysis.dataflow.frames import Loop
from spvguard.analysis.dataflow.parallel import conflicts, scenarios
from spvguard.analysis.dataflow.parallel.conflicts import Conflict, ConflictSearch
from spvguard.analysis.dataflow.parallel.sites import Site, sites_of
from spvguard.engine.context import Context
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.subgroup_sizes import (
    ASSUMED,
    SizeFault,
    has_subgroup_barriers,
    report_any_size,
)
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv.enums import Decoration, MemoryAccess, MemoryModel, Op, StorageClass
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

_RACES: Final = hazard_topic(
    "Invocations run in step only within a subgroup, if at all, and subgroups differ in size. So "
    "the read gets the new value on one GPU and the old one on another.",
    "memory-model-access-data-race",
    "Put barrier() (GLSL) or GroupMemoryBarrierWithGroupSync() (HLSL) between the two; a memory "
    "barrier alone does not wait. A loop that reuses the memory needs one at its end too.",
)

RACE: Final = _RACES.rule(
    "shared-memory-race",
    "A barrier lies between a write to shared memory and another invocation's access to it.",
    severity=WARNING,
)
SAME_VALUE: Final = _RACES.rule(
    "shared-memory-race-same-value",
    "Only one invocation writes to a place in shared memory, even if all have the same value.",
    fix="Let one invocation store the value, as in if (gl_LocalInvocationIndex == 0), and put a "
    "barrier before the reads.",
    severity=WARNING,
)
BUFFER_RACE: Final = _RACES.rule(
    "buffer-race",
    "A buffer through which invocations pass data is coherent, and a barrier lies between the "
    "write and the read.",
    fix="Declare the buffer coherent (GLSL) or globallycoherent (HLSL). Between the write and the "
    "read, put memoryBarrierBuffer() and barrier(), or DeviceMemoryBarrierWithGroupSync().",
    severity=WARNING,
)

_MOST_STORES: Final = 8
_COHERENT: Final = (Decoration.Coherent, Decoration.Volatile)


def check(cx: Context, entry: EntryPoint, variables: list[Instruction]) -> None:
    """`variables` are in shared memory, or are buffers."""
    for variable in variables:
        is_shared = variable.type.storage == StorageClass.Workgroup
        if should_check(cx, ASSUMED, *((RACE, SAME_VALUE) if is_shared else (BUFFER_RACE,))):
            find = _in_shared_memory if is_shared else _in_buffer
            report_any_size(cx, entry, partial(cx.module.fact_for, find, entry, variable))


def _in_shared_memory(
    module: Module, entry: EntryPoint, variable: Instruction, subgroup: int
) -> SizeFault | None:
    sites = module.fact_for(sites_of, entry, variable)
    widened = scenarios.widened(module, entry, subgroup)
    sampler = widened or scenarios.sampled(module, entry, subgroup)
    pairs_writes = widened is None
    search = ConflictSearch(module, sampler, conflicts.ANY_BARRIER, pairs_writes)
    found = search.worst_among(sites, True)
    if found is None and search.wanted and widened is None:
        others = scenarios.extended(module, sampler, search.wanted)
        found = ConflictSearch(module, others, conflicts.ANY_BARRIER, False).worst_among(
            sites, False
        )
        sampler = others if found else sampler
    barrier, spared_from = "barrier", prod(sampler.invocations.size)
    if (found is None or found.kind == conflicts.SAME_VALUE) and module.fact(has_subgroup_barriers):
        search = ConflictSearch(module, sampler, conflicts.WORKGROUP_BARRIER, pairs_writes)
        across = search.worst_among(sites, False)
        if across is not None and (found is None or across.kind < found.kind):
            found, barrier, spared_from = across, "workgroup barrier", 0
    if found is None:
        return None
    rule = SAME_VALUE if found.kind == conflicts.SAME_VALUE else RACE
    message = f"{_told(sampler, variable, found)}, with no {barrier} between the two"
    return SizeFault(rule, found.other.run.site.inst, message, _notes(found), "", spared_from)


def _in_buffer(
    module: Module, entry: EntryPoint, variable: Instruction, subgroup: int
) -> SizeFault | None:
    sites = module.fact_for(sites_of, entry, variable)
    sampler = scenarios.widened(module, entry, subgroup) or scenarios.sampled(
        module, entry, subgroup
    )
    found = ConflictSearch(module, sampler, conflicts.ANY_BARRIER, False).worst_among(sites, False)
    ending = ", with no barrier between the two"
    if found is None:
        private = [site for site in sites if not _is_coherent(module, variable, site)]
        stores = [site for site in private if site.writes]
        loads = [site for site in private if not site.writes and _may_follow(site, stores)]
        found = ConflictSearch(module, sampler, conflicts.NOTHING, False).worst_among(
            stores + loads, False
        )
        ending = ", but the buffer is not coherent, so a barrier does not make the write visible"
    if found is None:
        return None
    message = _told(sampler, variable, found) + ending
    return SizeFault(BUFFER_RACE, found.other.run.site.inst, message, _notes(found))


def _may_follow(load: Site, stores: list[Site]) -> bool:
    """The stores are in the order of the module, so the first one mostly decides."""
    return any(
        store.position() < load.position()
        or _outermost(store.loop) is _outermost(load.loop) is not None
        for store in stores[:_MOST_STORES]
    )


def _outermost(loop: Loop | None) -> Loop | None:
    while loop is not None and loop.outer is not None:
        loop = loop.outer
    return loop


def _is_coherent(module: Module, variable: Instruction, site: Site) -> bool:
    inst = site.inst
    if site.is_atomic or site.is_matrix:
        return True
    if module.memory_model == MemoryModel.Vulkan:
        return MemoryAccess.NonPrivatePointer in inst.mask_parameters(1 + (inst.opcode == Op.Store))
    block = variable.type.pointee.without_arrays
    return any(mark.kind in _COHERENT for mark in [*variable.decorations, *block.decorations])


def _told(sampler: Evaluator, variable: Instruction, found: Conflict) -> str:
    kind, write, other = found
    writer, second = sampler.invocations.name(write.lane), sampler.invocations.name(other.lane)
    held = variable.type.pointee
    place = str(variable)
    if variable.type.storage != StorageClass.Workgroup:
        place = f"a place in the buffer {variable if variable.name else held.without_arrays}"
    elif held.is_array:
        place = f"an element of {variable}"
    if kind == conflicts.SAME_VALUE:
        return f"{writer} and {second} both write the same value to {place}"
    reads = "reads" if other.run.guess is None else "can read"
    writes = "writes" if write.run.guess is None else "can write"
    if kind == conflicts.TWO_WRITES:
        is_certain = write.run.guess is None and other.run.guess is None
        return f"{writer} and {second} {'both' if is_certain else 'can both'} write {place}"
    joint = ", which" if place == str(variable) else " that"
    return f"{second} {reads} {place}{joint} {writer} {writes}"


def _notes(found: Conflict) -> list[tuple[Instruction, str]]:
    write = found.write.run.site.inst
    if write is found.other.run.site.inst:
        return []
    return [
        (write, "this is the write" if found.other.run.site.reads else "this is the other write")
    ]
