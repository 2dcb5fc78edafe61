"""The per-primitive built-ins and the vertex indices of a MeshEXT shader."""

HEAD = """
OpCapability MeshShadingEXT OpCapability FragmentShadingRateKHR
OpExtension "SPV_EXT_mesh_shader" OpExtension "SPV_KHR_fragment_shading_rate"
OpMemoryModel Logical GLSL450
"""

ARRAY = """; case good plain scalar long: --target-env vulkan1.3{head}
@entry MeshEXT %out
OpDecorate %out BuiltIn {name}
[!plain] OpDecorate %out PerPrimitiveEXT
@types
[good plain] %out = OpVariable %ptr_Output_arr1_{type} Output ; expect[plain]: {decoration}
[scalar] %out = OpVariable %ptr_Output_{type} Output          ; expect: {form}
[long] %out = OpVariable %ptr_Output_arr2_{type} Output       ; expect: {size}
@main
[good plain] OpSetMeshOutputsEXT %u32_1 %u32_1 OpStore %out %null_arr1_{type}
[scalar] OpSetMeshOutputsEXT %u32_1 %u32_1 OpStore %out %null_{type}
[long] OpSetMeshOutputsEXT %u32_1 %u32_1 OpStore %out %null_arr2_{type}
@end
"""

BLOCK = """; case good plain float long: --target-env vulkan1.3{head}
@entry MeshEXT %out
OpDecorate %primitive Block
OpMemberDecorate %primitive 0 BuiltIn {name}
[!plain] OpMemberDecorate %primitive 0 PerPrimitiveEXT
@types
[!float] %primitive = OpTypeStruct %{type}               ; expect[plain]: {decoration}
[float] %primitive = OpTypeStruct %f32                   ; expect: {form}
@types
[!long] %out = OpVariable %ptr_Output_arr1_primitive Output
[long] %out = OpVariable %ptr_Output_arr2_primitive Output ; expect: {block_size}
@main
%first = OpAccessChain %ptr_Output_primitive %out %u32_0
@end
"""

INDICES = """; case good topology long place value unknown: --target-env vulkan1.3{head}
OpEntryPoint MeshEXT %main "main" %indices
OpExecutionMode %main LocalSize 1 1 1
OpExecutionMode %main OutputVertices 8 OpExecutionMode %main OutputPrimitivesEXT 2
[!topology] OpExecutionMode %main {mode}
[topology] OpExecutionMode %main {other_mode}
OpDecorate %indices BuiltIn {name}
@types
%last = {last}
[!long] %indices = OpVariable %ptr_Output_arr2_{type} Output
[long] %indices = OpVariable %ptr_Output_arr3_{type} Output ; expect: {size}
@main
[good topology long] OpSetMeshOutputsEXT %u32_4 %u32_2
[place] OpSetMeshOutputsEXT %u32_4 %u32_1
[value] OpSetMeshOutputsEXT %u32_3 %u32_2
[unknown] OpSetMeshOutputsEXT %undef_u32 %undef_u32
%second = OpAccessChain %ptr_Output_{type} %indices %u32_1  ; expect[topology]: {topology}
OpStore %second %last                       ; expect[place]: {place} ; expect[value]: {value}
@end
"""

FILES = {}
for row in """
    CullPrimitiveEXT        bool 07038 07036 10589 10590
    Layer                   i32  07039 10592 10593 10594
    PrimitiveId             i32  07040 10595 10596 10597
    PrimitiveShadingRateKHR i32  07059 10598 10599 10600
    ViewportIndex           i32  07060 10601 10602 10603
""".strip().splitlines():
    keys = "name", "type", "decoration", "form", "size", "block_size"
    facts = dict(zip(keys, row.split(), strict=True), head=HEAD)
    FILES[f"{facts['name']}-array"] = ARRAY.format(**facts)
    FILES[f"{facts['name']}-block"] = BLOCK.format(**facts)

LAST = {
    "u32": "OpConstant %u32 3",
    "v2u32": "OpConstantComposite %v2u32 %u32_0 %u32_3",
    "v3u32": "OpConstantComposite %v3u32 %u32_0 %u32_1 %u32_3",
}
for row in """
    PrimitivePointIndicesEXT    u32   OutputPoints       OutputLinesEXT 07042 07046 07045 12335
    PrimitiveLineIndicesEXT     v2u32 OutputLinesEXT     OutputPoints   07048 07052 07051 12336
    PrimitiveTriangleIndicesEXT v3u32 OutputTrianglesEXT OutputPoints   07054 07058 07057 12337
""".strip().splitlines():
    keys = "name", "type", "mode", "other_mode", "topology", "size", "place", "value"
    facts = dict(zip(keys, row.split(), strict=True), head=HEAD)
    FILES[facts["name"]] = INDICES.format(**facts, last=LAST[facts["type"]])
