struct Control { float3 position : POSITION; };
struct Levels { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

[domain("tri")]
float4 main(Levels levels, float3 weights : SV_DomainLocation, const OutputPatch<Control, 3> patch) : SV_Position {
    return float4(mul(weights, float3x3(patch[0].position, patch[1].position, patch[2].position)), levels.inside);
}
