#version 450
#extension GL_GOOGLE_include_directive : require
#include "draw.glsl"

layout(local_size_x = 64) in;
layout(push_constant) uniform Cull { vec4 plane; uint count; };
layout(binding = 0) readonly buffer Draws { Draw draws[]; };
layout(binding = 1) writeonly buffer Visibility { uint visible[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index < count) {
        visible[index] = uint(dot(plane, vec4(draws[index].position, 1.0)) > -draws[index].scale);
    }
}
