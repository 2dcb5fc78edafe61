"""Which instructions make up each graph of SPV_ARM_graph."""

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module


def body_of(module: Module, graph: Instruction) -> list[Instruction]:
    """The instructions between an OpGraphARM and its OpGraphEndARM."""
    return module.fact(_bodies).get(graph, [])


def graph_around(module: Module, inst: Instruction) -> Instruction | None:
    return module.fact(_graphs_by_instruction).get(inst)


def _bodies(module: Module) -> dict[Instruction, list[Instruction]]:
    bodies: dict[Instruction, list[Instruction]] = {}
    body = None
    for inst in module.instructions:
        if inst.opcode == Op.GraphARM:
            body = bodies[inst] = []
        elif inst.opcode == Op.GraphEndARM:
            body = None
        elif body is not None:
            body.append(inst)
    return bodies


def _graphs_by_instruction(module: Module) -> dict[Instruction, Instruction]:
    return {inst: graph for graph, body in module.fact(_bodies).items() for inst in body}
