"""What maximal reconvergence demands of the functions that run under it."""

from typing import Final

from spvguard.analysis.control_flow import Graph, graph_of, labels_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_mode
from spvguard.engine.rule import Topic, extension_link
from spvguard.spirv.enums import ExecutionMode, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint

_RECONVERGENCE: Final = Topic(
    "maximal reconvergence",
    why="The mode promises which invocations run together, so paths may only meet where declared.",
    link=extension_link("SPV_KHR_maximal_reconvergence"),
)

EARLY: Final = _RECONVERGENCE.rule(
    "reconvergence-early",
    "Under MaximallyReconvergesKHR, paths meet only at a loop header, a merge block, a continue "
    "target or a case, and the two targets of a conditional branch differ.",
)


@checks_mode(ExecutionMode.MaximallyReconvergesKHR)
def maximal_reconvergence(cx: Context, entry: EntryPoint) -> None:
    # Entry points that start at one function share its modes, so the first stands for all.
    sharing = [each for each in entry.function.entry_points if each.function is entry.function]
    for function in entry.functions if entry is sharing[0] else ():
        if graph := graph_of(cx.module, function):
            _meetings(cx, graph, entry.modes[ExecutionMode.MaximallyReconvergesKHR])


def _meetings(cx: Context, graph: Graph, mode: Instruction) -> None:
    notes = [(mode, "maximal reconvergence is demanded here")]
    declaring = [*graph.merges.values(), *[i for i in graph.terminators if i.opcode == Op.Switch]]
    declared = {label for inst in declaring for label in labels_of(inst)}
    for block, terminator in zip(graph.blocks, graph.terminators, strict=True):
        number = block.number
        is_no_choice = (
            terminator.opcode == Op.BranchConditional and len(graph.successors[number]) == 1
        )
        # Later versions forbid this everywhere.
        if is_no_choice and cx.module.version < (1, 6):
            message = f"both targets of OpBranchConditional are {terminator.operands[1]}"
            cx.report(EARLY, terminator, message, help="use OpBranch", related=notes)
        paths = len(graph.predecessors[number])
        if paths > 1 and block.label not in declared and not graph.is_loop_header(number):
            message = (
                f"{paths} paths meet at {block}, which is no loop header, merge block, continue "
                "target or case"
            )
            cx.report(EARLY, block.label, message, related=notes)
