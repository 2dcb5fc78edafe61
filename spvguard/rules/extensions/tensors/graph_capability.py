"""Apart from the other graph rules, so that looking at capabilities does not load them."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.rule import Topic, extension_link
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction

GRAPHS: Final = Topic(
    "graphs",
    why="The runtime connects resources to a graph by its declared inputs and outputs alone.",
    link=extension_link("SPV_ARM_graph"),
)

NO_ENTRY_POINT: Final = GRAPHS.rule(
    "graph-entry-point-missing", "A module with the GraphARM capability has a graph entry point."
)


@checks(Op.Capability)
def graph_capability(cx: Context, inst: Instruction) -> None:
    is_graph = inst.operands[0] == Capability.GraphARM
    if is_graph and Op.GraphEntryPointARM not in cx.module.by_opcode:
        message = "the module has the GraphARM capability, but no OpGraphEntryPointARM"
        cx.report(NO_ENTRY_POINT, inst, message)
