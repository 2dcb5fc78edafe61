Texture2D<float3> scene : register(t0);
RWStructuredBuffer<uint> bins : register(u1);
RWByteAddressBuffer totals : register(u2);
RWTexture2D<uint> marks : register(u3);
groupshared uint counts[64];

[numthreads(8, 8, 1)]
void main(uint3 pixel : SV_DispatchThreadID, uint lane : SV_GroupIndex, uint3 group : SV_GroupID) {
    counts[lane] = 0;
    GroupMemoryBarrierWithGroupSync();
    uint bin = min(63, (uint)(8 * log2(1 + dot(scene[pixel.xy], 0.333))));
    InterlockedAdd(counts[bin], 1);
    AllMemoryBarrierWithGroupSync();
    uint before;
    InterlockedAdd(bins[lane], counts[lane], before);
    InterlockedMax(marks[group.xy], firstbithigh(before));
    totals.Store2(8 * lane, uint2(WaveActiveSum(bin), asuint(f16tof32(totals.Load(8 * lane)))));
}
