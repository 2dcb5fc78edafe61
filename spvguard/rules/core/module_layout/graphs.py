"""The order of the instructions in the graphs of SPV_ARM_graph, which end a module."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.rules.core.module_layout import LAYOUT
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

GRAPH: Final = LAYOUT.rule(
    "module-graph-order",
    "A graph must consist of OpGraphARM, its inputs, its operations, at least one output and "
    "OpGraphEndARM. Only graphs and graph entry points can follow the first graph.",
)

GRAPH_STARTS: Final = opcodes.named("GraphARM GraphEntryPointARM")
GRAPH_PARTS: Final = GRAPH_STARTS | opcodes.named("GraphInputARM GraphSetOutputARM GraphEndARM")
_GRAPH_OPERATIONS: Final = opcodes.named("ExtInst CompositeExtract")
_BEFORE_OUTPUTS: Final = _GRAPH_OPERATIONS | opcodes.named("GraphARM GraphInputARM")
#: What each instruction among the graphs may directly follow.
_GRAPH_PREDECESSORS: Final[dict[int, frozenset[int]]] = {
    **dict.fromkeys(GRAPH_STARTS, opcodes.named("GraphEndARM GraphEntryPointARM")),
    Op.GraphInputARM: opcodes.named("GraphARM GraphInputARM"),
    **dict.fromkeys(_GRAPH_OPERATIONS, _BEFORE_OUTPUTS),
    Op.GraphSetOutputARM: _BEFORE_OUTPUTS | {Op.GraphSetOutputARM},
    Op.GraphEndARM: opcodes.named("GraphSetOutputARM"),
}


def check_graphs(cx: Context, instructions: list[Instruction]) -> None:
    previous = instructions[0]
    faulty = False
    for inst in instructions[1:]:
        allowed = _GRAPH_PREDECESSORS.get(inst.opcode)
        if inst.is_non_semantic and previous.opcode == Op.GraphEndARM:
            continue
        if allowed is None:
            if not faulty:
                message = f"{inst.opname} is not allowed in or after a graph"
                cx.report(GRAPH, inst, message, hides_dependents=inst.function is None)
            if inst.function is None:
                cx.module.invalidate(inst)
            faulty = True
        elif inst.function is None:
            if previous.opcode not in allowed and not faulty:
                cx.report(GRAPH, inst, f"{inst.opname} cannot directly follow {previous.opname}")
            faulty = previous.opcode not in allowed
            previous = inst
    if previous.opcode not in _GRAPH_PREDECESSORS[Op.GraphARM] and not faulty:
        cx.report(GRAPH, previous, "the module ends inside a graph, with no OpGraphEndARM")
