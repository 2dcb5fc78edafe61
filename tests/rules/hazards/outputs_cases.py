"""Outputs that one side of a branch writes, with and without a write before the branch."""

TEMPLATE = """\
; case everywhere one_side: --target-env vulkan1.3 {flags}
OpCapability Shader {capabilities}
OpMemoryModel Logical GLSL450
@entry {stage} %settings %output {interface}
{declarations}
OpDecorate %output BuiltIn {builtin}
OpDecorate %Settings Block OpMemberDecorate %Settings 0 Offset 0
@types
%Settings = OpTypeStruct %u32
@types
%settings = OpVariable %ptr_PushConstant_Settings PushConstant
%output = OpVariable %ptr_Output_{type} Output {variables}
@main
[everywhere] OpStore %output %{type}_0
%field = OpAccessChain %ptr_PushConstant_u32 %settings %u32_0
%mode = OpLoad %u32 %field
%is_on = OpINotEqual %bool %mode %u32_0
OpSelectionMerge %merge None
OpBranchConditional %is_on %then %merge
%then = OpLabel
OpStore %output %{type}_1 ; expect[one_side]: {vuid}
OpBranch %merge
%merge = OpLabel
{end}
@end
"""
OPTIONAL = dict.fromkeys(
    ["flags", "capabilities", "interface", "declarations", "variables", "end"], ""
)
MAINTENANCE_5 = "--api-version 1.4 --features maintenance5,geometryShader"

NEVER = """\
; case written no_position no_color: --target-env vulkan1.3
OpCapability Geometry OpMemoryModel Logical GLSL450
@entry Geometry %position %color
OpDecorate %position BuiltIn Position OpDecorate %color Location 0
@types
%position = OpVariable %ptr_Output_v4f32 Output
%color = OpVariable %ptr_Output_v4f32 Output ; expect[no_color]: output-unwritten-other
@main
[!no_position] OpStore %position %null_v4f32
[!no_color] OpStore %color %null_v4f32
OpEmitVertex ; expect[no_position]: output-unwritten
@end
"""


def one_side(stage, builtin, type, vuid, **rest):
    return TEMPLATE.format(stage=stage, builtin=builtin, type=type, vuid=vuid, **OPTIONAL | rest)


FILES = {
    "never": NEVER,
    "depth": one_side(
        "Fragment", "FragDepth", "f32", "06685", declarations="OpExecutionMode %main DepthReplacing"
    ),
    "stencil": one_side(
        "Fragment",
        "FragStencilRefEXT",
        "i32",
        "06686",
        capabilities='OpCapability StencilExportEXT OpExtension "SPV_EXT_shader_stencil_export"',
        declarations="OpExecutionMode %main StencilRefReplacingEXT",
    ),
    "point_size": one_side("Vertex", "PointSize", "f32", "09190", flags=MAINTENANCE_5),
    "emitted_point_size": one_side(
        "Geometry",
        "PointSize",
        "f32",
        "10934",
        flags=f"{MAINTENANCE_5},shaderTessellationAndGeometryPointSize",
        capabilities="OpCapability GeometryPointSize",
        interface="%position",
        declarations="OpDecorate %position BuiltIn Position",
        variables="%position = OpVariable %ptr_Output_v4f32 Output",
        end="OpStore %position %null_v4f32 OpEmitVertex",
    ),
}
