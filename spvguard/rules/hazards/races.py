"""A write to shared memory and another invocation's read of it, with no barrier between them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple, final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts, ordering
from spvguard.analysis.dataflow.evaluation import Iteration, sampler_of
from spvguard.analysis.dataflow.frames import Frame, Loop, block_of
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.memory import Memory
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.analysis.dataflow.uses import BARRIERS
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.analysis.dataflow.variation import is_group_operation, is_load
from spvguard.engine.context import Context
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv import opcodes
from spvguard.spirv.enums import BuiltIn, Op, StorageClass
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
    "A barrier lies between a write to shared memory and another invocation's read of that place.",
    severity=WARNING,
)

#: Two iterations show a race between one and the next.
_ITERATIONS: Final = 3
#: For one variable: how many pairs with one address are examined, and how many merges are passed.
_MOST_PAIRS: Final = 64
_MOST_MERGES: Final = 64
_PLAIN: Final = opcodes.named("Load Store")
_UPDATES: Final = opcodes.named(
    "AtomicIAdd AtomicISub AtomicIIncrement AtomicIDecrement AtomicSMin AtomicUMin AtomicSMax "
    "AtomicUMax AtomicAnd AtomicOr AtomicXor AtomicFAddEXT"
)
#: The built-ins that are uniform in a workgroup. -1 stands for a variable that is no built-in.
_SAME_FOR_WORKGROUP: Final = (-1, BuiltIn.WorkgroupId, BuiltIn.NumWorkgroups)


class _Site(NamedTuple):
    frame: Frame
    inst: Instruction
    #: Stands for the last barrier before the access.
    barrier: Value


@final
class _Access:
    """One execution of a load or a store, by one invocation."""

    __slots__ = ("iteration", "lane", "site")

    def __init__(self, site: _Site, iteration: Iteration, lane: int) -> None:
        self.site = site
        self.iteration = iteration
        self.lane = lane


#: One execution of a barrier, then the indices of an address.
_Key = tuple[object, ...]


def check(cx: Context, entry: EntryPoint, shared: list[Instruction]) -> None:
    if not should_check(cx, RACE):
        return
    search = _Search(cx.module, entry)
    for variable in shared:
        if race := search.race_on(variable):
            write, read = race
            name = search.sampler.invocations.name
            is_array = variable.type.pointee.is_array
            what = f"an element of {variable} that" if is_array else f"{variable}, which"
            message = (
                f"{name(read.lane)} reads {what} {name(write.lane)} writes, "
                "with no barrier between the two"
            )
            notes = [(write.site.inst, "this is the write")]
            cx.report(RACE, read.site.inst, message, related=notes, entry=entry)


def _barrier_marker(module: Module) -> Instruction:
    return module.fact(Memory).track(module.all(*BARRIERS))


@final
class _Search:
    def __init__(self, module: Module, entry: EntryPoint) -> None:
        self.sampler = sampler_of(module, entry)
        self._module = module
        self._entry = entry
        self._graph = module.fact(ValueGraph)
        self._conditions = module.fact(Conditions)
        self._count = len(self.sampler.invocations.indices)

    def race_on(self, variable: Instruction) -> tuple[_Access, _Access] | None:
        """A write and a read that are known to race."""
        if self._count <= 1:
            return None
        stores, loads = self._suspects(variable)
        is_atomic = all(access.inst.opcode in _UPDATES for access in stores + loads)
        if is_atomic or all(self._known_address(load) is None for load in loads):
            return None
        written: dict[_Key, list[_Access]] = {}
        #: By the address of each vector, struct or array that the write is a part of.
        within: dict[_Key, list[_Access]] = {}
        for key, write in self._executions(stores):
            written.setdefault(key, []).append(write)
            for length in range(1, len(key)):
                within.setdefault(key[:length], []).append(write)
        if not written:
            return None
        tries = 0
        for key, read in self._executions(loads):
            # A store of a whole vector or struct also writes the part that is read.
            around = [written.get(key[:length]) for length in range(1, len(key) + 1)]
            around.append(within.get(key))
            for writes in around:
                if writes is None:
                    continue
                other = next((write for write in writes if _conflict(write, read)), None)
                if other is None:
                    continue
                if self._both_run(other, read) and not self._is_harmless(writes, read):
                    return other, read
                tries += 1
                if tries > _MOST_PAIRS:
                    return None
        return None

    def _suspects(self, variable: Instruction) -> tuple[list[_Site], list[_Site]]:
        """The stores and loads that may lie between the same two barriers."""
        graph, marker = self._graph, self._module.fact(_barrier_marker)
        stores: list[tuple[_Site, list[Value]]] = []
        loads: list[tuple[_Site, list[Value]]] = []
        for inst, _, reads, writes in accesses(self._module, variable):
            if inst.opcode not in _PLAIN and inst.opcode not in _UPDATES:
                continue
            for frame in graph.calls.running(inst, self._entry):
                if graph.variable(frame, inst.refs[0]) is variable:
                    barrier = graph.before(frame, inst, marker)
                    site = _Site(frame, inst, barrier), origins(barrier)
                    if writes:
                        stores.append(site)
                    if reads:
                        loads.append(site)
        common = {barrier for _, barriers in stores for barrier in barriers}
        common &= {barrier for _, barriers in loads for barrier in barriers}
        return (
            [site for site, barriers in stores if not common.isdisjoint(barriers)],
            [site for site, barriers in loads if not common.isdisjoint(barriers)],
        )

    def _known_address(self, site: _Site) -> list[Value] | None:
        """The indices of an access; None if one depends on run-time data."""
        address = self._graph.address(site.frame, site.inst, site.inst.refs[0])
        return None if any(self.sampler.first(index) is None for index in address) else address

    def _executions(self, sites: list[_Site]) -> Iterator[tuple[_Key, _Access]]:
        """Each access with a known address, for each lane and iteration that may make it."""
        sampler, count = self.sampler, self._count
        for site in sites:
            address = self._known_address(site)
            if address is None:
                continue
            frame, inst = site.frame, site.inst
            guard = self._conditions.runs(frame, inst)
            for iteration in self._iterations(frame.loop_at(block_of(inst))):
                runs = lanes.both(iteration.running, sampler.at(guard, iteration))
                if runs is False:
                    continue
                barrier = self._last_barrier(site.barrier, iteration)
                indices = [lanes.spread(sampler.at(index, iteration), count) for index in address]
                for lane, is_run in enumerate(lanes.spread(runs, count)):
                    place = [index[lane] for index in indices]
                    if is_run is not False and None not in place:
                        yield (barrier, *place), _Access(site, iteration, lane)

    def _iterations(self, loop: Loop | None) -> list[Iteration]:
        """The first few iterations, and the last, which may race with the code after the loop."""
        found = self.sampler.iterations(loop, _ITERATIONS)
        if loop is None or not found or found[0].outer is None:
            return found
        last = self.sampler.last(loop, found[0].outer)
        if last is None or last.previous is None or found[0].running is not True:
            return found
        # In most loops, the very last iteration only makes the test that ends it.
        return found + [
            iteration for iteration in (last.previous, last) if iteration.number >= _ITERATIONS
        ]

    def _last_barrier(self, value: Value, iteration: Iteration) -> tuple[Value, Iteration]:
        """Equal for two accesses only if the same execution of a barrier precedes both."""
        sampler = self.sampler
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
                choices = zip(value.operands, self._conditions.gates(value), strict=True)
                left = {
                    choice for choice, gate in choices if sampler.at(gate, iteration) is not False
                }
                if len(left) != 1:
                    break
                value = left.pop()
            else:
                break
        return value, iteration.around(value.loop)

    def _both_run(self, first: _Access, second: _Access) -> bool:
        ours, theirs = self._assumptions(first), self._assumptions(second)
        return ours is not None and theirs is not None and (ours <= theirs or theirs <= ours)

    def _assumptions(self, access: _Access) -> set[Value] | None:
        """The uniform run-time conditions that an access needs; None if it needs others too."""
        guard = self._conditions.runs(access.site.frame, access.site.inst)
        needed = [(conjunct, access.iteration) for conjunct in conjuncts(guard)]
        iteration = access.iteration
        while iteration.loop and iteration.outer:
            if iteration.previous:
                repeats = conjuncts(self._conditions.repeats(iteration.loop))
                needed += [(conjunct, iteration.previous) for conjunct in repeats]
            iteration = iteration.outer
        found = set()
        for conjunct, when in needed:
            holds = lanes.spread(self.sampler.at(conjunct, when), self._count)[access.lane]
            if holds is None and not self._is_within_count(conjunct, when):
                if not _is_uniform(conjunct):
                    return None
                found.add(conjunct)
        return found

    def _is_within_count(self, conjunct: Value, iteration: Iteration) -> bool:
        """Whether this is a test like `id < count`, which holds if there is enough work."""
        compared = ordering(conjunct)
        if compared is None:
            return False
        smaller, larger, _ = compared
        return self.sampler.at(smaller, iteration) is not None and _is_uniform(larger)

    def _is_harmless(self, writes: list[_Access], read: _Access) -> bool:
        """Whether all invocations store the same value, and the reader has stored it too."""
        frame, store, _ = writes[0].site
        is_atomic = store.opcode != Op.Store or read.site.inst.opcode != Op.Load
        if is_atomic or not any(write.lane == read.lane for write in writes):
            return False
        stored = self._graph.operands(frame, store, store.refs[1])
        return all(map(_is_uniform, stored)) or self._is_shared_by(writes, stored)

    def _is_shared_by(self, writes: list[_Access], stored: list[Value]) -> bool:
        """Whether the value is loaded from elsewhere, so that the writers may agree on it."""
        storages = [read.variable.type.storage for read in stored]
        return all(map(is_load, stored)) and StorageClass.Input not in storages and len(writes) > 1


def _conflict(write: _Access, read: _Access) -> bool:
    store, load = write.site.inst, read.site.inst
    if write.lane == read.lane:
        return False
    # A load before an atomic is mostly a test that saves the atomic, and can do with an old value.
    is_result = load.opcode == Op.Load and load.function is store.function
    return store.opcode == Op.Store or (is_result and load.index > store.index)


def _is_uniform(value: Value) -> bool:
    """Whether a value is known to depend only on constants and uniform data."""
    parts = backward_slice(value)
    return parts is not None and all(map(_is_uniform_part, parts))


def _is_uniform_part(value: Value) -> bool:
    if value.kind == nodes.READ:
        is_shared = value.variable.type.storage == StorageClass.Workgroup
        has_plain_address = all(operand.kind == nodes.CONSTANT for operand in value.operands)
        return builtin_of(value) in _SAME_FOR_WORKGROUP and has_plain_address and not is_shared
    is_opaque = value.kind == nodes.OPERATION and (is_load(value) or is_group_operation(value.inst))
    return not is_opaque and value.kind not in (nodes.UNKNOWN, nodes.UNDEFINED)
