"""The data that a task shader hands to a mesh shader, and a ray to the shaders that it meets."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.reachability import can_run
from spvguard.analysis.shapes import shape_of
from spvguard.rules.pipeline.link import PIPELINES, Link, Place, Stage, declared
from spvguard.spirv import opcodes
from spvguard.spirv.enums import ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction

TASK_PAYLOAD: Final = PIPELINES.rule(
    "pipeline-task-payload",
    "A mesh shader uses a task payload only if the task shader passes one of the same type.",
    vuid="12380",
    fix="Declare the payload once, in a file that both stages include.",
)
RAY_PAYLOAD: Final = PIPELINES.rule(
    "pipeline-ray-payload",
    "The incoming payload of a hit or miss shader has the type of the payload that the ray was "
    "traced with.",
    vuid="11855",
    fix="Declare the payload once, in a file that all stages include.",
)

_MOST_NOTES: Final = 3


def check(link: Link) -> None:
    if mesh := link.stage([ExecutionModel.MeshEXT]):
        for variable in _used(mesh, StorageClass.TaskPayloadWorkgroupEXT):
            if any(can_run(mesh.module, each.inst) for each in accesses(mesh.module, variable)):
                _task_payload(link, mesh, variable)
    if link.stage([ExecutionModel.RayGenerationKHR]):
        _ray_payloads(link)


def _used(stage: Stage, storage: int) -> list[Instruction]:
    used = used_globals(stage.module, stage.entry)
    return [each for each in used if each.type.storage == storage]


def _shape(stage: Stage, variable: Instruction) -> int:
    return shape_of(stage.module, data_type(variable))


def _note(stage: Stage, variable: Instruction) -> Place:
    return Place(stage, variable, f"{variable} is declared here as {data_type(variable)}")


def _task_payload(link: Link, mesh: Stage, variable: Instruction) -> None:
    task = link.stage([ExecutionModel.TaskEXT])
    start = f"{mesh.entry} uses the payload {variable} ({data_type(variable)}), but"
    if task is None:
        link.report(TASK_PAYLOAD, Place(mesh, variable, f"{start} the pipeline has no task shader"))
        return
    passed = [
        payload
        for emit in task.module.all(Op.EmitMeshTasksEXT)
        if emit.function in task.entry.functions
        for payload in emit.operands[3:]
        if payload.opcode in opcodes.VARIABLES
    ]
    if not passed:
        place = Place(mesh, variable, f"{start} {task} passes none")
        link.report(TASK_PAYLOAD, place, declared(task))
    elif _shape(task, passed[0]) != _shape(mesh, variable):
        place = Place(mesh, variable, f"{start} {task} passes one that is declared differently")
        link.report(TASK_PAYLOAD, place, _note(task, passed[0]))


def _ray_payloads(link: Link) -> None:
    """The binding table says which ray meets which shader, so any ray of the pipeline will do."""
    traced = {
        _shape(stage, variable): _note(stage, variable)
        for stage in link.stages
        for variable in _used(stage, StorageClass.RayPayloadKHR)
    }
    notes = list(traced.values())[:_MOST_NOTES]
    for stage in link.stages if traced else ():
        for variable in dict.fromkeys(stage.entry.interface):
            is_incoming = variable.type.storage == StorageClass.IncomingRayPayloadKHR
            if is_incoming and _shape(stage, variable) not in traced:
                message = (
                    f"{stage.entry} takes the payload {variable} ({data_type(variable)}), "
                    "but no stage of the pipeline traces a ray with one that is declared alike"
                )
                link.report(RAY_PAYLOAD, Place(stage, variable, message), *notes)
