"""Cooperative matrices and vectors against the lists, stages and limits of a device."""

from tests.rules.device.scaffold import BLOCK, bound, pair

KHR = "Float16 VulkanMemoryModel CooperativeMatrixKHR SPV_KHR_cooperative_matrix"
NV = "Float16 VulkanMemoryModel CooperativeMatrixNV SPV_NV_cooperative_matrix"
VECTORS = "Float16 VulkanMemoryModel CooperativeVectorNV SPV_NV_cooperative_vector"
WIDE = "LocalSize 64 1 1"
F16, F32 = "'VK_COMPONENT_TYPE_FLOAT16_KHR'", "'VK_COMPONENT_TYPE_FLOAT32_KHR'"


def listed(struct, sizes="MSize=16,NSize=16,KSize=8", result="ResultType"):
    """Two entries, so that each type alone is listed even where a product of them is not."""
    rows = [
        f"{{{sizes},AType={F16},BType={F16},CType={c},{result}={c},scope='VK_SCOPE_SUBGROUP_KHR'}}"
        for c in (F16, F32)
    ]
    return f"{struct}=[{','.join(rows)}]"


FIXED = listed("VkCooperativeMatrixPropertiesKHR")
FLEXIBLE = listed(
    "VkCooperativeMatrixFlexibleDimensionsPropertiesNV",
    "MGranularity=8,NGranularity=8,KGranularity=4",
)
NV_LIST = listed("VkCooperativeMatrixPropertiesNV", result="DType")


def matrix(name, kind="KHR", type="f16", scope=3, rows=16, columns=16, use=2):
    numbers = (scope, rows, columns, use) if kind == "KHR" else (scope, rows, columns)
    operands = " ".join(f"%u32_{number}" for number in numbers)
    return f"%{name} = OpTypeCooperativeMatrix{kind} %{type} {operands}|"


FILES = {}
for of_type, of_product, kind, more in (
    ("10163", "10060", "KHR", {"limits": FIXED}),
    ("06316", "10059", "NV", {"limits": NV_LIST}),
    (
        "10165",
        "10166",
        "KHR",
        {"limits": FLEXIBLE, "having": "cooperativeMatrixFlexibleDimensions"},
    ),
):
    needs = KHR if kind == "KHR" else NV
    declare = "!" + matrix("c", kind, rows="$")
    FILES[of_type] = pair(of_type, needs=needs, declare=declare, n=(16, 12), **more)
    FILES[of_product] = pair(
        of_product,
        needs=needs,
        declare=matrix("a", kind, columns=8, use=0)
        + matrix("b", kind, rows=8, use=1)
        + matrix("c", kind)
        + matrix("wide", kind, "f32"),
        body=f"!%d = OpCooperativeMatrixMulAdd{kind} %$ %null_a %null_b %null_c",
        n=("c", "wide"),
        **more,
    )

for vuid, kind, needs in (("08985", "KHR", KHR), ("06322", "NV", NV)):
    FILES[vuid] = pair(
        vuid,
        "Fragment",
        needs=needs,
        declare=matrix("c", kind),
        body="!%sum = OpFAdd %c %null_c %null_c",
        feature="cooperativeMatrixSupportedStages=VK_SHADER_STAGE_FRAGMENT_BIT",
    )

IN_WORKGROUP = {
    "needs": KHR,
    "having": "cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions",
    "limits": "subgroupSize=32",
}
for name, n in (("width", ("32 2 1", "16 2 1")), ("size", ("64 1 1", "128 1 1"))):
    FILES[f"workgroup_{name}"] = pair(
        "10169", modes="!LocalSize $", declare=matrix("c", scope=2), n=n, **IN_WORKGROUP
    )

for vuid, source, result, n in (("12352", "$", 8, (16, 32)), ("12353", 16, "$", (8, 4))):
    FILES[vuid] = pair(
        vuid,
        needs=f"{KHR} CooperativeMatrixConversionQCOM SPV_QCOM_cooperative_matrix_conversion",
        body=f"!%part = OpExtractSubArrayQCOM %arr{result}_f32 %null_arr{source}_f32 %i32_0",
        limits=FIXED,
        n=n,
    )

VECTOR_LIST = (
    f"VkCooperativeVectorPropertiesNV=[{{inputType={F16},inputInterpretation={F16},"
    f"matrixInterpretation={F16},biasInterpretation={F16},resultType={F16}}}]"
)
WEIGHTS = {
    "notes": BLOCK + bound("%data") + "OpDecorate %rta_u32 ArrayStride 4",
    "declare": "%vector = OpTypeVectorIdEXT %f16 %u32_16|%block = OpTypeStruct %rta_u32|"
    "%data = OpVariable %ptr_StorageBuffer_block StorageBuffer",
}
AT = "%at = OpAccessChain %ptr_StorageBuffer_rta_u32 %data %u32_0|"
TRAINING = {"needs": f"{VECTORS} CooperativeVectorTrainingNV", **WEIGHTS}
OUTER_PRODUCT = "!OpCooperativeVectorOuterProductAccumulateNV %at %u32_0 %null_vector %null_vector"

FILES |= {
    "scope": pair(
        "10164",
        needs=KHR,
        modes=WIDE,
        declare="!" + matrix("c", scope=2),
        having="cooperativeMatrixFlexibleDimensions",
        feature="cooperativeMatrixWorkgroupScope",
    ),
    "dimension": pair(
        "10167",
        needs=KHR,
        declare="!" + matrix("c", rows="$"),
        having="cooperativeMatrixFlexibleDimensions",
        n=(256, 257),
    ),
    "whole_subgroups": pair(
        "08987",
        needs=KHR,
        modes="!LocalSize $ 2 1",
        declare=matrix("c"),
        limits="subgroupSize=32",
        n=(32, 16),
    ),
    "smallest_subgroups": pair(
        "08987",
        needs=KHR,
        modes="!LocalSize 16 1 1",
        declare=matrix("c"),
        limits="subgroupSize=32 minSubgroupSize=16",
        feature="subgroupSizeControl",
    ),
    "reserved_memory": pair(
        "10168",
        modes=WIDE,
        declare=matrix("c", scope=2) + "!%memory = OpVariable %ptr_Workgroup_arr$_u32 Workgroup",
        body="%word = OpAccessChain %ptr_Workgroup_u32 %memory %u32_0",
        n=(2048, 2049),
        **IN_WORKGROUP,
    ),
    "vector_length": pair(
        "10094", needs=VECTORS, declare="!%vector = OpTypeVectorIdEXT %f16 %u32_$", n=(128, 129)
    ),
    "vector_component": pair(
        "10095",
        needs=VECTORS,
        declare="!%vector = OpTypeVectorIdEXT %$ %u32_16",
        limits=VECTOR_LIST,
        n=("f16", "f32"),
    ),
    "vector_stage": pair(
        "10091",
        "Fragment",
        needs=VECTORS,
        declare="%vector = OpTypeVectorIdEXT %f16 %u32_16",
        body="!%sum = OpFAdd %vector %null_vector %null_vector",
        feature="cooperativeVectorSupportedStages=VK_SHADER_STAGE_FRAGMENT_BIT",
    ),
    "vector_product": pair(
        "10089",
        needs=VECTORS,
        body=AT + "!%out = OpCooperativeVectorMatrixMulNV %vector %null_vector %u32_0 %at %u32_0 "
        "%u32_0 %u32_16 %u32_16 %u32_2 %$",
        limits=VECTOR_LIST,
        n=("false", "true"),
        **WEIGHTS,
    ),
    "sum": pair(
        "10092",
        body=AT + "!OpCooperativeVectorReduceSumAccumulateNV %at %u32_0 %null_vector",
        property="cooperativeVectorTrainingFloat16Accumulation",
        **TRAINING,
    ),
    "outer_product": pair(
        "10093",
        body=f"{AT}{OUTER_PRODUCT} %u32_3 %u32_1",
        property="cooperativeVectorTrainingFloat32Accumulation",
        **TRAINING,
    ),
    "outer_product_layout": pair(
        "10093",
        body=f"{AT}{OUTER_PRODUCT} %u32_$ %u32_0",
        having="cooperativeVectorTrainingFloat16Accumulation=",
        n=(3, 2),
        **TRAINING,
    ),
}
FILES["flexible_dimensions"] = pair(
    "device-matrix-flexible",
    needs=KHR,
    modes=WIDE,
    declare="!" + matrix("c", scope=2, rows=64) + matrix("a", scope=2, use=0),
    having="cooperativeMatrixWorkgroupScope",
    feature="cooperativeMatrixFlexibleDimensions",
)
FILES["unused_type"] = pair(
    "08985",
    "Fragment",
    needs=KHR,
    declare="!" + matrix("c"),
    feature="cooperativeMatrixSupportedStages=VK_SHADER_STAGE_FRAGMENT_BIT",
)
