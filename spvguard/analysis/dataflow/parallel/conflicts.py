"""The search for two invocations that access one place, with nothing to order them."""

from __future__ import annotations

from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Loop, encloses
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.memory import Memory
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel import guards
from spvguard.analysis.dataflow.parallel.dependence import UNIFORM, Dependence
from spvguard.analysis.dataflow.parallel.epochs import Epoch, epochs_of
from spvguard.analysis.dataflow.parallel.guards import Assumption, Guards, claims
from spvguard.analysis.dataflow.parallel.guesses import Guess
from spvguard.analysis.dataflow.parallel.offsets import Offsets
from spvguard.analysis.dataflow.parallel.sites import (
    Place,
    Site,
    address_of,
    places,
    running,
    telling_iterations,
)
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.analysis.dataflow.uses import BARRIERS
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.analysis.dataflow.variation import SUBGROUP, is_group_operation, is_shared_by_subgroup
from spvguard.spirv.enums import GroupOperation, Op, Scope, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

# What counts as order between two accesses.
ANY_BARRIER: Final = 0
#: Only invocations of different subgroups are compared.
WORKGROUP_BARRIER: Final = 1
#: A read after a write is a conflict, whatever lies between.
NOTHING: Final = 2

# The kinds of conflict, the worst first.
READ_AND_WRITE: Final = 0
TWO_WRITES: Final = 1
SAME_VALUE: Final = 2

#: How many pairs have their guards examined: for one variable, and for two of its sites.
_MOST_PAIRS: Final = 96
_MOST_PAIRS_OF_SITES: Final = 4
#: Of the accesses to one place, this many writes are paired, and as many reads.
_MOST_AT_A_PLACE: Final = 12
_MOST_WANTED: Final = 6
_MOST_VALUES: Final = 60
#: Where the subgroup size is unknown, a cooperative matrix may span this many invocations.
_MATRIX_SPAN: Final = 64


@final
class SiteRun:
    """One execution of a site by the workgroup, in one epoch."""

    __slots__ = ("epoch", "guess", "is_spread", "iteration", "site")

    def __init__(self, site: Site, iteration: Iteration, epoch: Epoch) -> None:
        self.site = site
        self.iteration = iteration
        self.epoch = epoch
        #: None if the address is known.
        self.guess: Guess | None = None
        #: Whether the address differs between invocations.
        self.is_spread = False


class LaneAccess(NamedTuple):
    run: SiteRun
    lane: int
    #: Whether it reaches only a part of the place that it is listed under.
    is_part: bool


class Conflict(NamedTuple):
    kind: int
    write: LaneAccess
    other: LaneAccess


def _marker(module: Module, order: int) -> Instruction:
    barriers = [] if order == NOTHING else module.all(*BARRIERS)
    if order == WORKGROUP_BARRIER:
        barriers = [inst for inst in barriers if inst.refs[0].value != Scope.Subgroup]
    return module.fact(Memory).track(barriers)


@final
class ConflictSearch:
    """The search among the sites of one variable."""

    def __init__(self, module: Module, sampler: Evaluator, order: int, pairs_writes: bool) -> None:
        #: Invocations outside the sample that seem to write what one in the sample reads.
        self.wanted: set[int] = set()
        self._module = module
        self._sampler = sampler
        self._order = order
        self._pairs_writes = pairs_writes
        self._graph = module.fact(ValueGraph)
        self._conditions = module.fact(Conditions)
        self._count = len(sampler.invocations.indices)
        self._tries: dict[tuple[Site, Site], int] = {}
        self._tries_left = _MOST_PAIRS
        self._running: dict[SiteRun, Lanes] = {}
        self._worst: Conflict | None = None

    def worst_among(self, sites: list[Site], guesses: bool) -> Conflict | None:
        """With `guesses`, an index that comes from data may be that of another invocation."""
        if self._count <= 1:
            return None
        for runs in self._by_epoch(sites):
            if self._may_conflict([run.site for run in runs]):
                for accesses in self._by_place(runs, guesses):
                    self._pair(accesses)
                    if self._worst is not None and self._worst.kind == READ_AND_WRITE:
                        return self._worst
        return self._worst

    def _may_conflict(self, sites: list[Site]) -> bool:
        if not any(site.writes for site in sites) or all(site.is_atomic for site in sites):
            return False
        return self._pairs_writes or any(site.reads for site in sites)

    def _by_epoch(self, sites: list[Site]) -> list[list[SiteRun]]:
        if not self._may_conflict(sites):
            return []
        marker = self._module.fact_for(_marker, self._order)
        barriers = {site: self._graph.before(site.frame, site.inst, marker) for site in sites}
        by_origin: dict[Value, list[Site]] = {}
        for site, barrier in barriers.items():
            for origin in origins(barrier):
                by_origin.setdefault(origin, []).append(site)
        suspects: set[Site] = set()
        paired: set[Site] = set()
        for group in by_origin.values():
            if self._may_conflict(group) and not self._is_own_element(group):
                suspects.update(group)
                paired.update(group if len(group) > 1 else ())
        found: dict[tuple[Value, Iteration], list[SiteRun]] = {}
        for site in sites:
            if site in suspects:
                for when in self._iterations(site.loop, site in paired):
                    for epoch in epochs_of(self._conditions, self._sampler, barriers[site], when):
                        run = SiteRun(site, when, epoch)
                        found.setdefault((epoch.barrier, epoch.iteration), []).append(run)
        return list(found.values())

    def _iterations(self, loop: Loop | None, is_paired: bool) -> list[Iteration]:
        if not is_paired:
            # A store that meets no other site can only race with its own next execution.
            return self._sampler.iterations(loop, 2)
        return self._module.fact_for(_iterations, self._sampler, loop)

    def _is_own_element(self, sites: list[Site]) -> bool:
        """A quick test for the usual case, in which each invocation keeps to one element."""
        addresses = [address_of(self._module, site) for site in sites]
        for position in range(min(map(len, addresses))):
            indices = [address[position] for address in addresses]
            if all(index.loop is None or index.kind == nodes.READ for index in indices):
                elements = [self._sampler.first(index) for index in indices]
                own = elements[0]
                if _is_distinct(own) and elements.count(own) == len(elements):
                    return True
        return False

    def _by_place(self, runs: list[SiteRun], guesses: bool) -> list[list[LaneAccess]]:
        sampler = self._sampler
        addresses = {run: address_of(self._module, run.site) for run in runs}
        indices = {
            run: [sampler.at(index, run.iteration) for index in addresses[run]] for run in runs
        }
        if guesses and any(run.site.writes and None in indices[run] for run in runs):
            self._add_offsets(addresses, indices)
        known = [run.site for run in runs if None not in indices[run]]
        is_known_written = any(site.writes for site in known)
        has_atomics = any(run.site.is_atomic for run in runs)
        self._find_wanted(runs, indices)
        lengths = {len(address) for address in addresses.values()}
        found: dict[Place, list[tuple[SiteRun, int, bool]]] = {}
        for run in runs:
            own, site = indices[run], run.site
            if None in own:
                if not guesses or not (is_known_written or has_atomics or (known and site.writes)):
                    continue
                run.guess = guess = Guess(self._module, sampler, not site.writes)
                own = [guess.of(part, run.iteration) for part in addresses[run]]
                if None in own:
                    continue
            run.is_spread = any(isinstance(index, list) for index in own)
            if len(runs) == 1 and any(_is_distinct(index) for index in own):
                return []
            for length in lengths:
                if length <= len(own):
                    is_part = length < len(own)
                    for lane, place in enumerate(places(own[:length], self._count)):
                        found.setdefault(place, []).append((run, lane, is_part))
        return [
            self._made(listed)
            for place, listed in found.items()
            if len(listed) > 1 and None not in place and _is_contested(listed)
        ]

    def _add_offsets(
        self, addresses: dict[SiteRun, list[Value]], indices: dict[SiteRun, list[Lanes]]
    ) -> None:
        """Fills in the indices of writes that lack only an offset, and then those of reads."""
        offsets = Offsets(self._module, self._sampler)
        is_useful = False
        for writes in (True, False):
            for run, address in addresses.items():
                if run.site.writes == writes and (writes or is_useful) and None in indices[run]:
                    relative = [offsets.of(index, run.iteration) for index in address]
                    if None not in relative:
                        indices[run], is_useful = relative, True

    def _find_wanted(self, runs: list[SiteRun], indices: dict[SiteRun, list[Lanes]]) -> None:
        """Where a write is linear in the invocation's index, the writer of an element is known."""
        written = [indices[run][0] for run in runs if run.site.writes and indices[run]]
        read = [indices[run][0] for run in runs if run.site.reads and indices[run]]
        for elements in written[:_MOST_WANTED]:
            if not isinstance(elements, list):
                continue
            start, second = elements[0], elements[1]
            if not isinstance(start, int) or not isinstance(second, int) or start == second:
                continue
            for index in read[:_MOST_AT_A_PLACE]:
                element = lanes.of_lane(index, 0)
                if isinstance(element, int) and element not in elements:
                    writer, rest = divmod(element - start, second - start)
                    is_there = 0 < writer < self._sampler.invocations.indices[-1] and not rest
                    if is_there and len(self.wanted) < _MOST_WANTED:
                        self.wanted.add(writer)

    def _made(self, listed: list[tuple[SiteRun, int, bool]]) -> list[LaneAccess]:
        """Of the lanes that may make each access, the first and the last."""
        first: dict[SiteRun, LaneAccess] = {}
        last: dict[SiteRun, LaneAccess] = {}
        for run, lane, is_part in listed:
            if run not in self._running:
                self._running[run] = running(self._module, self._sampler, run.site, run.iteration)
            if lanes.of_lane(self._running[run], lane) is not False:
                (last if run in first else first)[run] = LaneAccess(run, lane, is_part)
        return [*first.values(), *last.values()]

    def _pair(self, accesses: list[LaneAccess]) -> None:
        writes = _spread([access for access in accesses if access.run.site.writes])
        reads = _spread([access for access in accesses if not access.run.site.writes])
        for position, write in enumerate(writes):
            for other in reads + writes[position + 1 :]:
                is_swapped = write.run.site.is_atomic and not other.run.site.reads
                self._examine(*((other, write) if is_swapped else (write, other)))

    def _examine(self, write: LaneAccess, other: LaneAccess) -> None:
        sites = write.run.site, other.run.site
        tries = self._tries.get(sites, 0)
        kind = READ_AND_WRITE if sites[1].reads else TWO_WRITES
        if self._tries_left <= 0 or tries >= _MOST_PAIRS_OF_SITES:
            return
        if self._worst is not None and self._worst.kind <= kind:
            return
        if not self._can_conflict(write, other):
            return
        self._tries[sites] = tries + 1
        self._tries_left -= 1
        if not self._both_run(write, other) or self._is_harmless(write, other):
            return
        if kind == TWO_WRITES and self._store_alike(write, other):
            kind = SAME_VALUE
        if self._worst is None or kind < self._worst.kind:
            self._worst = Conflict(kind, write, other)

    def _can_conflict(self, write: LaneAccess, other: LaneAccess) -> bool:
        ours, theirs = write.run.site, other.run.site
        if write.lane == other.lane or (write.is_part and other.is_part):
            return False
        if (ours.is_atomic and theirs.is_atomic) or not (theirs.reads or self._pairs_writes):
            return False
        # Two indices from data may be a permutation. An atomic shows that they can be equal.
        if write.run.guess is not None and other.run.guess is not None and not ours.is_atomic:
            return False
        invocations = self._sampler.invocations
        span = invocations.subgroup if self._order == WORKGROUP_BARRIER else 1
        if ours.is_matrix and theirs.is_matrix:
            span = max(invocations.subgroup, _MATRIX_SPAN)
        if invocations.indices[write.lane] // span == invocations.indices[other.lane] // span:
            return False
        return self._order != NOTHING or _precedes(write.run, other.run)

    def _both_run(self, first: LaneAccess, second: LaneAccess) -> bool:
        ours, theirs = self._assumptions(first), self._assumptions(second)
        if ours is None or theirs is None:
            return False
        our_data, their_data = claims(ours, guards.OWN_DATA), claims(theirs, guards.OWN_DATA)
        # Tests of data may single out one invocation, or one of the two accesses.
        if our_data and their_data:
            is_shared = our_data <= their_data or their_data <= our_data
            if not (is_shared and second.run.site.reads and first.run.is_spread):
                return False
            if guards.picks_by_id(self._sampler, ours + theirs):
                return False
        our_settings, their_settings = claims(ours, guards.SETTING), claims(theirs, guards.SETTING)
        settings = our_settings | their_settings
        # Two writes under different settings may be alternatives that no application combines.
        if not second.run.site.reads and settings not in (our_settings, their_settings):
            return False
        for access, partner, partners in ((first, second, theirs), (second, first, ours)):
            path = Guards(self._module, self._sampler, access.lane)
            epoch = access.run.epoch
            if not all(path.meet(gate, when) for gate, when in epoch.gates):
                return False
            # A barrier that a setting turns off may not be needed with that setting.
            if any(
                a.kind != guards.ENOUGH_WORK and a.claim not in settings for a in path.assumptions
            ):
                return False
            if not guards.are_compatible(self._module, path.assumptions, partners):
                return False
            if epoch.ended is not None and not self._fits_the_end(epoch, partner, partners):
                return False
        return guards.are_compatible(self._module, ours, theirs)

    def _assumptions(self, access: LaneAccess) -> list[Assumption] | None:
        run = access.run
        path = Guards(self._module, self._sampler, access.lane)
        if not path.reach(run.site.frame, run.site.inst, run.iteration):
            return None
        guess = run.guess
        if guess is None:
            return path.assumptions
        for _, test, claim, _ in path.assumptions:
            tested = backward_slice(test)
            if tested is None or not guess.zeros.isdisjoint(tested):
                # An atomic is there because invocations meet, whatever data passes the test.
                holds = lanes.of_lane(guess.of(test, run.iteration), access.lane)
                is_met = claim.low == claim.high == holds
                if not is_met and not (holds is None and run.site.is_atomic):
                    return None
        return path.assumptions

    def _fits_the_end(
        self, epoch: Epoch, access: LaneAccess, assumptions: list[Assumption]
    ) -> bool:
        """Whether an access also happens if the loop ends where the epoch takes it to."""
        loop = epoch.ended
        if loop is None or not encloses(loop, access.run.site.loop):
            return True
        iteration = access.run.iteration.around(loop)
        own = Guards(self._module, self._sampler, access.lane)
        if iteration is not epoch.iteration.around(loop):
            return False
        own.meet(self._conditions.repeats(loop), iteration)
        tests = {assumption.test for assumption in own.assumptions}
        return all(
            assumption.test in tests
            or loop not in self._module.fact_for(Dependence, assumption.test).progress
            for assumption in assumptions
        )

    def _is_harmless(self, write: LaneAccess, read: LaneAccess) -> bool:
        store, load = write.run.site, read.run.site
        if load.inst.opcode != Op.Load:
            return False
        if store.inst.opcode == Op.AtomicCompareExchange:
            # The exchange fails if the value that was loaded before it is old.
            return load.position() < store.position()
        if store.is_atomic:
            # A test that saves the atomic can do with an old value.
            guard = conjuncts(self._conditions.runs(store.frame, store.inst))
            slices = [backward_slice(conjunct) for conjunct in guard]
            return not _precedes(write.run, read.run) and any(
                parts is None or any(part.inst is load.inst for part in parts) for parts in slices
            )
        # A reader that has stored the same value itself gets it either way.
        own = LaneAccess(write.run, read.lane, False)
        needed, given = self._assumptions(own), self._assumptions(read) or []
        return (
            needed is not None
            and {need.claim for need in needed} <= {fact.claim for fact in given}
            and _precedes(write.run, read.run)
            and self._agree(address_of(self._module, store), write, own)
            and self._store_alike(write, own)
        )

    def _store_alike(self, first: LaneAccess, second: LaneAccess) -> bool:
        ours, theirs = self._stored(first.run.site), self._stored(second.run.site)
        if first.run.site is second.run.site:
            return bool(ours) and self._agree(ours, first, second)
        return bool(ours) and ours == theirs and self._agree(ours, first, second)

    def _stored(self, site: Site) -> list[Value]:
        is_plain = site.inst.opcode == Op.Store
        return self._graph.operands(site.frame, site.inst, site.inst.refs[1]) if is_plain else []

    def _agree(self, values: list[Value], first: LaneAccess, second: LaneAccess) -> bool:
        """Whether two invocations compute the same values."""
        sampler = self._sampler
        pending = list(values)
        seen = set(values)
        for value in pending:
            ours = lanes.of_lane(sampler.at(value, first.run.iteration), first.lane)
            if ours is not None:
                if ours != lanes.of_lane(sampler.at(value, second.run.iteration), second.lane):
                    return False
            elif value.kind == nodes.OPERATION and is_group_operation(value.inst):
                if not self._is_subgroup_result(value.inst, first.lane, second.lane):
                    return False
            elif value.kind in (nodes.READ, nodes.OPERATION) and len(pending) < _MOST_VALUES:
                is_input = value.variable.type.storage == StorageClass.Input
                if is_input or value.inst.spec.name.startswith("OpAtomic"):
                    return False
                pending += [operand for operand in value.operands if operand not in seen]
                seen.update(value.operands)
            elif self._module.fact_for(Dependence, value).kind != UNIFORM:
                return False
        return True

    def _is_subgroup_result(self, inst: Instruction, first: int, second: int) -> bool:
        invocations = self._sampler.invocations
        size = invocations.subgroup
        is_together = (
            size > 0 and invocations.indices[first] // size == invocations.indices[second] // size
        )
        return (
            is_together
            and is_shared_by_subgroup(inst, SUBGROUP)
            and inst.literal(1) == GroupOperation.Reduce
        )


def _iterations(_: Module, sampler: Evaluator, loop: Loop | None) -> list[Iteration]:
    return telling_iterations(sampler, loop)


def _is_distinct(index: Lanes) -> bool:
    return isinstance(index, list) and len(set(index)) == len(index)


def _is_contested(listed: list[tuple[SiteRun, int, bool]]) -> bool:
    is_written = is_shared = is_whole = False
    for run, lane, is_part in listed:
        is_written = is_written or run.site.writes
        is_shared = is_shared or lane != listed[0][1]
        is_whole = is_whole or not is_part
    return is_written and is_shared and is_whole


def _spread(accesses: list[LaneAccess]) -> list[LaneAccess]:
    """A selection from all over the list."""
    return accesses[:: 1 + len(accesses) // (_MOST_AT_A_PLACE + 1)]


def _precedes(first: SiteRun, second: SiteRun) -> bool:
    """Whether each invocation makes one access before the other."""
    loop = first.site.loop
    while loop is not None and not encloses(loop, second.site.loop):
        loop = loop.outer
    ours, theirs = _numbers(first.iteration.around(loop)), _numbers(second.iteration.around(loop))
    return ours + first.site.position() < theirs + second.site.position()


def _numbers(iteration: Iteration) -> list[int]:
    found: list[int] = []
    while iteration.outer is not None:
        found.append(iteration.number)
        iteration = iteration.outer
    return found[::-1]
