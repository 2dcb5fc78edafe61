"""A vertex shader's output against a fragment shader's input."""

TEMPLATE = """\
; case it: --target-env vulkan1.2 --pipeline {flags}
OpCapability Float64
@shader
OpEntryPoint Vertex %vs "vs" %out
@entry Fragment %in
OpDecorate %out Location 1
OpDecorate %in Flat
OpDecorate %in {decorations}
@types
%Pair = OpTypeStruct %v2f32 %u32
%Swapped = OpTypeStruct %u32 %v2f32
%Rows = OpTypeStruct %v2f32 %v2f32 %u32
%Matrix = OpTypeStruct %m2v2f32 %u32
@types
%out = OpVariable %ptr_Output_{output} Output
%in = OpVariable %ptr_Input_{input} Input ; expect: {expected}
%vs = OpFunction %void None %fn %vs_entry = OpLabel
@end
@main
@end
"""

DEVICE = "--features shaderFloat64"
SECOND_HALF = "Location 1 OpDecorate %in Component 2"


def case(output, input, expected="", decorations="Location 1", flags=""):
    return TEMPLATE.format(
        output=output, input=input, expected=expected, decorations=decorations, flags=flags
    )


FILES = {
    "same": case("v4f32", "v4f32"),
    "same-matrix": case("m3v3f32", "m3v3f32"),
    "same-struct": case("Pair", "Pair"),
    "same-doubles": case("arr2_v3f64", "arr2_v3f64"),
    "other-location": case("v4f32", "v4f32", "08743", "Location 0"),
    "wider": case("v3f32", "v4f32", "08743"),
    "longer-array": case("arr2_f32", "arr3_f32", "08743"),
    "second-half-of-doubles": case("v3f64", "v4f64", "08743"),
    "huge-array": case("v4f32", "arr1000_v4f32", "08743"),
    "integer": case("v4f32", "v4u32", "07754"),
    "width": case("v2f32", "f64", "07754"),
    "members": case("Pair", "Swapped", "08743"),
    "component": case("v4f32", "v2f32", "08746", SECOND_HALF),
    "narrower": case("v4f32", "v3f32", "06817", flags=DEVICE),
    "narrower-without-profile": case("v4f32", "v3f32"),
    "narrower-with-maintenance4": case(
        "v4f32", "v3f32", flags=f"{DEVICE},maintenance4 --extensions VK_KHR_maintenance4"
    ),
    "sign": case("i32", "u32", "pipeline-input-shape"),
    "struct": case("Rows", "Matrix", "pipeline-input-shape"),
    "column": case("m2v2f32", "v2f32", "pipeline-input-shape", "Location 2"),
}
