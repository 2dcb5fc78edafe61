"""Each block is checked under every layout, and lists those that it fails."""

LAYOUTS = {
    "std140": ("Uniform", "vulkan1.0"),
    "std430": ("PushConstant", "vulkan1.0"),
    "relaxed140": ("Uniform", "vulkan1.1"),
    "relaxed430": ("StorageBuffer", "vulkan1.1"),
    "standard": ("Uniform", "vulkan1.1 --uniform-buffer-standard-layout"),
    "scalar": ("Uniform", "vulkan1.1 --scalar-block-layout"),
    "skip": ("Uniform", "vulkan1.1 --skip-block-layout"),
}
EXTENDED = "std140 relaxed140"
UNRELAXED = "std140 std430"
RELAXED = "relaxed140 relaxed430 standard"
NOT_SCALAR = f"{UNRELAXED} {RELAXED}"
ALL = f"{NOT_SCALAR} scalar"


def block(members, offsets, expect="", decorations="", types=""):
    headers = [f"; case {name}: --target-env {flags}" for name, (_, flags) in LAYOUTS.items()]
    variables = [
        f"[{name}] %buffer = OpVariable %ptr_{storage}_block {storage}"
        for name, (storage, _) in LAYOUTS.items()
    ]
    placed = [f"OpMemberDecorate %block {n} Offset {at}" for n, at in enumerate(offsets)]
    return "\n".join(
        [
            *headers,
            "@shader",
            "@entry GLCompute",
            "[!std430] OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0",
            "OpDecorate %block Block",
            *placed,
            decorations,
            "@types",
            types,
            f"%block = OpTypeStruct {members} {expect}",
            "@types",
            *variables,
            "@main",
            "@end",
        ]
    )


def fails(layouts, rule):
    return f"; expect[{layouts}]: layout-{rule} "


def array(element, stride, expect):
    decoration = "" if stride is None else f"OpDecorate %array ArrayStride {stride}"
    return block("%array", [0], "", decoration, f"%array = OpTypeArray {element} %u32_2 {expect}")


def matrix(type, order, stride, expect=""):
    decorations = [order, stride and f"MatrixStride {stride}"]
    text = " ".join(
        f"OpMemberDecorate %block 0 {decoration}" for decoration in decorations if decoration
    )
    return block(type, [0], expect, text)


def nested(inner_members, members, offsets, expect):
    placed = "OpMemberDecorate %inner 0 Offset 0"
    return block(members, offsets, expect, placed, f"%inner = OpTypeStruct {inner_members}")


FILES = {
    "scalar_after_vec3": block("%v3f32 %f32", [0, 12]),
    "out_of_order": block("%f32 %v4f32", [16, 0]),
    "vec3_after_scalar": block("%f32 %v3f32", [0, 4], fails(UNRELAXED, "alignment")),
    "straddle": block("%v2f32", [12], fails(UNRELAXED, "alignment") + fails(RELAXED, "straddle")),
    "odd_offset": block("%f32", [2], fails(ALL, "alignment")),
    "overlap": block("%v2f32 %f32", [0, 4], fails(ALL, "overlap")),
    "no_offset": block("%f32 %f32", [0], fails(ALL, "missing")),
    "in_padding": nested("%f32", "%inner %f32", [0, 4], fails(EXTENDED, "overlap")),
    "moved_struct": nested(
        "%v2f32",
        "%inner",
        [4],
        fails("std140 std430 relaxed140", "alignment") + fails("relaxed430 standard", "unenforced"),
    ),
    "tight_floats": array("%f32", 4, fails(EXTENDED, "stride")),
    "tight_vec3s": array("%v3f32", 12, fails(NOT_SCALAR, "stride")),
    "short_stride": array("%v4f32", 8, fails(ALL, "stride")),
    "zero_stride": array("%f32", 0, fails(ALL, "stride")),
    "no_stride": array("%f32", None, fails(ALL, "missing")),
    "padded_columns": matrix("%m2v2f32", "ColMajor", 16),
    "tight_columns": matrix("%m3v2f32", "ColMajor", 8, fails(EXTENDED, "stride")),
    "short_rows": matrix("%m3v2f32", "RowMajor", 8, fails(ALL, "stride")),
    "no_order": matrix("%m2v2f32", None, 16, fails(ALL, "missing")),
    "no_matrix_stride": matrix("%m2v2f32", "ColMajor", None, fails(ALL, "missing")),
}


def heap(type, kind, vuid, capability="", extension=""):
    flags = f"--target-env vulkan1.4 --{kind}-descriptor-layout 32:32"
    return f"""; case good bad: {flags}
OpCapability Shader OpCapability DescriptorHeapEXT OpCapability UntypedPointersKHR
{capability and f'OpCapability {capability} OpExtension "{extension}"'}
OpExtension "SPV_EXT_descriptor_heap" OpExtension "SPV_KHR_untyped_pointers"
OpMemoryModel Logical GLSL450
@entry GLCompute %heap
OpDecorate %heap BuiltIn {"SamplerHeapEXT" if kind == "sampler" else "ResourceHeapEXT"}
[good] OpMemberDecorate %entry 0 Offset 64
[bad] OpMemberDecorate %entry 0 Offset 16
@types
%descriptor = {type}
%entry = OpTypeStruct %descriptor ; expect[bad]: {vuid}
%pointer = OpTypeUntypedPointerKHR UniformConstant
%heap = OpUntypedVariableKHR %pointer UniformConstant
@main
%first = OpUntypedAccessChainKHR %pointer %entry %heap %u32_0
@end"""


FILES |= {
    "heap_sampler": heap("OpTypeSampler", "sampler", "11476"),
    "heap_image": heap("OpTypeImage %f32 2D 0 0 0 1 Unknown", "image", "11477"),
    "heap_buffer": heap("OpTypeBufferEXT StorageBuffer", "buffer", "11478"),
    "heap_acceleration_structure": heap(
        "OpTypeAccelerationStructureKHR", "buffer", "11479", "RayQueryKHR", "SPV_KHR_ray_query"
    ),
    "heap_tensor": heap(
        "OpTypeTensorARM %f32 %u32_2", "tensor", "11480", "TensorsARM", "SPV_ARM_tensors"
    ),
}
