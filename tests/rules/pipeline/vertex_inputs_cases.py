"""A vertex shader's input at location 0 against the declared attributes."""

TEMPLATE = """\
; case it: --target-env vulkan1.2 --pipeline --vertex-inputs {attributes} {flags}
{capability}
@shader
@entry Vertex %in
OpDecorate %in Location 0
@types
%in = OpVariable %ptr_Input_{type} Input ; expect: {expected}
@main
@end
"""


def case(type, attributes, expected="", flags=""):
    capability = "OpCapability Float64" * ("f64" in type)
    return TEMPLATE.format(
        type=type, attributes=attributes, expected=expected, flags=flags, capability=capability
    )


FILES = {
    "same": case("v3f32", "0=R32G32B32_SFLOAT"),
    "fewer-components": case("v4f32", "0=R16G16_SNORM"),
    "packed": case("v3u32", "0=VK_FORMAT_A2B10G10R10_UINT_PACK32"),
    "matrix": case("m2v2f32", "0=R32G32_SFLOAT,1=R32G32_SFLOAT"),
    "doubles": case("arr2_v3f64", "0=R64G64B64_SFLOAT,2=R64G64B64A64_SFLOAT"),
    "missing": case("v3f32", "1=R32_SFLOAT", "07904"),
    "missing-on-a-profile": case("v3f32", "1=R32_SFLOAT", "07904", "--api-version 1.2"),
    "missing-with-maintenance9": case(
        "v3f32", "1=R32_SFLOAT", flags="--extensions VK_KHR_maintenance9 --features maintenance9"
    ),
    "missing-column": case("m2v2f32", "0=R32G32_SFLOAT", "07904"),
    "integers-as-floats": case("v4f32", "0=R8G8B8A8_UINT", "08733"),
    "sign": case("i32", "0=R32_UINT", "08733"),
    "wide-format": case("f32", "0=R64_SFLOAT", "08929"),
    "wide-input": case("f64", "0=R32G32_SFLOAT", "08930"),
    "few-doubles": case("v3f64", "0=R64G64_SFLOAT", "09198"),
}
