#version 460
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 0) in Corner { vec2 uv; vec3 normal; } controls[];
layout(location = 2) patch in vec4 bounds[2];
layout(location = 4) patch in Tile { int level; float seam; } tile;
layout(location = 0) out vec3 normal;
layout(binding = 0) uniform texture2DArray heights;
layout(binding = 1) uniform sampler smoothly;

float height(texture2DArray map, sampler how, vec2 uv) {
    return textureGradOffset(sampler2DArray(map, how), vec3(uv, tile.level), uv, uv.yx, ivec2(1, -1)).r;
}

void main() {
    vec2 uv = mix(controls[0].uv, controls[2].uv, gl_TessCoord.xy);
    normal = faceforward(controls[1].normal, gl_TessCoord, bounds[gl_PrimitiveID & 1].xyz);
    gl_Position = mix(gl_in[0].gl_Position, gl_in[gl_PatchVerticesIn - 1].gl_Position, uv.x);
    gl_Position.y += height(heights, smoothly, uv) * gl_TessLevelInner[0] + tile.seam * gl_TessLevelOuter[3];
}
