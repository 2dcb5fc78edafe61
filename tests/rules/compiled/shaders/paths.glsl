#extension GL_EXT_ray_tracing : require
struct Path { vec3 light; vec3 origin; vec3 direction; uint seed; bool ended; };
layout(binding = 0) uniform accelerationStructureEXT scene;

float random(inout uint seed) {
    seed = seed * 747796405u + 1u;
    return float(seed >> 8) / 16777216.0;
}
