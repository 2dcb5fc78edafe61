"""A vertex shader that chooses both a shading rate and a viewport."""

TEMPLATE = """\
; case it: --api-version 1.2 --pipeline {device} {flags}
OpCapability FragmentShadingRateKHR
OpCapability ShaderViewportMaskNV
OpExtension "SPV_KHR_fragment_shading_rate"
OpExtension "SPV_EXT_shader_viewport_index_layer"
OpExtension "SPV_NV_viewport_array2"
OpMemoryModel Logical GLSL450
@entry Vertex %rate %viewport
OpDecorate %rate BuiltIn PrimitiveShadingRateKHR
OpDecorate %viewport BuiltIn {builtin}
@types
%rate = OpVariable %ptr_Output_i32 Output
%viewport = OpVariable %ptr_Output_{type} Output
@main
OpStore %rate %i32_0 ; expect: {expected}
OpStore %viewport %null_{type}
@end
"""
DEVICE = (
    "--features primitiveFragmentShadingRate,multiViewport,geometryShader --extensions "
    "VK_KHR_fragment_shading_rate,VK_EXT_shader_viewport_index_layer,VK_NV_viewport_array2"
)


def case(builtin, type, expected="", flags=""):
    return TEMPLATE.format(
        builtin=builtin, type=type, expected=expected, flags=flags, device=DEVICE
    )


FILES = {
    "allowed": case(
        "ViewportIndex",
        "i32",
        flags="--limit primitiveFragmentShadingRateWithMultipleViewports=true",
    ),
    "index": case("ViewportIndex", "i32", "04504"),
    "mask": case("ViewportMaskNV", "arr1_i32", "04505"),
}
