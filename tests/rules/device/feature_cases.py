"""Each feature and property, on and off."""

from tests.rules.device.scaffold import BLOCK, bound, pair

PORTABLE = "VK_KHR_portability_subset"
MESH = "MeshShadingEXT SPV_EXT_mesh_shader"
MESH_EXT = "VkPhysicalDeviceMeshShaderFeaturesEXT."
MESH_MODES = "LocalSize 2 2 1|OutputVertices 3|OutputPrimitivesEXT 1|OutputTrianglesEXT"
CLOCK = "ShaderClockKHR SPV_KHR_shader_clock"
EARLY = "SPV_AMD_shader_early_and_late_fragment_tests"
TILES = "TileShadingQCOM SPV_QCOM_tile_shading"

FILES = {
    "capability": pair("08740", needs="!Float64", feature="shaderFloat64"),
    "capability_by_property": pair(
        "08740",
        needs="!GroupNonUniformVote",
        feature="subgroupSupportedOperations=VK_SUBGROUP_FEATURE_VOTE_BIT",
    ),
    "extension": pair("08742", needs="!SPV_GOOGLE_user_type", feature="VK_GOOGLE_user_type"),
    "foreign": """
; case good bad: --target-env vulkan1.3 --extends vulkan1.3
OpCapability Shader
[bad] OpCapability SubgroupShuffleINTEL ; expect: 08739
[bad] OpExtension "SPV_INTEL_subgroups" ; expect: 08741
OpMemoryModel Logical GLSL450
@entry GLCompute
@types
@main
@end""",
    "forward_references": """
; case good: --target-env vulkan1.3 --extensions VK_KHR_shader_relaxed_extended_instruction \
--features shaderRelaxedExtendedInstruction
; case bad: --target-env vulkan1.3 --extensions VK_KHR_shader_relaxed_extended_instruction
OpCapability Shader
OpExtension "SPV_KHR_relaxed_extended_instruction"
%notes = OpExtInstImport "NonSemantic.Notes"
OpMemoryModel Logical GLSL450
@entry GLCompute
@types
%first = OpExtInstWithForwardRefsKHR %void %notes 1 %second ; expect[bad]: 10773
%second = OpExtInst %void %notes 1 %first
@main
@end""",
    "interpolation": pair(
        "06325",
        needs="!InterpolationFunction",
        having=PORTABLE,
        feature="shaderSampleRateInterpolationFunctions",
    ),
    "geometry": pair("00704 08740", "!Geometry", needs="Geometry", feature="geometryShader"),
    "tessellation": pair(
        "00705 08740", "!TessellationControl", needs="Tessellation", feature="tessellationShader"
    ),
    "mesh": pair("02091", "!MeshEXT", needs=MESH, feature=f"{MESH_EXT}meshShader"),
    "task": pair("02092", "!TaskEXT", needs=MESH, feature=f"{MESH_EXT}taskShader"),
    "mesh_derivatives": pair(
        "10153",
        "MeshEXT",
        needs=f"{MESH} ComputeDerivativeGroupQuadsKHR SPV_KHR_compute_shader_derivatives",
        modes=f"{MESH_MODES}|!DerivativeGroupQuadsKHR",
        having=f"{MESH_EXT}meshShader",
        property="meshAndTaskShaderDerivatives",
    ),
    "mesh_shading_rate": pair(
        "12275",
        "MeshEXT",
        needs=f"{MESH} FragmentShadingRateKHR SPV_KHR_fragment_shading_rate",
        notes="OpDecorate %rate BuiltIn PrimitiveShadingRateKHR|OpDecorate %rate PerPrimitiveEXT",
        declare="!%rate = OpVariable %ptr_Output_arr1_i32 Output",
        having=f"{MESH_EXT}meshShader",
        feature="primitiveFragmentShadingRateMeshShader",
    ),
    "fully_covered": pair(
        "04235",
        "Fragment",
        needs="FragmentFullyCoveredEXT SPV_EXT_fragment_fully_covered SampleMaskPostDepthCoverage "
        "SPV_KHR_post_depth_coverage",
        modes="OriginUpperLeft|EarlyFragmentTests|PostDepthCoverage",
        notes="OpDecorate %covered BuiltIn FullyCoveredEXT",
        declare="!%covered = OpVariable %ptr_Input_bool Input",
        property="conservativeRasterizationPostDepthCoverage",
    ),
    "early_and_late": pair(
        "06767",
        "Fragment",
        needs=EARLY,
        modes="OriginUpperLeft|!EarlyAndLateFragmentTestsAMD",
        feature="shaderEarlyAndLateFragmentTests",
    ),
    "shared_initializer": pair(
        "06372",
        declare="!%shared = OpVariable %ptr_Workgroup_u32 Workgroup %null_u32",
        feature="shaderZeroInitializeWorkgroupMemory",
    ),
    "device_scope": pair(
        "06265",
        body="!OpMemoryBarrier %u32_1 %u32_72",
        having="vulkanMemoryModel",
        feature="vulkanMemoryModelDeviceScope",
    ),
    "queue_family_scope": pair(
        "06266",
        needs="VulkanMemoryModel",
        body="!OpMemoryBarrier %u32_5 %u32_72",
        feature="vulkanMemoryModel",
    ).replace("Logical Vulkan", "Logical Vulkan ; expect[bad]: 08740"),
    "unsized_uniform": pair(
        "11806",
        notes=BLOCK + bound("%data") + "OpDecorate %rta_v4f32 ArrayStride 16",
        declare="%block = OpTypeStruct %rta_v4f32|!%data = OpVariable %ptr_Uniform_block Uniform",
        feature="shaderUniformBufferUnsizedArray",
    ),
    "attachment_index": pair(
        "09558",
        "Fragment",
        needs="InputAttachment",
        notes=bound("%below"),
        declare="%image = OpTypeImage %f32 SubpassData 0 0 0 2 Unknown|"
        "!%below = OpVariable %ptr_UniformConstant_image UniformConstant",
        body="%loaded = OpLoad %image %below",
        feature="dynamicRenderingLocalRead",
    ),
    "interface_16": pair(
        "11162",
        "Fragment",
        needs="Float16",
        notes="OpDecorate %color Location 0",
        declare="!%color = OpVariable %ptr_Output_v4f16 Output",
        feature="storageInputOutput16",
    ),
    "subgroup_stage": pair(
        "06343",
        "Fragment",
        needs="GroupNonUniform",
        body="!%first = OpGroupNonUniformElect %bool %u32_3",
        feature="subgroupSupportedStages=VK_SHADER_STAGE_FRAGMENT_BIT",
    ),
    "quad_stage": pair(
        "06342",
        "Vertex",
        needs="GroupNonUniformQuad",
        body="!%other = OpGroupNonUniformQuadSwap %f32 %u32_3 %f32_1 %u32_0",
        having="subgroupSupportedStages=VK_SHADER_STAGE_VERTEX_BIT",
        property="subgroupQuadOperationsInAllStages",
    ),
    "subgroup_types": pair(
        "06275",
        needs="Int64 GroupNonUniformVote",
        body="!%same = OpGroupNonUniformAllEqual %bool %u32_3 %u64_1",
        feature="shaderSubgroupExtendedTypes",
    ),
    "rotate": pair(
        "09566",
        needs="GroupNonUniformRotateKHR SPV_KHR_subgroup_rotate",
        body="!%next = OpGroupNonUniformRotateKHR %f32 %u32_3 %f32_1 %u32_1 %u32_4",
        feature="shaderSubgroupRotateClustered",
    ),
    "uniform_control_flow": pair(
        "06379",
        needs="SPV_KHR_subgroup_uniform_control_flow",
        modes="LocalSize 1 1 1|!SubgroupUniformControlFlowKHR",
        feature="shaderSubgroupUniformControlFlow",
    ),
    "uniform_control_flow_stage": pair(
        "06379",
        "Vertex",
        needs="SPV_KHR_subgroup_uniform_control_flow",
        modes="!SubgroupUniformControlFlowKHR",
        having="shaderSubgroupUniformControlFlow",
        feature="subgroupSupportedStages=VK_SHADER_STAGE_VERTEX_BIT",
    ),
    "vector_atomics": pair(
        "09581",
        needs="Float16 !08740 AtomicFloat16VectorNV SPV_NV_shader_atomic_fp16_vector",
        declare="%shared = OpVariable %ptr_Workgroup_v2f16 Workgroup",
        body="!%old = OpAtomicExchange %v2f16 %shared %u32_2 %u32_0 %null_v2f16",
        feature="shaderFloat16VectorAtomics",
    ),
    "tile_compute": pair(
        "10698",
        "!GLCompute",
        needs="!08740 TileShadingQCOM SPV_QCOM_tile_shading",
        feature="tileShading",
    ),
    "tile_fragment": pair("10699", "!Fragment", needs=TILES, feature="tileShadingFragmentStage"),
    "tile_atomics": pair(
        "10706",
        needs=TILES,
        notes=bound("%tile"),
        declare="%image = OpTypeImage %u32 2D 0 0 0 2 R32ui|"
        "%tile = OpVariable %ptr_TileAttachmentQCOM_image TileAttachmentQCOM",
        body="!%texel = OpImageTexelPointer %ptr_Image_u32 %tile %null_v2u32 %u32_0|"
        "%old = OpAtomicIIncrement %u32 %texel %u32_2 %u32_0",
        feature="tileShadingAtomicOps",
    ),
    "tile_processing": pair(
        "10712",
        needs=f"{TILES} TextureBoxFilterQCOM SPV_QCOM_image_processing",
        notes=bound("%tile"),
        declare="%image = OpTypeImage %f32 2D 0 0 0 1 Unknown|%both = OpTypeSampledImage %image|"
        "%box = OpConstantComposite %v2f32 %f32_2 %f32_2|"
        "%tile = OpVariable %ptr_TileAttachmentQCOM_both TileAttachmentQCOM",
        body="%loaded = OpLoad %both %tile|!%mean = OpImageBoxFilterQCOM %v4f32 %loaded %box %box",
        feature="tileShadingImageProcessing",
    ),
    "stream_primitives": pair(
        "06311",
        "!Geometry",
        needs="Geometry GeometryStreams",
        modes="InputPoints|OutputLineStrip|OutputVertices 2|Invocations 1",
        body="OpEmitStreamVertex %u32_0|OpEmitStreamVertex %u32_1",
        limits="maxTransformFeedbackStreams=2",
        property="transformFeedbackStreamsLinesTriangles",
    ),
}

for vuid, scope, feature in (
    ("06267", 3, "shaderSubgroupClock"),
    ("06268", 1, "shaderDeviceClock"),
):
    body = f"!%now = OpReadClockKHR %v2u32 %u32_{scope}"
    FILES[feature] = pair(vuid, needs=CLOCK, body=body, feature=feature)

for vuid, mode in (("06326", "Isolines"), ("06327", "PointMode")):
    FILES[mode] = pair(
        vuid,
        "TessellationEvaluation",
        needs="Tessellation",
        modes=f"!{mode}",
        having=PORTABLE,
        feature=f"tessellation{mode}",
    )

for vuid, mode in enumerate(
    [test + side for test in ("Unchanged", "Greater", "Less") for side in ("Front", "Back")], 6768
):
    FILES[mode] = pair(
        f"0{vuid}",
        "Fragment",
        needs=f"StencilExportEXT SPV_EXT_shader_stencil_export {EARLY}",
        modes=f"OriginUpperLeft|!StencilRef{mode}AMD",
        feature="shaderEarlyAndLateFragmentTests",
    )

for vuid, access, other in (("07954", "Write", "NonReadable"), ("07955", "Read", "NonWritable")):
    FILES[f"formatless_{access}"] = pair(
        vuid,
        notes=bound("%target") + f"OpDecorate %target {other}",
        declare="%image = OpTypeImage %f32 2D 0 0 0 2 Unknown|"
        "!%target = OpVariable %ptr_UniformConstant_image UniformConstant",
        feature=f"shaderStorageImage{access}WithoutFormat",
        env="vulkan1.1",
    )

for vuid, stage, feature in (
    ("06340", "Fragment", "fragmentStoresAndAtomics"),
    ("06341", "Vertex", "vertexPipelineStoresAndAtomics"),
):
    buffer = {
        "declare": "%block = OpTypeStruct %u32|"
        "!%data = OpVariable %ptr_StorageBuffer_block StorageBuffer",
        "body": "%whole = OpLoad %block %data",
    }
    FILES[feature] = pair(vuid, stage, notes=BLOCK + bound("%data"), feature=feature, **buffer)
    notes = BLOCK + bound("%data") + "OpMemberDecorate %block 0 $"
    FILES[f"read_only_{stage}"] = pair(
        vuid, stage, notes=notes, n=("NonWritable", "Restrict"), **buffer
    )

for vuid, name, capability in (
    ("06277", "Broadcast", "Ballot"),
    ("06276", "QuadBroadcast", "Quad"),
):
    FILES[name] = pair(
        vuid,
        needs=f"GroupNonUniform{capability}",
        body="%lane = OpIAdd %u32 %u32_1 %u32_1|"
        f"!%value = OpGroupNonUniform{name} %f32 %u32_3 %f32_1 %lane",
        feature="subgroupBroadcastDynamicId",
    )

for vuid, width, storage, feature in (
    ("06328", 8, "StorageBuffer", "storageBuffer8BitAccess"),
    ("06329", 8, "Uniform", "uniformAndStorageBuffer8BitAccess"),
    ("06330", 8, "PushConstant", "storagePushConstant8"),
    ("10756", 8, "Workgroup", "workgroupMemoryExplicitLayout8BitAccess"),
    ("11161", 16, "StorageBuffer", "storageBuffer16BitAccess"),
    ("06332", 16, "Uniform", "uniformAndStorageBuffer16BitAccess"),
    ("06333", 16, "PushConstant", "storagePushConstant16"),
    ("10757", 16, "Workgroup", "workgroupMemoryExplicitLayout16BitAccess"),
):
    explicit = " WorkgroupMemoryExplicitLayoutKHR SPV_KHR_workgroup_memory_explicit_layout"
    FILES[feature] = pair(
        vuid,
        needs=f"Int{width}" + (explicit if storage == "Workgroup" else ""),
        notes=BLOCK + (bound("%data") if storage in ("StorageBuffer", "Uniform") else ""),
        declare=f"%block = OpTypeStruct %u{width}|"
        f"!%data = OpVariable %ptr_{storage}_block {storage}",
        feature=feature,
    )

FILES["bytes_in_whole_words"] = pair(
    "06328",
    needs="Int8",
    notes=BLOCK + bound("%data"),
    declare="%block = OpTypeStruct %v$u8|"
    "!%data = OpVariable %ptr_StorageBuffer_block StorageBuffer",
    body="%whole = OpLoad %block %data",
    having="shaderUntypedPointers",
    n=(4, 2),
)


def atomic(vuid, memory, type, feature, operation="Exchange", needs="", having=""):
    declare, body = "%at = OpVariable %ptr_Workgroup_TYPE Workgroup", ""
    notes = "" if memory == "Shared" else bound("%data")
    if memory == "Buffer":
        notes += BLOCK
        declare = (
            "%block = OpTypeStruct %TYPE|%data = OpVariable %ptr_StorageBuffer_block StorageBuffer"
        )
        body = "%at = OpAccessChain %ptr_StorageBuffer_TYPE %data %u32_0|"
    elif memory == "Image":
        declare = f"%image = OpTypeImage %TYPE 2D 0 0 0 2 {'R32f' if type == 'f32' else 'R64ui'}|"
        declare += "%data = OpVariable %ptr_UniformConstant_image UniformConstant"
        body = "%at = OpImageTexelPointer %ptr_Image_TYPE %data %null_v2u32 %u32_0|"
    body += f"!%old = OpAtomic{operation} %TYPE %at %u32_2 %u32_0 %TYPE_1"
    FILES[feature] = pair(
        vuid,
        needs=needs,
        notes=notes,
        declare=declare.replace("TYPE", type),
        body=body.replace("TYPE", type),
        feature=feature,
        having=having,
    )


INT64 = "Int64 Int64Atomics"
atomic(
    "06278", "Buffer", "u64", "shaderBufferInt64Atomics", "IAdd", INT64, "shaderSharedInt64Atomics"
)
atomic("06279", "Shared", "u64", "shaderSharedInt64Atomics", "IAdd", INT64)
INT64_IMAGE = f"{INT64} Int64ImageEXT SPV_EXT_shader_image_int64"
atomic("06288", "Image", "u64", "shaderImageInt64Atomics", "IAdd", INT64_IMAGE)
FILES["shaderImageInt64Atomics"] = FILES["shaderImageInt64Atomics"].replace(
    "R64ui", "R64ui ; expect[bad]: 08740"
)
for vuid, memory in (("06284", "Buffer"), ("06285", "Shared"), ("06286", "Image")):
    atomic(vuid, memory, "f32", f"shader{memory}Float32Atomics")
for vuid, width in (("06337", 16), ("06338", 32), ("06339", 64)):
    atomic(
        vuid,
        "Shared",
        f"f{width}",
        f"shaderSharedFloat{width}AtomicMinMax",
        "FMinEXT",
        f"Float16 Float64 AtomicFloat{width}MinMaxEXT SPV_EXT_shader_atomic_float_min_max",
        f"shaderSharedFloat{width}Atomics",
    )

FLOATS = "Float16 Float64"
for index, width in enumerate((16, 32, 64)):
    other = (32, 64, 16)[index]
    for first, mode in (
        (6293, "SignedZeroInfNanPreserve"),
        (6296, "DenormPreserve"),
        (6299, "DenormFlushToZero"),
        (6302, "RoundingModeRTE"),
        (6305, "RoundingModeRTZ"),
    ):
        FILES[f"{mode}{width}"] = pair(
            f"0{first + index}",
            needs=mode,
            modes=f"LocalSize 1 1 1|!{mode} {width}",
            having=f"shader{mode}Float{other}=",
            property=f"shader{mode}Float{width}",
        )
    fast_math = {
        "needs": f"{FLOATS} FloatControls2 SPV_KHR_float_controls2",
        "body": f"%sum = OpFAdd %f{width} %f{width}_1 %f{width}_1",
    }
    preserving = f"shaderSignedZeroInfNanPreserveFloat{width}"
    modes = f"LocalSize 1 1 1|!FPFastMathDefault %f{width} %u32_"
    vuid = f"0{9559 + 2 * index}"
    FILES[f"fast_default{width}"] = pair(vuid, modes=modes + "3", property=preserving, **fast_math)
    FILES[f"fast_flags{width}"] = pair(vuid, modes=modes + "$", n=(7, 6), **fast_math)
    FILES[f"fast_decoration{width}"] = pair(
        f"0{9560 + 2 * index}",
        notes="!OpDecorate %sum FPFastMathMode NotNaN",
        property=preserving,
        **fast_math,
    )
    FILES[f"fma{width}"] = pair(
        str(10977 + index),
        needs=f"{FLOATS} FMAKHR SPV_KHR_fma",
        body="!%sum = OpFmaKHR %T %T_1 %T_2 %T_3".replace("%T", f"%f{width}"),
        having=f"shaderFmaFloat{other}",
        feature=f"shaderFmaFloat{width}",
    )

for first, key, one, opposite in (
    (6289, "denormBehaviorIndependence", "DenormPreserve", "DenormFlushToZero"),
    (6291, "roundingModeIndependence", "RoundingModeRTE", "RoundingModeRTZ"),
):
    for vuid, level, width in ((first, "32_BIT_ONLY", 64), (first + 1, "NONE", 32)):
        FILES[f"{key}{level}"] = pair(
            f"0{vuid}",
            needs=f"{one} {opposite}",
            modes=f"LocalSize 1 1 1|{one} 16|!$ {width}",
            n=(one, opposite),
            having=f"shader{one}Float{width}= shader{opposite}Float{width}=",
            limits=f"{key}='VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_{level}'",
        )

FILES["formatless_on_a_newer_device"] = FILES["formatless_Read"].replace(
    "--features robustBufferAccess,shaderStorageImageReadWithoutFormat", "--api-version 1.3"
)
