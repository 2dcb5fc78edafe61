#version 450
#extension GL_GOOGLE_include_directive : require
#include "draw.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 worldNormal;

void main() {
    worldNormal = mat3(draw.model) * normal;
    gl_Position = draw.viewProjection * draw.model * vec4(position, 1.0);
}
