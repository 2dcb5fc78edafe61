"""The extra control-flow rules under the MaximallyReconvergesKHR execution mode."""

from typing import Final

from spvguard.analysis.flow.control_flow import Graph, graph_of, labels_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_mode
from spvguard.engine.rule import Topic, extension_link
from spvguard.spirv.enums import ExecutionMode, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint

_RECONVERGENCE: Final = Topic(
    "maximal reconvergence",
    why="The mode guarantees which invocations run together, so control flow may reconverge only "
    "at declared blocks.",
    link=extension_link("SPV_KHR_maximal_reconvergence"),
)

EARLY: Final = _RECONVERGENCE.rule(
    "reconvergence-early",
    "Under MaximallyReconvergesKHR, only a loop header, merge block, continue target or switch "
    "case can have several predecessors. The two targets of a conditional branch must differ.",
)


@checks_mode(ExecutionMode.MaximallyReconvergesKHR)
def maximal_reconvergence(cx: Context, entry: EntryPoint) -> None:
    # Entry points that start at one function share its modes, so check only the first.
    sharing = [other for other in entry.function.entry_points if other.function is entry.function]
    if entry is not sharing[0]:
        return
    for function in entry.functions:
        if graph := graph_of(cx.module, function):
            _check_joins(cx, graph, entry.modes[ExecutionMode.MaximallyReconvergesKHR])


def _check_joins(cx: Context, graph: Graph, mode: Instruction) -> None:
    notes = [(mode, "maximal reconvergence is declared here")]
    declaring = [*graph.merges.values(), *[i for i in graph.terminators if i.opcode == Op.Switch]]
    declared = {label for inst in declaring for label in labels_of(inst)}
    for block, terminator in zip(graph.blocks, graph.terminators, strict=True):
        number = block.number
        has_equal_targets = (
            terminator.opcode == Op.BranchConditional and len(graph.successors[number]) == 1
        )
        # Later versions forbid this everywhere.
        if has_equal_targets and cx.module.version < (1, 6):
            message = f"both targets of OpBranchConditional are {terminator.refs[1]}"
            cx.report(EARLY, terminator, message, help="use OpBranch", related=notes)
        paths = len(graph.predecessors[number])
        if paths > 1 and block.label not in declared and not graph.is_loop_header(number):
            message = (
                f"block {block} has {paths} predecessors, but is not a loop header, merge block, "
                "continue "
                "target or switch case"
            )
            cx.report(EARLY, block.label, message, related=notes)
