"""Each kind of descriptor, indexed non-uniformly with and without its capability."""

TEMPLATE = """\
; case declared missing: --target-env vulkan1.3
OpCapability Shader OpCapability ShaderNonUniform OpCapability InputAttachment
OpCapability ImageBuffer OpCapability InputAttachmentArrayDynamicIndexing
OpCapability UniformTexelBufferArrayDynamicIndexing
OpCapability StorageTexelBufferArrayDynamicIndexing
OpCapability UniformBufferArrayDynamicIndexing OpCapability StorageBufferArrayDynamicIndexing
OpCapability SampledImageArrayDynamicIndexing OpCapability StorageImageArrayDynamicIndexing
[declared] OpCapability {kind}ArrayNonUniformIndexing
OpMemoryModel Logical GLSL450
@entry Fragment %input %array
OpDecorate %input Location 0 OpDecorate %operand NonUniform
OpDecorate %array DescriptorSet 0 OpDecorate %array Binding 0 {decorations}
@types
%resource = {type}
@types
%input = OpVariable %ptr_Input_f32 Input
%array = OpVariable %ptr_{storage}_arr4_resource {storage}
@main
%x = OpLoad %f32 %input
%index = OpConvertFToU %u32 %x
{access} ; expect[missing]: {vuid}
@end
"""


def buffer(kind, vuid, storage):
    return TEMPLATE.format(
        kind=kind,
        vuid=vuid,
        storage=storage,
        decorations="OpDecorate %resource Block OpMemberDecorate %resource 0 Offset 0",
        type="OpTypeStruct %f32",
        access=f"%operand = OpAccessChain %ptr_{storage}_f32 %array %index %u32_0\n"
        "%value = OpLoad %f32 %operand",
    )


def image(kind, vuid, shape, read, decorations=""):
    return TEMPLATE.format(
        kind=kind,
        vuid=vuid,
        storage="UniformConstant",
        decorations=decorations,
        type=f"OpTypeImage %f32 {shape}",
        access="%chosen = OpAccessChain %ptr_UniformConstant_resource %array %index\n"
        "%operand = OpLoad %resource %chosen\n"
        f"%value = {read} %v4f32 %operand {'%i32_0' if 'Buffer' in shape else '%null_v2i32'}",
    )


FILES = {
    "uniform_buffer": buffer("UniformBuffer", "10134", "Uniform"),
    "sampled_image": image("SampledImage", "10135", "2D 0 0 0 1 Unknown", "OpImageFetch"),
    "storage_buffer": buffer("StorageBuffer", "10136", "StorageBuffer"),
    "storage_image": image("StorageImage", "10137", "2D 0 0 0 2 Rgba8", "OpImageRead"),
    "input_attachment": image(
        "InputAttachment",
        "10138",
        "SubpassData 0 0 0 2 Unknown",
        "OpImageRead",
        "OpDecorate %array InputAttachmentIndex 0",
    ),
    "uniform_texels": image(
        "UniformTexelBuffer", "10139", "Buffer 0 0 0 1 Unknown", "OpImageFetch"
    ),
    "storage_texels": image("StorageTexelBuffer", "10140", "Buffer 0 0 0 2 Rgba8", "OpImageRead"),
}
