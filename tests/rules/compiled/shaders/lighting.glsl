// Shared by several stages, so that debug information names more than one file.
struct Light {
    vec3 position;
    float range;
    vec4 colour;
    mat3 frame;
};

float falloff(Light light, vec3 point) {
    float near = clamp(1.0 - distance(light.position, point) / light.range, 0.0, 1.0);
    return near * near;
}

void tangents(vec3 normal, out vec3 across, inout vec3 along) {
    across = normalize(cross(normal, abs(normal.y) < 0.9 ? vec3(0, 1, 0) : along));
    along = cross(normal, across);
}
