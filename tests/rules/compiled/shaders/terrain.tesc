#version 460
layout(vertices = 4) out;
layout(location = 0) in Corner { vec2 uv; vec3 normal; } corners[];
layout(location = 0) out Corner { vec2 uv; vec3 normal; } controls[];
layout(location = 2) patch out vec4 bounds[2];
layout(location = 4) patch out Tile { int level; float seam; } tile;
layout(binding = 0) uniform sampler2D heights;

float detail(int a, int b) {
    return clamp(distance(gl_out[a].gl_Position, gl_out[b].gl_Position), 1, 64);
}

void main() {
    controls[gl_InvocationID].uv = corners[gl_InvocationID].uv;
    controls[gl_InvocationID].normal = corners[gl_InvocationID].normal;
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    barrier();
    if (gl_InvocationID != 0)
        return;
    for (int edge = 0; edge < 4; edge++)
        gl_TessLevelOuter[edge] = detail(edge, (edge + 1) % gl_PatchVerticesIn);
    gl_TessLevelInner = float[](gl_TessLevelOuter[0], gl_TessLevelOuter[1]);
    bounds[0] = textureGather(heights, corners[0].uv);
    bounds[1] = textureLod(heights, corners[2].uv, 3);
    tile.level = gl_PrimitiveID;
    tile.seam = 0.25;
}
