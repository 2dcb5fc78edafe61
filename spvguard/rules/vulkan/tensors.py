"""In Vulkan, shaders use tensors without a shape, and graphs use tensors with one."""

from typing import Final

from spvguard.analysis.flow.graphs import graph_around
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_TENSORS: Final = Topic(
    "tensors in Vulkan",
    why="A shader gets the shape of a tensor from its descriptor; a graph is compiled for one.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
)

SHADER_SHAPE: Final = _TENSORS.rule(
    "tensor-in-shader", "The type of a tensor that a shader uses has no shape.", vuid="09902"
)
SHADER_RANK: Final = SHADER_SHAPE.tagged(
    "09907", "The type of a tensor that a shader uses has a rank."
)
GRAPH_WITH_SHADER: Final = _TENSORS.rule(
    "graph-with-shader",
    "A module that contains graphs cannot be used for a shader stage.",
    vuid="09922",
    fix="Keep graphs and shaders in separate modules.",
)
PORT_SHAPE: Final = _TENSORS.rule(
    "graph-tensor-shape",
    "The inputs and outputs of a graph that is an entry point have a shape.",
    vuid="09919",
    fix="Run shape inference on the model before converting it.",
)
CONSTANT_SHAPE: Final = PORT_SHAPE.tagged(
    "09920", "The constants of a graph that is an entry point have a shape."
)


def _lacks_shape(type: Instruction) -> bool:
    held = type.without_arrays if isinstance(type, Type) else type
    return held.opcode == Op.TypeTensorARM and len(held.operands) < 3


@checks(Op.TypeTensorARM)
def tensor_in_shader(cx: Context, type: Type) -> None:
    if len(type.operands) == 2:
        return
    for value in cx.module.values_of(type):
        if value.function is not None and value.function.entry_points:
            entry = value.function.entry_points[0]
            rule, fault = SHADER_SHAPE, "must not have a shape"
            if _lacks_shape(type):
                rule, fault = SHADER_RANK, "must have a rank"
            message = f"{entry} uses this tensor type, so it {fault}"
            cx.report(rule, type, message, related=[(value, "it is used here")], entry=entry)
            return


@checks(Op.GraphEntryPointARM)
def graph_entry_point(cx: Context, inst: Instruction) -> None:
    graph, name = inst.ref(0), inst.string(1)
    for entry in cx.module.entry_points[:1]:
        message = f"the graph {name!r} cannot be in the same module as the {entry}"
        cx.report(GRAPH_WITH_SHADER, inst, message, related=defined_here(entry.inst))
    if graph.type.opcode == Op.TypeGraphARM:
        for port in dict.fromkeys(filter(_lacks_shape, graph.type.refs)):
            message = f"an input or output of the graph {name!r} is {port}, which has no shape"
            cx.report(PORT_SHAPE, inst, message, related=defined_here(port))


@checks(Op.GraphConstantARM)
def graph_constant(cx: Context, inst: Instruction) -> None:
    if _lacks_shape(inst.type):
        for user in inst.users:
            if graph_around(cx.module, user) in cx.module.fact(_entry_graphs):
                message = f"the graph constant {inst} is {inst.type}, which has no shape"
                cx.report(CONSTANT_SHAPE, user, message, related=defined_here(inst))
                return


def _entry_graphs(module: Module) -> set[Instruction]:
    return {entry.ref(0) for entry in module.all(Op.GraphEntryPointARM)}
