"""The primitives that the application draws, and the size of points."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface.builtins import declared_builtins
from spvguard.analysis.pointers import initializer_of
from spvguard.device.limits import limit_of
from spvguard.engine.registry import checks_pipeline
from spvguard.engine.rule import Rule
from spvguard.rules.application.features import fix_or_feature, how_to_get
from spvguard.rules.pipeline.context import (
    PIPELINE_STATE,
    PipelineContext,
    Remark,
    Stage,
    at_entry,
)
from spvguard.rules.pipeline.stages import PRIMITIVES
from spvguard.spirv import modes, stages
from spvguard.spirv.enums import (
    BuiltIn,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    Op,
    StorageClass,
)

NOT_PATCHES: Final = PIPELINE_STATE.rule(
    "pipeline-topology", "A pipeline with tessellation shaders draws patch lists.", vuid="08888"
)
NO_TESSELLATION: Final = NOT_PATCHES.tagged(
    "08889", "A pipeline that draws patch lists has tessellation shaders."
)
GEOMETRY_INPUT: Final = NOT_PATCHES.tagged(
    "00738", "Without tessellation, a geometry shader takes the kind of primitive that is drawn."
)
VERTEX_POINTS: Final = PIPELINE_STATE.rule(
    "pipeline-point-size",
    "A vertex shader whose points go straight to the rasterizer writes PointSize, unless the "
    "device has maintenance5.",
    vuid="08773",
    fix='Write gl_PointSize, or in HLSL an output with [[vk::builtin("PointSize")]].',
)
TESSELLATION_POINTS: Final = VERTEX_POINTS.tagged(
    "07723",
    "With shaderTessellationAndGeometryPointSize, a tessellation evaluation shader whose points go "
    "straight to the rasterizer writes PointSize, unless the device has maintenance5.",
)
GEOMETRY_POINTS: Final = VERTEX_POINTS.tagged(
    "08776",
    "With shaderTessellationAndGeometryPointSize, a geometry shader that emits points writes "
    "PointSize, unless the device has maintenance5.",
)
TESSELLATION_SIZE: Final = PIPELINE_STATE.rule(
    "pipeline-point-size-feature",
    "A tessellation evaluation shader sets the size of its points only with "
    "shaderTessellationAndGeometryPointSize.",
    vuid="07724",
    fix="Leave PointSize unwritten, which makes the points one pixel wide.",
)
GEOMETRY_SIZE: Final = TESSELLATION_SIZE.tagged(
    "07726",
    "A geometry shader sets the size of its points only with "
    "shaderTessellationAndGeometryPointSize.",
)

_POINTS: Final = "point_list"
_PATCHES: Final = "patch_list"
_GEOMETRY_INPUTS: Final = {
    _POINTS: ExecutionMode.InputPoints,
    "line_list": ExecutionMode.InputLines,
    "line_strip": ExecutionMode.InputLines,
    "triangle_list": ExecutionMode.Triangles,
    "triangle_strip": ExecutionMode.Triangles,
    "triangle_fan": ExecutionMode.Triangles,
    "line_list_with_adjacency": ExecutionMode.InputLinesAdjacency,
    "line_strip_with_adjacency": ExecutionMode.InputLinesAdjacency,
    "triangle_list_with_adjacency": ExecutionMode.InputTrianglesAdjacency,
    "triangle_strip_with_adjacency": ExecutionMode.InputTrianglesAdjacency,
}
#: A dynamic topology may gain or lose adjacency, since that stays within its class.
_WITHOUT_ADJACENCY: Final[dict[int, int]] = {
    ExecutionMode.InputLinesAdjacency: ExecutionMode.InputLines,
    ExecutionMode.InputTrianglesAdjacency: ExecutionMode.Triangles,
}
_SIZE_FEATURE: Final = "shaderTessellationAndGeometryPointSize"
_DYNAMIC_HELP: Final = (
    "a dynamic topology stays within the class that the pipeline was created with, unless the "
    "device has dynamicPrimitiveTopologyUnrestricted"
)


def _topology(cx: PipelineContext) -> str | None:
    """None if it is unknown. A dynamic topology keeps its class, unless the device lifts that."""
    if cx.pipeline.has_dynamic_topology and (
        cx.device is None or limit_of(cx.device, "dynamicPrimitiveTopologyUnrestricted")
    ):
        return None
    return cx.pipeline.topology


def _class_of(mode: int) -> int:
    return _WITHOUT_ADJACENCY.get(mode, mode)


@checks_pipeline
def stages_take_what_is_drawn(cx: PipelineContext) -> None:
    topology, vertex = _topology(cx), cx.stage(stages.VERTEX)
    if topology is None or vertex is None:
        return
    cause, help = f"topology {topology}", _DYNAMIC_HELP if cx.pipeline.has_dynamic_topology else ""
    if tessellation := cx.stage(stages.TESSELLATION):
        if topology != _PATCHES:
            message = f"{tessellation.entry} needs the topology {_PATCHES}, but it is {topology}"
            cx.report(NOT_PATCHES, at_entry(tessellation, message), cause=cause, help=help)
    elif topology == _PATCHES:
        message = f"the topology is {_PATCHES}, but no tessellation shader follows {vertex.entry}"
        cx.report(NO_TESSELLATION, at_entry(vertex, message), cause=cause, help=help)
    elif geometry := cx.stage(stages.GEOMETRY):
        needed = _GEOMETRY_INPUTS[topology]
        taken = next((mode for mode in PRIMITIVES if mode in geometry.entry.modes), needed)
        may_switch = cx.pipeline.has_dynamic_topology and _class_of(taken) == _class_of(needed)
        if taken != needed and not may_switch:
            message = (
                f"{geometry.entry} has {modes.name(taken)}, but needs {modes.name(needed)} "
                f"for the topology {topology}"
            )
            subject = Remark(geometry, geometry.entry.modes[taken], message)
            cx.report(GEOMETRY_INPUT, subject, cause=cause, help=help)


@checks_pipeline
def points_have_a_size(cx: PipelineContext) -> None:
    if geometry := cx.stage(stages.GEOMETRY):
        if ExecutionMode.OutputPoints in geometry.entry.modes:
            _generated_points(cx, geometry, GEOMETRY_POINTS, GEOMETRY_SIZE)
    elif evaluation := cx.stage([ExecutionModel.TessellationEvaluation]):
        tessellation = [stage for stage in cx.graphics if stage.entry.model in stages.TESSELLATION]
        if any(ExecutionMode.PointMode in stage.entry.modes for stage in tessellation):
            _generated_points(cx, evaluation, TESSELLATION_POINTS, TESSELLATION_SIZE)
    elif _topology(cx) == _POINTS and (vertex := cx.stage(stages.VERTEX)):
        _require_size(cx, vertex, VERTEX_POINTS, f"the topology is {_POINTS}")


def _generated_points(cx: PipelineContext, stage: Stage, unwritten: Rule, written: Rule) -> None:
    """The feature decides whether the stage must write the size or must not."""
    if cx.device is None:
        return
    if cx.has_feature(_SIZE_FEATURE):
        if stage.entry.model not in stages.GEOMETRY or _emits_vertices(stage):
            _require_size(cx, stage, unwritten, f"the device has {_SIZE_FEATURE}")
        return
    for write in stage.writes(BuiltIn.PointSize)[:1]:
        message = f"writing PointSize in {stage.entry} needs the feature {_SIZE_FEATURE}"
        help = how_to_get(cx.device, _SIZE_FEATURE, instead=written)
        cx.report(written, Remark(stage, write, message), cause=_SIZE_FEATURE, help=help)


def _emits_vertices(stage: Stage) -> bool:
    emits = stage.module.all(Op.EmitVertex, Op.EmitStreamVertex)
    return any(emit.function in stage.entry.functions for emit in emits)


def _starts_with_size(stage: Stage) -> bool:
    """Whether PointSize has an initializer, or is passed through from the stage's input."""
    return any(
        initializer_of(builtin.variable)
        if builtin.storage == StorageClass.Output
        else builtin.has(Decoration.PassthroughNV)
        for builtin in declared_builtins(stage.module, stage.entry)
        if builtin.kind == BuiltIn.PointSize
    )


def _require_size(cx: PipelineContext, stage: Stage, rule: Rule, reason: str) -> None:
    if (
        _starts_with_size(stage)
        or stage.writes(BuiltIn.PointSize)
        or cx.has_feature("maintenance5")
    ):
        return
    message = f"{stage.entry} never writes PointSize, which its points need because {reason}"
    help = fix_or_feature(cx.device, "maintenance5", rule)
    cx.report(rule, at_entry(stage, message), cause="PointSize", help=help)
