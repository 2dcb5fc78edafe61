"""Each limit, exactly at it and one past it. Limits default to Vulkan's guaranteed ones."""

from tests.rules.device.scaffold import BLOCK, bound, pair

MESH = {
    "needs": "MeshShadingEXT SPV_EXT_mesh_shader",
    "having": "VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader "
    "VkPhysicalDeviceMeshShaderFeaturesEXT.taskShader",
}
MESH_NV = {
    "needs": "MeshShadingNV SPV_NV_mesh_shader",
    "having": "VkPhysicalDeviceMeshShaderFeaturesNV.meshShader",
}
OUTPUTS = "OutputVertices 3|OutputPrimitivesEXT 1|OutputTrianglesEXT"
GEOMETRY = "InputPoints|OutputPoints|"
FEEDBACK = {"needs": "TransformFeedback", "modes": "Xfb"}
TENSORS = {"needs": "TensorsARM SPV_ARM_tensors", "notes": bound("%weights")}
TENSOR = (
    "%tensor = OpTypeTensorARM %f32 %u32_1|"
    "%weights = OpVariable %ptr_UniformConstant_tensor UniformConstant"
)
READ_TENSOR = (
    "%loaded = OpLoad %tensor %weights|!%read = OpTensorReadARM %arr$_f32 %loaded %null_arr1_u32"
)


def words(storage, name="%memory", count="$", mark="!"):
    return f"{mark}{name} = OpVariable %ptr_{storage}_arr{count}_u32 {storage}|"


def touch(storage, name="%memory"):
    return f"{name}_word = OpAccessChain %ptr_{storage}_u32 {name} %u32_0|"


SHARED, PAYLOAD = "Workgroup", "TaskPayloadWorkgroupEXT"
FILES = {
    "patch": pair(
        "00713", "TessellationControl", needs="Tessellation", modes="!OutputVertices $", n=(32, 33)
    ),
    "empty_patch": pair(
        "00713", "TessellationControl", needs="Tessellation", modes="!OutputVertices $", n=(1, 0)
    ),
    "geometry_vertices": pair(
        "00714", "Geometry", needs="Geometry", modes=f"{GEOMETRY}!OutputVertices $", n=(256, 257)
    ),
    "geometry_invocations": pair(
        "00715",
        "Geometry",
        needs="Geometry",
        modes=f"{GEOMETRY}OutputVertices 1|!Invocations $",
        n=(32, 33),
    ),
    "shared": pair("06530", declare=words(SHARED), body=touch(SHARED), n=(4096, 4097)),
    "shared_at_the_default": pair(
        "06530",
        notes="OpDecorate %length SpecId 0",
        declare="%length = OpSpecConstant %u32 $|%tile = OpTypeArray %u32 %length|"
        "!%memory = OpVariable %ptr_Workgroup_tile Workgroup|"
        + words(SHARED, "%unused", 9000, mark=""),
        body=touch(SHARED),
        n=(4096, 4097),
    ),
    "shared_beside_split_barrier": pair(
        "13562",
        needs="SplitBarrierINTEL SPV_EXT_split_barrier",
        declare=words(SHARED),
        body=touch(SHARED) + "OpControlBarrierArriveINTEL %u32_2 %u32_2 %u32_260|"
        "OpControlBarrierWaitINTEL %u32_2 %u32_2 %u32_258",
        n=(4094, 4095),
    ),
    "task_payload": pair(
        "08758", "TaskEXT", declare=words(PAYLOAD), body=touch(PAYLOAD), n=(4096, 4097), **MESH
    ),
    "locations": pair(
        "06272",
        "Vertex",
        notes="OpDecorate %frame Location $",
        declare="!%frame = OpVariable %ptr_Output_m4v4f32 Output",
        n=(12, 13),
    ),
    "sample_mask": pair(
        "00711",
        "Fragment",
        notes="OpDecorate %mask BuiltIn SampleMask",
        declare=words("Output", "%mask"),
        n=(1, 2),
    ),
    "combined_distances": pair(
        "00710",
        "Vertex",
        needs="ClipDistance CullDistance",
        notes="OpDecorate %clip BuiltIn ClipDistance|OpDecorate %cull BuiltIn CullDistance",
        declare="%clip = OpVariable %ptr_Output_arr4_f32 Output|"
        "!%cull = OpVariable %ptr_Output_arr$_f32 Output",
        n=(4, 5),
    ),
    "descriptor_set": pair(
        "00286",
        notes=bound("%filter", in_set="$"),
        declare="%sampler = OpTypeSampler|"
        "!%filter = OpVariable %ptr_UniformConstant_sampler UniformConstant",
        body="%loaded = OpLoad %sampler %filter",
        n=(3, 4),
    ),
    "fragment_resources": pair(
        "06428",
        "!Fragment",
        notes=BLOCK + bound("%data") + "OpDecorate %colors Location 0",
        declare="%block = OpTypeStruct %u32|"
        "%data = OpVariable %ptr_StorageBuffer_block StorageBuffer|"
        + words("Output", "%colors", mark=""),
        body="%whole = OpLoad %block %data|" + touch("Output", "%colors"),
        having="fragmentStoresAndAtomics",
        n=(3, 4),
    ),
    "stream": pair(
        "06312",
        "Geometry",
        needs="Geometry GeometryStreams",
        notes="OpDecorate %out Location 0|!OpDecorate %out Stream $",
        declare="%out = OpVariable %ptr_Output_f32 Output",
        n=(0, 1),
    ),
    "emitted_stream": pair(
        "06310",
        "Geometry",
        needs="Geometry GeometryStreams",
        body="!OpEmitStreamVertex %u32_$",
        n=(0, 1),
    ),
    "tensor_elements": pair(
        "09903",
        declare=TENSOR,
        body=READ_TENSOR,
        limits="maxTensorShaderAccessSize=64",
        n=(4, 5),
        **TENSORS,
    ),
    "tensor_bytes": pair("09904", declare=TENSOR, body=READ_TENSOR, n=(1, 2), **TENSORS),
    "tensor_stage": pair(
        "09901",
        "Fragment",
        declare=TENSOR,
        body="!%loaded = OpLoad %tensor %weights",
        feature="shaderTensorSupportedStages=VK_SHADER_STAGE_FRAGMENT_BIT",
        **TENSORS,
    ),
    "wait_queues": pair(
        "12426",
        needs="MultipleWaitQueuesQCOM SPV_QCOM_multiple_wait_queues",
        body="OpBranch %header|%header = OpLabel|"
        "!OpLoopMerge %after %header MultipleWaitQueuesQCOM $|"
        "OpBranchConditional %false %header %after|%after = OpLabel",
        n=(2, 3),
    ),
    "long_vector": pair(
        "12296",
        needs="LongVectorEXT SPV_EXT_long_vector",
        declare="!%long = OpTypeVectorIdEXT %f32 %u32_$",
        n=(1024, 1025),
    ),
}

for vuid, stage, having, rest, most in (
    (6429, "GLCompute", {}, "", (128, 128, 64)),
    (7291, "TaskEXT", MESH, "", (128, 128, 128)),
    (7295, "MeshEXT", MESH, OUTPUTS, (128, 128, 128)),
):
    roomy = f"max{stage.removeprefix('GL').removesuffix('EXT')}WorkGroupInvocations=1024"
    for axis, size in enumerate(("$ 1 1", "1 $ 1", "1 1 $")):
        n = most[axis], most[axis] + 1
        FILES[f"{stage}_{'xyz'[axis]}"] = pair(
            f"0{vuid + axis}", stage, modes=f"!LocalSize {size}|{rest}", limits=roomy, n=n, **having
        )
    n = "8 8 2", "43 3 1"
    FILES[f"{stage}_all"] = pair(f"0{vuid + 3}", stage, modes=f"!LocalSize $|{rest}", n=n, **having)

for vuids, stage, having in (("07113 07114", "MeshNV", MESH_NV), ("07115 07116", "MeshEXT", MESH)):
    counts = "!OutputVertices $|OutputPrimitivesEXT 1", "OutputVertices 3|!OutputPrimitivesEXT $"
    for vuid, modes in zip(vuids.split(), counts, strict=True):
        modes += "|LocalSize 1 1 1|OutputTrianglesEXT"
        FILES[vuid] = pair(vuid, stage, modes=modes, n=(256, 257), **having)

for alone, together, stage, most in (
    ("08759", "08760", "Task", 8192),
    ("08754", "08755", "Mesh", 7168),
):
    FILES[alone] = pair(
        alone,
        f"{stage}EXT",
        declare=words(SHARED),
        body=touch(SHARED),
        limits=f"max{stage}PayloadAndSharedMemorySize=65536",
        n=(most, most + 1),
        **MESH,
    )
    FILES[together] = pair(
        together,
        f"!{stage}EXT",
        declare=words(SHARED, mark="") + words(PAYLOAD, "%payload", 100, mark=""),
        body=touch(SHARED) + touch(PAYLOAD, "%payload"),
        n=(most - 100, most - 99),
        **MESH,
    )

# 225 vertices count as 256, so a location takes 4096 bytes.
MESH_OUTPUT = {
    "modes": "LocalSize 1 1 1|OutputVertices 225|OutputPrimitivesEXT 1|OutputTrianglesEXT",
    "notes": "OpDecorate %out Location 0",
    "body": touch(PAYLOAD),
    **MESH,
}
OUT = "%out = OpVariable %ptr_Output_arr225_arr{}_f32 Output|"
FILES["08756"] = pair(
    "08756",
    "!MeshEXT",
    declare=OUT.format("$") + words(PAYLOAD, count=1, mark=""),
    n=(8, 9),
    **MESH_OUTPUT,
)
FILES["08757"] = pair(
    "08757",
    "!MeshEXT",
    declare=OUT.format(8) + words(PAYLOAD, mark=""),
    n=(3840, 3841),
    **MESH_OUTPUT,
)

for vuid, counts, most in (
    ("07299", "$ 1 1", 65535),
    ("07300", "1 $ 1", 65535),
    ("07301", "1 1 $", 65535),
    ("07302", "2048 $ 1", 2048),
):
    launch = " ".join(f"%u32_{count}" for count in counts.split())
    body = f"!OpEmitMeshTasksEXT {launch}|%after = OpLabel"
    FILES[vuid] = pair(vuid, "TaskEXT", body=body, n=(most, most + 1), **MESH)

for vuid, kind in (("00708", "Clip"), ("00709", "Cull")):
    FILES[kind] = pair(
        vuid,
        "Vertex",
        needs=f"{kind}Distance",
        notes=f"OpDecorate %distances BuiltIn {kind}Distance",
        declare="!%distances = OpVariable %ptr_Output_arr$_f32 Output",
        n=(8, 9),
    )

for vuid, having, n in (("00298", "", (124, 128)), ("12455", "descriptorHeap", (252, 256))):
    FILES[vuid] = pair(
        vuid,
        notes="OpDecorate %block Block|OpMemberDecorate %block 0 Offset $",
        declare="%block = OpTypeStruct %u32|"
        "!%pushed = OpVariable %ptr_PushConstant_block PushConstant",
        body="%whole = OpLoad %block %pushed",
        having=having,
        n=n,
    )

IMAGE = "OpTypeImage %f32 2D 0 0 0 1 Unknown"
for name, vuid, type, storage, most, more in (
    ("samplers", "03016", "OpTypeSampler", "UniformConstant", 16, {}),
    ("uniform_buffers", "03017", "OpTypeStruct %u32", "Uniform", 12, {}),
    (
        "inline_blocks",
        "03017",
        "OpTypeStruct %u32",
        "Uniform",
        16,
        {"having": "inlineUniformBlock"},
    ),
    ("storage_buffers", "03018", "OpTypeStruct %u32", "StorageBuffer", 4, {}),
    ("sampled_images", "06939", IMAGE, "UniformConstant", 16, {}),
    (
        "after_bind",
        "06939",
        IMAGE,
        "UniformConstant",
        500000,
        {"having": "descriptorBindingSampledImageUpdateAfterBind"},
    ),
    ("storage_images", "03020", "OpTypeImage %f32 2D 0 0 0 2 R32f", "UniformConstant", 4, {}),
    (
        "attachments",
        "03021",
        "OpTypeImage %f32 SubpassData 0 0 0 2 Unknown",
        "UniformConstant",
        4,
        {
            "needs": "InputAttachment",
        },
    ),
    (
        "scenes",
        "03571",
        "OpTypeAccelerationStructureKHR",
        "UniformConstant",
        16,
        {"needs": "RayQueryKHR SPV_KHR_ray_query", "having": "accelerationStructure"},
    ),
):
    FILES[name] = pair(
        vuid,
        "Fragment" if name == "attachments" else "GLCompute",
        notes=(BLOCK if "OpTypeStruct" in type else "")
        + bound("%all")
        + "OpDecorate %all InputAttachmentIndex 0" * (name == "attachments"),
        declare=f"%block = {type}|!%all = OpVariable %ptr_{storage}_arr$_block {storage}",
        body=f"%one = OpAccessChain %ptr_{storage}_block %all %u32_0",
        n=(most, most + 1),
        **more,
    )

for vuid, operation, n in (
    ("06435", "SampleImplicitLod %v4f32 %loaded %null_v2f32", ("n8", "n9")),
    ("06436", "SampleImplicitLod %v4f32 %loaded %null_v2f32", (7, 8)),
    ("06376", "Gather %v4f32 %loaded %null_v2f32 %u32_0", ("n8", "n9")),
    ("06377", "Gather %v4f32 %loaded %null_v2f32 %u32_0", (7, 8)),
):
    FILES[vuid] = pair(
        vuid,
        "Fragment",
        notes=bound("%colors"),
        declare=f"%image = {IMAGE}|%both = OpTypeSampledImage %image|"
        "%offset = OpConstantComposite %v2i32 %i32_0 %i32_$|"
        "%colors = OpVariable %ptr_UniformConstant_both UniformConstant",
        body=f"%loaded = OpLoad %both %colors|!%color = OpImage{operation} ConstOffset %offset",
        n=n,
    )


def captured(name, buffer, offset, stride=512, mark=""):
    notes = f"Location {buffer}", f"XfbBuffer {buffer}", f"Offset {offset}"
    return "|".join(
        [*[f"OpDecorate {name} {n}" for n in notes], f"{mark}OpDecorate {name} XfbStride {stride}|"]
    )


OUT_A, OUT_B = (f"%{name} = OpVariable %ptr_Output_f32 Output|" for name in "ab")
FILES["stride"] = pair(
    "06313", "Vertex", notes=captured("%a", 0, 0, "$", "!"), declare=OUT_A, n=(512, 516), **FEEDBACK
)
FILES["buffer_size"] = pair(
    "06308",
    "Vertex",
    notes=captured("%a", 0, "$"),
    declare=f"!{OUT_A}",
    limits="maxTransformFeedbackBufferDataSize=64",
    n=(60, 64),
    **FEEDBACK,
)
FILES["stream_size"] = pair(
    "06309",
    "!Vertex",
    notes=captured("%a", 0, 252) + captured("%b", 1, "$"),
    declare=OUT_A + OUT_B,
    n=(252, 256),
    **FEEDBACK,
)

for vuid, rate in (("10702", "$ 1 1"), ("10703", "1 $ 1")):
    needs = "TileShadingQCOM SPV_QCOM_tile_shading"
    FILES[vuid] = pair(vuid, needs=needs, modes=f"!TileShadingRateQCOM {rate}", n=(8, 16))


def node(vuid, taken=1, made=1, count=1, n=None):
    """A payload that exceeds its own limit also exceeds the combined limit."""
    input_mark, output_mark = (f"!{vuid} " * (vuid == number) for number in ("09193", "09194"))
    return pair(
        "09195" if input_mark or output_mark else vuid,
        "!GLCompute",
        needs="ShaderEnqueueAMDX SPV_AMDX_shader_enqueue",
        notes="OpDecorateId %outputs PayloadNodeNameAMDX %next",
        declare='%next = OpConstantStringAMDX "next"|'
        f"%taken = OpTypeStruct %arr{taken}_u32|%inputs = OpTypeNodePayloadArrayAMDX %taken|"
        f"%made = OpTypeStruct %arr{made}_f32|%outputs = OpTypeNodePayloadArrayAMDX %made|"
        f"{input_mark}%in = OpVariable %ptr_NodePayloadAMDX_inputs NodePayloadAMDX",
        body="%length = OpNodePayloadArrayLengthAMDX %u32 %in|"
        f"{output_mark}%out = OpAllocateNodePayloadsAMDX "
        f"%ptr_NodePayloadAMDX_outputs %u32_4 %u32_{count} %u32_0",
        n=n,
    )


FILES["09193"] = node("09193", taken="$", n=(8191, 8193))
FILES["09194"] = node("09194", made="$", n=(8191, 8193))
FILES["09195"] = node("09195", taken=4096, made="$", n=(4096, 4097))
FILES["09196"] = node("09196", count="$", n=(256, 257))
FILES["09197"] = node("09197").replace(
    "; case bad: ", "; case bad: --limit maxExecutionGraphShaderOutputNodes=0 "
)

FILES["locations_beside_built_ins"] = pair(
    "06272",
    "Vertex",
    notes="OpDecorate %last Location $|OpDecorate %position BuiltIn Position",
    declare="!%last = OpVariable %ptr_Output_f32 Output|"
    "%position = OpVariable %ptr_Output_v4f32 Output",
    n=(14, 15),
)
FILES["uniform_range"] = pair(
    "device-uniform-range",
    notes=BLOCK + bound("%data") + "OpDecorate %arr2048_v4f32 ArrayStride 16",
    declare="%block = OpTypeStruct %arr2048_v4f32|%data = OpVariable %ptr_Uniform_block Uniform",
    body="%any = OpAccessChain %ptr_Uniform_v4f32 %data %u32_0 %undef_u32|"
    "%first = OpLoad %v4f32 %any|"
    "%at = OpAccessChain %ptr_Uniform_v4f32 %data %u32_0 %u32_$|!%second = OpLoad %v4f32 %at",
    n=(1023, 1024),
)
FILES["cluster_size"] = pair(
    "device-cluster-size",
    needs="GroupNonUniformClustered",
    body="!%sum = OpGroupNonUniformIAdd %u32 %u32_3 ClusteredReduce %u32_1 %u32_$",
    limits="subgroupSize=8 maxSubgroupSize=16",
    n=(16, 32),
)
