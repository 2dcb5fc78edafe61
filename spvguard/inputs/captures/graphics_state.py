"""The fixed-function state of a captured graphics pipeline."""

from __future__ import annotations

from typing import Final

from spvguard.inputs.captures import container
from spvguard.inputs.captures.archive import CaptureArchive
from spvguard.inputs.captures.container import DamageError
from spvguard.inputs.captures.records import NULL, BlendInfo, PipelineInfo, RenderPassInfo
from spvguard.model.application import VertexFormat
from spvguard.model.pipeline import Pipeline
from spvguard.model.vulkan_enums import FORMATS, TOPOLOGIES

# VkDynamicState.
_TOPOLOGY: Final = 1000267002
_VERTEX_INPUT: Final = 1000352000
_DISCARD: Final = 1000377001
_WRITE_ENABLE: Final = 1000381000
_BLEND_ENABLE: Final = 1000455010
_BLEND_EQUATION: Final = 1000455011
_WRITE_MASK: Final = 1000455012
# VkStructureType.
_RENDERING: Final = 1000044002
_ATTACHMENT_LOCATIONS: Final = 1000232001
_COLOR_WRITE: Final = 1000381001
_CUSTOM_RESOLVE: Final = 1000628002

_UNUSED: Final = 0xFFFFFFFF
_SECOND_SOURCE_FACTORS: Final = range(15, 19)


def with_vertex_input(pipeline: Pipeline, info: PipelineInfo) -> Pipeline:
    assembly, inputs = info.input_assembly_state, info.vertex_input_state
    if assembly and assembly.topology < len(TOPOLOGIES):
        pipeline = pipeline._replace(
            topology=TOPOLOGIES[assembly.topology], has_dynamic_topology=info.is_dynamic(_TOPOLOGY)
        )
    if inputs and not info.is_dynamic(_VERTEX_INPUT):
        formats = {given.location: _format(given.format) for given in inputs.attributes}
        pipeline = pipeline._replace(vertex_inputs=formats)
    return pipeline


def discards_primitives(info: PipelineInfo) -> bool:
    state = info.rasterization_state
    return bool(state and state.rasterizer_discard_enable) and not info.is_dynamic(_DISCARD)


def with_fragment_output(
    pipeline: Pipeline, info: PipelineInfo, archive: CaptureArchive
) -> Pipeline:
    """Raises DamageError."""
    blends = info.color_blend_state.attachments if info.color_blend_state else []
    formats = _attachment_formats(info, archive)
    if not info.is_dynamic(_BLEND_ENABLE, _BLEND_EQUATION):
        is_dual = any(map(_reads_second_source, blends[: len(formats)]))
        pipeline = pipeline._replace(dual_source_blend=is_dual)
    remapping = info.chained(_ATTACHMENT_LOCATIONS) if info.render_pass == NULL else None
    locations = (remapping and remapping.color_attachment_locations) or range(len(formats))
    masked = _masked(info, blends)
    attachments = {
        location: _format(format)
        for index, (location, format) in enumerate(zip(locations, formats, strict=False))
        if format and location != _UNUSED and index not in masked
    }
    may_mask = info.is_dynamic(_WRITE_MASK, _WRITE_ENABLE)
    return pipeline._replace(color_attachments=attachments, has_dynamic_write_masks=may_mask)


def _format(number: int) -> VertexFormat:
    return FORMATS.get(number) or VertexFormat(f"format {number}", "", 4, False)


def _reads_second_source(blend: BlendInfo) -> bool:
    factors = (
        blend.src_color_blend_factor,
        blend.dst_color_blend_factor,
        blend.src_alpha_blend_factor,
        blend.dst_alpha_blend_factor,
    )
    return bool(blend.blend_enable) and any(factor in _SECOND_SOURCE_FACTORS for factor in factors)


def _masked(info: PipelineInfo, blends: list[BlendInfo]) -> set[int]:
    """The attachments to which nothing can be written."""
    found = set()
    if not info.is_dynamic(_WRITE_MASK):
        found = {index for index, blend in enumerate(blends) if not blend.color_write_mask}
    switches = info.color_blend_state.chained(_COLOR_WRITE) if info.color_blend_state else None
    if switches and not info.is_dynamic(_WRITE_ENABLE):
        found |= {index for index, on in enumerate(switches.color_write_enables or ()) if not on}
    return found


def _attachment_formats(info: PipelineInfo, archive: CaptureArchive) -> list[int]:
    """0 for an attachment that is unused."""
    if info.render_pass == NULL:
        resolve = info.chained(_CUSTOM_RESOLVE)
        rendering = resolve if resolve and resolve.custom_resolve else info.chained(_RENDERING)
        return rendering.color_attachment_formats if rendering else []
    render_pass = archive.find(container.RENDER_PASS, info.render_pass, RenderPassInfo)
    if render_pass is None:
        return []
    try:
        return [
            0 if used.attachment == _UNUSED else render_pass.attachments[used.attachment].format
            for used in render_pass.subpasses[info.subpass].color_attachments
        ]
    except IndexError:
        raise DamageError("its render pass lacks the subpass or an attachment") from None
