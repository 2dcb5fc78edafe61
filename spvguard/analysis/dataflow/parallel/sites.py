"""The accesses to a variable, and the places that each invocation reaches with them."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow import lanes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Frame, Loop, block_of, encloses
from spvguard.analysis.dataflow.lanes import Lane, Lanes
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.analysis.pointers import root_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

_ATOMICS: Final = opcodes.named(
    "AtomicIAdd AtomicISub AtomicIIncrement AtomicIDecrement AtomicSMin AtomicUMin AtomicSMax "
    "AtomicUMax AtomicAnd AtomicOr AtomicXor AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT "
    "AtomicExchange AtomicCompareExchange AtomicLoad AtomicStore"
)
_MATRIX_LOADS: Final = opcodes.named("CooperativeMatrixLoadKHR CooperativeMatrixLoadNV")
_MATRIX_STORES: Final = opcodes.named("CooperativeMatrixStoreKHR CooperativeMatrixStoreNV")
#: Two iterations show a race between one and the next.
FEW_ITERATIONS: Final = 3

#: The indices that lead to a part of a variable.
Place = tuple[Lane, ...]


@final
class Site:
    """A load, a store or an atomic, in one frame."""

    __slots__ = ("frame", "inst", "is_atomic", "is_matrix", "loop", "reads", "writes")

    def __init__(self, frame: Frame, inst: Instruction) -> None:
        opcode = inst.opcode
        self.frame = frame
        self.inst = inst
        self.loop = frame.loop_at(block_of(inst))
        self.is_atomic = opcode in _ATOMICS
        #: A whole subgroup makes such an access. Only its first element is followed.
        self.is_matrix = opcode in _MATRIX_LOADS or opcode in _MATRIX_STORES
        self.reads = opcode not in (Op.Store, Op.AtomicStore) and opcode not in _MATRIX_STORES
        self.writes = opcode not in (Op.Load, Op.AtomicLoad) and opcode not in _MATRIX_LOADS

    def position(self) -> list[int]:
        """Orders the sites as they would stand with all calls inlined."""
        found, frame = [self.inst.index], self.frame
        while frame.caller is not None:
            found.append(frame.call.index)
            frame = frame.caller
        return found[::-1]


def common_loop(first: Site, second: Site) -> Loop | None:
    """The innermost loop around both."""
    loop = first.loop
    while loop is not None and not encloses(loop, second.loop):
        loop = loop.outer
    return loop


def sites_of(module: Module, entry: EntryPoint, variable: Instruction) -> list[Site]:
    graph = module.fact(ValueGraph)
    found = [
        access.inst
        for access in accesses(module, variable)
        if access.inst.opcode in (Op.Load, Op.Store) or access.inst.opcode in _ATOMICS
    ]
    return [
        Site(frame, inst)
        for inst in found + module.fact(_matrix_accesses).get(variable, [])
        for frame in graph.calls.running(inst, entry)
        if graph.variable(frame, inst.refs[0]) is variable
    ]


def _matrix_accesses(module: Module) -> dict[Instruction, list[Instruction]]:
    found: dict[Instruction, list[Instruction]] = {}
    for inst in module.all(*_MATRIX_LOADS, *_MATRIX_STORES):
        found.setdefault(root_of(module, inst.refs[0]), []).append(inst)
    return found


def address_of(module: Module, site: Site) -> list[Value]:
    return module.fact(ValueGraph).address(site.frame, site.inst, site.inst.refs[0])


def places(indices: list[Lanes], count: int) -> list[Place]:
    """For each lane."""
    if not indices:
        return [()] * count
    return list(zip(*[lanes.spread(index, count) for index in indices], strict=True))


def running(module: Module, sampler: Evaluator, site: Site, iteration: Iteration) -> Lanes:
    """Which lanes make the access."""
    guard = module.fact(Conditions).runs(site.frame, site.inst)
    return lanes.both(iteration.running, sampler.at(guard, iteration))


def telling_iterations(
    sampler: Evaluator, loop: Loop | None, most: int = FEW_ITERATIONS
) -> list[Iteration]:
    """The first few iterations, and the last, which may race with the code after the loop."""
    found = sampler.iterations(loop, most, False)
    if loop is None or not found or found[0].outer is None:
        return found
    if found[0].running is True:
        found += _last_iterations(sampler, loop, found[0].outer, most)
    outer = None if loop.outer is None else sampler.last_entry(loop)
    if outer is None or outer is found[0].outer:
        return found
    # A branch on an outer counter may keep a loop for a late round.
    if not any(sampler.may_enter(loop, early.outer) for early in found if early.outer):
        found += sampler.within(loop, outer, most)
    return list(dict.fromkeys(found + _last_iterations(sampler, loop, outer, 0)))


def _last_iterations(
    sampler: Evaluator, loop: Loop, outer: Iteration, first: int
) -> list[Iteration]:
    """Those from the number `first` on."""
    last = sampler.last(loop, outer)
    if last is None or last.previous is None:
        return []
    # In most loops, the very last iteration only makes the test that ends it.
    return [iteration for iteration in (last.previous, last) if iteration.number >= first]
