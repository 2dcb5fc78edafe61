"""Vulkan's enumerants by their numbers, under the names that a config gives them."""

from itertools import product
from typing import Final

from spvguard.model.application import VertexFormat

#: By the bit in VkShaderStageFlags.
STAGES: Final = {
    0x1: "vertex", 0x2: "tessellation_control", 0x4: "tessellation_evaluation", 0x8: "geometry",
    0x10: "fragment", 0x20: "compute", 0x40: "task", 0x80: "mesh", 0x100: "raygen",
    0x1000: "intersection", 0x200: "any_hit", 0x400: "closest_hit", 0x800: "miss",
    0x2000: "callable",
}  # fmt: skip
DESCRIPTOR_TYPES: Final = {
    0: "sampler", 1: "combined_image_sampler", 2: "sampled_image", 3: "storage_image",
    4: "uniform_texel_buffer", 5: "storage_texel_buffer", 6: "uniform_buffer", 7: "storage_buffer",
    8: "uniform_buffer_dynamic", 9: "storage_buffer_dynamic", 10: "input_attachment",
    1000138000: "inline_uniform_block", 1000150000: "acceleration_structure",
    1000165000: "acceleration_structure", 1000570000: "partitioned_acceleration_structure",
    1000440000: "sample_weight_image", 1000440001: "block_match_image", 1000460000: "tensor",
    1000351000: "mutable",
}  # fmt: skip
TOPOLOGIES: Final = (
    "point_list", "line_list", "line_strip", "triangle_list", "triangle_strip", "triangle_fan",
    "line_list_with_adjacency", "line_strip_with_adjacency", "triangle_list_with_adjacency",
    "triangle_strip_with_adjacency", "patch_list",
)  # fmt: skip

_FIXED_POINT: Final = "UNORM SNORM USCALED SSCALED UINT SINT"
#: Runs of uncompressed colour formats: the first's number, components, numeric formats and ending.
_FORMAT_RUNS: Final = (
    (1, "R4G4", "UNORM", "_PACK8"),
    (2, "R4G4B4A4 B4G4R4A4 R5G6B5 B5G6R5 R5G5B5A1 B5G5R5A1 A1R5G5B5", "UNORM", "_PACK16"),
    (9, "R8 R8G8 R8G8B8 B8G8R8 R8G8B8A8 B8G8R8A8", f"{_FIXED_POINT} SRGB", ""),
    (51, "A8B8G8R8", f"{_FIXED_POINT} SRGB", "_PACK32"),
    (58, "A2R10G10B10 A2B10G10R10", _FIXED_POINT, "_PACK32"),
    (70, "R16 R16G16 R16G16B16 R16G16B16A16", f"{_FIXED_POINT} SFLOAT", ""),
    (98, "R32 R32G32 R32G32B32 R32G32B32A32", "UINT SINT SFLOAT", ""),
    (110, "R64 R64G64 R64G64B64 R64G64B64A64", "UINT SINT SFLOAT", ""),
    (122, "B10G11R11 E5B9G9R9", "UFLOAT", "_PACK32"),
    (1000340000, "A4R4G4B4 A4B4G4R4", "UNORM", "_PACK16"),
    (1000470000, "A1B5G5R5", "UNORM", "_PACK16"),
    (1000470001, "A8", "UNORM", ""),
)
FORMATS: Final = {
    number: VertexFormat(
        name=f"{layout}_{numeric}{ending}",
        numeric_type={"UINT": "uint", "SINT": "int"}.get(numeric, "float"),
        components=sum(map(layout.count, "RGBA")),
        is_64_bit="64" in layout,
    )
    for first, layouts, numerics, ending in _FORMAT_RUNS
    for number, (layout, numeric) in enumerate(product(layouts.split(), numerics.split()), first)
}
