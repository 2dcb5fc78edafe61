"""Rules about pipeline flags and draws, where a feature decides."""

from tests.rules.device.scaffold import BLOCK, bound, pair

WIDE = {"feature": "shader64BitIndexing"}
BUFFER = {
    "notes": f"{BLOCK}OpDecorate %rta_f32 ArrayStride 4|{bound('%buffer')}",
    "declare": "%block = OpTypeStruct %rta_f32|%Vector = OpTypeVectorIdEXT %f32 %u32_4|"
    "%buffer = OpVariable %ptr_StorageBuffer_block StorageBuffer",
}
VECTORS = "Int64 VulkanMemoryModel CooperativeVectorNV SPV_NV_cooperative_vector"
DATA = "%data = OpAccessChain %ptr_StorageBuffer_rta_f32 %buffer %u32_0|"
POINTS = {
    "needs": "MeshShadingEXT SPV_EXT_mesh_shader",
    "having": "VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader",
    "modes": "LocalSize 1 1 1|OutputVertices 3|OutputPrimitivesEXT 3|OutputPoints",
}
OFFSETS = """
; case inside left right up down: --target-env vulkan1.3 --features sampleRateShading
; case coarse: --target-env vulkan1.3 --extensions VK_EXT_fragment_density_map \
--features sampleRateShading,fragmentDensityMap
OpCapability InterpolationFunction
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
@entry Fragment %in
OpDecorate %in Location 0
@types
%least = OpConstant %f32 -0.5
%most = OpConstant %f32 0.4375
[inside] %offset = OpConstantComposite %v2f32 %least %most
[left coarse] %offset = OpConstantComposite %v2f32 %f32_n1 %most
[right] %offset = OpConstantComposite %v2f32 %f32_1 %least
[up] %offset = OpConstantComposite %v2f32 %most %f32_n1
[down] %offset = OpConstantComposite %v2f32 %f32_0 %f32_1
%in = OpVariable %ptr_Input_f32 Input
@main
%value = OpExtInst %f32 %glsl InterpolateAtOffset %in %offset \
; expect[left]: 06344 ; expect[right]: 06345 ; expect[up]: 06346 ; expect[down]: 06347
@end"""

FILES = {
    "length": pair(
        "11807",
        needs="Int64",
        notes=BUFFER["notes"],
        declare="%block = OpTypeStruct %rta_f32|"
        "%buffer = OpVariable %ptr_StorageBuffer_block StorageBuffer",
        body="!%length = OpArrayLength %u64 %buffer 0",
        **WIDE,
    ),
    "size": pair(
        "11475",
        needs="Int64 DescriptorHeapEXT SPV_EXT_descriptor_heap",
        declare="%sampler = OpTypeSampler|!%size = OpConstantSizeOfEXT %u64 %sampler",
        **WIDE,
    ),
    "product": pair(
        "11808",
        needs=VECTORS,
        body=f"{DATA}!%product = OpCooperativeVectorMatrixMulNV %Vector %undef_Vector %u32_1 "
        "%data %u64_0 %u32_1 %u32_4 %u32_4 %u32_2 %false",
        **BUFFER,
        **WIDE,
    ),
    "load": pair(
        "11809",
        needs=VECTORS,
        body=f"{DATA}!%loaded = OpCooperativeVectorLoadNV %Vector %data %u64_0",
        **BUFFER,
        **WIDE,
    ),
    "points": pair(
        "09218",
        "MeshEXT",
        body="!OpSetMeshOutputsEXT %u32_3 %u32_3",
        feature="maintenance5",
        **POINTS,
    ),
    "sized_points": pair(
        "09218",
        "MeshEXT",
        notes="OpDecorate %vertex Block OpMemberDecorate %vertex 0 BuiltIn Position "
        "OpMemberDecorate %vertex 1 BuiltIn PointSize",
        declare="%vertex = OpTypeStruct %v4f32 %f32|"
        "%out = OpVariable %ptr_Output_arr3_vertex Output",
        body="!OpSetMeshOutputsEXT %u32_1 %u32_1|$",
        n=(
            "%size = OpAccessChain %ptr_Output_f32 %out %u32_0 %u32_1 OpStore %size %f32_1",
            "%x = OpAccessChain %ptr_Output_f32 %out %u32_0 %u32_0 %u32_0 OpStore %x %f32_1",
        ),
        **POINTS,
    ),
    "offsets": OFFSETS,
}
FILES["run_time_number_of_points"] = pair(
    "09218",
    "MeshEXT",
    body="!OpSetMeshOutputsEXT %u32_1 %undef_u32",
    feature="maintenance5",
    **POINTS,
)
