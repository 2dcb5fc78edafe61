"""The outputs of the fragment shader against the colour attachments and their blending."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface.components import Part, parts_of
from spvguard.engine.registry import checks_pipeline
from spvguard.model.diagnostic import WARNING
from spvguard.rules.application.features import how_to_get
from spvguard.rules.application.numeric_types import PLURALS, numeric_type
from spvguard.rules.pipeline.context import PIPELINE_STATE, PipelineContext, Remark, at_entry
from spvguard.rules.vulkan import dual_source
from spvguard.rules.vulkan.dual_source import is_second_source, written_outputs
from spvguard.spirv import stages

OUTPUT_TYPE: Final = PIPELINE_STATE.rule(
    "pipeline-attachment",
    "A fragment output is signed for a SINT attachment, unsigned for a UINT attachment, and a "
    "float for any other.",
    severity=WARNING,
)
UNWRITTEN: Final = PIPELINE_STATE.rule(
    "pipeline-attachment-unwritten",
    "The fragment shader writes each colour attachment whose write mask is not 0.",
    fix="Write the output, or set the attachment's colorWriteMask to 0 and leave it out of "
    "color-attachments.",
    severity=WARNING,
)
NO_SECOND_SOURCE: Final = PIPELINE_STATE.rule(
    "pipeline-dual-source",
    "With dual-source blending, the fragment shader writes an output with Index 1.",
    fix="Declare the second source as layout(location = 0, index = 1), or with "
    "[[vk::location(0), vk::index(1)]] in HLSL.",
    severity=WARNING,
)
NO_FEATURE: Final = PIPELINE_STATE.rule(
    "pipeline-dual-source-feature",
    "A blend factor that reads the second source needs dualSrcBlend. Vulkan repeats this for the "
    "four factors, as 00608 to 00611.",
    vuid="00608",
    fix="Blend without a second source.",
)

_FEATURE: Final = "dualSrcBlend"


@checks_pipeline
def outputs_suit_the_attachments(cx: PipelineContext) -> None:
    attachments, fragment = cx.pipeline.color_attachments, cx.stage(stages.FRAGMENT)
    if not (attachments and fragment):
        return
    written: dict[int, list[Part]] = {}
    for output in written_outputs(fragment.module, fragment.entry):
        for part in (part for parts in parts_of(fragment.module, output) for part in parts):
            written.setdefault(part.location, []).append(part)
    for location, format in sorted(attachments.items()):
        where, theirs = f"location {location}", format.numeric_type
        if location not in written and not cx.pipeline.has_dynamic_write_masks:
            message = (
                f"{fragment.entry} writes nothing to {where}, "
                f"so the {format.name} attachment there gets undefined values"
            )
            cx.report(UNWRITTEN, at_entry(fragment, message), cause=where)
        for part in written.get(location, ()):
            if theirs and numeric_type(part.type.component) not in ("", theirs):
                message = (
                    f"the output {part} ({part.type}) takes {where}, but the attachment there is "
                    f"{format.name}, which holds {PLURALS[theirs]}"
                )
                cx.report(OUTPUT_TYPE, Remark(fragment, part.owner.variable, message), cause=where)
                break


@checks_pipeline
def dual_source_blending_has_its_sources(cx: PipelineContext) -> None:
    fragment = cx.stage(stages.FRAGMENT)
    if not (cx.pipeline.dual_source_blend and fragment):
        return
    module, entry = fragment.module, fragment.entry
    if not any(map(is_second_source, written_outputs(module, entry))):
        message = f"the pipeline blends with a second source, but {entry} writes none (Index 1)"
        cx.report(NO_SECOND_SOURCE, at_entry(fragment, message), cause="no second source")
    elif cx.device:
        cx.adopt(
            fragment, dual_source.excess_outputs(dual_source.TOO_MANY, module, entry, cx.device)
        )
    if cx.device and not cx.has_feature(_FEATURE):
        message = f"blending with a second source from {entry} needs the feature {_FEATURE}"
        help = how_to_get(cx.device, _FEATURE, instead=NO_FEATURE)
        cx.report(NO_FEATURE, at_entry(fragment, message), cause=_FEATURE, help=help)
