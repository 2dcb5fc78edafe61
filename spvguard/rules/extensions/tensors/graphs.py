"""Graphs: their types, constants, entry points, inputs and outputs."""

from collections.abc import Sequence
from typing import Final

from spvguard.analysis.flow.graphs import body_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_capability
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import (
    INT32,
    expect_operand,
    expect_result,
    of_opcode,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.shared.operand_shapes import (
    defined_by,
)
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Refs, Type
from spvguard.spirv.module import Module

_GRAPHS: Final = Topic(
    "graphs",
    why="The runtime connects resources to a graph by its declared inputs and outputs alone.",
    link=extension_link("SPV_ARM_graph"),
)

NO_ENTRY_POINT: Final = _GRAPHS.rule(
    "graph-entry-point-missing", "A module with the GraphARM capability has a graph entry point."
)
TYPE: Final = _GRAPHS.rule(
    "graph-type",
    "A graph has a graph type, which lists its inputs and at least one output: tensors, or arrays "
    "of tensors.",
)
CONSTANT: Final = _GRAPHS.rule(
    "graph-constant", "A graph constant is a tensor, and has a unique GraphConstantID."
)
ENTRY_POINT: Final = _GRAPHS.rule(
    "graph-entry-point",
    "A graph entry point has a unique name, and lists a UniformConstant variable of the right "
    "type for each input and output of its graph.",
)
PORT: Final = _GRAPHS.rule(
    "graph-port",
    "A graph reads each input and sets each output at most once, whole or by element. The indices "
    "are 32-bit integers in range, and the value has the type that the graph type declares.",
)
CONSTANT_INPUT: Final = _GRAPHS.rule(
    "graph-port-constant", "In Vulkan, the indices of a graph input are constants.", vuid="09931"
)
CONSTANT_OUTPUT: Final = CONSTANT_INPUT.tagged(
    "09932", "In Vulkan, the indices of a graph output are constants."
)

_GRAPH_TYPE: Final = of_opcode(Op.TypeGraphARM, "a graph type")
_TENSOR: Final = of_opcode(Op.TypeTensorARM, "a tensor")
_GRAPH: Final = defined_by("a graph", Op.GraphARM)


def _is_port_type(type: Instruction) -> bool:
    """A port is an input or an output of a graph."""
    held = type.element if isinstance(type, Type) and type.is_array else type
    return held.opcode == Op.TypeTensorARM


@checks(Op.TypeGraphARM)
def graph_type(cx: Context, type: Type) -> None:
    inputs, ports = type.literal(0), type.refs
    non_tensors = [port for port in ports if not _is_port_type(port)]
    if len(ports) <= inputs:
        message = f"the graph type lists {len(ports)} type(s), too few for {inputs} input(s)"
        cx.reject(TYPE, type, f"{message} and an output")
    elif non_tensors:
        message = f"the graph type lists {non_tensors[0]}, which is not a tensor or tensor array"
        cx.reject(TYPE, type, message)


def _first_declarations(module: Module) -> dict[int | str, Instruction]:
    """Graph constants by their ids, and graph entry points by their names."""
    first: dict[int | str, Instruction] = {}
    for inst in module.all(Op.GraphConstantARM, Op.GraphEntryPointARM):
        is_constant = inst.opcode == Op.GraphConstantARM
        first.setdefault(inst.literal(0) if is_constant else inst.string(1), inst)
    return first


@checks(Op.GraphConstantARM)
def graph_constant(cx: Context, inst: Instruction) -> None:
    expect_result(cx, CONSTANT, inst, _TENSOR)
    number = inst.literal(0)
    first = cx.module.fact(_first_declarations)[number]
    if first is not inst:
        message = f"{first} and {inst} both have the GraphConstantID {number}"
        cx.report(CONSTANT, inst, message, related=defined_here(first))


@checks_capability(Capability.GraphARM)
def has_entry_point(cx: Context, module: Module) -> None:
    for inst in module.all(Op.Capability):
        if inst.literal(0) == Capability.GraphARM and Op.GraphEntryPointARM not in module.by_opcode:
            message = "the module has the GraphARM capability, but no OpGraphEntryPointARM"
            cx.report(NO_ENTRY_POINT, inst, message)


@checks(Op.GraphEntryPointARM)
def entry_point(cx: Context, inst: Instruction) -> None:
    graph, *interface = inst.refs
    name = inst.string(1)
    first = cx.module.fact(_first_declarations)[name]
    if first is not inst:
        message = f"two graph entry points are called {name!r}"
        cx.report(ENTRY_POINT, inst, message, related=[(first, "the first is declared here")])
    if not expect_operand(cx, ENTRY_POINT, inst, 0, _GRAPH) or graph.type.opcode != Op.TypeGraphARM:
        return
    ports = graph.type.refs
    if len(interface) != len(ports):
        message = f"{name!r} lists {len(interface)} variable(s) for {len(ports)} inputs and outputs"
        cx.report(ENTRY_POINT, inst, message, related=defined_here(graph))
        return
    for variable, port in zip(interface, ports, strict=True):
        if variable.opcode != Op.Variable or variable.type.storage != StorageClass.UniformConstant:
            message = f"{name!r} lists {variable}, which is not a UniformConstant variable"
            cx.report(ENTRY_POINT, inst, message, related=defined_here(variable))
        elif variable.type.pointee is not port:
            message = f"{variable} holds {variable.type.pointee}, but the graph declares {port}"
            cx.report(ENTRY_POINT, inst, message, related=defined_here(variable))


@checks(Op.GraphARM)
def graph(cx: Context, inst: Instruction) -> None:
    if not expect_result(cx, TYPE, inst, _GRAPH_TYPE):
        return
    inputs = inst.type.literal(0)
    ports = [operand for operand in inst.type.refs if isinstance(operand, Type)]
    body = [step for step in body_of(cx.module, inst) if step not in cx.broken]
    _check_ports(cx, [step for step in body if step.opcode == Op.GraphInputARM], ports[:inputs])
    _check_ports(cx, [step for step in body if step.opcode == Op.GraphSetOutputARM], ports[inputs:])


def _check_ports(cx: Context, uses: list[Instruction], declared: Sequence[Type]) -> None:
    """`uses` are the instructions that read a graph's inputs, or those that set its outputs."""
    # For each port, the first use of each element. None stands for the whole port.
    taken: dict[int, dict[int | None, Instruction]] = {}
    for inst in uses:
        is_input = inst.opcode == Op.GraphInputARM
        indices = inst.refs if is_input else inst.refs[1:]
        if not _are_indices(cx, inst, int(not is_input)) or indices[0].int_value is None:
            continue
        number = indices[0].int_value
        port = f"{'input' if is_input else 'output'} {number}"
        found = inst.type if is_input else inst.ref(0).type
        if not 0 <= number < len(declared):
            cx.report(PORT, inst, f"the graph has no {port}: its type lists only {len(declared)}")
        elif fault := _mismatch(declared[number], indices[1:], found):
            cx.report(PORT, inst, f"{port} {fault}")
        elif len(indices) == 1 or indices[1].int_value is not None:
            element = indices[1].int_value if len(indices) > 1 else None
            users = taken.setdefault(number, {})
            if element is None:
                earlier = next(iter(users.values()), None)
            else:
                earlier = users.get(element) or users.get(None)
            if earlier is not None:
                related = [(earlier, "it is first used here")]
                cx.report(PORT, inst, f"{port} is used a second time", related=related)
            users.setdefault(element, inst)


def _are_indices(cx: Context, inst: Instruction, start: int) -> bool:
    for position, index in enumerate(inst.refs[start : start + 2], start):
        if not expect_operand(cx, PORT, inst, position, INT32):
            return False
        if cx.vulkan and not index.is_constant:
            rule = CONSTANT_INPUT if inst.opcode == Op.GraphInputARM else CONSTANT_OUTPUT
            message = f"the index {index} of {inst.opname} is an {index.opname}, not a constant"
            cx.report(rule, inst, message, related=defined_here(index))
    return True


def _mismatch(port: Type, elements: Refs, found: Type) -> str:
    if not elements:
        return "" if found is port else f"is {port}, not {found}"
    element = elements[0].int_value
    if not port.is_array:
        return f"is {port}, which has no elements to select"
    if port.count and element is not None and not 0 <= element < port.count:
        return f"has {port.count} element(s), so there is no element {element}"
    return "" if found is port.element else f"holds {port.element}, not {found}"
