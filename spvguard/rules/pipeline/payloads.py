"""Task payloads and ray payloads, whose types must match between stages."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow.executions import executions
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.shapes import shape_of
from spvguard.engine.registry import checks_pipeline
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    declared_here,
)
from spvguard.spirv import opcodes
from spvguard.spirv.enums import ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction

TASK_PAYLOAD: Final = PIPELINES.rule(
    "pipeline-task-payload",
    "A mesh shader uses a task payload only if the task shader passes one of the same type.",
    vuid="12380",
    fix="Declare the payload once, in a file that both stages include.",
)
GUARDED_PAYLOAD: Final = PIPELINES.rule(
    "pipeline-task-payload-guarded",
    "A mesh shader uses its task payload under a run-time condition, and the task shader passes "
    "one of another type. That is sound only if the condition never holds in this pipeline.",
    fix=TASK_PAYLOAD.fix,
    severity=WARNING,
)
RAY_PAYLOAD: Final = PIPELINES.rule(
    "pipeline-ray-payload",
    "The incoming payload of a hit or miss shader has the type of the payload that the ray was "
    "traced with.",
    vuid="11855",
    fix="Declare the payload once, in a file that all stages include.",
)

_MOST_NOTES: Final = 3
#: The operands of OpEmitMeshTasksEXT that come before its payload.
_GROUP_COUNTS: Final = 3


def _used(stage: Stage, storage: int) -> list[Instruction]:
    used = used_globals(stage.module, stage.entry)
    return [variable for variable in used if variable.type.storage == storage]


def _shape(stage: Stage, variable: Instruction) -> int:
    return shape_of(stage.module, data_type(variable))


def _note(stage: Stage, variable: Instruction) -> Remark:
    return Remark(stage, variable, f"{variable} is declared here as {data_type(variable)}")


@checks_pipeline
def task_shader_passes_the_payload(cx: PipelineContext) -> None:
    mesh = cx.stage([ExecutionModel.MeshEXT])
    if mesh is None:
        return
    for variable in _used(mesh, StorageClass.TaskPayloadWorkgroupEXT):
        _task_payload(cx, mesh, variable)


def _task_payload(cx: PipelineContext, mesh: Stage, variable: Instruction) -> None:
    def report(problem: str, *notes: Remark, if_guarded: Rule | None = None) -> None:
        module = mesh.module
        found = accesses(module, variable) if mesh.is_sound() else []
        uses = [use for access in found for use in executions(module, access.inst, mesh.entry)]
        # One mesh shader can serve pipelines with and without a payload, and test which it is in.
        rule = TASK_PAYLOAD if any(use.is_certain() for use in uses) else if_guarded
        if rule and uses:
            use = f"{mesh.entry} uses the payload {variable} ({data_type(variable)})"
            subject = Remark(mesh, variable, f"{use}, but {problem}")
            cx.report(rule, subject, cause="task payload", notes=notes)

    task = cx.stage([ExecutionModel.TaskEXT])
    if task is None:
        report("the pipeline has no task shader")
        return
    passed = [
        payload
        for emit in task.module.all(Op.EmitMeshTasksEXT)
        if emit.function in task.entry.functions
        for payload in emit.refs[_GROUP_COUNTS:]
        if payload.opcode in opcodes.VARIABLES
    ]
    if not passed:
        report(f"{task} passes none", declared_here(task))
    elif _shape(task, passed[0]) != _shape(mesh, variable):
        note = _note(task, passed[0])
        report(f"{task} passes one of another type", note, if_guarded=GUARDED_PAYLOAD)


@checks_pipeline
def some_ray_has_the_incoming_payload(cx: PipelineContext) -> None:
    """The shader binding table is unknown, so the payload of any ray may match."""
    if not cx.stage([ExecutionModel.RayGenerationKHR]):
        return
    traced = {
        _shape(stage, variable): _note(stage, variable)
        for stage in cx.stages
        for variable in _used(stage, StorageClass.RayPayloadKHR)
    }
    if not traced:
        return
    notes = list(traced.values())[:_MOST_NOTES]
    for stage in cx.stages:
        for variable in dict.fromkeys(stage.entry.interface):
            is_incoming = variable.type.storage == StorageClass.IncomingRayPayloadKHR
            if is_incoming and _shape(stage, variable) not in traced:
                message = (
                    f"{stage.entry} takes the payload {variable} ({data_type(variable)}), "
                    "but no stage of the pipeline traces a ray with a payload of that type"
                )
                subject = Remark(stage, variable, message)
                cx.report(RAY_PAYLOAD, subject, cause="ray payload", notes=notes)
