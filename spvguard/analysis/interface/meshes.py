"""How many vertices and primitives a mesh shader declares, and where it sets their number."""

from spvguard.spirv.enums import ExecutionModel, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module


def declared_count(entry: EntryPoint, mode: int) -> int:
    """The number of OutputVertices or OutputPrimitivesEXT; 0 without the mode."""
    inst = entry.modes.get(mode)
    return inst.literal(2) if inst else 0


def output_settings(module: Module) -> dict[EntryPoint, list[Instruction]]:
    """A fact: the OpSetMeshOutputsEXT instructions of each MeshEXT entry point that has any."""
    found: dict[EntryPoint, list[Instruction]] = {}
    for inst in module.all(Op.SetMeshOutputsEXT):
        if inst.function is None:
            continue
        for entry in inst.function.entry_points:
            if entry.model == ExecutionModel.MeshEXT:
                found.setdefault(entry, []).append(inst)
    return found
