[[vk::binding(0)]] Texture2D textures[8];
[[vk::binding(1)]] SamplerState linearSampler;
[[vk::binding(2)]] cbuffer Settings { float4 lights[4]; int count; };
struct Input { float4 position : SV_Position; float2 uv : TEXCOORD0; };
#define MAIN float4 main(Input input) : SV_Target
