#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shared_memory_block : require

layout(local_size_x = 32) in;
layout(constant_id = 0) const uint TILE = 16;
layout(binding = 0) readonly buffer Factors { float16_t factors[]; };
layout(binding = 1) devicecoherent buffer Products { uint ready; float products[]; };
shared Floats { float floats[256]; };
shared Words { uvec4 words[64]; };

void main() {
    coopmat<float16_t, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseA> left;
    coopmat<float16_t, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseB> right;
    coopmat<float, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseAccumulator>(0);
    while (atomicLoad(ready, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire | gl_SemanticsMakeVisible) == 0) {}
    for (uint k = 0; k < 4; k++) {
        coopMatLoad(left, factors, k * TILE, 64, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(right, factors, 1024 + k * TILE, 64, gl_CooperativeMatrixLayoutColumnMajor);
        sum = coopMatMulAdd(left, right, sum);
    }
    for (int i = 0; i < sum.length(); i++)
        sum[i] = max(sum[i], 0);
    coopMatStore(sum * 0.5, floats, 0, TILE, gl_CooperativeMatrixLayoutRowMajor);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    products[gl_GlobalInvocationID.x] = uintBitsToFloat(words[gl_LocalInvocationIndex].y);
    atomicStore(ready, 2u, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}
