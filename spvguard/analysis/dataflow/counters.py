"""Induction variables, as in `for (i = start; i < limit; i += step)`, without the value graph."""

from typing import Final, final

from spvguard.analysis.flow.control_flow import Graph, graph_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

BELOW: Final = opcodes.named("ULessThan SLessThan")
_UPPER_BOUNDS: Final = BELOW | opcodes.named("ULessThanEqual SLessThanEqual")
LARGEST_STEP: Final = 1 << 16


@final
class LoopCounter:
    __slots__ = ("body", "graph", "latch", "starts", "test")

    def __init__(
        self, graph: Graph, starts: list[Instruction], test: Instruction, body: int, latch: int
    ) -> None:
        self.graph = graph
        #: The values that it can have before the loop.
        self.starts = starts
        #: The comparison with the limit, which is its second operand.
        self.test = test
        #: The block that runs only if the test holds.
        self.body = body
        #: The block that increments the counter.
        self.latch = latch

    def is_tested_at(self, inst: Instruction) -> bool:
        """Whether the counter has passed its test here, and has not been incremented since."""
        if inst.block is None or inst.block.number == self.latch:
            return False
        return self.graph.structural_dominators.dominates(self.body, inst.block.number)


def counter_of(module: Module, holder: Instruction) -> LoopCounter | None:
    """`holder` is a local variable or an OpPhi. None unless it is such a counter."""
    graph = graph_of(module, holder.function) if holder.function else None
    if graph is None:
        return None
    return _in_phi(graph, holder) if holder.opcode == Op.Phi else _in_variable(graph, holder)


def _in_phi(graph: Graph, phi: Instruction) -> LoopCounter | None:
    if len(phi.refs) != 4:
        return None
    first, _, second, _ = phi.refs
    start, step = (first, second) if _incremented(second) is phi else (second, first)
    tested = _test_of(graph, phi) if _incremented(step) is phi else None
    return LoopCounter(graph, [start], *tested, latch=-1) if tested else None


def _in_variable(graph: Graph, variable: Instruction) -> LoopCounter | None:
    loads, stores = [], []
    for user in variable.users:
        if user.opcode == Op.Load:
            loads.append(user)
        elif user.opcode == Op.Store and user.refs[0] is variable:
            stores.append(user)
        elif user.block and not user.is_non_semantic:
            return None
    old = _incremented(stores[-1].refs[1]) if stores else None
    if old is None or old not in loads or old.block is None or old.block is not stores[-1].block:
        return None
    # Compilers put the loop's test before all other loads.
    tested = _test_of(graph, loads[0])
    latch, test_block = old.block.number, _block(loads[0])
    if tested is None or len(graph.successors[latch]) != 1 or latch == test_block:
        return None
    header, first_stores = graph.successors[latch][0], stores[:-1]
    dominates = graph.structural_dominators.dominates
    if not (graph.is_loop_header(header) and dominates(header, test_block)):
        return None
    if any(
        _block(store) == header or not dominates(_block(store), header) for store in first_stores
    ):
        return None
    starts = [*variable.refs, *[store.refs[1] for store in first_stores]]
    return LoopCounter(graph, starts, *tested, latch)


def _incremented(value: Instruction) -> Instruction | None:
    """The `x` of `x + step`, where the step is a positive constant."""
    step = value.refs[1].value if value.opcode == Op.IAdd else None
    return value.refs[0] if step is not None and 0 < step <= LARGEST_STEP else None


def _test_of(graph: Graph, value: Instruction) -> tuple[Instruction, int] | None:
    """A comparison `value < limit` in the value's own block, and the block that it guards."""
    block = _block(value)
    for test in value.users:
        if test.opcode not in _UPPER_BOUNDS or test.refs[0] is not value:
            continue
        for branch in test.users:
            if branch.opcode == Op.BranchConditional and _block(branch) == block:
                body = _block(branch.refs[1])
                if graph.predecessors[body] == [block] and branch.refs[1] is not branch.refs[2]:
                    return test, body
    return None


def _block(inst: Instruction) -> int:
    return inst.block.number if inst.block else 0
