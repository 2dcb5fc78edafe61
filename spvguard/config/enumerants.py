"""Vulkan's enumerants as a config may spell them: `point_list` or VK_PRIMITIVE_TOPOLOGY_POINT_LIST.

Each function raises SetupError for a name that it does not know.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import Final

from spvguard.model.application import VertexFormat
from spvguard.model.errors import SetupError, nearest

STAGES: Final = (
    "vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment", "compute",
    "task", "mesh", "raygen", "intersection", "any_hit", "closest_hit", "miss", "callable",
)  # fmt: skip
#: The suffixes of GLSL files, and the words of HLSL.
_STAGE_SYNONYMS: Final = {
    "vert": "vertex", "tesc": "tessellation_control", "hull": "tessellation_control",
    "tese": "tessellation_evaluation", "domain": "tessellation_evaluation", "geom": "geometry",
    "frag": "fragment", "pixel": "fragment", "comp": "compute", "amplification": "task",
    "rgen": "raygen", "rint": "intersection", "rahit": "any_hit", "rchit": "closest_hit",
    "rmiss": "miss", "rcall": "callable",
}  # fmt: skip
_STAGE_GROUPS: Final = {
    "all": STAGES,
    "all_graphics": (
        "vertex",
        "tessellation_control",
        "tessellation_evaluation",
        "geometry",
        "fragment",
    ),
}
DESCRIPTOR_TYPES: Final = (
    "sampler", "combined_image_sampler", "sampled_image", "storage_image", "uniform_texel_buffer",
    "storage_texel_buffer", "uniform_buffer", "storage_buffer", "uniform_buffer_dynamic",
    "storage_buffer_dynamic", "input_attachment", "inline_uniform_block", "acceleration_structure",
    "partitioned_acceleration_structure", "sample_weight_image", "block_match_image", "tensor",
    "mutable",
)  # fmt: skip
_TOPOLOGIES: Final = (
    "point_list", "line_list", "line_strip", "triangle_list", "triangle_strip", "triangle_fan",
    "line_list_with_adjacency", "line_strip_with_adjacency", "triangle_list_with_adjacency",
    "triangle_strip_with_adjacency", "patch_list",
)  # fmt: skip

_FIXED_POINT: Final = "UNORM SNORM USCALED SSCALED UINT SINT"
#: The uncompressed colour formats: their components, numeric formats and ending.
_FORMAT_FAMILIES: Final = (
    ("R8 R8G8 R8G8B8 B8G8R8 R8G8B8A8 B8G8R8A8", f"{_FIXED_POINT} SRGB", ""),
    ("A8", "UNORM", ""),
    ("R16 R16G16 R16G16B16 R16G16B16A16", f"{_FIXED_POINT} SFLOAT", ""),
    ("R32 R32G32 R32G32B32 R32G32B32A32", "UINT SINT SFLOAT", ""),
    ("R64 R64G64 R64G64B64 R64G64B64A64", "UINT SINT SFLOAT", ""),
    ("R4G4", "UNORM", "_PACK8"),
    ("R4G4B4A4 B4G4R4A4 A4R4G4B4 A4B4G4R4 R5G6B5 B5G6R5", "UNORM", "_PACK16"),
    ("R5G5B5A1 B5G5R5A1 A1R5G5B5 A1B5G5R5", "UNORM", "_PACK16"),
    ("A8B8G8R8", f"{_FIXED_POINT} SRGB", "_PACK32"),
    ("A2R10G10B10 A2B10G10R10", _FIXED_POINT, "_PACK32"),
    ("B10G11R11 E5B9G9R9", "UFLOAT", "_PACK32"),
)


def _all_vertex_formats() -> Iterator[VertexFormat]:
    for layouts, numeric_formats, ending in _FORMAT_FAMILIES:
        for layout, numeric in product(layouts.split(), numeric_formats.split()):
            yield VertexFormat(
                name=f"{layout}_{numeric}{ending}",
                numeric_type={"UINT": "uint", "SINT": "int"}.get(numeric, "float"),
                components=sum(map(layout.count, "RGBA")),
                is_64_bit="64" in layout,
            )


_VERTEX_FORMATS: Final = {format.name: format for format in _all_vertex_formats()}


def stage(text: str) -> str:
    return _stage(text, ())


def stages(texts: Iterable[str]) -> tuple[str, ...]:
    names = [_stage(text, _STAGE_GROUPS) for text in texts]
    return tuple(
        dict.fromkeys(stage for name in names for stage in _STAGE_GROUPS.get(name, [name]))
    )


def descriptor_type(text: str) -> str:
    return _known("descriptor type", text, _bare(text, "descriptor_type"), DESCRIPTOR_TYPES)


def topology(text: str) -> str:
    return _known("topology", text, _bare(text, "primitive_topology"), _TOPOLOGIES)


def vertex_format(text: str) -> VertexFormat:
    name = _known("vertex format", text, _bare(text, "format").upper(), _VERTEX_FORMATS)
    return _VERTEX_FORMATS[name]


def _stage(text: str, groups: Collection[str]) -> str:
    name = _bare(text, "shader_stage").removesuffix("_bit")
    return _known("stage", text, _STAGE_SYNONYMS.get(name, name), [*STAGES, *groups])


def _bare(text: str, prefix: str) -> str:
    name = text.strip().lower().replace("-", "_").removeprefix(f"vk_{prefix}_")
    return re.sub(r"_(khr|ext|nv|arm|qcom|valve)$", "", name)


def _known(kind: str, text: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise SetupError(f"unknown {kind} '{text}'{nearest(name, known)}")
    return name
