"""The usual way to write a shader without a feature or within a limit, by the name of the cause."""

from typing import Final

_CONSTANT_INDEX: Final = "index the array with constants, for instance in a switch"
_ONE_ARRAY_TEXTURE: Final = f"use the layers of one array texture, or {_CONSTANT_INDEX}"
_ONE_BUFFER: Final = f"put the data in one buffer and index within it, or {_CONSTANT_INDEX}"
_PACKED_HALVES: Final = "store two values in a uint, with packHalf2x16 or with shifts"
_PACKED_BYTES: Final = "store four values in a uint, with packUnorm4x8 or with shifts"
_COMPARE_AND_SWAP: Final = "use a compare-and-swap loop on the float's bits, or fixed point"
_SHARED_MEMORY: Final = "exchange the values through shared memory and a barrier"
_SMALLER_WORKGROUP: Final = "use a smaller workgroup, and dispatch more of them"
_FEWER_VARYINGS: Final = "pack several values into one vec4, or compute some in the next stage"
_READ_ONLY: Final = "declare the resource readonly if this stage only reads it"
_NO_REFLECTION: Final = (
    "compile without -fspv-reflect, or strip the module with spirv-opt --strip-nonsemantic"
)

ALTERNATIVES: Final = {
    "shaderFloat64": "use float, and check for literals with an lf or L suffix",
    "shaderInt64": "use 32-bit integers, or a pair of them (uvec2)",
    "shaderInt16": "use 32-bit integers, with mediump where 16 bits are enough",
    "shaderInt8": "compute with 32-bit integers",
    "shaderFloat16": "use mediump float in GLSL, or min16float without -enable-16bit-types in HLSL",
    "storageBuffer16BitAccess": _PACKED_HALVES,
    "uniformAndStorageBuffer16BitAccess": _PACKED_HALVES,
    "storagePushConstant16": _PACKED_HALVES,
    "storageInputOutput16": "pass 32-bit values between stages, with mediump",
    "storageBuffer8BitAccess": _PACKED_BYTES,
    "uniformAndStorageBuffer8BitAccess": _PACKED_BYTES,
    "storagePushConstant8": _PACKED_BYTES,
    "geometryShader": "build the primitives with instancing, or in a compute shader",
    "shaderClipDistance": "pass the distance to the fragment shader, and discard where it is < 0",
    "shaderDrawParameters": "pass the base vertex, base instance or draw index in a push constant",
    "imageCubeArray": "use separate cube maps, or a 2D array with six layers for each cube",
    "shaderImageGatherExtended": "use one constant offset, or add the offset to the coordinate",
    "shaderResourceMinLod": "clamp the level in the sampler, or sample with an explicit level",
    "shaderStorageImageReadWithoutFormat": "give the image a format, or declare it writeonly",
    "shaderStorageImageWriteWithoutFormat": "give the image a format, or declare it readonly",
    "fragmentStoresAndAtomics": _READ_ONLY,
    "vertexPipelineStoresAndAtomics": _READ_ONLY,
    "runtimeDescriptorArray": "give the array of descriptors a fixed length",
    "shaderSampledImageArrayDynamicIndexing": _ONE_ARRAY_TEXTURE,
    "shaderSampledImageArrayNonUniformIndexing": _ONE_ARRAY_TEXTURE,
    "shaderStorageImageArrayDynamicIndexing": _ONE_ARRAY_TEXTURE,
    "shaderStorageImageArrayNonUniformIndexing": _ONE_ARRAY_TEXTURE,
    "shaderUniformBufferArrayDynamicIndexing": _ONE_BUFFER,
    "shaderUniformBufferArrayNonUniformIndexing": _ONE_BUFFER,
    "shaderStorageBufferArrayDynamicIndexing": _ONE_BUFFER,
    "shaderStorageBufferArrayNonUniformIndexing": _ONE_BUFFER,
    "bufferDeviceAddress": "bind a storage buffer, and pass an index into it",
    "shaderBufferFloat32AtomicAdd": _COMPARE_AND_SWAP,
    "shaderSharedFloat32AtomicAdd": _COMPARE_AND_SWAP,
    "shaderImageFloat32AtomicAdd": _COMPARE_AND_SWAP,
    "shaderSubgroupExtendedTypes": "convert to a 32-bit type before the subgroup operation",
    "shaderZeroInitializeWorkgroupMemory": "clear the variable in the shader, before a barrier",
    "shaderDemoteToHelperInvocation": "compile for Vulkan 1.2 or older, and use plain discard",
    "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT": _SHARED_MEMORY,
    "VK_SUBGROUP_FEATURE_CLUSTERED_BIT": _SHARED_MEMORY,
    "VK_SUBGROUP_FEATURE_SHUFFLE_BIT": _SHARED_MEMORY,
    "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT": _SHARED_MEMORY,
    "VK_GOOGLE_hlsl_functionality1": _NO_REFLECTION,
    "VK_GOOGLE_user_type": _NO_REFLECTION,
    "maxPushConstantsSize": "move some members into a uniform buffer",
    "maxUniformBufferRange": "make the block a readonly storage buffer",
    "maxComputeSharedMemorySize": "use smaller tiles, or keep part of the data in a buffer",
    "maxComputeWorkGroupInvocations": _SMALLER_WORKGROUP,
    **{f"maxComputeWorkGroupSize[{axis}]": _SMALLER_WORKGROUP for axis in range(3)},
    "maxBoundDescriptorSets": "merge descriptor sets, and number them from 0 without gaps",
    "maxPerStageDescriptorStorageBuffers": "merge buffers, or use a uniform buffer for small ones",
    "maxPerStageDescriptorSampledImages": "use the layers of one array texture, or an atlas",
    "maxPerStageDescriptorSamplers": "use separate textures that share a few samplers",
    "maxVertexOutputComponents": _FEWER_VARYINGS,
    "maxFragmentInputComponents": _FEWER_VARYINGS,
    "maxSubgroupSize": f"use a smaller cluster, or {_SHARED_MEMORY}",
}
