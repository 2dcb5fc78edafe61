"""The search for two invocations that access one place, with nothing to order them."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Loop
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.memory import Memory
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.epochs import epochs_of
from spvguard.analysis.dataflow.parallel.gaps import Conflict, SiteGaps
from spvguard.analysis.dataflow.parallel.guesses import Guess
from spvguard.analysis.dataflow.parallel.offsets import Offsets
from spvguard.analysis.dataflow.parallel.pairs import LaneAccess, PairJudge, SiteRun, precedes
from spvguard.analysis.dataflow.parallel.sites import (
    FEW_ITERATIONS,
    Place,
    Site,
    address_of,
    places,
    running,
    telling_iterations,
)
from spvguard.analysis.dataflow.uses import BARRIERS
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.spirv.enums import Scope
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

# What counts as order between two accesses.
ANY_BARRIER: Final = 0
#: Only invocations of different subgroups are compared.
WORKGROUP_BARRIER: Final = 1
#: A read after a write is a conflict, whatever lies between.
NOTHING: Final = 2

#: How many pairs have their guards examined: for one variable, and for two sites in one epoch.
_FREE_PAIRS: Final = 96
_PAIRS_PER_SITE: Final = 4
_MOST_PAIRS_OF_SITES: Final = 4
#: Of the accesses to one place, this many writes are paired, and as many reads.
_MOST_AT_A_PLACE: Final = 12
#: Of the places that the same runs contest, this many are looked at.
_MOST_PLACES_ALIKE: Final = 6
#: Where the subgroup size is unknown, a cooperative matrix may span this many invocations.
_MATRIX_SPAN: Final = 64


@final
class _Meeting:
    """Two sites that meet at some places in one epoch, always in the same order."""

    __slots__ = ("earlier", "gaps", "is_write_first", "later", "pairs", "rank")

    def __init__(self, write: Site, other: Site, is_write_first: bool, gaps: SiteGaps) -> None:
        self.is_write_first = is_write_first
        self.earlier = write if is_write_first else other
        self.later = other if is_write_first else write
        self.gaps = gaps.between(self.earlier, self.later)
        self.pairs: list[tuple[LaneAccess, LaneAccess]] = []
        #: Reads come first, and then the sites that are closest, as they show where to mend it.
        self.rank = not other.reads, not self.gaps, self.gaps.bit_count()


def _marker(module: Module, order: int) -> Instruction:
    barriers = [] if order == NOTHING else module.all(*BARRIERS)
    if order == WORKGROUP_BARRIER:
        barriers = [inst for inst in barriers if inst.refs[0].value != Scope.Subgroup]
    return module.fact(Memory).track(barriers)


@final
class ConflictSearch:
    """One search among the sites of one variable. It adds what it finds to `gaps`."""

    def __init__(
        self,
        module: Module,
        sampler: Evaluator,
        gaps: SiteGaps,
        order: int = ANY_BARRIER,
        pairs_writes: bool = False,
        iterations: int = FEW_ITERATIONS,
    ) -> None:
        #: The sites of the epochs in which reads fall between the places that the sample writes.
        self.interleaved: dict[Site, None] = {}
        #: The sites of the epochs with a read, a write and an address that is not known.
        self.unknown: dict[Site, None] = {}
        self._module = module
        self._sampler = sampler
        self._gaps = gaps
        self._order = order
        self._pairs_writes = pairs_writes
        self._most_iterations = iterations
        self._count = len(sampler.invocations.indices)
        self._running: dict[SiteRun, Lanes] = {}

    def among(self, sites: list[Site], guesses: bool) -> None:
        """With `guesses`, an index that comes from data may be that of another invocation."""
        if self._count <= 1 or not self._may_conflict(sites):
            return
        meetings: list[_Meeting] = []
        for runs in self._by_epoch(sites):
            if self._may_conflict([run.site for run in runs]):
                meetings += self._meetings(self._by_place(runs, guesses))
        if meetings:
            meetings.sort(key=_rank)
            self._judge(meetings, _FREE_PAIRS + _PAIRS_PER_SITE * len(sites))

    def _judge(self, meetings: list[_Meeting], tries: int) -> None:
        judge, invocations = PairJudge(self._module, self._sampler), self._sampler.invocations
        for meeting in meetings:
            for write, other in meeting.pairs:
                if tries <= 0 or not self._gaps.are_open(
                    meeting.earlier, meeting.later, meeting.gaps
                ):
                    break
                tries -= 1
                kind = judge.kind_of(write, other)
                if kind is not None:
                    is_first, gaps = meeting.is_write_first, meeting.gaps
                    self._gaps.add(
                        Conflict(kind, write, other, is_first, gaps, invocations, self._order)
                    )

    def _may_conflict(self, sites: list[Site]) -> bool:
        is_written = is_plain = False
        is_read = self._pairs_writes
        for site in sites:
            is_written = is_written or site.writes
            is_read = is_read or site.reads
            is_plain = is_plain or not site.is_atomic
        return is_written and is_read and is_plain

    def _by_epoch(self, sites: list[Site]) -> list[list[SiteRun]]:
        graph, conditions = self._module.fact(ValueGraph), self._module.fact(Conditions)
        marker = self._module.fact_for(_marker, self._order)
        barriers = {site: graph.before(site.frame, site.inst, marker) for site in sites}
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
                    for epoch in epochs_of(conditions, self._sampler, barriers[site], when):
                        run = SiteRun(site, when, epoch)
                        found.setdefault((epoch.barrier, epoch.iteration), []).append(run)
        return list(found.values())

    def _iterations(self, loop: Loop | None, is_paired: bool) -> list[Iteration]:
        if not is_paired:
            # A store that meets no other site can only race with its own next execution.
            return self._sampler.iterations(loop, 2, False)
        return self._module.fact_for(_iterations, self._sampler, loop, self._most_iterations)

    def _is_own_element(self, sites: list[Site]) -> bool:
        """A quick test for the usual case, in which each invocation keeps to one element."""
        addresses = [address_of(self._module, site) for site in sites]
        return _are_own(
            [
                [
                    self._sampler.first(index)
                    if index.loop is None or index.kind == nodes.READ
                    else None
                    for index in address
                ]
                for address in addresses
            ]
        )

    def _by_place(self, runs: list[SiteRun], guesses: bool) -> list[list[LaneAccess]]:
        indices = self._indices(runs, guesses)
        addresses = list(indices.values())
        if not addresses or _are_own(addresses):
            return []
        for run, own in indices.items():
            run.is_spread = any(isinstance(index, list) for index in own)
        lengths = {len(own) for own in indices.values()}
        found: dict[Place, list[tuple[SiteRun, int, bool]]] = {}
        for run, own in indices.items():
            for length in lengths:
                if length <= len(own):
                    is_part = length < len(own)
                    for lane, place in enumerate(places(own[:length], self._count)):
                        found.setdefault(place, []).append((run, lane, is_part))
        if self._is_interleaved(indices):
            self.interleaved.update(
                {run.site: None for run, own in indices.items() if run.guess is None}
            )
        return [
            self._made(listed)
            for place, listed in found.items()
            if len(listed) > 1 and None not in place and _is_contested(listed)
        ]

    def _indices(self, runs: list[SiteRun], guesses: bool) -> dict[SiteRun, list[Lanes]]:
        """For the runs whose addresses are known, or are worth a guess."""
        sampler = self._sampler
        addresses = {run: address_of(self._module, run.site) for run in runs}
        indices = {
            run: [sampler.at(index, run.iteration) for index in addresses[run]] for run in runs
        }
        unknown = [run for run in runs if None in indices[run]]
        if not unknown:
            return indices
        is_read = any(run.site.reads for run in runs)
        if is_read:
            self.unknown.update({run.site: None for run in runs})
        if guesses and any(run.site.writes for run in unknown):
            self._add_offsets(addresses, indices)
            unknown = [run for run in unknown if None in indices[run]]
        for run in unknown:
            if guesses and (is_read or len(unknown) < len(runs)):
                run.guess = guess = Guess(self._module, sampler, run.site)
                indices[run] = [guess.of(part, run.iteration) for part in addresses[run]]
            if None in indices[run]:
                del indices[run]
        return indices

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

    def _is_interleaved(self, indices: dict[SiteRun, list[Lanes]]) -> bool:
        """Whether a place is read that the sample does not write, amid places that it does."""
        writes = [run for run in indices if run.site.writes and run.guess is None]
        own = [indices[run] for run in writes]
        reads = [
            run
            for run in indices
            if run.site.reads and run.guess is None and indices[run] not in own
        ]
        if not reads or not any(run.is_spread for run in writes):
            return False
        written = {place for run in writes for place in self._reached(run, indices[run])}
        if not written:
            return False
        least, greatest = min(written), max(written)
        # A loop may go on to further places after the iterations that were tried.
        goes_on = len(writes) >= self._most_iterations * len({run.site for run in writes})
        return any(
            place not in written and least[: len(place)] <= place and (goes_on or place <= greatest)
            for run in reads
            for place in self._reached(run, indices[run])
        )

    def _reached(self, run: SiteRun, indices: list[Lanes]) -> list[Place]:
        runs = self._lanes_of(run)
        return [
            place
            for lane, place in enumerate(places(indices, self._count))
            if lanes.of_lane(runs, lane) is not False and None not in place
        ]

    def _lanes_of(self, run: SiteRun) -> Lanes:
        if run not in self._running:
            self._running[run] = running(self._module, self._sampler, run.site, run.iteration)
        return self._running[run]

    def _made(self, listed: list[tuple[SiteRun, int, bool]]) -> list[LaneAccess]:
        """Of the lanes that may make each access, the first and the last."""
        first: dict[SiteRun, LaneAccess] = {}
        last: dict[SiteRun, LaneAccess] = {}
        for run, lane, is_part in listed:
            if lanes.of_lane(self._lanes_of(run), lane) is not False:
                (last if run in first else first)[run] = LaneAccess(run, lane, is_part)
        return [*first.values(), *last.values()]

    def _meetings(self, by_place: list[list[LaneAccess]]) -> list[_Meeting]:
        found: dict[tuple[Site, Site, bool], _Meeting] = {}
        seen: dict[tuple[SiteRun, ...], int] = {}
        for accesses in by_place:
            runs = tuple([access.run for access in accesses])
            if seen.get(runs, 0) >= _MOST_PLACES_ALIKE:
                continue
            pairs = self._pairs(accesses)
            seen[runs] = seen.get(runs, 0) + bool(pairs)
            for write, other in pairs:
                key = write.run.site, other.run.site, precedes(write.run, other.run)
                if key[2] or self._order != NOTHING:
                    if key not in found:
                        found[key] = _Meeting(key[0], key[1], key[2], self._gaps)
                    if len(found[key].pairs) < _MOST_PAIRS_OF_SITES:
                        found[key].pairs.append((write, other))
        return list(found.values())

    def _pairs(self, accesses: list[LaneAccess]) -> list[tuple[LaneAccess, LaneAccess]]:
        writes = _spread([access for access in accesses if access.run.site.writes])
        reads = _spread([access for access in accesses if not access.run.site.writes])
        found = []
        for position, write in enumerate(writes):
            for other in reads + writes[position + 1 :]:
                is_swapped = write.run.site.is_atomic and not other.run.site.reads
                pair = (other, write) if is_swapped else (write, other)
                if self._can_conflict(pair[0], pair[1]):
                    found.append(pair)
        return found

    def _can_conflict(self, write: LaneAccess, other: LaneAccess) -> bool:
        ours, theirs = write.run.site, other.run.site
        if write.lane == other.lane or (write.is_part and other.is_part):
            return False
        if (ours.is_atomic and theirs.is_atomic) or not (theirs.reads or self._pairs_writes):
            return False
        # Indices from the same data may be a permutation. An atomic shows that they can be equal.
        our_guess, their_guess = write.run.guess, other.run.guess
        is_plain = not (ours.is_atomic or theirs.is_atomic)
        if (
            our_guess
            and their_guess
            and is_plain
            and (not theirs.reads or our_guess.shares_data(their_guess))
        ):
            return False
        invocations = self._sampler.invocations
        span = invocations.subgroup if self._order == WORKGROUP_BARRIER else 1
        if ours.is_matrix and theirs.is_matrix:
            span = max(invocations.subgroup, _MATRIX_SPAN)
        return invocations.indices[write.lane] // span != invocations.indices[other.lane] // span


def _rank(meeting: _Meeting) -> tuple[bool, bool, int]:
    return meeting.rank


def _iterations(_: Module, sampler: Evaluator, loop: Loop | None, most: int) -> list[Iteration]:
    return telling_iterations(sampler, loop, most)


def _are_own(addresses: list[list[Lanes]]) -> bool:
    """Whether one index is the same in all addresses, and differs between all invocations."""
    for position in range(min(map(len, addresses))):
        own = addresses[0][position]
        is_distinct = isinstance(own, list) and len(set(own)) == len(own)
        if is_distinct and all(address[position] == own for address in addresses):
            return True
    return False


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
