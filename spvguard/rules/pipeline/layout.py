"""Each stage against the layout of its pipeline, and that layout against those of libraries."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.engine.registry import checks_pipeline
from spvguard.model.application import PipelineLayout
from spvguard.rules.application.images import image_faults
from spvguard.rules.application.layout_limits import layout_limits
from spvguard.rules.application.layouts import layout_faults, limit_faults
from spvguard.rules.pipeline.context import PIPELINE_STATE, PipelineContext, at_entry

LIBRARY_LAYOUT: Final = PIPELINE_STATE.rule(
    "pipeline-library-layout",
    "A pipeline that is linked from libraries without independent sets has a layout that is "
    "compatible with theirs.",
    vuid="07827",
    fix="Pass the layout of the libraries when you link them.",
)


@checks_pipeline
def stages_fit_the_layout(cx: PipelineContext) -> None:
    layout = cx.pipeline.layout
    if layout is None:
        return
    for stage in cx.stages:
        if layout == stage.application.layout:
            continue  # The check of the module alone reports these faults.
        cx.adopt(stage, layout_faults(stage.module, stage.entry, layout))
        cx.adopt(stage, image_faults(stage.module, stage.entry, layout))
        if cx.device:
            cx.adopt(stage, limit_faults(stage.entry, layout, cx.device))


@checks_pipeline
def captured_layout_fits_the_device(cx: PipelineContext) -> None:
    kinds = [STAGE_OF.get(stage.entry.model, "") for stage in cx.stages]
    for position, rule, what, limit in layout_limits(cx.pipeline.layout, kinds):
        if cx.device and not limit.is_met(cx.device, cx.vulkan_version):
            message = f"{what}, so {limit.key} must be at least {limit.amount}"
            subject, help = at_entry(cx.stages[position], message), limit.shortfall(cx.device)
            cx.report(rule, subject, cause=limit.cause, help=help, amount=limit.amount)


@checks_pipeline
def link_keeps_the_layout_of_its_libraries(cx: PipelineContext) -> None:
    link = cx.pipeline.link
    for theirs in link.library_layouts if link else ():
        if link and (problem := _difference(link.layout, theirs)):
            stage = cx.stages[0]
            message = f"{stage.entry} is linked from libraries with the layout '{theirs.name}', but"
            subject = at_entry(stage, f"{message} {problem}")
            cx.report(LIBRARY_LAYOUT, subject, cause="the layout of the link")
            return


def _difference(ours: PipelineLayout | None, theirs: PipelineLayout) -> str:
    """The link may add sets after those of a library."""
    if ours is None:
        return "the link has no layout"
    if ours.push_constants != theirs.push_constants:
        return f"the link's layout '{ours.name}' has other push-constant ranges"
    last = max((binding.set for binding in theirs.bindings), default=-1)
    shared = {binding for binding in ours.bindings if binding.set <= last}
    if differing := shared.symmetric_difference(theirs.bindings):
        first = min(binding.set for binding in differing)
        return f"the link's layout '{ours.name}' differs in set {first}"
    return ""
