struct Corner { float4 position : SV_Position; };
struct Face { float4 position : SV_Position; uint layer : SV_RenderTargetArrayIndex; };
cbuffer Cube : register(b0) { float4x4 views[6]; };

[maxvertexcount(18)]
void main(triangle Corner corners[3], inout TriangleStream<Face> faces) {
    for (uint side = 0; side < 6; side++) {
        for (int i = 0; i < 3; i++) {
            Face face = { mul(views[side], corners[i].position), side };
            faces.Append(face);
        }
        faces.RestartStrip();
    }
}
