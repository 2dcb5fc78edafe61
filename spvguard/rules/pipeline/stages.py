"""Which stages go together, and the execution modes that they share."""

from __future__ import annotations

from itertools import pairwise
from typing import Final

from spvguard.engine.registry import checks_pipeline
from spvguard.engine.rule import Rule
from spvguard.engine.wording import either
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    at_entry,
    declared_here,
)
from spvguard.spirv import modes, stages
from spvguard.spirv.enums import ExecutionMode, ExecutionModel
from spvguard.spirv.instruction import Instruction

MISSING: Final = PIPELINES.rule(
    "pipeline-stage-missing",
    "Every stage that a [[pipeline]] names is there and is a module.",
    fix="Add the stage, or correct the pattern. For a shader that has no partner, write a "
    "[[pipeline]] with that stage alone.",
)
NO_ENTRY_POINT: Final = PIPELINES.rule(
    "pipeline-entry-point",
    "The module of a captured stage has an entry point of that name and stage.",
    vuid="00707",
    fix="Pass the entry point's name as pName. Some compilers rename it to main.",
)
NO_EVALUATION: Final = PIPELINES.rule(
    "pipeline-stage-set",
    "A tessellation control shader comes with a tessellation evaluation shader.",
    vuid="00729",
    fix="List the stages of the pipeline as the application creates it.",
)
NO_CONTROL: Final = NO_EVALUATION.tagged(
    "00730", "A tessellation evaluation shader comes with a tessellation control shader."
)
MIXED: Final = NO_EVALUATION.tagged(
    "02095", "Task and mesh shaders do not mix with vertex, tessellation and geometry shaders."
)
MIXED_MESH: Final = NO_EVALUATION.tagged(
    "07063", "A task shader and a mesh shader are both of the EXT extension, or both of the NV one."
)
NO_SOURCE: Final = NO_EVALUATION.tagged(
    "02096", "A graphics pipeline has a vertex shader or a mesh shader."
)
NO_SUBDIVISION: Final = PIPELINES.rule(
    "pipeline-tessellation-mode-missing",
    "One of the tessellation stages chooses triangles, quads or isolines.",
    vuid="00732",
    fix="Declare it: layout(triangles) in and layout(vertices = 3) out in GLSL, [domain(...)] and "
    "[outputcontrolpoints(...)] in HLSL.",
)
NO_PATCH_SIZE: Final = NO_SUBDIVISION.tagged(
    "00734", "One of the tessellation stages gives the size of the output patch."
)
SUBDIVISION: Final = PIPELINES.rule(
    "pipeline-tessellation-modes",
    "Tessellation stages that both choose a kind of subdivision choose the same.",
    vuid="00733",
)
PATCH_SIZE: Final = SUBDIVISION.tagged(
    "00735", "Tessellation stages that both give the size of the output patch give the same."
)
SPACING_OR_ORDER: Final = PIPELINES.rule(
    "pipeline-tessellation-spacing",
    "Tessellation stages that both choose a spacing or a vertex order choose the same.",
    severity=WARNING,
)
GEOMETRY_INPUT: Final = PIPELINES.rule(
    "pipeline-geometry-input",
    "A geometry shader takes the kind of primitive that tessellation makes.",
    vuid="00739",
)

_SUBDIVISIONS: Final = modes.named("Triangles Quads Isolines")
PRIMITIVES: Final = modes.named(
    "InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency"
)
#: Modes that rule each other out, with the rules for a conflict and for having none.
_SHARED: Final[list[tuple[list[int], Rule, Rule | None]]] = [
    (_SUBDIVISIONS, SUBDIVISION, NO_SUBDIVISION),
    (modes.named("OutputVertices"), PATCH_SIZE, NO_PATCH_SIZE),
    (
        modes.named("SpacingEqual SpacingFractionalEven SpacingFractionalOdd"),
        SPACING_OR_ORDER,
        None,
    ),
    (modes.named("VertexOrderCw VertexOrderCcw"), SPACING_OR_ORDER, None),
]


def adjacent_stages(cx: PipelineContext) -> list[tuple[Stage, Stage]]:
    """Each stage with the one that reads its outputs. Empty if the stages make no pipeline."""
    if _mixed_stages(cx) or _lone_tessellation_stage(cx):
        return []
    return list(pairwise(stage for stage in cx.graphics if stage.entry.model not in stages.TASK))


def _mixed_stages(cx: PipelineContext) -> tuple[Stage, Stage] | None:
    mesh = cx.stage(stages.TASK | stages.MESH)
    classic = cx.stage(stages.VERTEX | stages.TESSELLATION | stages.GEOMETRY)
    return (mesh, classic) if mesh and classic else None


def _lone_tessellation_stage(cx: PipelineContext) -> Stage | None:
    found = [stage for stage in cx.graphics if stage.entry.model in stages.TESSELLATION]
    return found[0] if len(found) == 1 else None


@checks_pipeline
def stages_belong_together(cx: PipelineContext) -> None:
    if mixed := _mixed_stages(cx):
        mesh, classic = mixed
        subject = at_entry(classic, f"{classic.entry} cannot be in one pipeline with {mesh}")
        cx.report(MIXED, subject, cause="mesh and vertex stages", notes=[declared_here(mesh)])
    elif (alone := _lone_tessellation_stage(cx)) and not cx.pipeline.is_depth_prepass:
        is_control = alone.entry.model == ExecutionModel.TessellationControl
        rule, other = (NO_EVALUATION, "evaluation") if is_control else (NO_CONTROL, "control")
        cause = f"no tessellation {other} shader"
        cx.report(
            rule, at_entry(alone, f"the pipeline has {alone.entry}, but {cause}"), cause=cause
        )


@checks_pipeline
def task_and_mesh_are_of_one_extension(cx: PipelineContext) -> None:
    task, mesh = cx.stage(stages.TASK), cx.stage(stages.MESH)
    if not (task and mesh):
        return
    if (task.entry.model == ExecutionModel.TaskNV) != (mesh.entry.model == ExecutionModel.MeshNV):
        subject = at_entry(mesh, f"{mesh.entry} cannot follow {task}")
        cx.report(MIXED_MESH, subject, cause="NV and EXT stages", notes=[declared_here(task)])


@checks_pipeline
def some_stage_makes_vertices(cx: PipelineContext) -> None:
    """A table may list only some stages, unless it declares a topology or vertex inputs."""
    first = cx.stage(stages.TASK | stages.TESSELLATION | stages.GEOMETRY)
    if first is None or cx.stage(stages.VERTEX | stages.MESH):
        return
    has_gap = first.entry.model in stages.TASK and cx.stage(stages.FRAGMENT)
    if has_gap or cx.pipeline.topology or cx.pipeline.vertex_inputs is not None:
        cause = "no vertex or mesh shader"
        subject = at_entry(first, f"the pipeline has {first.entry}, but {cause}")
        cx.report(NO_SOURCE, subject, cause=cause)


def _mode(stage: Stage, group: list[int]) -> Instruction | None:
    return next((stage.entry.modes[mode] for mode in group if mode in stage.entry.modes), None)


def _text(mode: Instruction) -> str:
    _, _, *arguments = mode.operands
    return " ".join([modes.name(_kind(mode)), *map(str, arguments)])


def _kind(mode: Instruction) -> int:
    return mode.literal(1)


def _note(stage: Stage, mode: Instruction) -> Remark:
    return Remark(stage, mode, f"{_text(mode)} is declared here")


@checks_pipeline
def tessellation_stages_agree(cx: PipelineContext) -> None:
    control = cx.stage([ExecutionModel.TessellationControl])
    evaluation = cx.stage([ExecutionModel.TessellationEvaluation])
    if not (control and evaluation) or _mixed_stages(cx):
        return
    for group, conflict, missing in _SHARED:
        first, second = _mode(control, group), _mode(evaluation, group)
        choices = either(map(modes.name, group))
        if first and second and _text(first) != _text(second):
            cx.report(
                conflict,
                Remark(evaluation, second, f"{evaluation.entry} has {_text(second)}"),
                Remark(control, first, f"{control} has {_text(first)}"),
                cause=choices,
                notes=[_note(control, first)],
            )
        elif missing and not (first or second):
            message = f"neither {evaluation.entry} nor {control} declares {choices}"
            subject = at_entry(evaluation, message)
            cx.report(missing, subject, cause=choices, notes=[declared_here(control)])
    if geometry := cx.stage(stages.GEOMETRY):
        _geometry_input(cx, [evaluation, control], geometry)


def _geometry_input(cx: PipelineContext, tessellation: list[Stage], geometry: Stage) -> None:
    taken = _mode(geometry, PRIMITIVES)
    deciding = [
        (stage, mode)
        for group in ([ExecutionMode.PointMode], _SUBDIVISIONS)
        for stage in tessellation
        if (mode := _mode(stage, group))
    ]
    if not (taken and deciding):
        return
    stage, mode = deciding[0]
    needed = {
        ExecutionMode.PointMode: ExecutionMode.InputPoints,
        ExecutionMode.Isolines: ExecutionMode.InputLines,
    }.get(_kind(mode), ExecutionMode.Triangles)
    if _kind(taken) != needed:
        message = (
            f"{geometry.entry} has {_text(taken)}, but needs {modes.name(needed)} "
            f"for the {_text(mode)} of {stage}"
        )
        subject = Remark(geometry, taken, message)
        cx.report(GEOMETRY_INPUT, subject, cause=_text(taken), notes=[_note(stage, mode)])
