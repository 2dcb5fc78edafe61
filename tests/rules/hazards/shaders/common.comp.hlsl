[[vk::binding(0)]] RWStructuredBuffer<float> data;
[[vk::binding(1)]] cbuffer Settings { uint count; };
groupshared float tile[64];
#define MAIN [numthreads(64, 1, 1)] void main(uint id : SV_GroupIndex, uint3 group : SV_GroupID)
