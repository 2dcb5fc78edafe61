"""How many vertices and primitives a mesh shader declares, and where it sets their number."""

from spvguard.analysis.interface.builtins import declared_builtins, writes
from spvguard.spirv.enums import BuiltIn, ExecutionModel, Op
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


def primitive_counts(
    module: Module, entry: EntryPoint
) -> list[tuple[Instruction, Instruction | None]]:
    """Where an EXT or NV mesh shader sets its number of primitives, and to what if known."""
    found: list[tuple[Instruction, Instruction | None]] = [
        (inst, inst.ref(1)) for inst in module.fact(output_settings).get(entry, [])
    ]
    for builtin in declared_builtins(module, entry):
        if builtin.kind == BuiltIn.PrimitiveCountNV:
            found += [(write.inst, write.stored) for write in writes(module, entry, builtin)]
    return found
