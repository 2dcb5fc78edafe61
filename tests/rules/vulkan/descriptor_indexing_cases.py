"""Each kind of descriptor array, indexed at run time with and without its capability."""

TEMPLATE = """
; case capable constant bad: --target-env vulkan1.3
OpCapability Shader
OpCapability InputAttachment
OpCapability ImageBuffer
[capable] OpCapability {kind}ArrayDynamicIndexing
OpMemoryModel Logical GLSL450
@entry Fragment %array %chosen
OpDecorate %array DescriptorSet 0
OpDecorate %array Binding 0
{decorations}
@types
%one = {type}
@types
%array = OpVariable %ptr_{storage}_arr4_one {storage}
%chosen = OpVariable %ptr_Private_u32 Private
[constant] %index = OpSpecConstant %u32 1
@main
[!constant] %index = OpLoad %u32 %chosen
%element = OpAccessChain %ptr_{storage}_one %array %index ; expect[bad]: {vuid}
%loaded = OpLoad %one %element
@end
"""

BLOCK = "OpTypeStruct %u32", "OpDecorate %one Block OpMemberDecorate %one 0 Offset 0"


def image(dim, sampled, decorations=""):
    return "UniformConstant", f"OpTypeImage %f32 {dim} 0 0 0 {sampled} Unknown", decorations


KINDS = {
    "UniformBuffer": ("10127", "Uniform", *BLOCK),
    "SampledImage": ("10128", *image("2D", 1)),
    "StorageBuffer": ("10129", "StorageBuffer", *BLOCK),
    "StorageImage": ("10130", *image("2D", 2)),
    "InputAttachment": (
        "10131",
        *image("SubpassData", 2, "OpDecorate %array InputAttachmentIndex 0"),
    ),
    "UniformTexelBuffer": ("10132", *image("Buffer", 1)),
    "StorageTexelBuffer": ("10133", *image("Buffer", 2)),
}

FILES = {
    kind: TEMPLATE.format(kind=kind, vuid=vuid, storage=storage, type=type, decorations=decorations)
    for kind, (vuid, storage, type, decorations) in KINDS.items()
}
