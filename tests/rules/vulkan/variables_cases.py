"""A variable that is valid in Vulkan, paired with the nearest invalid one."""

TEMPLATE = """
; case good bad: --target-env vulkan1.4
OpCapability Shader
{capabilities}
OpMemoryModel Logical GLSL450
@entry Fragment
{decorations}
@types
{types}
@types
[good] %variable = {good}
[bad] %variable = {bad} ; expect: {finding}
@main
@end
"""

BOUND = "OpDecorate %variable DescriptorSet 0 OpDecorate %variable Binding 0"
BLOCK = "OpDecorate %block Block OpMemberDecorate %block 0 Offset 0"
STRUCT = "%block = OpTypeStruct %u32"
SAMPLER = "%sampler = OpTypeSampler"
HEAPS = (
    'OpCapability DescriptorHeapEXT OpExtension "SPV_EXT_descriptor_heap" '
    'OpExtension "SPV_KHR_untyped_pointers"'
)
IMAGES = (
    "%flat = OpTypeImage %f32 2D 0 0 0 2 Rgba8 "
    "%tile = OpTypeImage %f32 TileImageDataEXT 0 0 0 2 Unknown"
)


def declaration(text):
    storage, held, *initializer = text.split()
    if storage == "untyped":
        return " ".join(["OpUntypedVariableKHR %untyped", held, *initializer])
    return " ".join([f"OpVariable %ptr_{storage}_{held}", storage, *initializer])


def case(finding, good, bad, types="", decorations="", capabilities=""):
    good, bad = declaration(good), declaration(bad)
    return TEMPLATE.format(**locals())


FILES = {
    "handle": case(
        "04655", "UniformConstant arr2_sampler", "UniformConstant arr2_arr2_sampler", SAMPLER, BOUND
    ),
    "buffer": case("06807", "Uniform arr2_block", "Uniform u32", STRUCT, f"{BLOCK} {BOUND}"),
    "push_constant": case("06808", "PushConstant block", "PushConstant arr2_block", STRUCT, BLOCK),
    "initializer": case(
        "04651", "Output u32 %u32_1", "PushConstant block %null_block", STRUCT, BLOCK
    ),
    "workgroup_initializer": case("04734", "Workgroup u32 %null_u32", "Workgroup u32 %u32_1"),
    "bool": case("07290", "Private v2bool", "Input v2bool"),
    "runtime_array": case("04680", "Workgroup arr2_u32", "Workgroup rta_u32"),
    "runtime_descriptors": case(
        "04680",
        "UniformConstant rta_sampler",
        "UniformConstant rta_sampler",
        SAMPLER,
        BOUND,
        "[good] OpCapability RuntimeDescriptorArray",
    ),
    "invariant": case(
        "04677",
        "Output block",
        "Private block",
        STRUCT,
        "OpMemberDecorate %block 0 Invariant",
    ),
    "long_vector": case(
        "12297",
        "Private arr2_v5f32",
        "Output arr2_v5f32",
        capabilities='OpCapability LongVectorEXT OpExtension "SPV_EXT_long_vector"',
    ),
    "tile_image": case(
        "08724",
        "TileImageEXT tile",
        "TileImageEXT flat",
        IMAGES,
        "OpDecorate %variable Location 0",
        'OpCapability TileImageColorReadAccessEXT OpExtension "SPV_EXT_shader_tile_image"',
    ),
    "untyped": case(
        "11167",
        "untyped StorageBuffer %block",
        "untyped StorageBuffer",
        f"{STRUCT} %untyped = OpTypeUntypedPointerKHR StorageBuffer",
        f"{BLOCK} {BOUND}",
        HEAPS,
    ),
    "untyped_constant": case(
        "11347",
        "untyped UniformConstant",
        "untyped UniformConstant",
        "%untyped = OpTypeUntypedPointerKHR UniformConstant",
        f"[good] OpDecorate %variable BuiltIn SamplerHeapEXT\n[bad] {BOUND}",
        HEAPS,
    ),
}
