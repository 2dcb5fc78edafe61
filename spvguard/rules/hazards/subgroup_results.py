"""Reductions whose result some subgroups compute, and none of their invocations uses."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.evaluation import Evaluator
from spvguard.analysis.dataflow.frames import CallTree, Frame, encloses
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.parallel import scenarios
from spvguard.analysis.dataflow.parallel.sites import Site, running, telling_iterations
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.analysis.dataflow.variation import is_group_operation, is_load
from spvguard.analysis.interface.builtins import named
from spvguard.analysis.pointers import root_of
from spvguard.rules.hazards.subgroup_sizes import ASSUMED, SizeFault
from spvguard.spirv import opcodes
from spvguard.spirv.enums import GroupOperation, Op, StorageClass
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

_REDUCTIONS: Final = opcodes.named(
    "GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformSMin GroupNonUniformUMin "
    "GroupNonUniformFMin GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax "
    "GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr"
)
_INVOCATION_IDS: Final = named("LocalInvocationId LocalInvocationIndex GlobalInvocationId")
_USUAL_SIZES: Final = (32, 64)
_MOST_USES: Final = 64


def reductions(module: Module) -> list[Instruction]:
    return [inst for inst in module.all(*_REDUCTIONS) if inst.literal(1) == GroupOperation.Reduce]


def lost_result(
    module: Module, entry: EntryPoint, inst: Instruction, size: int
) -> SizeFault | None:
    lost = module.fact_for(_lost_subgroup, entry, inst, size)
    # A result that is dropped with the usual sizes too is dropped on purpose.
    if lost is None or all(
        module.fact_for(_lost_subgroup, entry, inst, usual) is not None for usual in _USUAL_SIZES
    ):
        return None
    message = (
        f"no invocation of subgroup {lost} uses the result of {inst.opname}, so its part is lost"
    )
    return SizeFault(ASSUMED, inst, message, [])


def _lost_subgroup(module: Module, entry: EntryPoint, inst: Instruction, size: int) -> int | None:
    users = module.fact_for(_final_users, inst)
    for frame in module.fact(CallTree).running(inst, entry) if users else ():
        load = module.fact_for(_own_input, frame, inst)
        if load is None:
            continue
        sampler = scenarios.complete(module, entry, size)
        reducing = _subgroups(module, sampler, Site(frame, inst))
        lost = reducing & _subgroups(module, sampler, load)
        sites = [Site(frame, user) for user in users]
        for site in sites:
            lost -= _subgroups(module, sampler, site)
        # In a loop of its own, a use may come to each subgroup in turn.
        if lost and all(encloses(site.loop, Site(frame, inst).loop) for site in sites):
            return min(lost)
    return None


def _subgroups(module: Module, sampler: Evaluator, site: Site) -> set[int]:
    """Those in which some invocation may run an instruction."""
    indices, size = sampler.invocations.indices, sampler.invocations.subgroup
    found: set[int] = set()
    for iteration in telling_iterations(sampler, site.loop):
        runs = lanes.spread(running(module, sampler, site, iteration), len(indices))
        found.update([index // size for n, index in enumerate(indices) if runs[n] is not False])
    return found


def _own_input(module: Module, frame: Frame, inst: Instruction) -> Site | None:
    """The load of each invocation's own data, if no partial results are among the inputs."""
    value = module.fact(ValueGraph).operands(frame, inst, inst.refs[1])[0]
    found: Site | None = None
    for part in backward_slice(value) or ():
        is_shared = part.variable.type.storage == StorageClass.Workgroup
        if is_shared or (part.kind == nodes.OPERATION and is_group_operation(part.inst)):
            return None
        for index in part.operands if is_load(part) else ():
            if any(builtin_of(source) in _INVOCATION_IDS for source in backward_slice(index) or ()):
                found = Site(part.frame, part.inst)
    return found


def _final_users(module: Module, reduction: Instruction) -> list[Instruction]:
    """Where the result leaves the function's arithmetic and variables; none if that is unclear."""
    found: list[Instruction] = []
    holders = [reduction]
    for holder in holders:
        for user in holder.users:
            if user.block is None or user.is_non_semantic or user is reduction:
                continue
            following = user
            if user.opcode == Op.Store:
                following = root_of(module, user.refs[0])
                if following.opcode != Op.Variable or following.function is None:
                    following = user
            is_final = not following.id or user.opcode == Op.FunctionCall
            if is_final or is_group_operation(user) or user.spec.name.startswith("OpAtomic"):
                found.append(user)
            elif following not in holders:
                holders.append(following)
        if len(holders) > _MOST_USES:
            return []
    return found
