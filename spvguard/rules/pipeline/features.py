"""What the stages of a graphics pipeline may declare: transform feedback and optional features."""

from __future__ import annotations

from typing import Final

from spvguard.engine.registry import checks_pipeline
from spvguard.engine.rule import Rule
from spvguard.rules.application.features import how_to_get
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    at_entry,
    declared_here,
)
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Capability, ExecutionMode

SEVERAL_XFB: Final = PIPELINES.rule(
    "pipeline-transform-feedback",
    "At most one stage of a pipeline has the Xfb execution mode.",
    vuid="02317",
    fix="Keep the xfb_ qualifiers only in the last vertex, tessellation or geometry stage.",
)
EARLY_XFB: Final = SEVERAL_XFB.tagged(
    "02318", "Only the last stage before rasterization has the Xfb execution mode."
)
MESH_XFB: Final = SEVERAL_XFB.tagged(
    "02322", "No stage of a pipeline with a mesh shader has the Xfb execution mode."
)
STREAMS: Final = PIPELINES.rule(
    "pipeline-stage-feature",
    "A geometry shader with the GeometryStreams capability needs geometryStreams.",
    vuid="02321",
    fix="Enable the feature in the application and the profile, or build a variant without it.",
)
ENQUEUE: Final = STREAMS.tagged(
    "10187", "A graphics stage with the ShaderEnqueueAMDX capability needs shaderMeshEnqueue."
)
RATE_AND_INDEX: Final = PIPELINES.rule(
    "pipeline-shading-rate-viewports",
    "A stage writes both PrimitiveShadingRateKHR and ViewportIndex only with "
    "primitiveFragmentShadingRateWithMultipleViewports.",
    vuid="04504",
    fix="Write only one of the two, or state the property in the profile if the device has it.",
)
RATE_AND_MASK: Final = RATE_AND_INDEX.tagged(
    "04505",
    "A stage writes both PrimitiveShadingRateKHR and ViewportMaskNV only with "
    "primitiveFragmentShadingRateWithMultipleViewports.",
)

_WITH_VIEWPORTS: Final = "primitiveFragmentShadingRateWithMultipleViewports"


@checks_pipeline
def only_the_last_stage_is_captured(cx: PipelineContext) -> None:
    capturing = [stage for stage in cx.graphics if ExecutionMode.Xfb in stage.entry.modes]
    before = [stage for stage in cx.graphics if stage.entry.model not in stages.FRAGMENT]
    if not (capturing and before):
        return
    mesh, last = cx.stage(stages.MESH), before[-1]
    for stage in capturing:
        if mesh:
            rule, other = MESH_XFB, mesh
            problem = "a pipeline with a mesh shader has no transform feedback"
        elif stage is last:
            continue
        elif last in capturing:
            rule, other, problem = SEVERAL_XFB, last, f"so has {last}"
        else:
            rule, other, problem = EARLY_XFB, last, f"the last stage before rasterization is {last}"
        message = f"{stage.entry} has the Xfb execution mode, but {problem}"
        subject = Remark(stage, stage.entry.modes[ExecutionMode.Xfb], message)
        notes = [] if other is stage else [declared_here(other)]
        cx.report(rule, subject, cause="Xfb", notes=notes)


@checks_pipeline
def capabilities_have_their_features(cx: PipelineContext) -> None:
    for stage in cx.graphics:
        if stage.entry.model in stages.GEOMETRY and stage.module.has(Capability.GeometryStreams):
            _need(cx, stage, STREAMS, "GeometryStreams", "geometryStreams")
        if stage.module.has(Capability.ShaderEnqueueAMDX):
            _need(cx, stage, ENQUEUE, "ShaderEnqueueAMDX", "shaderMeshEnqueue")


def _need(cx: PipelineContext, stage: Stage, rule: Rule, capability: str, feature: str) -> None:
    if cx.device and not cx.has_feature(feature):
        message = (
            f"{stage.entry} has the capability {capability}, which needs the feature {feature}"
        )
        cx.report(
            rule, at_entry(stage, message), cause=feature, help=how_to_get(cx.device, feature)
        )


@checks_pipeline
def shading_rate_suits_the_viewports(cx: PipelineContext) -> None:
    for stage in cx.graphics:
        rates = stage.writes(BuiltIn.PrimitiveShadingRateKHR)
        if not (rates and cx.device) or cx.device.limits.get(_WITH_VIEWPORTS):
            continue
        for rule, name in ((RATE_AND_INDEX, "ViewportIndex"), (RATE_AND_MASK, "ViewportMaskNV")):
            for write in stage.writes(getattr(BuiltIn, name))[:1]:
                message = (
                    f"{stage.entry} writes both PrimitiveShadingRateKHR and {name}, "
                    f"which needs the property {_WITH_VIEWPORTS}"
                )
                cx.report(
                    rule,
                    Remark(stage, rates[0], message),
                    cause=_WITH_VIEWPORTS,
                    notes=[Remark(stage, write, f"{name} is written here")],
                    help=how_to_get(cx.device, f"{_WITH_VIEWPORTS}="),
                )
