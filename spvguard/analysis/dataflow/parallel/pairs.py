"""Whether two accesses to one place, by two invocations, can both happen and do harm."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import encloses
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel import guards
from spvguard.analysis.dataflow.parallel.dependence import UNIFORM, Dependence, nearest_sources
from spvguard.analysis.dataflow.parallel.epochs import Epoch, skips_barriers
from spvguard.analysis.dataflow.parallel.guards import Assumption, Guards, claims
from spvguard.analysis.dataflow.parallel.guesses import Guess
from spvguard.analysis.dataflow.parallel.sites import Site, address_of, common_loop, running
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.analysis.dataflow.variation import SUBGROUP, is_group_operation, is_shared_by_subgroup
from spvguard.spirv.enums import GroupOperation, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

# The kinds of conflict, the worst first.
READ_AND_WRITE: Final = 0
TWO_WRITES: Final = 1
SAME_VALUE: Final = 2

_MOST_VALUES: Final = 60
#: Two sites whose settings have clashed this often would do so for other invocations too.
_MOST_CLASHES: Final = 3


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


@final
class LaneAccess:
    __slots__ = ("is_part", "lane", "run")

    def __init__(self, run: SiteRun, lane: int, is_part: bool) -> None:
        self.run = run
        self.lane = lane
        #: Whether it reaches only a part of the place that it is listed under.
        self.is_part = is_part


@final
class PairJudge:
    def __init__(self, module: Module, sampler: Evaluator) -> None:
        self._module = module
        self._sampler = sampler
        self._graph = module.fact(ValueGraph)
        self._conditions = module.fact(Conditions)
        self._clashes: dict[tuple[Site, Site, bool], int] = {}
        self._assumed: dict[tuple[SiteRun, int], list[Assumption] | None] = {}

    def kind_of(self, write: LaneAccess, other: LaneAccess) -> int | None:
        """The kind of the conflict; None if there may be none."""
        key = write.run.site, other.run.site, bool(write.run.epoch.gates or other.run.epoch.gates)
        if self._clashes.get(key, 0) >= _MOST_CLASHES:
            return None
        ours, theirs = self._assumptions(write), self._assumptions(other)
        if (
            ours is None
            or theirs is None
            or self._data_may_part(write.run, other.run, ours, theirs)
        ):
            return None
        if not self._settings_agree(write, other, ours, theirs):
            self._clashes[key] = self._clashes.get(key, 0) + 1
            return None
        if self._is_harmless(write, other):
            return None
        if other.run.site.reads:
            return READ_AND_WRITE
        return SAME_VALUE if self._store_alike(write, other) else TWO_WRITES

    def _settings_agree(
        self,
        first: LaneAccess,
        second: LaneAccess,
        ours: list[Assumption],
        theirs: list[Assumption],
    ) -> bool:
        """Whether the uniform values can lead to both accesses, with no barrier between."""
        our_settings, their_settings = claims(ours, guards.SETTING), claims(theirs, guards.SETTING)
        settings = our_settings | their_settings
        # Two writes under different settings may be alternatives that no application combines.
        if not second.run.site.reads and settings not in (our_settings, their_settings):
            return False
        granted = {assumption.claim for assumption in ours + theirs}
        for access, partner, partners in ((first, second, theirs), (second, first, ours)):
            path = Guards(self._module, self._sampler, access.lane)
            epoch = access.run.epoch
            for gate in epoch.gates:
                start = len(path.assumptions)
                if not path.meet(gate.condition, gate.iteration):
                    return False
                # A barrier that a setting turns off may not be needed with that setting.
                if skips_barriers(self._graph, gate) and any(
                    need.claim not in granted and self._is_setting(need)
                    for need in path.assumptions[start:]
                ):
                    return False
            if not guards.are_compatible(self._module, path.assumptions, partners):
                return False
            if epoch.ended is not None and not self._fits_the_end(epoch, partner, partners):
                return False
        return guards.are_compatible(self._module, ours, theirs)

    def _is_setting(self, need: Assumption) -> bool:
        """What a workgroup has put in shared memory is no choice of the application."""
        if need.kind == guards.SETTING:
            return not self._module.fact_for(Dependence, need.test).reads_shared_memory
        return need.kind == guards.OWN_DATA

    def _data_may_part(
        self, write: SiteRun, other: SiteRun, ours: list[Assumption], theirs: list[Assumption]
    ) -> bool:
        """Whether tests of data may single out one invocation, or one of the two accesses."""
        our_data, their_data = claims(ours, guards.OWN_DATA), claims(theirs, guards.OWN_DATA)
        if not our_data or not their_data:
            return False
        if not other.site.reads:
            return True
        # An atomic is there because many invocations pass its tests.
        if write.site.is_atomic or other.site.is_atomic:
            return False
        if not write.is_spread and not our_data.isdisjoint(their_data):
            # Both may be for one winner, unless the ids already choose who writes.
            writers = running(self._module, self._sampler, write.site, write.iteration)
            if not isinstance(writers, list) or writers.count(False) < len(writers) - 1:
                return True
        subjects = {claim.subject for claim in our_data - their_data}
        if any(claim.subject in subjects for claim in their_data - our_data):
            return True
        return guards.picks_by_id(self._sampler, ours + theirs)

    def _assumptions(self, access: LaneAccess) -> list[Assumption] | None:
        key = access.run, access.lane
        if key not in self._assumed:
            run, path = access.run, Guards(self._module, self._sampler, access.lane)
            is_reached = path.reach(run.site.frame, run.site.inst, run.iteration)
            if is_reached and run.guess is not None:
                is_reached = run.guess.passes(path.assumptions, run.iteration, access.lane)
            self._assumed[key] = path.assumptions if is_reached else None
        return self._assumed[key]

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
            return not precedes(write.run, read.run) and any(
                part.inst is load.inst
                for assumption in self._assumptions(write) or []
                for part in nearest_sources(assumption.test)
            )
        # A reader that has stored the same value itself gets it either way.
        own = LaneAccess(write.run, read.lane, False)
        needed, given = self._assumptions(own), self._assumptions(read) or []
        return (
            needed is not None
            and {need.claim for need in needed} <= {fact.claim for fact in given}
            and precedes(write.run, read.run)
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


def precedes(first: SiteRun, second: SiteRun) -> bool:
    """Whether each invocation makes one access before the other."""
    loop = common_loop(first.site, second.site)
    ours, theirs = _numbers(first.iteration.around(loop)), _numbers(second.iteration.around(loop))
    return ours + first.site.position() < theirs + second.site.position()


def _numbers(iteration: Iteration) -> list[int]:
    found: list[int] = []
    while iteration.outer is not None:
        found.append(iteration.number)
        iteration = iteration.outer
    return found[::-1]
