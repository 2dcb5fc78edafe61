"""NonSemantic.Graph.DebugInfo: the names of graphs, and of their operations and tensors."""

from typing import Final

from spvguard.analysis.flow.graphs import graph_around
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.signatures import (
    Shape,
    of_opcode,
    operand_shape,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.sets import GRAPH_DEBUG
from spvguard.rules.extensions.sets.debug_topic import CONSTANT_UINT32, DEBUG_INFO
from spvguard.rules.shared.operand_shapes import (
    STRING,
    defined_by,
    extended,
)
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction, Type

OPERAND: Final = DEBUG_INFO.rule(
    "debug-info-graph",
    "DebugGraph names a graph, DebugOperation names its operations, and DebugTensor names "
    "a tensor or, with a constant index, one tensor of a composite. Each name is an OpString.",
)

_SET: Final = f"{GRAPH_DEBUG}1"


def _holds_tensors(type: Type, _: Instruction) -> bool:
    parts = [type.element] if type.is_array else type.members
    return bool(parts) and all(part.opcode == Op.TypeTensorARM for part in parts)


_TENSOR: Final = of_opcode(Op.TypeTensorARM, "a tensor")
_TENSORS: Final = Shape("a composite of tensors", _holds_tensors)
_GRAPH: Final = defined_by("a graph", Op.GraphARM)
_DEBUG_GRAPH: Final = extended([_SET], "DebugGraph")


@checks_extended(_SET, "DebugGraph")
def debug_graph(cx: Context, inst: ExtInst) -> None:
    _expect(cx, inst, [_GRAPH, STRING])


@checks_extended(_SET, "DebugOperation")
def debug_operation(cx: Context, inst: ExtInst) -> None:
    def is_in_graph(operation: Instruction, _: Instruction) -> bool:
        return graph_around(cx.module, operation) in inst.ref(0).ids(1)

    operation = operand_shape("an operation of the described graph", is_in_graph)
    operations = [operation] * max(1, len(inst.operands) - 2)
    _expect(cx, inst, [_DEBUG_GRAPH, STRING, *operations])


@checks_extended(_SET, "DebugTensor")
def debug_tensor(cx: Context, inst: ExtInst) -> None:
    has_index = len(inst.operands) > 2
    _expect(cx, inst, [_TENSORS, STRING, CONSTANT_UINT32] if has_index else [_TENSOR, STRING])


def _expect(cx: Context, inst: ExtInst, shapes: list[Shape]) -> None:
    name = inst.spec.name
    for number, (operand, shape) in enumerate(zip(inst.refs, shapes, strict=False), 1):
        if not shape.fits(operand, inst):
            message = f"operand {number} of {name} must be {shape.text}, but {operand} is not"
            cx.report(OPERAND, inst, message, related=defined_here(operand))
            return
    if len(inst.operands) < len(shapes):
        message = f"{name} has {len(inst.operands)} operand(s), but needs {len(shapes)}"
        cx.report(OPERAND, inst, message)
