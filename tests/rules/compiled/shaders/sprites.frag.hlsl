Texture2D<float4> atlas : register(t0);
Texture2D<float> shadows : register(t1);
TextureCube sky : register(t2);
SamplerState smoothly : register(s3);
SamplerComparisonState nearer : register(s4);
struct Layer { Texture2D image; SamplerState how; };
struct Targets { float4 colour : SV_Target0; uint id : SV_Target1; float depth : SV_Depth; };

float4 read(Layer layer, float2 uv) { return layer.image.Sample(layer.how, uv, int2(1, 0)); }

Targets main(float4 position : SV_Position, float2 uv : TEXCOORD0, nointerpolation uint id : COLOR0, bool front : SV_IsFrontFace) {
    Layer layer;
    layer.image = atlas;
    layer.how = smoothly;
    uint width, height;
    atlas.GetDimensions(width, height);
    Targets targets;
    targets.colour = read(layer, uv) + atlas.Load(int3(width / 2, height / 2, 0));
    clip(targets.colour.a - 0.5);
    [unroll] for (int i = 0; i < 3; i++)
        targets.colour[i] *= shadows.SampleCmpLevelZero(nearer, uv + i * ddx(uv), position.z);
    [branch] if (front)
        targets.colour = lerp(targets.colour, sky.SampleBias(smoothly, position.xyz, 1), 0.1);
    targets.id = id;
    targets.depth = saturate(position.z);
    return targets;
}
