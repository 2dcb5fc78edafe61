"""The control-flow graph of a function. Blocks are identified by their numbers."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.flow.dominance import Dominators
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Block, Function, Module

#: Which of the ids of a branch or merge instruction are labels.
_LABELS: Final[dict[int, slice]] = {
    Op.Branch: slice(1),
    Op.BranchConditional: slice(1, None),
    Op.Switch: slice(1, None),
    Op.SelectionMerge: slice(1),
    Op.LoopMerge: slice(2),
}


class Graph:
    def __init__(self, function: Function) -> None:
        self.blocks = function.blocks
        self.terminators: list[Instruction] = []
        #: The branch targets of each block, each listed once.
        self.successors: list[list[int]] = []
        self.predecessors: list[list[int]] = [[] for _ in self.blocks]
        #: The labels of `predecessors`, which OpPhi names.
        self.parent_labels: list[list[Instruction]] = [[] for _ in self.blocks]
        #: The OpSelectionMerge or OpLoopMerge of each header.
        self.merges: dict[int, Instruction] = {}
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
        return block in self.merges and self.merges[block].opcode == Op.LoopMerge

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
        return self.dominators.dominates(home, block) or not self.dominators.reaches(block)


def graph_of(module: Module, function: Function) -> Graph | None:
    """None if the function has no body, or a malformed block, branch or merge instruction."""
    return module.fact_for(_build, function)


def terminator_of(block: Block) -> Instruction | None:
    """The block's terminator, which debug line instructions may follow."""
    for inst in reversed(block.instructions):
        if inst.opcode in opcodes.TERMINATORS:
            return inst
    return None


def labels_of(inst: Instruction) -> list[Instruction]:
    """The operands of a branch or merge instruction that should be labels."""
    return inst.refs[_LABELS[inst.opcode]] if inst.opcode in _LABELS else []


def _build(module: Module, function: Function) -> Graph | None:
    if function in module.broken or not function.blocks:
        return None
    graph = Graph(function)
    numbers = {block.label: block.number for block in function.blocks}
    for block in function.blocks:
        last = block.instructions[-1]
        terminator = last if last.opcode in opcodes.TERMINATORS else terminator_of(block)
        if terminator is None:
            return None
        successors = []
        for label in labels_of(terminator):
            successors.append(numbers.get(label, -1))
        if len(successors) > 1:
            successors = list(dict.fromkeys(successors))
        structural = successors
        merge = block.instructions[terminator.index - block.label.index - 1]
        if merge.opcode in opcodes.MERGES:
            graph.merges[block.number] = merge
            structural = [numbers.get(label, -1) for label in labels_of(merge)] + successors
        if -1 in structural:
            return None
        graph.terminators.append(terminator)
        graph.successors.append(successors)
        graph.structural_successors.append(structural)
        for target in successors:
            graph.predecessors[target].append(block.number)
            graph.parent_labels[target].append(block.label)
    return graph
