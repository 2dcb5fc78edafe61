"""The JSON of an archive's entries, as far as the checks read it. The names are Vulkan's."""

from __future__ import annotations

from typing import Annotated, Final

import msgspec
from msgspec import Meta, Struct

from spvguard.inputs.captures import container
from spvguard.inputs.captures.container import ArchiveEntry, DamageError

NULL: Final = "0" * 16

_Number = Annotated[int, Meta(ge=0)]
_Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]


class _Record(Struct, rename="camel"):
    pass


class Chained(_Record):
    """Any structure of a pNext chain. Its sType says which members it has."""

    s_type: int
    flags: int = 0
    libraries: list[_Hash] = []
    required_subgroup_size: _Number = 0
    custom_resolve: int = 0
    color_attachment_formats: list[int] = []
    color_attachment_locations: list[_Number] | None = None
    color_write_enables: list[int] | None = None


class _Extensible(_Record):
    p_next: list[Chained] = []

    def chained(self, s_type: int) -> Chained | None:
        return next((found for found in self.p_next if found.s_type == s_type), None)


class ModuleInfo(_Record):
    code_size: _Number
    varint_offset: _Number = 0
    varint_size: _Number = 0
    #: Old writers store the words here instead.
    code: bytes | None = None


class _Binding(_Record):
    binding: _Number
    descriptor_type: int
    descriptor_count: _Number
    stage_flags: _Number


class SetLayoutInfo(_Record):
    flags: int = 0
    bindings: list[_Binding] = []


class _Range(_Record):
    stage_flags: _Number
    offset: _Number
    size: _Number


class LayoutInfo(_Record):
    flags: int = 0
    set_layouts: list[_Hash] = []
    push_constant_ranges: list[_Range] = []


class _Attachment(_Record):
    format: int


class _Reference(_Record):
    attachment: _Number


class _Subpass(_Record):
    color_attachments: list[_Reference] = []


class RenderPassInfo(_Record):
    attachments: list[_Attachment] = []
    subpasses: list[_Subpass] = []


class _MapEntry(_Record):
    constant_id: _Number = msgspec.field(name="constantID")
    offset: _Number
    size: _Number


class SpecializationInfo(_Record):
    data: bytes = b""
    map_entries: list[_MapEntry] = []


class StageInfo(_Extensible, kw_only=True):
    stage: _Number
    module: _Hash
    name: str
    flags: int = 0
    specialization_info: SpecializationInfo | None = None


class _Attribute(_Record):
    location: _Number
    format: int


class _VertexInput(_Record):
    attributes: list[_Attribute] = []


class _InputAssembly(_Record):
    topology: _Number


class _Rasterization(_Record):
    rasterizer_discard_enable: int = 0


class BlendInfo(_Record):
    blend_enable: int = 0
    color_write_mask: int = 0
    src_color_blend_factor: int = 0
    dst_color_blend_factor: int = 0
    src_alpha_blend_factor: int = 0
    dst_alpha_blend_factor: int = 0


class _ColorBlend(_Extensible):
    attachments: list[BlendInfo] = []


class _Dynamic(_Record):
    dynamic_state: list[int] = []


class _Libraries(_Record):
    libraries: list[_Hash] = []


class PipelineInfo(_Extensible, kw_only=True):
    """Of a graphics, compute or ray tracing pipeline."""

    layout: _Hash
    flags: int = 0
    stage: StageInfo | None = None
    stages: list[StageInfo] = []
    library_info: _Libraries | None = None
    render_pass: _Hash = NULL
    subpass: _Number = 0
    vertex_input_state: _VertexInput | None = None
    input_assembly_state: _InputAssembly | None = None
    rasterization_state: _Rasterization | None = None
    color_blend_state: _ColorBlend | None = None
    dynamic_state: _Dynamic | None = None

    def is_dynamic(self, *states: int) -> bool:
        dynamic = self.dynamic_state.dynamic_state if self.dynamic_state else []
        return any(state in dynamic for state in states)


Record = ModuleInfo | SetLayoutInfo | LayoutInfo | RenderPassInfo | PipelineInfo


class _Document(_Record):
    shader_modules: dict[str, ModuleInfo] = {}
    set_layouts: dict[str, SetLayoutInfo] = {}
    pipeline_layouts: dict[str, LayoutInfo] = {}
    render_passes: dict[str, RenderPassInfo] = {}
    render_passes2: dict[str, RenderPassInfo] = {}
    graphics_pipelines: dict[str, PipelineInfo] = {}
    compute_pipelines: dict[str, PipelineInfo] = {}
    raytracing_pipelines: dict[str, PipelineInfo] = {}


_DECODER: Final = msgspec.json.Decoder(_Document)
_SECTIONS: Final = {
    container.MODULE: ("shader_modules",),
    container.SET_LAYOUT: ("set_layouts",),
    container.PIPELINE_LAYOUT: ("pipeline_layouts",),
    container.RENDER_PASS: ("render_passes", "render_passes2"),
    container.GRAPHICS: ("graphics_pipelines",),
    container.COMPUTE: ("compute_pipelines",),
    container.RAY_TRACING: ("raytracing_pipelines",),
}


def parse(entry: ArchiveEntry, text: bytes) -> Record | None:
    """None for a kind of entry that no check reads. Raises DamageError."""
    try:
        document = _DECODER.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as problem:
        raise DamageError(f"its JSON cannot be read ({problem})") from None
    for section in _SECTIONS.get(entry.tag, ()):
        found: Record | None = getattr(document, section).get(entry.hash)
        if found is not None:
            return found
    if entry.tag in _SECTIONS or document != _Document():
        raise DamageError("its JSON describes another object than its header names")
    return None
