"""A task shader launches once, and a mesh shader sets its counts once, before it writes."""

from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow.executions import executions
from spvguard.analysis.dataflow.memory import Memory
from spvguard.analysis.interface.meshes import output_settings
from spvguard.analysis.pointers import used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.mesh import MESH
from spvguard.rules.shared.soundness import is_sound
from spvguard.spirv.enums import Capability, ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

# Warnings, since compilers pass such code through, and neither spirv-val nor the layers object.
WRITTEN_EARLY: Final = MESH.rule(
    "mesh-written-early",
    "A mesh shader sets its output counts before it writes an output.",
    "07106",
    fix="Call SetMeshOutputs first.",
    severity=WARNING,
)
SET_AGAIN: Final = MESH.rule(
    "mesh-counts-repeated",
    "A mesh shader sets its output counts at most once.",
    "07118",
    fix="Work out the counts first, and call SetMeshOutputs once.",
    severity=WARNING,
)
NOT_LAUNCHED: Final = MESH.rule(
    "mesh-launch-skipped",
    "A task shader does not return without emitting its mesh tasks.",
    "07117",
    fix="Let every invocation reach EmitMeshTasks, with a count of 0 where there is no work.",
    severity=WARNING,
)


@checks_capability(Capability.MeshShadingEXT)
def counts_come_first(cx: Context, module: Module) -> None:
    if not ((cx.wants(WRITTEN_EARLY) or cx.wants(SET_AGAIN)) and is_sound(cx)):
        return
    marker = module.fact(Memory).track(module.all(Op.SetMeshOutputsEXT))
    for entry in module.entry_points:
        if entry.model != ExecutionModel.MeshEXT:
            continue
        settings = module.fact(output_settings).get(entry, [])
        _check_writes(cx, entry, settings, marker)
        for setting in settings:
            for execution in executions(module, setting, entry):
                if None not in (execution.last_events(marker) or [None]):
                    message = f"{entry} has always set its output counts before it gets here"
                    cx.report(SET_AGAIN, setting, message, entry=entry)


def _check_writes(
    cx: Context, entry: EntryPoint, settings: list[Instruction], marker: Instruction
) -> None:
    module = cx.module
    for variable in used_globals(module, entry):
        if variable.type.storage != StorageClass.Output:
            continue
        for access in accesses(module, variable):
            writes = executions(module, access.inst, entry) if access.writes else []
            if any(write.last_events(marker) == [None] for write in writes):
                message = f"{entry} writes {variable} before it has set its output counts"
                if not settings:
                    message = f"{entry} writes {variable}, but never sets its output counts"
                related = [(setting, "they are set here") for setting in settings[:1]]
                cx.report(WRITTEN_EARLY, access.inst, message, related=related, entry=entry)
                return


@checks_capability(Capability.MeshShadingEXT)
def launch_is_reached(cx: Context, module: Module) -> None:
    """OpEmitMeshTasksEXT ends the shader, so any return from the entry point has missed it."""
    launches = {inst.function: inst for inst in reversed(module.all(Op.EmitMeshTasksEXT))}
    if not (launches and cx.wants(NOT_LAUNCHED) and is_sound(cx)):
        return
    for entry in module.entry_points:
        # A return is unreachable after a call that never returns.
        if [function for function in entry.functions if function in launches] != [entry.function]:
            continue
        for inst in entry.function.instructions:
            if inst.opcode == Op.Return and executions(module, inst, entry):
                message = f"{entry} returns here without having emitted its mesh tasks"
                related = [(launches[entry.function], "other paths emit them here")]
                cx.report(NOT_LAUNCHED, inst, message, related=related, entry=entry)
