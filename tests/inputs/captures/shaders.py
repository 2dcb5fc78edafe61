"""Modules for the tests of archives."""

from tests.rules.shorthand import expand


def shared_memory(source="reduce.comp", default=4):
    """SpecId 0 is the number of floats in its shared array."""
    return expand(
        f"""\
@shader
@entry GLCompute
%file = OpString "C:\\\\game/{source}"
OpSource GLSL 450 %file
OpDecorate %length SpecId 0
OpDecorate %scale SpecId 1
OpDecorate %flag SpecId 2
OpDecorate %bias SpecId 3
@types
%length = OpSpecConstant %u32 {default}
%scale = OpSpecConstant %f32 1
%flag = OpSpecConstantFalse %bool
%bias = OpSpecConstant %i32 0
%array = OpTypeArray %f32 %length
%pointer = OpTypePointer Workgroup %array
%shared = OpVariable %pointer Workgroup
@main
%element = OpAccessChain %ptr_Workgroup_f32 %shared %u32_0
OpStore %element %scale
@end""".splitlines()
    )


def buffer_user(offset=4, name="Scene"):
    """It reads a uniform buffer at set 0, binding 1."""
    return expand(
        f"""\
@shader
@entry GLCompute
OpName %Block "{name}"
OpMemberName %Block 0 "time"
OpMemberName %Block 1 "gain"
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset {offset}
OpDecorate %block DescriptorSet 0
OpDecorate %block Binding 1
@types
%Block = OpTypeStruct %f32 %f32
%pointer = OpTypePointer Uniform %Block
%block = OpVariable %pointer Uniform
@main
%value = OpLoad %Block %block
@end""".splitlines()
    )


VERTEX = expand(
    """\
@shader
@entry Vertex %in %position
OpDecorate %in Location 0
OpDecorate %position BuiltIn Position
@types
%in = OpVariable %ptr_Input_v4f32 Input
%position = OpVariable %ptr_Output_v4f32 Output
@main
%value = OpLoad %v4f32 %in
OpStore %position %value
@end""".splitlines()
)

LINE_GEOMETRY = """\
OpCapability Geometry
OpMemoryModel Logical GLSL450
OpEntryPoint Geometry %main "main"
OpExecutionMode %main InputLines
OpExecutionMode %main OutputLineStrip
OpExecutionMode %main OutputVertices 2
OpExecutionMode %main Invocations 1
%void = OpTypeVoid
%function = OpTypeFunction %void
%main = OpFunction %void None %function
%start = OpLabel
OpReturn
OpFunctionEnd
"""

FRAGMENT = expand(
    """\
@shader
@entry Fragment %colour
OpDecorate %colour Location 0
@types
%colour = OpVariable %ptr_Output_v4f32 Output
@main
OpStore %colour %null_v4f32
@end""".splitlines()
)

#: Both blend sources, and a second attachment.
THREE_OUTPUTS = expand(
    """\
@shader
@entry Fragment %colour %weight %motion
OpDecorate %colour Location 0
OpDecorate %weight Location 0
OpDecorate %weight Index 1
OpDecorate %motion Location 1
@types
%colour = OpVariable %ptr_Output_v4f32 Output
%weight = OpVariable %ptr_Output_v4f32 Output
%motion = OpVariable %ptr_Output_v4f32 Output
@main
OpStore %colour %null_v4f32
OpStore %weight %null_v4f32
OpStore %motion %null_v4f32
@end""".splitlines()
)
