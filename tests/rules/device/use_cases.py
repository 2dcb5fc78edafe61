"""Features that the code needs without declaring them, and other ways to have a capability."""

from tests.rules.device.scaffold import bound, pair

DISTANCE = {
    "notes": "OpDecorate %planes BuiltIn ClipDistance",
    "declare": "%planes = OpVariable %ptr_Output_arr1_f32 Output",
}

FILES = {
    "clip_distance": pair(
        "builtin-use-capability",
        "Vertex",
        body="!OpStore %planes %null_arr1_f32",
        feature="shaderClipDistance",
        **DISTANCE,
    ),
    "clip_distance_only_declared": pair("", "Vertex", **DISTANCE),
    "point_size": pair(
        "builtin-use-capability",
        "TessellationEvaluation",
        needs="Tessellation",
        notes="OpDecorate %size BuiltIn PointSize",
        declare="%size = OpVariable %ptr_Output_f32 Output",
        body="!OpStore %size %f32_1",
        feature="shaderTessellationAndGeometryPointSize",
    ),
    "dynamic_index": pair(
        "device-dynamic-indexing",
        notes=bound("%samplers"),
        declare="%sampler = OpTypeSampler|"
        "%samplers = OpVariable %ptr_UniformConstant_arr4_sampler UniformConstant",
        body="%fixed = OpAccessChain %ptr_UniformConstant_sampler %samplers %u32_1|"
        "%first = OpLoad %sampler %fixed|"
        "!%any = OpAccessChain %ptr_UniformConstant_sampler %samplers %undef_u32|"
        "%second = OpLoad %sampler %any",
        feature="shaderSampledImageArrayDynamicIndexing",
    ).replace("%samplers %undef_u32", "%samplers %undef_u32 ; expect: 10128"),
    "implied_capability": pair(
        "08740",
        needs="DescriptorHeapEXT SPV_EXT_descriptor_heap",
        declare="!%pointer = OpTypeUntypedPointerKHR Uniform",
        feature="shaderUntypedPointers",
    ),
    "promoted_viewport_and_layer": """
; case both: --api-version 1.2 --features shaderOutputLayer,shaderOutputViewportIndex
; case extension: --api-version 1.2 --extensions VK_EXT_shader_viewport_index_layer
; case one: --api-version 1.2 --features shaderOutputLayer
OpCapability ShaderViewportIndexLayerEXT
OpExtension "SPV_EXT_shader_viewport_index_layer"
OpMemoryModel Logical GLSL450
@entry Vertex %layer
OpDecorate %layer BuiltIn Layer
@types
%layer = OpVariable %ptr_Output_i32 Output
@main
OpStore %layer %i32_1 ; expect[one]: 08740
@end""",
    "core_layer_by_its_extension": """
; case feature: --api-version 1.2 --features shaderOutputLayer
; case extension: --api-version 1.2 --extensions VK_EXT_shader_viewport_index_layer
; case other: --api-version 1.2 --features shaderOutputViewportIndex
OpCapability Shader
OpCapability ShaderLayer
OpMemoryModel Logical GLSL450
@entry Vertex %layer
OpDecorate %layer BuiltIn Layer
@types
%layer = OpVariable %ptr_Output_i32 Output
@main
OpStore %layer %i32_1 ; expect[other]: 08740
@end""",
}
