#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_realtime_clock : require
#extension GL_EXT_null_initializer : require

layout(local_size_x = 64, local_size_x_id = 0) in;
layout(constant_id = 1) const uint ROUNDS = 2;
layout(binding = 0) buffer Values { uint64_t total; float mean; uint values[]; };
layout(binding = 1) writeonly buffer Packed { i16vec2 pairs[4]; uint8_t bytes[]; };
shared uint partial[gl_WorkGroupSize.x * ROUNDS];
shared uint finished = {};

void main() {
    uint value = gl_GlobalInvocationID.x < values.length() ? values[gl_GlobalInvocationID.x] : 0;
    uint before = subgroupExclusiveAdd(value) + subgroupClusteredMax(value, 4);
    if (subgroupElect())
        partial[gl_SubgroupID] = subgroupBroadcastFirst(before);
    memoryBarrierShared();
    barrier();
    for (uint reach = 1; reach < gl_NumSubgroups; reach <<= 1) {
        before += subgroupShuffleUp(partial[gl_LocalInvocationIndex], reach);
        subgroupBarrier();
    }
    uvec4 voters = subgroupBallot(subgroupAny(value > 0)) & gl_SubgroupLtMask;
    uint carry, high, low;
    umulExtended(uaddCarry(before, subgroupBallotBitCount(voters), carry), value, high, low);
    groupMemoryBarrier();
    if (atomicCompSwap(finished, 0, 1) == 0) {
        atomicMax(total, pack64(uvec2(low, high)) ^ clockRealtimeEXT());
        atomicAdd(mean, float(findMSB(carry) + bitCount(low)) / gl_NumWorkGroups.x);
    }
    pairs[gl_WorkGroupID.x & 3] = unpack16(int(bitfieldReverse(low)));
    bytes[gl_LocalInvocationID.x] = uint8_t(high) >> 1;
}
