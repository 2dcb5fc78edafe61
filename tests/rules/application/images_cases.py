"""An image at set 0, binding 0 against the view that the layout declares."""

TEMPLATE = """\
; case it: --target-env vulkan1.2 --layout bindings=[{{set=0,binding=0,type="{type}",{view}}}]
OpCapability StorageImageExtendedFormats
@shader
@entry GLCompute %image %alias
OpDecorate %image DescriptorSet 0
OpDecorate %image Binding 0
OpDecorate %alias DescriptorSet 0
OpDecorate %alias Binding 0
@types
%Image = OpTypeImage {image}
%pointer = OpTypePointer UniformConstant %Image
%image = OpVariable %pointer UniformConstant ; expect: {expected}
%alias = OpVariable %pointer UniformConstant
@main
%loaded = OpLoad %Image %image
{alias}
@end
"""


def case(image, view, expected="", aliased=False):
    type = "storage_image" if image.split()[5] == "2" else "sampled_image"
    alias = "%other = OpLoad %Image %alias" * aliased
    return TEMPLATE.format(image=image, view=view, expected=expected, type=type, alias=alias)


FILES = {
    "same": case("%f32 2D 0 0 0 2 Rgba16f", 'format="R16G16B16A16_SFLOAT",view-type="2d"'),
    "packed": case("%f32 2D 0 0 0 2 R11fG11fB10f", 'format="B10G11R11_UFLOAT_PACK32"'),
    "snorm": case("%f32 2D 0 0 0 2 Rg8Snorm", 'format="VK_FORMAT_R8G8_SNORM"'),
    "compressed": case("%f32 Cube 0 0 0 1 Unknown", 'format="BC7_SRGB_BLOCK",view-type="cube"'),
    "stencil": case("%u32 2D 0 0 0 1 Unknown", 'format="D24_UNORM_S8_UINT"'),
    "aliased": case("%f32 3D 0 0 0 2 Rgba8", 'format="R32_UINT",view-type="2d"', aliased=True),
    "format": case("%f32 2D 0 0 0 2 Rgba8", 'format="R16G16B16A16_SFLOAT"', "layout-image"),
    "order": case("%f32 2D 0 0 0 2 Rgba8", 'format="B8G8R8A8_UNORM"', "layout-image"),
    "sign": case("%i32 2D 0 0 0 1 Unknown", 'format="R32_UINT"', "07753"),
    "extended": case("%u32 2D 0 0 0 2 Unknown", 'format="R32_SINT"')
    .replace(
        "@end", "%at = OpUndef %v2i32\n%texel = OpImageRead %v4u32 %loaded %at SignExtend\n@end"
    )
    .replace("StorageImageExtendedFormats", "StorageImageReadWithoutFormat"),
    "layers": case("%f32 2D 0 1 0 2 R32f", 'view-type="2d"', "layout-image"),
    "dimensions": case("%f32 3D 0 0 0 2 R32f", 'view-type="2d_array"', "07752"),
    "integers": case("%f32 2D 0 0 0 1 Unknown", 'format="R32_UINT"', "07753"),
}
