"""Two invocations access one place in shared memory or in a buffer, and one of them writes."""

from __future__ import annotations

from math import prod
from typing import Final

from spvguard.analysis.dataflow.frames import Loop
from spvguard.analysis.dataflow.parallel import conflicts, pairs, scenarios
from spvguard.analysis.dataflow.parallel.conflicts import ConflictSearch
from spvguard.analysis.dataflow.parallel.gaps import Conflict, SiteGaps
from spvguard.analysis.dataflow.parallel.searches import search_shared
from spvguard.analysis.dataflow.parallel.sites import Site, sites_of
from spvguard.analysis.dataflow.parallel.switches import switches
from spvguard.engine.context import Context
from spvguard.engine.wording import Note
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.subgroup_sizes import (
    ASSUMED,
    SizeFault,
    has_subgroup_barriers,
    report_any_size,
    searched_sizes,
)
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes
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

_ENDINGS: Final = {
    conflicts.ANY_BARRIER: "with no barrier between the two",
    conflicts.WORKGROUP_BARRIER: "with no workgroup barrier between the two",
    conflicts.NOTHING: (
        "but the buffer is not coherent, so a barrier does not make the write visible"
    ),
}
_MOST_STORES: Final = 8
_COHERENT: Final = (Decoration.Coherent, Decoration.Volatile)


def check(cx: Context, entry: EntryPoint, variables: list[Instruction]) -> None:
    """`variables` are in shared memory, or are buffers."""
    for variable in variables:
        is_shared = variable.type.storage == StorageClass.Workgroup
        if should_check(cx, ASSUMED, *((RACE, SAME_VALUE) if is_shared else (BUFFER_RACE,))):
            find = _in_shared_memory if is_shared else _in_buffer
            by_size = {
                size: cx.module.fact_for(find, entry, variable, size)
                for size in searched_sizes(cx, entry)
            }
            for race in _across_sizes(by_size):
                faults = {size: _fault(variable, conflict) for size, conflict in race.items()}
                report_any_size(cx, entry, faults.get)


def _across_sizes(by_size: dict[int, list[Conflict]]) -> list[dict[int, Conflict]]:
    """Conflicts at several subgroup sizes are one race if the same barrier is missing."""
    races: list[dict[int, Conflict]] = []
    for size, found in by_size.items():
        for conflict in found:
            for race in races:
                if size not in race and any(_is_alike(conflict, known) for known in race.values()):
                    race[size] = conflict
                    break
            else:
                races.append({size: conflict})
    return races


def _is_alike(first: Conflict, second: Conflict) -> bool:
    return bool(first.gaps & second.gaps) or first.gaps == second.gaps


def _in_shared_memory(
    module: Module, entry: EntryPoint, variable: Instruction, subgroup: int
) -> list[Conflict]:
    sites = module.fact_for(sites_of, entry, variable)
    widened = scenarios.widened(module, entry, subgroup)
    sampler = widened or scenarios.sampled(module, entry, subgroup)
    gaps, pairs_writes = SiteGaps(sites), widened is None
    search_shared(module, sampler, sites, gaps, pairs_writes)
    if module.fact(has_subgroup_barriers):
        across = ConflictSearch(module, sampler, gaps, conflicts.WORKGROUP_BARRIER, pairs_writes)
        across.among(sites, False)
    if module.fact(switches):
        dead = [site for site in sites if sampler.never_runs(site.frame, site.inst)]
        for switch in module.fact(switches):
            other = scenarios.widened(module, entry, subgroup, switch)
            other = other or scenarios.switched(module, entry, subgroup, switch)
            if not all(other.never_runs(site.frame, site.inst) for site in dead):
                gaps.switch = switch
                search_shared(module, other, sites, gaps, False)
    return gaps.conflicts()


def _in_buffer(
    module: Module, entry: EntryPoint, variable: Instruction, subgroup: int
) -> list[Conflict]:
    sites = module.fact_for(sites_of, entry, variable)
    sampler = scenarios.widened(module, entry, subgroup) or scenarios.sampled(
        module, entry, subgroup
    )
    gaps = SiteGaps(sites)
    ConflictSearch(module, sampler, gaps).among(sites, False)
    if gaps.conflicts():
        return gaps.conflicts()
    private = [site for site in sites if not _is_coherent(module, variable, site)]
    stores = [site for site in private if site.writes]
    loads = [site for site in private if not site.writes and _may_follow(site, stores)]
    ConflictSearch(module, sampler, gaps, conflicts.NOTHING).among(stores + loads, False)
    # One qualifier mends them all.
    return gaps.conflicts()[:1]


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


def _fault(variable: Instruction, found: Conflict) -> SizeFault:
    rule, spared_from = BUFFER_RACE, 0
    if variable.type.storage == StorageClass.Workgroup:
        rule = SAME_VALUE if found.kind == pairs.SAME_VALUE else RACE
        spared_from = prod(found.invocations.size) if found.order == conflicts.ANY_BARRIER else 0
    premise = found.switch.premise() if found.switch else ""
    message = f"{premise}{_told(variable, found)}, {_ENDINGS[found.order]}"
    return SizeFault(rule, found.other.run.site.inst, message, _notes(found), "", spared_from)


def _told(variable: Instruction, found: Conflict) -> str:
    kind, write, other = found.kind, found.write, found.other
    writer, second = found.invocations.name(write.lane), found.invocations.name(other.lane)
    held = variable.type.pointee
    place = str(variable)
    if variable.type.storage != StorageClass.Workgroup:
        place = f"a place in the buffer {variable if variable.name else held.without_arrays}"
    elif held.is_array:
        place = f"an element of {variable}"
    if kind == pairs.SAME_VALUE:
        return f"{writer} and {second} both write the same value to {place}"
    reads = "reads" if other.run.guess is None else "can read"
    verb = "write" if found.is_write_first else "overwrite"
    writes = f"{verb}s" if write.run.guess is None else f"can {verb}"
    if kind == pairs.TWO_WRITES:
        is_certain = write.run.guess is None and other.run.guess is None
        return f"{writer} and {second} {'both' if is_certain else 'can both'} write {place}"
    joint = ", which" if place == str(variable) else " that"
    return f"{second} {reads} {place}{joint} {writer} {writes}"


def _notes(found: Conflict) -> list[Note]:
    write, other = found.write.run.site, found.other.run.site
    if write is other:
        return []
    notes = [(write.inst, "this is the write" if other.reads else "this is the other write")]
    if write.frame is not other.frame:
        # One helper function often makes the accesses of several races.
        notes += call_notes(write.frame)[-1:] + call_notes(other.frame)[-1:]
    return notes
