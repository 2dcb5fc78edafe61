struct Sprite { float4x4 model; float2 size; uint colour; };
cbuffer Frame : register(b0) { row_major float4x4 view; float3 eye; float time; };
StructuredBuffer<Sprite> sprites : register(t1);
struct Corner {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    nointerpolation uint colour : COLOR0;
    float clip : SV_ClipDistance0;
};

Corner main(float2 offset : POSITION, uint vertex : SV_VertexID, uint instance : SV_InstanceID) {
    Sprite sprite = sprites[instance];
    float sine, cosine;
    sincos(time, sine, cosine);
    float2 turned = mul(float2x2(cosine, -sine, sine, cosine), offset * sprite.size);
    Corner corner = (Corner)0;
    corner.position = mul(view, mul(sprite.model, float4(turned, 0, 1)));
    corner.uv = float2(vertex & 1, vertex >> 1);
    corner.colour = sprite.colour;
    corner.clip = eye.y - corner.position.y;
    return corner;
}
