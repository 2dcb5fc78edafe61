"""The control-flow graph of a function. Blocks are identified by their numbers."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.flow.dominance import Dominators
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Refs
from spvguard.spirv.module import Block, Function, Module

_MOST_BLOCKS_BACK: Final = 32


@final
class Graph:
    def __init__(self, function: Function) -> None:
        self.blocks = function.blocks
        self.terminators: list[Instruction] = []
        #: The branch targets of each block, each listed once.
        self.successors: list[list[int]] = []
        self.predecessors: list[list[int]] = [[] for _ in self.blocks]
        #: The OpSelectionMerge or OpLoopMerge of each header.
        self.merges: dict[int, Instruction] = {}
        #: The same for each block, which is faster to ask.
        self.merge_at: list[Instruction | None] = [None] * len(self.blocks)
        #: The merge block of a header, then the continue target of a loop, then `successors`.
        self.structural_successors: list[list[int]] = []
        self._dominators: Dominators | None = None
        self._structural_dominators: Dominators | None = None

    @property
    def dominators(self) -> Dominators:
        if not self.merges:
            return self.structural_dominators
        if self._dominators is None:
            self._dominators = Dominators(self.successors)
        return self._dominators

    @property
    def structural_dominators(self) -> Dominators:
        """Counts merge and continue edges too. Dominance here implies it in `dominators`."""
        if self._structural_dominators is None:
            self._structural_dominators = Dominators(self.structural_successors)
        return self._structural_dominators

    def is_loop_header(self, block: int) -> bool:
        merge = self.merge_at[block]
        return merge is not None and merge.opcode == Op.LoopMerge

    def back_edges(self) -> list[tuple[int, int]]:
        """The branches that close a cycle of structural edges, including in unreachable code."""
        search = self.structural_dominators.search
        if len(search.preorder) < len(self.blocks):
            targeted = {target for successor in self.structural_successors for target in successor}
            for root in sorted(range(len(self.blocks)), key=targeted.__contains__):
                search.visit(root)
        edges = dict.fromkeys(search.back_edges)
        return [(source, target) for source, target in edges if target in self.successors[source]]

    def is_available(self, home: int, block: int) -> bool:
        """Whether `home` dominates `block`, or `block` is unreachable."""
        if self.structural_dominators.dominates(home, block):
            return True
        if self._dominators is None and self._is_entered_only_from(home, block):
            return True
        return self.dominators.dominates(home, block) or not self.dominators.reaches(block)

    def _is_entered_only_from(self, home: int, block: int) -> bool:
        """Whether every way back soon meets a block that `home` dominates structurally.

        Optimizers leave such uses after a merge block, and they need no second dominator tree.
        """
        tree = self.structural_dominators
        found = [block]
        for target in found:
            if target == 0 or len(found) + len(self.predecessors[target]) > _MOST_BLOCKS_BACK:
                return False
            for source in self.predecessors[target]:
                if source not in found and not tree.dominates(home, source):
                    found.append(source)
        return True


def graph_of(module: Module, function: Function) -> Graph | None:
    """None if the function has no body, or a malformed block, branch or merge instruction."""
    graphs = module.fact(_graphs)
    graph = graphs.get(function)
    if graph is None and function not in graphs:
        graph = graphs[function] = _build(module, function)
    return graph


def _graphs(_: Module) -> dict[Function, Graph | None]:
    """`graph_of` fills this. It is asked too often for `fact_for`."""
    return {}


def terminator_of(block: Block) -> Instruction | None:
    """The block's terminator, which debug line instructions may follow."""
    for inst in reversed(block.instructions):
        if inst.spec.is_terminator:
            return inst
    return None


def labels_of(inst: Instruction) -> Refs:
    """The operands of a branch or merge instruction that should be labels."""
    spec = inst.spec
    if spec.is_merge or inst.opcode == Op.Branch:
        return inst.refs
    return inst.refs[1:] if spec.is_branch else ()


def _build(module: Module, function: Function) -> Graph | None:
    if function in module.broken or not function.blocks:
        return None
    graph = Graph(function)
    for block in function.blocks:
        last = block.instructions[-1]
        terminator = last if last.spec.is_terminator else terminator_of(block)
        successors = _blocks_named_by(terminator, function) if terminator else None
        if terminator is None or successors is None:
            return None
        if len(successors) > 2 or (len(successors) == 2 and successors[0] == successors[1]):
            successors = list(dict.fromkeys(successors))
        structural = successors
        merge = block.instructions[terminator.index - block.label.index - 1]
        if merge.spec.is_merge:
            declared = _blocks_named_by(merge, function)
            if declared is None:
                return None
            graph.merges[block.number] = graph.merge_at[block.number] = merge
            structural = declared + successors
        graph.terminators.append(terminator)
        graph.successors.append(successors)
        graph.structural_successors.append(structural)
        for target in successors:
            graph.predecessors[target].append(block.number)
    return graph


def _blocks_named_by(inst: Instruction, function: Function) -> list[int] | None:
    """None if an operand is not a label of the function."""
    numbers = []
    for label in labels_of(inst):
        block = label.block
        if block is None or block.label is not label or block.function is not function:
            return None
        numbers.append(block.number)
    return numbers
