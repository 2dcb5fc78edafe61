"""How the structured constructs of a function nest, and the innermost one of each block."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.flow.control_flow import Graph
from spvguard.spirv.enums import Op

FUNCTION: Final = "function"
SELECTION: Final = "selection"
SWITCH: Final = "switch"
CASE: Final = "case"
LOOP: Final = "loop"
CONTINUE: Final = "continue construct"


@final
class Construct:
    __slots__ = (
        "continue_target", "continuing", "depth", "entry", "header", "kind", "loop", "merge",
        "switch",
    )  # fmt: skip

    def __init__(self, kind: str, header: int, entry: int, outer: Construct | None) -> None:
        self.kind = kind
        #: The block with the merge instruction. A case uses the header of its switch, and a
        #: continue
        #: construct uses the header of its loop.
        self.header = header
        #: The first block.
        self.entry = entry
        self.merge = -1
        self.continue_target = -1
        self.depth: int = outer.depth + (kind != CASE) if outer else 0
        #: The innermost loop whose body contains this: the target of `break` and `continue`.
        self.loop: Construct | None = outer.loop if outer else None
        #: The innermost switch, unless a loop lies between.
        self.switch: Construct | None = outer.switch if outer else None
        #: The innermost continue construct that contains this, at any depth.
        self.continuing: Construct | None = outer.continuing if outer else None
        if kind == SWITCH:
            self.switch = self
        elif kind == LOOP:
            self.loop, self.switch = self, None
        elif kind == CONTINUE:
            self.loop, self.switch, self.continuing = None, None, self


@final
class Constructs:
    """Requires that each header structurally dominates its merge block and continue target.

    The header is then their immediate dominator, so one pass down the tree places every block.
    """

    def __init__(self, graph: Graph) -> None:
        whole = Construct(FUNCTION, 0, 0, None)
        #: The innermost construct around each block, not counting one that the block heads.
        self.around = [whole] * len(graph.blocks)
        #: The innermost construct that contains each block's terminator.
        self.within = [whole] * len(graph.blocks)
        dominators = graph.structural_dominators
        for block in dominators.order:
            dominator = dominators.immediate[block]
            around = self._enclosing(graph, dominator, block) if block else whole
            self.around[block] = around
            self.within[block] = _headed(graph, block, around) if graph.merge_at[block] else around

    def _enclosing(self, graph: Graph, dominator: int, block: int) -> Construct:
        inside = self.within[dominator]
        if graph.merge_at[dominator] is None:
            return inside
        if block == inside.merge:
            return self.around[dominator]
        if block == inside.continue_target:
            part = Construct(CONTINUE, dominator, block, self.around[dominator])
        elif inside.kind == SWITCH and dominator in graph.predecessors[block]:
            part = Construct(CASE, dominator, block, inside)
        else:
            return inside
        part.merge = inside.merge
        return part


def _headed(graph: Graph, header: int, around: Construct) -> Construct:
    declared = graph.structural_successors[header]
    if graph.is_loop_header(header):
        construct = Construct(CONTINUE if declared[1] == header else LOOP, header, header, around)
        construct.continue_target = declared[1]
    else:
        kind = SWITCH if graph.terminators[header].opcode == Op.Switch else SELECTION
        construct = Construct(kind, header, header, around)
    construct.merge = declared[0]
    return construct
