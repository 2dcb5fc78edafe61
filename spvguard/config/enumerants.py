"""Vulkan's enumerants as a config may spell them: `point_list` or VK_PRIMITIVE_TOPOLOGY_POINT_LIST.

Each function raises SetupError for a name that it does not know.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Final

from spvguard.model import vulkan_enums
from spvguard.model.application import VertexFormat
from spvguard.model.errors import SetupError, nearest

STAGES: Final = tuple(vulkan_enums.STAGES.values())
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
DESCRIPTOR_TYPES: Final = tuple(dict.fromkeys(vulkan_enums.DESCRIPTOR_TYPES.values()))
_VERTEX_FORMATS: Final = {format.name: format for format in vulkan_enums.FORMATS.values()}
#: A view of an image with depth and stencil gives floats or integers, depending on its aspect.
_DEPTH_FORMATS: Final = {
    "D16_UNORM": "float", "X8_D24_UNORM_PACK32": "float", "D32_SFLOAT": "float", "S8_UINT": "uint",
    "D16_UNORM_S8_UINT": "", "D24_UNORM_S8_UINT": "", "D32_SFLOAT_S8_UINT": "",
}  # fmt: skip
_COMPRESSED_OR_PLANAR: Final = (
    r"(BC[1-7]H?|ETC2|EAC|ASTC|PVRTC[12])_\w+_BLOCK|\w+_4[024][024]_UNORM\w*"
)
_VIEW_TYPES: Final = ("1d", "2d", "3d", "cube", "1d_array", "2d_array", "cube_array")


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
    return _known("topology", text, _bare(text, "primitive_topology"), vulkan_enums.TOPOLOGIES)


def vertex_format(text: str) -> VertexFormat:
    name = _known("vertex format", text, _bare(text, "format").upper(), _VERTEX_FORMATS)
    return _VERTEX_FORMATS[name]


def attachment_format(text: str) -> VertexFormat:
    name = _known("colour format", text, _bare(text, "format").upper(), _VERTEX_FORMATS)
    return _VERTEX_FORMATS[name]


def image_format(text: str) -> VertexFormat:
    name = _bare(text, "format").upper()
    if re.fullmatch(_COMPRESSED_OR_PLANAR, name):
        return VertexFormat(name, "float", 4, False)
    _known("image format", text, name, [*_VERTEX_FORMATS, *_DEPTH_FORMATS])
    return _VERTEX_FORMATS.get(name) or VertexFormat(name, _DEPTH_FORMATS[name], 1, False)


def view_type(text: str) -> str:
    return _known("view type", text, _bare(text, "image_view_type"), _VIEW_TYPES)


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
