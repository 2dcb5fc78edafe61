#version 460
#extension GL_GOOGLE_include_directive : require
#include "paths.glsl"
layout(location = 0) rayPayloadInEXT Path path;
layout(binding = 3) uniform samplerCube sky;

void main() {
    path.light += textureLod(sky, gl_WorldRayDirectionEXT, gl_RayTmaxEXT).rgb;
    path.ended = true;
}
