"""NonSemantic.Graph.DebugInfo: the names of graphs, and of their operations and tensors."""

from typing import Final

from spvguard.analysis.graphs import graph_around
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.sets import GRAPH_DEBUG
from spvguard.rules.extensions.sets.debug_topic import CONSTANT_UINT32, DEBUG_INFO
from spvguard.rules.shared.operand_roles import STRING, Role, defined_by, extended
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction

OPERAND: Final = DEBUG_INFO.rule(
    "debug-info-graph",
    "Graph debug information gives a string as the name of a graph, of operations in a described "
    "graph, or of a tensor, which an index selects if it is part of a composite.",
)

_SET: Final = f"{GRAPH_DEBUG}1"


def _holds_tensors(value: Instruction) -> bool:
    parts = [value.type.element] if value.type.is_array else value.type.members
    return bool(parts) and all(each.opcode == Op.TypeTensorARM for each in parts)


_TENSOR: Final = Role("a tensor", lambda x: x.type.opcode == Op.TypeTensorARM)
_TENSORS: Final = Role("a composite of tensors", _holds_tensors)
_GRAPH: Final = defined_by("a graph", Op.GraphARM)
_DEBUG_GRAPH: Final = extended([_SET], "DebugGraph")


@checks_extended(_SET, "DebugGraph")
def debug_graph(cx: Context, inst: ExtInst) -> None:
    _expect(cx, inst, [_GRAPH, STRING])


@checks_extended(_SET, "DebugOperation")
def debug_operation(cx: Context, inst: ExtInst) -> None:
    def is_in_graph(operation: Instruction) -> bool:
        return graph_around(cx.module, operation) in inst.operands[0].operands[:1]

    operations = [Role("in the described graph", is_in_graph)] * max(1, len(inst.operands) - 2)
    _expect(cx, inst, [_DEBUG_GRAPH, STRING, *operations])


@checks_extended(_SET, "DebugTensor")
def debug_tensor(cx: Context, inst: ExtInst) -> None:
    has_index = len(inst.operands) > 2
    _expect(cx, inst, [_TENSORS, STRING, CONSTANT_UINT32] if has_index else [_TENSOR, STRING])


def _expect(cx: Context, inst: ExtInst, roles: list[Role]) -> None:
    name = inst.spec.name
    for number, (operand, role) in enumerate(zip(inst.operands, roles, strict=False), 1):
        if not role.accepts(operand):
            message = f"operand {number} of {name} must be {role.text}, but {operand} is not"
            cx.report(OPERAND, inst, message, related=defined_here(operand))
            return
    if len(inst.operands) < len(roles):
        message = f"{name} has {len(inst.operands)} operand(s), but needs {len(roles)}"
        cx.report(OPERAND, inst, message)
