"""Ballots, shuffles, shifts and partial results that fit only some subgroup sizes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import CallTree
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.lanes import Lanes
from spvguard.analysis.dataflow.parallel import scenarios
from spvguard.analysis.dataflow.parallel.dependence import COMPUTED, Dependence
from spvguard.analysis.dataflow.parallel.guards import ENOUGH_WORK, Guards
from spvguard.analysis.dataflow.parallel.sites import (
    Place,
    Site,
    address_of,
    places,
    running,
    sites_of,
    telling_iterations,
)
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.engine.context import Context
from spvguard.rules.hazards.subgroup_results import lost_result, reductions
from spvguard.rules.hazards.subgroup_sizes import (
    ASSUMED,
    SizeFault,
    depends_on_size,
    report_by_size,
)
from spvguard.rules.hazards.topics import should_check
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import BuiltIn, Decoration, Op, StorageClass
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

_WORD: Final = 32
_WHOLE_BALLOT: Final = 4
_BALLOTS: Final = opcodes.named("GroupNonUniformBallot SubgroupBallotKHR")
_SHIFTS: Final = opcodes.named("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic")
#: The last operand of these names another invocation, or the distance to it.
_EXCHANGES: Final = opcodes.named(
    "GroupNonUniformBroadcast GroupNonUniformShuffle GroupNonUniformShuffleXor "
    "GroupNonUniformShuffleDown"
)
_MOST_COPIES: Final = 64
_MOST_ITERATIONS: Final = 70
#: The accesses to a variable are listed for this many invocations and iterations in all.
_MOST_ACCESSES: Final = 20_000

_Find = Callable[[Module, EntryPoint, Instruction, int], SizeFault | None]


def check(cx: Context, entry: EntryPoint) -> None:
    if not should_check(cx, ASSUMED):
        return
    module = cx.module
    ballots = [inst for inst in module.all(*_BALLOTS) if module.fact_for(_words, inst) in (1, 2)]
    _report_first(cx, entry, _partial_ballot, ballots)
    _report_first(cx, entry, _missing_partner, module.all(*_EXCHANGES))
    if entry.model in stages.WORKGROUP:
        _report_first(cx, entry, lost_result, reductions(module))
    if module.fact(depends_on_size):
        shifts = [inst for inst in module.all(*_SHIFTS) if _is_by_lane(module, entry, inst)]
        _report_first(cx, entry, _wide_shift, shifts)
        for variable in module.globals:
            if variable.type.storage == StorageClass.Workgroup and module.fact_for(
                _is_filled_by_subgroups, entry, variable
            ):
                _report_first(cx, entry, _unwritten_element, [variable])


def _report_first(cx: Context, entry: EntryPoint, find: _Find, subjects: list[Instruction]) -> None:
    """One assumption usually shows in many instructions of a kind."""
    for subject in subjects:
        if report_by_size(cx, entry, partial(cx.module.fact_for, find, entry, subject)):
            return


def _runs(
    module: Module, entry: EntryPoint, sampler: Evaluator, inst: Instruction
) -> list[tuple[Site, Iteration]]:
    sites = [Site(frame, inst) for frame in module.fact(CallTree).running(inst, entry)]
    return [(site, when) for site in sites for when in telling_iterations(sampler, site.loop)]


def _can_run(module: Module, sampler: Evaluator, site: Site, when: Iteration, lane: int) -> bool:
    if lanes.of_lane(running(module, sampler, site, when), lane) is False:
        return False
    path = Guards(module, sampler, lane)
    if not path.reach(site.frame, site.inst, when):
        return False
    # A test such as `lane < count` may be what keeps the higher lanes out.
    tested = [module.fact_for(Dependence, assumption.position) for assumption in path.assumptions]
    return all(position.kind != COMPUTED or position.progress for position in tested)


def _words(_: Module, ballot: Instruction) -> int:
    """The number of words up to the last that the code takes from a ballot."""
    count = 0
    holders = [ballot]
    for holder in holders:
        for user in holder.users:
            if user.block is None or user.is_non_semantic:
                continue
            opcode = user.opcode
            following: Instruction | None = None
            if opcode == Op.CompositeExtract:
                count = max(count, user.literal(1) + 1)
            elif opcode == Op.VectorShuffle:
                count = max([count, *[pick % _WHOLE_BALLOT + 1 for pick in user.literals(2)]])
            elif opcode in CHAINS and (word := user.refs[-1].int_value) is not None:
                count = max(count, word + 1)
            elif opcode == Op.Store and _is_ballot_variable(user.refs[0]):
                following = user.refs[0]
            elif opcode in (Op.Load, Op.CopyObject, Op.Phi, Op.BitwiseAnd, Op.BitwiseOr, Op.Not):
                following = user
            else:
                return _WHOLE_BALLOT
            if following is not None and following not in holders:
                holders.append(following)
        if len(holders) > _MOST_COPIES:
            return _WHOLE_BALLOT
    return count


def _is_ballot_variable(pointer: Instruction) -> bool:
    return pointer.opcode == Op.Variable and pointer.type.storage == StorageClass.Function


def _partial_ballot(
    module: Module, entry: EntryPoint, ballot: Instruction, size: int
) -> SizeFault | None:
    bits = _WORD * module.fact_for(_words, ballot)
    if size <= bits or module.fact(_branches_on_size):
        return None
    sampler = scenarios.sampled(module, entry, size)
    for site, when in _runs(module, entry, sampler, ballot):
        vote = module.fact(ValueGraph).operand(site.frame, ballot, ballot.refs[-1])
        for lane, index in enumerate(sampler.invocations.indices):
            is_lost = (
                index % size >= bits and lanes.of_lane(sampler.at(vote, when), lane) is not False
            )
            if is_lost and _can_run(module, sampler, site, when, lane):
                message = (
                    f"votes are lost, because only the first {bits} bits of this ballot are used"
                )
                return SizeFault(ASSUMED, ballot, message, [])
    return None


def _branches_on_size(module: Module) -> bool:
    """Whether the size is compared with a constant. The words may then be taken under that test."""
    holders = [
        builtin.target
        for builtin in module.annotations.get(Decoration.BuiltIn, ())
        if builtin.value == BuiltIn.SubgroupSize
    ]
    for holder in holders:
        for user in holder.users:
            if user.type.is_bool and any(operand.is_constant for operand in user.refs):
                return True
            if user.opcode in (Op.Load, Op.Bitcast, Op.Store):
                copy = user.refs[0] if user.opcode == Op.Store else user
                if len(holders) < _MOST_COPIES and copy not in holders:
                    holders.append(copy)
    return False


def _last_operand(module: Module, sampler: Evaluator, site: Site, when: Iteration) -> Lanes:
    values = module.fact(ValueGraph).operands(site.frame, site.inst, site.inst.refs[-1])
    return sampler.at(values[0], when)


def _missing_partner(
    module: Module, entry: EntryPoint, inst: Instruction, size: int
) -> SizeFault | None:
    if module.fact(_branches_on_size):
        return None
    sampler = scenarios.sampled(module, entry, size)
    for site, when in _runs(module, entry, sampler, inst):
        partners = lanes.spread(_last_operand(module, sampler, site, when), 1)
        partner = min([number or 0 for number in partners])
        # Where only some lanes reach past the end, the code usually drops their results.
        if partner >= size and _can_run(module, sampler, site, when, 0):
            message = f"{inst.opname} with {partner} reads from outside the subgroup"
            return SizeFault(ASSUMED, inst, message, [])
    return None


def _is_by_lane(module: Module, entry: EntryPoint, shift: Instruction) -> bool:
    graph, amount = module.fact(ValueGraph), shift.refs[1]
    if amount.is_constant or any(user.opcode == Op.Select for user in shift.users):
        return False
    return any(
        _has_subgroup_ids(graph.operands(frame, shift, amount)[0])
        for frame in graph.calls.running(shift, entry)
    )


def _has_subgroup_ids(value: nodes.Value) -> bool:
    wanted = BuiltIn.SubgroupLocalInvocationId, BuiltIn.SubgroupId, BuiltIn.SubgroupSize
    parts = backward_slice(value) or []
    # How far a loop counter gets is up to the run-time data.
    is_plain = all(part.kind <= nodes.OPERATION for part in parts)
    return is_plain and any(builtin_of(part) in wanted for part in parts)


def _wide_shift(
    module: Module, entry: EntryPoint, shift: Instruction, size: int
) -> SizeFault | None:
    sampler, width = scenarios.sampled(module, entry, size), shift.type.width
    count = len(sampler.invocations.indices)
    for site, when in _runs(module, entry, sampler, shift):
        for lane, amount in enumerate(
            lanes.spread(_last_operand(module, sampler, site, when), count)
        ):
            if (
                amount is not None
                and amount >= width
                and _can_run(module, sampler, site, when, lane)
            ):
                message = f"{shift.opname} shifts by {amount}, but the value has {width} bits"
                return SizeFault(ASSUMED, shift, message, [])
    return None


def _is_filled_by_subgroups(module: Module, entry: EntryPoint, variable: Instruction) -> bool:
    """Whether plain stores write all of an array, and the elements depend on the subgroup size."""
    held = variable.type.pointee
    if variable.refs or not held.is_array:
        return False
    if any(access.writes and access.stored is None for access in accesses(module, variable)):
        return False
    stores = [site for site in module.fact_for(sites_of, entry, variable) if site.writes]
    if not stores or any(site.is_matrix or not address_of(module, site) for site in stores):
        return False
    written = [_written(module, entry, variable, size) for size in (_WORD, 2 * _WORD, _WORD // 2)]
    return None not in written and not written[0] == written[1] == written[2]


def _written(
    module: Module, entry: EntryPoint, variable: Instruction, size: int
) -> set[Place] | None:
    """The elements that some invocation may write; None if they are not all known."""
    sampler = scenarios.complete(module, entry, size)
    count, budget = len(sampler.invocations.indices), _MOST_ACCESSES
    found: set[Place] = set()
    for site in module.fact_for(sites_of, entry, variable):
        if not site.writes:
            continue
        element = address_of(module, site)[0]
        iterations = sampler.iterations(site.loop, _MOST_ITERATIONS)
        budget -= count * len(iterations)
        if budget < 0 or (
            site.loop is not None and not _is_whole(module, sampler, site, iterations)
        ):
            return None
        for when in iterations:
            runs = running(module, sampler, site, when)
            reached = places([sampler.at(element, when)], count)
            found.update(
                [place for n, place in enumerate(reached) if lanes.of_lane(runs, n) is not False]
            )
    return None if (None,) in found else found


def _is_whole(module: Module, sampler: Evaluator, site: Site, iterations: list[Iteration]) -> bool:
    """Whether further iterations would write no further elements."""
    conditions, loop = module.fact(Conditions), site.loop
    parts = backward_slice(address_of(module, site)[0])
    if parts is not None and all(part.kind < nodes.ELEMENT for part in parts):
        lanes_running = [running(module, sampler, site, when) for when in iterations]
        return all(
            runs is None or runs == lanes_running[0] or None in lanes.spread(runs, 1)
            for runs in lanes_running
        )
    if loop is None or loop.outer is not None or not iterations:
        return False
    last = iterations[-1]
    return lanes.both(last.running, sampler.at(conditions.repeats(loop), last)) is False


def _unwritten_element(
    module: Module, entry: EntryPoint, variable: Instruction, size: int
) -> SizeFault | None:
    written = _written(module, entry, variable, size)
    if written is None:
        return None
    sampler = scenarios.sampled(module, entry, size)
    count, length = len(sampler.invocations.indices), variable.type.pointee.count
    for site in module.fact_for(sites_of, entry, variable):
        address = address_of(module, site)
        if site.writes or not address or any(user.opcode == Op.Select for user in site.inst.users):
            continue
        for when in telling_iterations(sampler, site.loop):
            for lane, element in enumerate(lanes.spread(sampler.at(address[0], when), count)):
                if element is None or (element,) in written or element >= length:
                    continue
                path = Guards(module, sampler, lane)
                if path.reach(site.frame, site.inst, when) and all(
                    assumption.kind == ENOUGH_WORK and assumption.position is not address[0]
                    for assumption in path.assumptions
                ):
                    message = f"element {element} of {variable} is read, but nothing writes it"
                    return SizeFault(ASSUMED, site.inst, message, [])
    return None
