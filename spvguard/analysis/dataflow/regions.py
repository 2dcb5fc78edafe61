"""The structure of one function: its loops, join points and early exits."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Final, final

from spvguard.analysis.flow.control_flow import Graph, graph_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Function
from spvguard.spirv.module import Module

#: Stands for a block number: the end of the function, or no block at all.
OUTSIDE: Final = -1

#: A block and one of its successors, which is OUTSIDE for a return or a discard.
Edge = tuple[int, int]


@final
class Regions:
    """Dominance is structural here: a header immediately dominates its merge block."""

    def __init__(self, graph: Graph, stopping: Collection[int]) -> None:
        """The blocks in `stopping` call a function that never returns."""
        self.graph = graph
        #: The graph's successors, but none for a block in `stopping`.
        self.successors = graph.successors
        if stopping:
            self.successors = [[] if n in stopping else s for n, s in enumerate(graph.successors)]
        self._stopping = stopping
        tree = graph.structural_dominators
        count = len(graph.blocks)
        self.order = tree.order
        self.dominator = tree.immediate
        self._tree = tree
        #: Whether each block is reachable, ignoring branch conditions.
        self.live = [False] * count
        #: The header of the innermost loop around each block. A header is inside its own loop.
        self.loop = [OUTSIDE] * count
        #: The parent of each loop, outermost loops first.
        self.outer_loop: dict[int, int] = {}
        #: The header of the loop that each of these merge blocks ends.
        self.ended_loop: dict[int, int] = {}
        self.returns: list[int] = []
        self._frontiers: dict[int, list[int]] | None = None
        self._bypasses: dict[int, list[Edge]] | None = None
        self._find_loops()

    def dominates(self, above: int, below: int) -> bool:
        return self._tree.dominates(above, below)

    def _find_loops(self) -> None:
        graph, live, loop = self.graph, self.live, self.loop
        live[0] = True
        for block in self.order:
            if block in self.ended_loop:
                loop[block] = self.outer_loop[self.ended_loop[block]]
            elif block:
                loop[block] = loop[self.dominator[block]]
            if graph.is_loop_header(block):
                self.outer_loop[block], loop[block] = loop[block], block
                self.ended_loop[graph.structural_successors[block][0]] = block
            if live[block]:
                for target in self.successors[block]:
                    live[target] = True
                if graph.terminators[block].opcode in opcodes.RETURNS and self._leaves(block):
                    self.returns.append(block)

    def entries(self, block: int) -> list[int]:
        """The reachable predecessors of a block, without the back edge."""
        sources = [source for source in self.graph.predecessors[block] if self._leaves(source)]
        if block in self.outer_loop:
            return [source for source in sources if not self.dominates(block, source)]
        return sources

    def _leaves(self, block: int) -> bool:
        return self.live[block] and block not in self._stopping

    def latch(self, header: int) -> int:
        """The source of a loop's back edge; OUTSIDE if it has none."""
        for source in self.graph.predecessors[header]:
            if self._leaves(source) and self.dominates(header, source):
                return source
        return OUTSIDE

    def joins(self, blocks: Iterable[int]) -> set[int]:
        """The iterated dominance frontier of these blocks."""
        if self._frontiers is None:
            self._frontiers = self._find_frontiers()
        found: set[int] = set()
        pending = list(blocks)
        while pending:
            for join in self._frontiers.get(pending.pop(), ()):
                if join not in found:
                    found.add(join)
                    pending.append(join)
        return found

    def _find_frontiers(self) -> dict[int, list[int]]:
        frontiers: dict[int, list[int]] = {}
        for join in self.order:
            above = self.dominator[join]
            for block in self.graph.predecessors[join]:
                while block not in (above, OUTSIDE):
                    frontier = frontiers.setdefault(block, [])
                    if frontier and frontier[-1] == join:
                        break
                    frontier.append(join)
                    block = self.dominator[block]
        return frontiers

    def span(self, block: int) -> tuple[int, int]:
        """The preorder interval of the block's subtree in the dominator tree."""
        return self._tree.span(block)

    def is_join(self, block: int) -> bool:
        """Whether a block is a merge block or a continue target."""
        header = self.dominator[block]
        if header not in self.graph.merges:
            return False
        declared = self.graph.structural_successors[header]
        return block == declared[0] or (header in self.outer_loop and block == declared[1])

    def _declared_joins(self, header: int) -> list[int]:
        return self.graph.structural_successors[header][: 2 if header in self.outer_loop else 1]

    def bypasses(self, join: int) -> list[Edge]:
        """The returns, breaks and continues that skip a merge block or a continue target."""
        if self._bypasses is None:
            self._bypasses = self._find_bypasses()
        return self._bypasses.get(join, [])

    def _find_bypasses(self) -> dict[int, list[Edge]]:
        graph = self.graph
        # The joins still ahead of each block form a stack: the nearest, then the one after each.
        nearest: dict[int, int] = {}
        following: dict[int, int] = {}
        found: dict[int, list[Edge]] = {}
        for block in self.order:
            ahead = following.get(block, nearest.get(self.dominator[block], OUTSIDE))
            if block in graph.merges:
                for join in self._declared_joins(block):
                    if join not in nearest and join not in following and join != block:
                        following[join], ahead = ahead, join
            nearest[block] = ahead
            if not self.live[block] or graph.terminators[block].opcode == Op.Unreachable:
                continue
            for target in self.successors[block] or [OUTSIDE]:
                join = ahead if target == OUTSIDE or target in following else OUTSIDE
                while join not in (target, OUTSIDE) and target not in nearest:
                    found.setdefault(join, []).append((block, target))
                    join = following[join]
        return found


def regions_of(module: Module, function: Function) -> Regions | None:
    """None for a function without a body, or with faulty control flow."""
    return module.fact_for(_build, function)


def _build(module: Module, function: Function) -> Regions | None:
    graph = graph_of(module, function)
    return Regions(graph, module.fact(_stopping_blocks).get(function, ())) if graph else None


def _stopping_blocks(module: Module) -> dict[Function, set[int]]:
    """The blocks that call a no-return function, such as one that only discards."""
    found: dict[Function, set[int]] = {}
    returning = {inst.function for inst in module.all(*opcodes.RETURNS)}
    for function in module.functions:
        if function in returning or not function.blocks:
            continue
        for call in function.inst.users:
            if call.opcode == Op.FunctionCall and call.block:
                found.setdefault(call.block.function, set()).add(call.block.number)
    return found
