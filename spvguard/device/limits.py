"""The limits that rules read, and the least that Vulkan guarantees for each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final

from spvguard.device.values import best_of
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version

MESH_EXT: Final = "VkPhysicalDeviceMeshShaderPropertiesEXT."
MESH_NV: Final = "VkPhysicalDeviceMeshShaderPropertiesNV."
MATRIX_STAGES_KHR: Final = (
    "VkPhysicalDeviceCooperativeMatrixPropertiesKHR.cooperativeMatrixSupportedStages"
)
MATRIX_STAGES_NV: Final = (
    "VkPhysicalDeviceCooperativeMatrixPropertiesNV.cooperativeMatrixSupportedStages"
)
#: The keys of the size and the alignment of each kind of descriptor in a heap.
DESCRIPTOR_LAYOUTS: Final = {
    "buffer": ("bufferDescriptorSize", "bufferDescriptorAlignment"),
    "image": ("imageDescriptorSize", "imageDescriptorAlignment"),
    "sampler": (
        "VkPhysicalDeviceDescriptorHeapPropertiesEXT.samplerDescriptorSize",
        "samplerDescriptorAlignment",
    ),
    "tensor": (
        "VkPhysicalDeviceDescriptorHeapTensorPropertiesARM.tensorDescriptorSize",
        "tensorDescriptorAlignment",
    ),
}
FLOAT_CONTROLS: Final = (
    "SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE",
    "RoundingModeRTZ",
)  # fmt: skip

LEAST_UNIFORM_RANGE: Final = 16384

_COMPUTE: Final = ("VK_SHADER_STAGE_COMPUTE_BIT",)
_BASIC: Final = "VK_SUBGROUP_FEATURE_BASIC_BIT"
_AFTER_BIND: Final = "maxPerStageDescriptorUpdateAfterBind"

#: The guaranteed values, by the feature or extension that brings them. None is no guarantee.
_LEAST: Final[dict[str, dict[str, Any]]] = {
    "": {
        "maxPushConstantsSize": 128,
        "maxUniformBufferRange": LEAST_UNIFORM_RANGE,
        "maxBoundDescriptorSets": 4,
        "maxPerStageDescriptorSamplers": 16,
        "maxPerStageDescriptorUniformBuffers": 12,
        "maxPerStageDescriptorStorageBuffers": 4,
        "maxPerStageDescriptorSampledImages": 16,
        "maxPerStageDescriptorStorageImages": 4,
        "maxPerStageDescriptorInputAttachments": 4,
        "maxVertexInputAttributes": 16,
        "maxVertexOutputComponents": 64,
        "maxFragmentInputComponents": 64,
        "maxFragmentOutputAttachments": 4,
        "maxFragmentCombinedOutputResources": 4,
        "maxComputeSharedMemorySize": 16384,
        "maxComputeWorkGroupInvocations": 128,
        "maxComputeWorkGroupSize": (128, 128, 64),
        "maxSampleMaskWords": 1,
        "minTexelOffset": -8,
        "maxTexelOffset": 7,
        # Strictly these come with shaderImageGatherExtended, which a constant offset does not need.
        "minTexelGatherOffset": -8,
        "maxTexelGatherOffset": 7,
        "subgroupSupportedStages": _COMPUTE,
        "subgroupSupportedOperations": (_BASIC,),
        "subgroupQuadOperationsInAllStages": False,
        **{f"shader{mode}Float{n}": False for mode in FLOAT_CONTROLS for n in (16, 32, 64)},
        "subgroupSize": None,
        "minSubgroupSize": None,
        "maxSubgroupSize": None,
        "maxComputeWorkgroupSubgroups": None,
        "requiredSubgroupSizeStages": None,
        "maxPerStageResources": None,
        "denormBehaviorIndependence": None,
        "roundingModeIndependence": None,
        "VkCooperativeMatrixPropertiesKHR": None,
        "VkCooperativeMatrixPropertiesNV": None,
        "VkCooperativeMatrixFlexibleDimensionsPropertiesNV": None,
        "VkCooperativeVectorPropertiesNV": None,
    },
    "sampleRateShading": {"minInterpolationOffset": -0.5, "maxInterpolationOffset": 0.4375},
    "tessellationShader": {
        "maxTessellationPatchSize": 32,
        "maxTessellationControlPerVertexInputComponents": 64,
        "maxTessellationControlPerVertexOutputComponents": 64,
        "maxTessellationEvaluationInputComponents": 64,
        "maxTessellationEvaluationOutputComponents": 64,
    },
    "geometryShader": {
        "maxGeometryShaderInvocations": 32,
        "maxGeometryInputComponents": 64,
        "maxGeometryOutputComponents": 64,
        "maxGeometryOutputVertices": 256,
    },
    "shaderClipDistance": {"maxClipDistances": 8},
    "shaderCullDistance": {"maxCullDistances": 8, "maxCombinedClipAndCullDistances": 8},
    "descriptorBindingSampledImageUpdateAfterBind": {
        f"{_AFTER_BIND}Samplers": 500000,
        f"{_AFTER_BIND}SampledImages": 500000,
        f"{_AFTER_BIND}InputAttachments": 4,
    },
    "descriptorBindingUniformBufferUpdateAfterBind": {f"{_AFTER_BIND}UniformBuffers": 12},
    "descriptorBindingStorageBufferUpdateAfterBind": {f"{_AFTER_BIND}StorageBuffers": 500000},
    "descriptorBindingStorageImageUpdateAfterBind": {f"{_AFTER_BIND}StorageImages": 500000},
    "descriptorBindingAccelerationStructureUpdateAfterBind": {
        f"{_AFTER_BIND}AccelerationStructures": 500000
    },
    "accelerationStructure": {"maxPerStageDescriptorAccelerationStructures": 16},
    "inlineUniformBlock": {"maxPerStageDescriptorInlineUniformBlocks": 4},
    "VK_EXT_conservative_rasterization": {"conservativeRasterizationPostDepthCoverage": False},
    "VK_KHR_fragment_shading_rate": {"primitiveFragmentShadingRateWithMultipleViewports": False},
    "VK_EXT_transform_feedback": {
        "maxTransformFeedbackStreams": 1,
        "maxTransformFeedbackStreamDataSize": 512,
        "maxTransformFeedbackBufferDataSize": 512,
        "maxTransformFeedbackBufferDataStride": 512,
        "transformFeedbackStreamsLinesTriangles": False,
    },
    "VK_NV_mesh_shader": {
        f"{MESH_NV}maxMeshOutputVertices": 256,
        f"{MESH_NV}maxMeshOutputPrimitives": 256,
    },
    "VK_EXT_mesh_shader": {
        f"{MESH_EXT}maxTaskWorkGroupInvocations": 128,
        f"{MESH_EXT}maxTaskWorkGroupSize": (128, 128, 128),
        f"{MESH_EXT}maxMeshWorkGroupInvocations": 128,
        f"{MESH_EXT}maxMeshWorkGroupSize": (128, 128, 128),
        f"{MESH_EXT}maxMeshOutputVertices": 256,
        f"{MESH_EXT}maxMeshOutputPrimitives": 256,
        f"{MESH_EXT}meshOutputPerVertexGranularity": 32,
        f"{MESH_EXT}meshOutputPerPrimitiveGranularity": 32,
        "maxTaskPayloadSize": 16384,
        "maxTaskSharedMemorySize": 32768,
        "maxTaskPayloadAndSharedMemorySize": 32768,
        "maxMeshSharedMemorySize": 28672,
        "maxMeshPayloadAndSharedMemorySize": 28672,
        "maxMeshOutputMemorySize": 32768,
        "maxMeshPayloadAndOutputMemorySize": 48128,
        "maxMeshOutputComponents": 128,
        "maxMeshWorkGroupCount": (65535, 65535, 65535),
        "maxMeshWorkGroupTotalCount": 1 << 22,
    },
    "VK_KHR_compute_shader_derivatives": {"meshAndTaskShaderDerivatives": False},
    "VK_KHR_cooperative_matrix": {MATRIX_STAGES_KHR: _COMPUTE},
    "VK_NV_cooperative_matrix": {MATRIX_STAGES_NV: _COMPUTE},
    "VK_NV_cooperative_matrix2": {
        "cooperativeMatrixFlexibleDimensionsMaxDimension": 256,
        "cooperativeMatrixWorkgroupScopeMaxWorkgroupSize": None,
        "cooperativeMatrixWorkgroupScopeReservedSharedMemory": None,
    },
    "VK_NV_cooperative_vector": {
        "maxCooperativeVectorComponents": 128,
        "cooperativeVectorSupportedStages": _COMPUTE,
        "cooperativeVectorTrainingFloat16Accumulation": False,
        "cooperativeVectorTrainingFloat32Accumulation": False,
    },
    "VK_EXT_ray_tracing_invocation_reorder": {"maxShaderBindingTableRecordIndex": (1 << 28) - 1},
    "VK_QCOM_image_processing": {
        "maxBlockMatchRegion": (64, 64),
        "maxBoxFilterBlockSize": (64, 64),
    },
    "VK_QCOM_shader_multiple_wait_queues": {"maxShaderWaitQueues": 2},
    "longVector": {"maxVectorComponents": 1024},
    "VK_EXT_shader_split_barrier": {"splitBarrierReservedSharedMemory": 8},
    "VK_AMDX_shader_enqueue": {
        "maxExecutionGraphShaderOutputNodes": 256,
        "maxExecutionGraphShaderPayloadSize": 32768,
        "maxExecutionGraphShaderPayloadCount": 256,
    },
    "VK_EXT_extended_dynamic_state3": {"dynamicPrimitiveTopologyUnrestricted": False},
    "VK_QCOM_tile_shading": {"maxTileShadingRate": (8, 8)},
    "shaderTensorAccess": {
        "maxTensorShaderAccessArrayLength": 4,
        "maxTensorShaderAccessSize": 4,
        "shaderTensorSupportedStages": _COMPUTE,
    },
    "descriptorHeap": {
        "maxPushDataSize": 256,
        **dict.fromkeys(DESCRIPTOR_LAYOUTS["buffer"], 128),
        **dict.fromkeys(DESCRIPTOR_LAYOUTS["image"], 64),
        **dict.fromkeys(DESCRIPTOR_LAYOUTS["sampler"], 32),
        **dict.fromkeys(DESCRIPTOR_LAYOUTS["tensor"]),
    },
}
#: The guarantees that later versions raise.
_RAISED: Final[dict[Version, dict[str, Any]]] = {
    (1, 4): {
        "maxPushConstantsSize": 256,
        "maxUniformBufferRange": 65536,
        "maxBoundDescriptorSets": 7,
        "maxPerStageDescriptorUniformBuffers": 15,
        "maxFragmentCombinedOutputResources": 16,
        "maxComputeWorkGroupInvocations": 256,
        "maxComputeWorkGroupSize": (256, 256, 64),
        "shaderSignedZeroInfNanPreserveFloat16": True,
        "shaderSignedZeroInfNanPreserveFloat32": True,
        "subgroupSupportedOperations": (
            _BASIC,
            "VK_SUBGROUP_FEATURE_ROTATE_BIT",
            "VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT",
        ),
    }
}
#: The limits that are guaranteed as a multiple of another limit.
_RELATIVE: Final = {
    "cooperativeMatrixWorkgroupScopeMaxWorkgroupSize": ("subgroupSize", 2.0),
    "cooperativeMatrixWorkgroupScopeReservedSharedMemory": ("maxComputeSharedMemorySize", 0.5),
}

#: Every limit that a rule reads, with the feature or extension that it comes with, or "".
CONDITIONS: Final = {key: condition for condition, rows in _LEAST.items() for key in rows}


def applies(device: Device, key: str) -> bool:
    condition = CONDITIONS[key]
    return not condition or condition in device.features or condition in device.extensions


def limit_of(device: Device, key: str) -> Any:
    """What the profile states, else the least that is guaranteed, else None."""
    if key in device.limits:
        return device.limits[key]
    if not applies(device, key):
        return None
    if key in _RELATIVE:
        other, factor = _RELATIVE[key]
        value = limit_of(device, other)
        return None if value is None else int(value * factor)
    value = _LEAST[CONDITIONS[key]][key]
    for version, raised in _RAISED.items():
        if device.api_version and device.api_version >= version:
            value = raised.get(key, value)
    return value


def known_limits(device: Device) -> dict[str, Any]:
    values = {key: limit_of(device, key) for key in CONDITIONS}
    return {key: value for key, value in values.items() if value is not None}


def descriptor_layouts(device: Device) -> dict[str, tuple[int, int]]:
    """The size and alignment of each kind of descriptor for which both are known."""
    layouts = {
        kind: (limit_of(device, size), limit_of(device, alignment))
        for kind, (size, alignment) in DESCRIPTOR_LAYOUTS.items()
    }
    return {kind: layout for kind, layout in layouts.items() if all(layout)}


def inherited_limits(parent: Device, version: Version | None) -> Mapping[str, Any]:
    """A parent's limits, raised to the guarantees of a newer version that extends it."""
    limits = dict(parent.limits)
    for since, raised in _RAISED.items():
        if limits and version and (parent.api_version or version) < since <= version:
            limits = best_of(limits, {key: raised[key] for key in raised if key in limits})
    return limits
