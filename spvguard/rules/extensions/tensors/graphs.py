"""Graphs: their types, constants, entry points, inputs and outputs."""

from collections.abc import Sequence
from typing import Final

from spvguard.analysis.graphs import body_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_capability
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import expect_result, of_opcode
from spvguard.engine.wording import defined_here
from spvguard.rules.shared.operand_roles import ANY_INT32, defined_by, expect_role
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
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
    "graph-constant", "A graph constant is a tensor, and has a number that no other one has."
)
ENTRY_POINT: Final = _GRAPHS.rule(
    "graph-entry-point",
    "A graph entry point has a name of its own, and lists a UniformConstant variable of the right "
    "type for each input and output of its graph.",
)
PORT: Final = _GRAPHS.rule(
    "graph-port",
    "A graph takes each input and sets each output at most once, whole or by element, with 32-bit "
    "indices that are in range and with the type that the graph's type gives it.",
)
CONSTANT_INPUT: Final = _GRAPHS.rule(
    "graph-port-constant", "In Vulkan, constants select the inputs of a graph.", vuid="09931"
)
CONSTANT_OUTPUT: Final = CONSTANT_INPUT.tagged(
    "09932", "In Vulkan, constants select the outputs of a graph."
)

_GRAPH_TYPE: Final = of_opcode(Op.TypeGraphARM, "a graph type")
_TENSOR: Final = of_opcode(Op.TypeTensorARM, "a tensor")
_GRAPH: Final = defined_by("a graph", Op.GraphARM)


def _is_port_type(type: Instruction) -> bool:
    held = type.element if isinstance(type, Type) and type.is_array else type
    return held.opcode == Op.TypeTensorARM


@checks(Op.TypeGraphARM)
def graph_type(cx: Context, type: Type) -> None:
    inputs, *ports = type.operands
    foreign = [each for each in ports if not _is_port_type(each)]
    if len(ports) <= inputs:
        message = f"the graph type lists {len(ports)} type(s), too few for {inputs} input(s)"
        cx.reject(TYPE, type, f"{message} and an output")
    elif foreign:
        message = f"the graph type lists {foreign[0]}, which is no tensor or array of tensors"
        cx.reject(TYPE, type, message)


def _first_declarations(module: Module) -> dict[int | str, Instruction]:
    """Graph constants by their numbers, and graph entry points by their names."""
    first: dict[int | str, Instruction] = {}
    for inst in module.all(Op.GraphConstantARM, Op.GraphEntryPointARM):
        first.setdefault(inst.operands[inst.opcode == Op.GraphEntryPointARM], inst)
    return first


@checks(Op.GraphConstantARM)
def graph_constant(cx: Context, inst: Instruction) -> None:
    expect_result(cx, CONSTANT, inst, _TENSOR)
    number = inst.operands[0]
    first = cx.module.fact(_first_declarations)[number]
    if first is not inst:
        message = f"{inst} is graph constant {number}, but so is {first}"
        cx.report(CONSTANT, inst, message, related=defined_here(first))


@checks_capability(Capability.GraphARM)
def has_entry_point(cx: Context, module: Module) -> None:
    for inst in module.all(Op.Capability):
        if (
            inst.operands[0] == Capability.GraphARM
            and Op.GraphEntryPointARM not in module.by_opcode
        ):
            message = "the module has the GraphARM capability, but no OpGraphEntryPointARM"
            cx.report(NO_ENTRY_POINT, inst, message)


@checks(Op.GraphEntryPointARM)
def entry_point(cx: Context, inst: Instruction) -> None:
    graph, name, *interface = inst.operands
    first = cx.module.fact(_first_declarations)[name]
    if first is not inst:
        message = f"two graph entry points are called {name!r}"
        cx.report(ENTRY_POINT, inst, message, related=[(first, "this is the other one")])
    if not expect_role(cx, ENTRY_POINT, inst, 0, _GRAPH) or graph.type.opcode != Op.TypeGraphARM:
        return
    ports = graph.type.operands[1:]
    if len(interface) != len(ports):
        message = f"{name!r} lists {len(interface)} variable(s) for {len(ports)} inputs and outputs"
        cx.report(ENTRY_POINT, inst, message, related=defined_here(graph))
        return
    for variable, port in zip(interface, ports, strict=True):
        if variable.opcode != Op.Variable or variable.type.storage != StorageClass.UniformConstant:
            message = f"{name!r} lists {variable}, which is no UniformConstant variable"
            cx.report(ENTRY_POINT, inst, message, related=defined_here(variable))
        elif variable.type.pointee is not port:
            message = f"{variable} holds {variable.type.pointee}, but the graph has {port} there"
            cx.report(ENTRY_POINT, inst, message, related=defined_here(variable))


@checks(Op.GraphARM)
def graph(cx: Context, inst: Instruction) -> None:
    if not expect_result(cx, TYPE, inst, _GRAPH_TYPE):
        return
    inputs, *ports = inst.type.operands
    body = [each for each in body_of(cx.module, inst) if not each.broken]
    _ports(cx, [each for each in body if each.opcode == Op.GraphInputARM], ports[:inputs])
    _ports(cx, [each for each in body if each.opcode == Op.GraphSetOutputARM], ports[inputs:])


def _ports(cx: Context, uses: list[Instruction], declared: Sequence[Type]) -> None:
    """Either all inputs of a graph, or all its outputs."""
    # For each port, who uses which element of it; None stands for the whole.
    taken: dict[int, dict[int | None, Instruction]] = {}
    for inst in uses:
        is_input = inst.opcode == Op.GraphInputARM
        indices = inst.operands[not is_input :]
        if not _are_indices(cx, inst, int(not is_input)) or indices[0].value is None:
            continue
        number = indices[0].value
        port = f"{'input' if is_input else 'output'} {number}"
        found = inst.type if is_input else inst.operands[0].type
        if not 0 <= number < len(declared):
            cx.report(PORT, inst, f"the graph has no {port}: its type lists {len(declared)}")
        elif fault := _mismatch(declared[number], indices[1:], found):
            cx.report(PORT, inst, f"{port} {fault}")
        elif len(indices) == 1 or indices[1].value is not None:
            element = indices[1].value if len(indices) > 1 else None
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
    for position, index in enumerate(inst.operands[start : start + 2], start):
        if not expect_role(cx, PORT, inst, position, ANY_INT32):
            return False
        if cx.vulkan and not index.is_constant:
            rule = CONSTANT_INPUT if inst.opcode == Op.GraphInputARM else CONSTANT_OUTPUT
            message = f"the index {index} of {inst.opname} is an {index.opname}, not a constant"
            cx.report(rule, inst, message, related=defined_here(index))
    return True


def _mismatch(port: Type, elements: list[Instruction], found: Type) -> str:
    if not elements:
        return "" if found is port else f"is {port}, not {found}"
    element = elements[0].value
    if not port.is_array:
        return f"is {port}, which has no elements to select"
    if port.count and element is not None and not 0 <= element < port.count:
        return f"has {port.count} element(s), so there is no element {element}"
    return "" if found is port.element else f"holds {port.element}, not {found}"
