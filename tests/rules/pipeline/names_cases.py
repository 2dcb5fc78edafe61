"""Two outputs, at locations 0 and 1, and an input at location 0."""

TEMPLATE = """\
; case it: --target-env vulkan1.1 --pipeline
@shader
OpEntryPoint Vertex %vs "vs" %first %second
@entry Fragment %in
OpName %first "{first}" OpName %second "{second}" OpName %in "{input}"
OpDecorate %first Location 0 OpDecorate %second Location 1 OpDecorate %in Location 0
@types
%first = OpVariable %ptr_Output_f32 Output %second = OpVariable %ptr_Output_f32 Output
%in = OpVariable %ptr_Input_f32 Input ; expect: {expected}
%vs = OpFunction %void None %fn %vs_entry = OpLabel
OpStore %first %f32_0 OpStore %second %f32_1
@end
@main
{use}
@end
"""
NAME = "pipeline-input-name"


def case(first, second, input, expected="", use="%value = OpLoad %f32 %in"):
    return TEMPLATE.format(first=first, second=second, input=input, expected=expected, use=use)


FILES = {
    "same": case("fog", "depth", "fog"),
    "renamed": case("fog", "depth", "mist"),
    "stripped": case("", "", ""),
    "unread": case("fog", "depth", "depth", use=""),
    "not-a-prefix": case("fog", "dex", "index"),
    "swapped": case("fog", "depth", "depth", NAME),
    "prefixed": case("outFog", "outDepth", "inDepth", NAME),
    "semantics": case("out.var.FOG", "out.var.DEPTH", "in.var.DEPTH", NAME),
    "flattened": case("@entryPointOutput.fog", "@entryPointOutput.depth", "input.depth", NAME),
}
