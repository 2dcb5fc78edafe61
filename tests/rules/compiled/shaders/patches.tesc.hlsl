struct Control { float3 position : POSITION; };
struct Levels { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

Levels levels(InputPatch<Control, 3> patch) {
    Levels result;
    for (int i = 0; i < 3; i++)
        result.edges[i] = length(patch[i].position);
    result.inside = result.edges[0];
    return result;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("levels")]
Control main(InputPatch<Control, 3> patch, uint index : SV_OutputControlPointID) {
    return patch[index];
}
