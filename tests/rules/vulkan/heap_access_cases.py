"""Each kind of descriptor, read from the right and the wrong heap and offset."""

TEMPLATE = """
; case good any_index unreachable bad {wrong_case}: --target-env vulkan1.3 {layout}
OpCapability Shader
OpCapability DescriptorHeapEXT
OpCapability RayQueryKHR
OpCapability TensorsARM
OpExtension "SPV_EXT_descriptor_heap"
OpExtension "SPV_KHR_untyped_pointers"
OpExtension "SPV_KHR_ray_query"
OpExtension "SPV_ARM_tensors"
OpMemoryModel Logical GLSL450
@entry GLCompute %samplers %resources
OpDecorate %samplers BuiltIn SamplerHeapEXT
OpDecorate %resources BuiltIn ResourceHeapEXT
OpDecorate %rta_u32 ArrayStride 4
@types
%descriptor = {type}
%in_heap = OpTypeUntypedPointerKHR UniformConstant
%in_image = OpTypeUntypedPointerKHR Image
%in_buffer = OpTypeUntypedPointerKHR Uniform
%samplers = OpUntypedVariableKHR %in_heap UniformConstant
%resources = OpUntypedVariableKHR %in_heap UniformConstant
@main
[good] %place = OpUntypedAccessChainKHR %in_heap %rta_u32 %{heap} %u32_8
[any_index] %place = OpUntypedAccessChainKHR %in_heap %rta_u32 %{heap} %undef_u32
[bad unreachable] %place = OpUntypedAccessChainKHR %in_heap %rta_u32 %{heap} %u32_9
{wrong_place}
[unreachable] OpReturn %never = OpLabel
%read = {read} ; expect[bad]: {misaligned} {wrong_finding}
@end
"""

IMAGE = "OpTypeImage %u32 2D 0 0 0 2 R32ui"


def case(kind, type, misaligned, wrong_heap="", read="OpLoad %descriptor %place"):
    heap, other = ("samplers", "resources") if kind == "sampler" else ("resources", "samplers")
    layout = f"--{kind}-descriptor-layout 32:32"
    wrong_case = wrong_heap and "wrong_heap"
    wrong_place = wrong_heap and f"[wrong_heap] %place = OpCopyObject %in_heap %{other}"
    wrong_finding = wrong_heap and f"; expect[wrong_heap]: {wrong_heap}"
    return TEMPLATE.format(**locals())


FILES = {
    "sampler": case("sampler", "OpTypeSampler", "11348", "11336"),
    "image": case("image", IMAGE, "11349", "11337"),
    "scene": case("buffer", "OpTypeAccelerationStructureKHR", "11350", "11339"),
    "tensor": case("tensor", "OpTypeTensorARM %u32 %u32_2", "11481"),
    "texel": case(
        "image",
        IMAGE,
        "11383",
        read="OpUntypedImageTexelPointerEXT %in_image %descriptor %place %null_v2u32 %u32_0",
    ),
    "buffer": case(
        "buffer",
        "OpTypeBufferEXT Uniform",
        "11384",
        "heap-buffer",
        read="OpBufferPointerEXT %in_buffer %place",
    ),
}
